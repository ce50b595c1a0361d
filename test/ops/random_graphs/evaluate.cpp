#include "ops/random_graphs/evaluate.hpp"

#include "ops/seeds.hpp"

#include <numeric>

namespace cv::oclnet::test::reference {
namespace {

using namespace graph;

std::vector<int> integers(const Array& list)
{
    return {list.values.begin(), list.values.end()};
}

int axisOf(int axis, const Array& x)
{
    return axis < 0 ? axis + rankOf(x.shape) : axis;
}

/// Element i along the axis is x's element `source(i)`.
Array along(const Array& x, int axis, int size, const std::function<int(int)>& source)
{
    return {with(x.shape, axis, size), [&](const Index& i) { return x[with(i, axis, source(i[axis]))]; }};
}

Array transposed(const Array& x, const std::vector<int>& order)
{
    Shape shape(order.size());
    for (size_t axis = 0; axis < order.size(); ++axis)
        shape[axis] = x.shape[order[axis]];
    Index from(order.size());
    return {shape, [&](const Index& i) {
                for (size_t axis = 0; axis < order.size(); ++axis)
                    from[order[axis]] = i[axis];
                return x[from];
            }};
}

/// Along one axis, which stays with size 1.
Array reduced(ReduceKind kind, const Array& x, int axis)
{
    return {with(x.shape, axis, 1), [&](Index i) {
                double sum = 0, squares = 0, least = INFINITY, most = -INFINITY;
                for (; i[axis] < x.shape[axis]; ++i[axis])
                {
                    const double value = x[i];
                    sum += value;
                    squares += value * value;
                    least = std::min(least, value);
                    most = std::max(most, value);
                }
                return kind == ReduceKind::Sum    ? sum
                       : kind == ReduceKind::Mean ? sum / x.shape[axis]
                       : kind == ReduceKind::L2   ? std::sqrt(squares)
                       : kind == ReduceKind::Max  ? most
                                                  : least;
            }};
}

Array product(const Array& a, const Array& b, const MatMul& op)
{
    const auto leading = [](const Array& x) { return Shape(x.shape.begin(), x.shape.end() - 2); };
    const int rows = a.shape.end()[op.transposeA ? -1 : -2], depth = a.shape.end()[op.transposeA ? -2 : -1];
    const int columns = b.shape.end()[op.transposeB ? -2 : -1];
    const auto matrixNumbers = [&](const Array& x) {
        return Array(leading(x), [n = 0](const Index&) mutable { return n++; });
    };
    const Array numbersA = matrixNumbers(a), numbersB = matrixNumbers(b);

    Array result;
    result.shape = broadcastShape(leading(a), leading(b));
    forEachIndex(result.shape, [&](const Index& i) {
        const double* left = &a.values[static_cast<size_t>(numbersA[i]) * rows * depth];
        const double* right = &b.values[static_cast<size_t>(numbersB[i]) * depth * columns];
        for (int row = 0; row < rows; ++row)
            for (int column = 0; column < columns; ++column)
            {
                double sum = 0;
                for (int k = 0; k < depth; ++k)
                    sum += left[op.transposeA ? k * rows + row : row * depth + k] *
                           right[op.transposeB ? column * depth + k : k * columns + column];
                result.values.push_back(sum);
            }
    });
    result.shape.insert(result.shape.end(), {rows, columns});
    return result;
}

/// Nearest resizing is asymmetric and rounds down. Linear resizing is by half pixels, or aligns the corners.
Array resized(const Resize& op, const Array& x, int axis, int size)
{
    const int last = x.shape[axis] - 1;
    if (op.mode == ResizeMode::Nearest)
        return along(x, axis, size, [&](int i) { return i * x.shape[axis] / size; });
    return {with(x.shape, axis, size), [&](const Index& i) {
                const double wanted = op.coordinates == ResizeCoordinates::AlignCorners
                                          ? 1. * i[axis] * last / std::max(size - 1, 1)
                                          : (i[axis] + 0.5) * x.shape[axis] / size - 0.5;
                const double position = std::clamp<double>(wanted, 0, last), part = position - std::floor(position);
                const int below = static_cast<int>(position);
                return (1 - part) * x[with(i, axis, below)] + part * x[with(i, axis, std::min(below + 1, last))];
            }};
}

struct Evaluator
{
    const std::vector<Array>& in;
    const Array& x = in[0];

    Array optional(size_t input) const { return input < in.size() ? in[input] : Array(); }

    Array operator()(const Conv& op) const { return conv(op, x, in[1], optional(2)); }
    Array operator()(const Pool& op) const { return pool(op, x); }
    Array operator()(const Unary& op) const { return unary(op, x); }
    Array operator()(const Binary& op) const { return binary(op.kind, x, in[1]); }
    Array operator()(const MatMul& op) const { return product(x, in[1], op); }
    Array operator()(const Reshape&) const { return reshaped(x, integers(in[1])); }
    Array operator()(const Transpose& op) const { return transposed(x, op.order); }

    /// With windows that lie side by side.
    Array operator()(const ConvTranspose&) const
    {
        const Array& weights = in[1];
        const int side = weights.shape[2];
        return {{x.shape[0], weights.shape[1], side * x.shape[2], side * x.shape[3]}, [&](const Index& i) {
                    double sum = in[2].values[i[1]];
                    for (int c = 0; c < x.shape[1]; ++c)
                        sum += x.at(i[0], c, i[2] / side, i[3] / side) * weights.at(c, i[1], i[2] % side, i[3] % side);
                    return sum;
                }};
    }

    Array operator()(const FullyConnected& op) const
    {
        Shape rows(x.shape.begin(), x.shape.begin() + axisOf(op.axis, x));
        rows.push_back(in[1].shape[1]);
        return binary(BinaryKind::Add, product(reshaped(x, rows), in[1], {false, true}), in[2]);
    }

    Array operator()(const BatchNorm& op) const
    {
        return {x.shape, [&](const Index& i) {
                    const auto of = [&](int input) { return in[input].values[i[1]]; };
                    return (x[i] - of(3)) / std::sqrt(of(4) + op.epsilon) * of(1) + of(2);
                }};
    }

    Array operator()(const Normalize& op) const
    {
        const int length = elementCount(x.shape, axisOf(op.axis, x)) / op.groups;
        const Array rows = reshaped(x, {elementCount(x.shape) / length, length});
        const Array centred = binary(BinaryKind::Sub, rows, reduced(ReduceKind::Mean, rows, 1));
        const Array variance = reduced(ReduceKind::Mean, binary(BinaryKind::Mul, centred, centred), 1);
        const Array deviation = unary({UnaryKind::Sqrt}, unary({UnaryKind::Affine, 1, op.epsilon}, variance));
        return reshaped(binary(BinaryKind::Div, centred, deviation), x.shape);
    }

    Array operator()(const Softmax& op) const
    {
        const int axis = axisOf(op.axis, x);
        const Array powers = unary({UnaryKind::Exp}, binary(BinaryKind::Sub, x, reduced(ReduceKind::Max, x, axis)));
        const Array shares = binary(BinaryKind::Div, powers, reduced(ReduceKind::Sum, powers, axis));
        return op.log ? unary({UnaryKind::Log}, shares) : shares;
    }

    Array operator()(const Select&) const
    {
        return {broadcastShape(x.shape, broadcastShape(in[1].shape, in[2].shape)),
                [&](const Index& i) { return x[i] != 0 ? in[1][i] : in[2][i]; }};
    }

    Array operator()(const Reduce& op) const
    {
        Array result = x;
        Shape kept = x.shape;
        for (const int axis : integers(in[1]))
        {
            result = reduced(op.kind, result, axisOf(axis, x));
            kept[axisOf(axis, x)] = 0;
        }
        kept.erase(std::remove(kept.begin(), kept.end(), 0), kept.end());
        return op.keepDims ? result : reshaped(result, kept);
    }

    Array operator()(const Concat& op) const
    {
        const int axis = axisOf(op.axis, x);
        int size = 0;
        for (const Array& part : in)
            size += part.shape[axis];
        return {with(x.shape, axis, size), [&](Index i) {
                    auto part = in.begin();
                    for (; i[axis] >= part->shape[axis]; ++part)
                        i[axis] -= part->shape[axis];
                    return (*part)[i];
                }};
    }

    /// Along one axis, with ends that are inside it and a positive step.
    Array operator()(const Slice&) const
    {
        const int start = integers(in[1])[0], end = integers(in[2])[0], step = integers(in[4])[0];
        return along(x, axisOf(integers(in[3])[0], x), (end - start + step - 1) / step,
                     [&](int i) { return start + i * step; });
    }

    /// With a list of indices, or one as a scalar.
    Array operator()(const Gather& op) const
    {
        const std::vector<int> indices = integers(in[1]);
        Array result = along(x, op.axis, static_cast<int>(indices.size()), [&](int i) { return indices[i]; });
        if (in[1].shape.empty())
            result.shape.erase(result.shape.begin() + op.axis);
        return result;
    }

    /// With zeros, or with the edge.
    Array operator()(const Pad& op) const
    {
        const std::vector<int> pads = integers(in[1]);
        Shape shape = x.shape;
        for (size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] += pads[axis] + pads[shape.size() + axis];
        return {shape, [&](Index i) {
                    bool inside = true;
                    for (size_t axis = 0; axis < i.size(); ++axis)
                    {
                        const int wanted = i[axis] - pads[axis];
                        i[axis] = std::clamp(wanted, 0, x.shape[axis] - 1);
                        inside = inside && i[axis] == wanted;
                    }
                    return inside || op.mode == PadMode::Edge ? x[i] : 0;
                }};
    }

    Array operator()(const Expand&) const
    {
        return {broadcastShape(x.shape, integers(in[1])), [&](const Index& i) { return x[i]; }};
    }

    Array operator()(const DepthToSpace& op) const
    {
        const int side = op.block, channels = x.shape[1] / (side * side);
        return {{x.shape[0], channels, side * x.shape[2], side * x.shape[3]}, [&](const Index& i) {
                    const int cell = i[2] % side * side + i[3] % side;
                    return x.at(i[0], op.channelsOutermost ? i[1] * side * side + cell : cell * channels + i[1],
                                i[2] / side, i[3] / side);
                }};
    }

    /// Of a map, to the sizes in the third input.
    Array operator()(const Resize& op) const
    {
        const std::vector<int> sizes = integers(in[2]);
        return resized(op, resized(op, x, 2, sizes[2]), 3, sizes[3]);
    }

    template <class Other>
    Array operator()(const Other&) const
    {
        fail("random graphs have no reference for this operation");
    }
};

} // namespace

std::vector<Array> evaluate(const Op& op, const std::vector<Array>& inputs)
{
    const auto* split = std::get_if<Split>(&op);
    if (!split)
        return {std::visit(Evaluator{inputs}, op)};
    std::vector<Array> parts;
    int start = 0;
    for (const int size : integers(inputs[1]))
    {
        parts.push_back(along(inputs[0], axisOf(split->axis, inputs[0]), size, [&](int i) { return start + i; }));
        start += size;
    }
    return parts;
}

} // namespace cv::oclnet::test::reference
