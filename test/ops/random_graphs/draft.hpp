#pragma once

#include "ops/seeds.hpp"

namespace cv::oclnet::test::random_graphs {

using graph::Shape;

/// A tensor of a Draft.
struct Value
{
    graph::ValueId id = graph::noValue;
    Shape shape;

    int rank() const { return rankOf(shape); }
    /// A negative axis counts from the end.
    int size(int axis) const { return shape[axis < 0 ? axis + rank() : axis]; }
};

class Draft;

/// Adds a few nodes that read `x`, as some network has them, and returns their result.
struct Block
{
    const char* name;
    Value (*add)(Draft& draft, const Value& x);
};

/// A random graph while it grows. Each tensor is computed as it is added: exactly, and again with an error at every
/// node that is like rounding to half. A block whose result suffers much from those errors is taken back, so a right
/// implementation passes whatever the seed.
class Draft
{
public:
    static constexpr double singleTolerance = 5e-5, halfTolerance = 1.5e-2;

    explicit Draft(uint64_t seed) : random(seed) {}

    /// Grows the graph from a first input by `count` blocks from these groups, and chooses its outputs.
    Case grow(const Shape& first, const std::vector<std::vector<Block>>& groups, int count);
    /// Whether the block was kept.
    bool tryBlock(const Block& block, const Value& x);

    // For blocks

    Random random;

    /// Takes the block back unless the condition holds.
    static void require(bool condition);

    Value input(const graph::Tensor& tensor);
    /// A constant that a back end may round.
    Value weights(const graph::Tensor& tensor);
    /// A constant that says what to do, such as an exponent or a mask.
    Value constant(const graph::Tensor& tensor);
    Value list(const std::vector<int>& values);

    std::vector<Value> applyForAll(const graph::Op& op, const std::vector<Value>& operands);
    Value apply(const graph::Op& op, const std::vector<Value>& operands) { return applyForAll(op, operands).front(); }

    /// An earlier result, perhaps x itself, of its shape on all axes but `freeAxis`.
    Value relativeOf(const Value& x, int freeAxis = -1);

private:
    struct Computed
    {
        Array exact, rounded;
    };

    Value remember(graph::ValueId id, Array exact, Array rounded);
    Array withRoundingErrors(Array array);
    bool isWellBehaved(graph::ValueId id) const;
    void chooseOutputs();

    Case made_;
    std::string blockName_;
    std::vector<Computed> computed_; ///< for each value of the graph
    std::vector<Value> results_;     ///< of the blocks
};

/// What the tolerances are parts of, beside each value itself: 1, or less for a tensor whose values are all small.
double scaleOf(const Array& answer);

} // namespace cv::oclnet::test::random_graphs
