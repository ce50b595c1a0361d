// Matrix products. One with constant weights becomes a convolution, which back ends pack and fuse.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

namespace {

ValueId swapLastAxes(ScheduleBuilder& builder, ValueId x)
{
    std::vector<int> order = firstAxes(builder.rank(x));
    std::swap(order[order.size() - 2], order.back());
    return builder.transpose(x, order);
}

Shape leadingAxes(const Shape& shape)
{
    return {shape.begin(), shape.end() - 2};
}

/// The same matrices, repeated along leading axes.
ValueId repeatOver(ScheduleBuilder& builder, ValueId x, Shape leading)
{
    leading.insert(leading.end(), builder.shape(x).end() - 2, builder.shape(x).end());
    // The leading axes follow the batch, so a repeated constant must not be kept for other schedules.
    builder.constants().setSizeDependent(true);
    return builder.broadcast(x, leading);
}

/// a (..., rows, depth) times the transpose of b (..., columns, depth), with every term in a tensor of its own.
ValueId multiplyIntegers(ScheduleBuilder& builder, ValueId a, ValueId b)
{
    const ValueId rows = lowerAs(Unsqueeze{}, builder, {a, integerList(builder, {-2})});
    const ValueId terms =
        builder.binary(BinaryKind::Mul, rows, lowerAs(Unsqueeze{}, builder, {b, integerList(builder, {-3})}));
    return builder.reduce(ReduceKind::Sum, terms, builder.rank(terms) - 1, builder.rank(terms));
}

} // namespace

ValueId multiplyRows(ScheduleBuilder& builder, ValueId x, const Tensor& weights, const Tensor& bias)
{
    const int outputs = weights.shape()[0], depth = weights.shape()[1], rows = builder.size(x) / depth;
    // A flattened map is read where it lies, under a kernel of its own size: no back end has to reorder it.
    const ValueId source = builder.beforeReshape(x);
    const bool isMap = builder.rank(source) == 4 && builder.shape(source)[0] == rows;
    const ValueId map = isMap ? source : builder.reshape(x, {rows, depth, 1, 1});
    const Shape& shape = builder.shape(map);
    const prim::Conv conv{Window{{shape[2], shape[3]}}, 1, weights.reshaped({outputs, shape[1], shape[2], shape[3]}),
                          bias};
    return convolve(builder, map, conv, {rows, outputs, 1, 1});
}

Results lower(const FullyConnected& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2, 1);
    const Shape& shape = builder.shape(in.real(0));
    const int axis = checkedAxis(op.axis, builder.rank(in[0]));
    const Tensor& weights = in.weights(1, "weights");
    if (weights.shape().size() != 2 || weights.shape()[1] != elementCount(shape, axis))
        fail("weights of ", toString(weights.shape()), " do not suit the ", elementCount(shape, axis),
             " values that an input of ", toString(shape), " has from axis ", axis, " on");
    Shape result(shape.begin(), shape.begin() + axis);
    result.push_back(weights.shape()[0]);
    const Tensor bias = in.has(2) ? in.weights(2, "bias") : Tensor();
    return {builder.reshape(multiplyRows(builder, in[0], weights, bias), result)};
}

Results lower(const MatMul& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const bool integers = builder.type(in[0]) == DataType::Int && builder.type(in[1]) == DataType::Int;
    ValueId a = integers ? in[0] : in.real(0), b = integers ? in[1] : in.real(1);
    if (builder.size(a) == 0 || builder.size(b) == 0)
        fail("cannot multiply an empty tensor");
    const bool vectorA = builder.rank(a) == 1, vectorB = builder.rank(b) == 1;
    if (builder.rank(a) == 0 || builder.rank(b) == 0)
        fail("cannot multiply a scalar as a matrix");
    if (vectorA)
        a = builder.withRank(a, 2);
    else if (op.transposeA)
        a = swapLastAxes(builder, a);
    if (vectorB)
        b = builder.withRank(b, 2);

    // b stays as it is stored until it is clear which way round it is needed.
    const bool transposed = op.transposeB || vectorB;
    const Shape &shapeA = builder.shape(a), &shapeB = builder.shape(b);
    const int depth = shapeB.end()[transposed ? -1 : -2], columns = shapeB.end()[transposed ? -2 : -1];
    if (shapeA.back() != depth)
        fail("cannot multiply ", toString(builder.shape(in[0])), " by ", toString(builder.shape(in[1])),
             ": the inner sizes are ", shapeA.back(), " and ", depth);

    const Shape leading = broadcastShape(leadingAxes(shapeA), leadingAxes(shapeB));
    Shape result = leading;
    if (!vectorA)
        result.push_back(shapeA.end()[-2]);
    if (!vectorB)
        result.push_back(columns);

    if (integers)
        return {builder.reshape(multiplyIntegers(builder, a, transposed ? b : swapLastAxes(builder, b)), result)};
    if (builder.constant(b) && !builder.constant(a) && builder.size(b) == depth * columns)
    {
        const Tensor& weights = builder.constant(transposed ? b : swapLastAxes(builder, b));
        if (weights)
            return {builder.reshape(multiplyRows(builder, a, weights.reshaped({columns, depth}), {}), result)};
    }
    b = transposed ? swapLastAxes(builder, b) : b;
    if (leadingAxes(shapeA) != leadingAxes(shapeB))
    {
        a = repeatOver(builder, a, leading);
        b = repeatOver(builder, b, leading);
    }
    return {builder.reshape(builder.matMul(a, b), result)};
}

} // namespace cv::oclnet::graph
