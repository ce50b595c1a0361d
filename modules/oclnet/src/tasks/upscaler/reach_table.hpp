#pragma once

#include "tasks/upscaler/dependence.hpp"

#include <functional>

namespace cv::oclnet::upscaler {

/// Joins the reaches of all that a cell reads. The order counts.
class Blend
{
public:
    /// `weight` stands for whatever else decides how the part is used.
    void add(const Reach& part, uint64_t weight = 0);
    Reach result() const;

private:
    void mix(uint64_t value);

    Reach sum_;
    int anchor_ = 0;
};

/// The reach of each cell of a tensor. Like an operand that broadcasts, it has size 1 on each axis along which nothing
/// changes, so that it is mostly a single line of cells.
class ReachTable
{
public:
    using Index = std::vector<int>;

    ReachTable() = default;
    /// Asks for each cell in row-major order. A table that would be too large says that its cells read everything.
    ReachTable(graph::Shape shape, const std::function<Reach(const Index&)>& cell);
    static ReachTable uniform(size_t rank, const Reach& cell);
    static ReachTable everything(size_t rank);

    const graph::Shape& shape() const { return shape_; }
    bool varies(int axis) const { return shape_[axis] > 1; }
    bool readsPicture() const;
    const Reach& at(const Index& index) const;

    /// `cell` makes each of `length` new cells along the axis; it is given the position and the old cells of the line.
    using Line = std::function<const Reach&(int)>;
    ReachTable mapped(int axis, int length, const std::function<Reach(int, const Line&)>& cell) const;
    /// For an operation in which each cell reads all along the axes [first, last).
    ReachTable merged(int first, int last) const;
    /// With size 1 on each axis along which the cells turn out to be equal.
    ReachTable compacted() const;

private:
    bool isUniformAlong(int axis) const;

    graph::Shape shape_;
    std::vector<Reach> cells_;
};

} // namespace cv::oclnet::upscaler
