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

} // namespace

bool canBakeSizes(const Node& node)
{
    return std::holds_alternative<Reshape>(node.op) || std::holds_alternative<Resize>(node.op);
}

void checkBakedSizes(const Node& node, const Builder& builder, const Operands& in, const Shape& declared,
                     const Shape& result)
{
    const auto* resize = std::get_if<Resize>(&node.op);
    const size_t targetIndex = resize ? 2 : 1;
    const Shape& input = builder.shape(in[0]);
    if (!in.has(targetIndex) || input.size() != declared.size() || elementCount(input) == 0)
        return;
    const Tensor& target = builder.constant(in[targetIndex]);
    if (target.size() == 0 || !builder.constants().isLasting(target))
        return;

    for (int axis = 0; axis < builder.rank(in[0]); ++axis)
    {
        if (input[axis] == declared[axis])
            continue;
        if (resize ? isResized(*resize, axis, builder.rank(in[0]))
                   : !reshapeFollows(target.ints(), input, axis, result))
            fail("its sizes are fixed for an input of ", toString(declared), ", not ", toString(input),
                 "; export the model with dynamic axes");
    }
}

} // namespace cv::oclnet::graph
