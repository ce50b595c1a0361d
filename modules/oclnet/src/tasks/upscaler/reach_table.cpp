#include "tasks/upscaler/reach_table.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::upscaler {
namespace {

constexpr double maxCells = 1 << 22;
constexpr Reach wholeAxis{0, INT_MAX / 2};

} // namespace

bool Reach::repeatsAs(const Reach& other, int distance) const
{
    if (pattern != other.pattern || empty() != other.empty())
        return false;
    return empty() || (first + distance == other.first && last + distance == other.last);
}

void Blend::add(const Reach& part, uint64_t weight)
{
    mix(part.pattern);
    mix(weight);
    if (part.empty())
        return;
    if (sum_.empty())
        anchor_ = part.first;
    mix(part.first - anchor_);
    sum_.first = std::min(sum_.first, part.first);
    sum_.last = std::max(sum_.last, part.last);
}

Reach Blend::result() const
{
    return sum_;
}

void Blend::mix(uint64_t value)
{
    const uint64_t product = (sum_.pattern + value + 1) * 0x9e3779b97f4a7c15;
    sum_.pattern = product ^ (product >> 29);
}

ReachTable::ReachTable(graph::Shape shape, const std::function<Reach(const Index&)>& cell) : shape_(std::move(shape))
{
    const double count = std::accumulate(shape_.begin(), shape_.end(), 1., std::multiplies<>());
    if (count > maxCells)
    {
        shape_.assign(shape_.size(), 1);
        cells_ = {wholeAxis};
        return;
    }
    cells_.resize(static_cast<size_t>(count));
    Index index(shape_.size());
    for (Reach& each : cells_)
    {
        each = cell(index);
        for (size_t axis = index.size(); axis-- > 0 && ++index[axis] == shape_[axis];)
            index[axis] = 0;
    }
}

ReachTable ReachTable::uniform(size_t rank, const Reach& cell)
{
    return {graph::Shape(rank, 1), [&](const Index&) { return cell; }};
}

ReachTable ReachTable::everything(size_t rank)
{
    return uniform(rank, wholeAxis);
}

bool ReachTable::readsPicture() const
{
    return std::any_of(cells_.begin(), cells_.end(), [](const Reach& cell) { return !cell.empty(); });
}

const Reach& ReachTable::at(const Index& index) const
{
    size_t offset = 0;
    for (size_t axis = 0; axis < shape_.size(); ++axis)
        if (shape_[axis] > 1)
            offset = offset * shape_[axis] + index[axis];
    return cells_[offset];
}

ReachTable ReachTable::mapped(int axis, int length, const std::function<Reach(int, const Line&)>& cell) const
{
    if (!varies(axis))
        return *this;
    graph::Shape shape = shape_;
    shape[axis] = length;
    Index source;
    const Line line = [&](int position) -> const Reach& {
        source[axis] = position;
        return at(source);
    };
    return {shape, [&](const Index& index) {
                source = index;
                return cell(index[axis], line);
            }};
}

ReachTable ReachTable::merged(int first, int last) const
{
    ReachTable table = *this;
    for (int axis = first; axis < last; ++axis)
        table = table.mapped(axis, 1, [&](int, const Line& line) {
            Blend blend;
            for (int position = 0; position < shape_[axis]; ++position)
                blend.add(line(position));
            return blend.result();
        });
    return table;
}

ReachTable ReachTable::compacted() const
{
    graph::Shape shape = shape_;
    for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis)
        if (varies(axis) && isUniformAlong(axis))
            shape[axis] = 1;
    return shape == shape_ ? *this : ReachTable(shape, [&](const Index& index) { return at(index); });
}

bool ReachTable::isUniformAlong(int axis) const
{
    const size_t step = graph::elementCount(shape_, axis + 1);
    for (size_t offset = step; offset < cells_.size(); ++offset)
        if (offset / step % shape_[axis] != 0 && !cells_[offset - step].repeatsAs(cells_[offset], 0))
            return false;
    return true;
}

} // namespace cv::oclnet::upscaler
