#include "graph/baked_sizes.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// Whether all the growth of an input axis ends up in the output axis `free`: it is a part of that axis, or that axis
/// is its outermost part.
bool growsInto(const Shape& input, size_t axis, const Shape& result, size_t free)
{
    // A batch that grows into another axis would mix the pictures.
    if (axis == 0 && free != 0)
        return false;
    const int before = elementCount(input, 0, axis), through = elementCount(input, 0, axis + 1);
    const int beforeFree = elementCount(result, 0, free), throughFree = elementCount(result, 0, free + 1);
    return (before % beforeFree == 0 && throughFree % through == 0) ||
           (before == beforeFree && through % throughFree == 0);
}

bool reshapeFollows(const std::vector<int64_t>& target, const Shape& input, size_t axis, const Shape& result)
{
    if (axis < target.size() && target[axis] == 0)
        return true;
    const size_t free = std::find(target.begin(), target.end(), -1) - target.begin();
    return free < target.size() && growsInto(input, axis, result, free);
}

bool isResized(const Resize& resize, int axis, int rank)
{
    return resize.axes.empty() || std::any_of(resize.axes.begin(), resize.axes.end(),
                                              [&](int listed) { return checkedAxis(listed, rank) == axis; });
}

/// One axis of a node's first input that does not have its declared size.
class ChangedAxis
{
public:
    ChangedAxis(const ScheduleBuilder& builder, const NodeInputs& in, const NodeShapes& declared,
                const NodeShapes& given, int axis)
        : builder_(builder), in_(in), declared_(declared), given_(given), axis_(axis), rank_(builder.rank(in[0]))
    {
    }

    /// Each says whether the node is tied to the declared size.
    bool operator()(const Reshape&) const
    {
        return isBaked(1) && !reshapeFollows(listAt(1), given_.input, axis_, given_.result);
    }

    bool operator()(const Resize& resize) const { return isBaked(2) && isResized(resize, axis_, rank_); }

    /// An end that counts from the front was the declared size, or a part of it. The first row is the same at any size.
    bool operator()(const Slice&) const
    {
        for (size_t entry = 0; isBaked(2) && entry < listAt(2).size(); ++entry)
        {
            if ((in_.has(3) ? checkedAxis(listAt(3)[entry], rank_) : static_cast<int>(entry)) != axis_)
                continue;
            const bool backward = in_.has(4) && listAt(4)[entry] < 0;
            const int64_t end = backward ? std::min<int64_t>(listAt(1)[entry], maxElements) + 1 : listAt(2)[entry];
            return (end > 1 || end == declared_.input[axis_]) &&
                   end < std::max(declared_.input[axis_], given_.input[axis_]);
        }
        return false;
    }

    /// A window that is the whole map stands for a global pooling. A maximum that now has more windows is taken
    /// for the last of a net's ordinary ones.
    bool operator()(const Pool& pool) const
    {
        const int kernel = axis_ == rank_ - 1 ? pool.window.kernel.x : pool.window.kernel.y;
        return !pool.global && axis_ >= 2 && kernel > 1 && kernel >= declared_.input[axis_] &&
               declared_.result[axis_] == 1 &&
               (pool.kind == PoolKind::Average || (given_.result[axis_] == 1 && given_.input[axis_] > kernel));
    }

    bool operator()(const Gather& gather) const { return isTable(1) && checkedAxis(gather.axis, rank_) == axis_; }
    bool operator()(const GatherElements&) const { return isTable(1); }
    bool operator()(const GatherNd&) const { return isTable(1) && axis_ < builder_.shape(in_[1]).back(); }
    bool operator()(const ScatterElements&) const { return isTable(1); }
    bool operator()(const ScatterNd&) const { return isTable(1) && axis_ < builder_.shape(in_[1]).back(); }

    /// A size that has shrunk to 1 broadcasts against a constant of the declared one.
    bool operator()(const Binary&) const { return isBaked(1) && spreads(); }
    bool operator()(const Expand&) const { return isBaked(1) && spreads(); }

    template <class Other>
    bool operator()(const Other&) const
    {
        return false;
    }

private:
    /// Whether an operand is the same at every input size.
    bool isBaked(size_t index) const
    {
        return in_.has(index) && builder_.size(in_[index]) > 0 && builder_.constant(in_[index]) &&
               builder_.constants().isLasting(builder_.constant(in_[index]));
    }
    bool isTable(size_t index) const { return isBaked(index) && builder_.size(in_[index]) > 1; }
    const std::vector<int64_t>& listAt(size_t index) const { return builder_.constant(in_[index]).ints(); }
    bool spreads() const { return given_.result.end()[axis_ - rank_] != given_.input[axis_]; }

    const ScheduleBuilder& builder_;
    const NodeInputs& in_;
    const NodeShapes &declared_, &given_;
    int axis_, rank_;
};

} // namespace

void checkBakedSizes(const Node& node, const ScheduleBuilder& builder, const NodeInputs& in, const NodeShapes& declared,
                     const NodeShapes& given)
{
    if (given.input.size() != declared.input.size() || given.result.size() != declared.result.size() ||
        elementCount(given.input) == 0)
        return;
    for (size_t axis = 0; axis < given.input.size(); ++axis)
        if (given.input[axis] != declared.input[axis] &&
            std::visit(ChangedAxis(builder, in, declared, given, static_cast<int>(axis)), node.op))
            fail("its sizes are fixed for an input of ", toString(declared.input), ", not ", toString(given.input),
                 "; export the model with dynamic axes");
}

bool hidesChange(const Node& node, const NodeShapes& declared, const NodeShapes& given)
{
    if (!std::holds_alternative<Reshape>(node.op) && !std::holds_alternative<Flatten>(node.op) &&
        !std::holds_alternative<FullyConnected>(node.op) && !std::holds_alternative<Concat>(node.op))
        return false;
    if (given.input.empty() || declared.input.empty())
        return false;
    // The batch may have changed as well.
    const auto pictureOf = [](const Shape& shape) { return Shape(shape.begin() + !shape.empty(), shape.end()); };
    return pictureOf(given.input) != pictureOf(declared.input) &&
           pictureOf(given.result) == pictureOf(declared.result) &&
           (given.result == declared.result || given.input[0] != declared.input[0]);
}

} // namespace cv::oclnet::graph
