// Operators that look along whole axes.
#include "import/onnx/operators.hpp"

#include <limits>

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

/// The node's attributes and axes, for reducing any tensor by.
class Reduction
{
public:
    explicit Reduction(OnnxNode& node)
        : node_(node), axes_(node.inputOrList(1, "axes")), keepDims_(node.attributes().flag("keepdims", true)),
          emptyMeansNone_(node.attributes().flag("noop_with_empty_axes"))
    {
    }

    ValueId of(ReduceKind kind, ValueId x, bool alwaysKeepDims = false) const
    {
        return node_.add(Reduce{kind, keepDims_ || alwaysKeepDims, emptyMeansNone_}, {x, axes_});
    }
    ValueId productOf(ValueId x) const { return node_.add(Product{keepDims_, emptyMeansNone_}, {x, axes_}); }

private:
    OnnxNode& node_;
    ValueId axes_;
    bool keepDims_, emptyMeansNone_;
};

Operator reduce(ReduceKind kind, UnaryKind first = UnaryKind::Identity, UnaryKind last = UnaryKind::Identity)
{
    return {1, 1, [=](OnnxNode& node) {
                const ValueId result = node.unary(Reduction(node).of(kind, node.unary(node.input(0), first)), last);
                return Outputs{kind == ReduceKind::Sum ? node.wrapped(result) : result};
            }};
}

Outputs reduceProduct(OnnxNode& node)
{
    return {node.wrapped(Reduction(node).productOf(node.input(0)))};
}

Outputs reduceSumOfSquares(OnnxNode& node)
{
    return {
        node.wrapped(Reduction(node).of(ReduceKind::Sum, node.binary(BinaryKind::Mul, node.input(0), node.input(0))))};
}

Outputs reduceLogSumExp(OnnxNode& node)
{
    const Reduction reduction(node);
    const ValueId largest = reduction.of(ReduceKind::Max, node.input(0), true);
    const ValueId size = node.unary(largest, UnaryKind::Abs);
    const ValueId finite = node.binary(BinaryKind::Less, size, node.scalar(std::numeric_limits<float>::infinity()));
    const ValueId shift = node.binary(BinaryKind::KeepIf, largest, finite);
    const ValueId terms = node.unary(node.binary(BinaryKind::Sub, node.input(0), shift), UnaryKind::Exp);
    const ValueId logarithm = node.unary(reduction.of(ReduceKind::Sum, terms), UnaryKind::Log);
    return {node.binary(BinaryKind::Add, logarithm, reduction.of(ReduceKind::Max, shift))};
}

Operator positionOfBest(bool largest)
{
    return {1, 0, [largest](OnnxNode& node) {
                Attributes& attributes = node.attributes();
                const TopK op{attributes.integer("axis", 0), largest, attributes.flag("select_last_index")};
                const ValueId index = node.addWithOutputs(op, {node.input(0), node.integer(1)}, 2)[1];
                const bool keepDims = attributes.flag("keepdims", true);
                return Outputs{node.typed(keepDims ? index : node.add(Squeeze{}, {index, node.integers({op.axis})}),
                                          ElementType::Int64)};
            }};
}

Outputs topK(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("sorted"); // unsorted means any order
    const TopK op{attributes.integer("axis", -1), attributes.flag("largest", true)};
    Outputs outputs = node.addWithOutputs(op, {node.input(0), node.inputOrList(1, "k")}, 2);
    node.typed(outputs[1], ElementType::Int64);
    return outputs;
}

Outputs cumSum(OnnxNode& node)
{
    return {node.wrapped(
        node.add(CumSum{node.attributes().flag("exclusive"), node.attributes().flag("reverse")}, node.inputs()))};
}

Outputs nonZero(OnnxNode& node)
{
    return {node.typed(node.add(NonZero{}, node.inputs()), ElementType::Int64)};
}

Outputs nonMaxSuppression(OnnxNode& node)
{
    const NonMaxSuppression op{node.attributes().flag("center_point_box")};
    return {node.typed(node.add(op, node.inputs()), ElementType::Int64)};
}

} // namespace

OperatorTable reductionOperators()
{
    return {
        {"ReduceSum", reduce(ReduceKind::Sum)},
        {"ReduceMean", reduce(ReduceKind::Mean)},
        {"ReduceMax", reduce(ReduceKind::Max)},
        {"ReduceMin", reduce(ReduceKind::Min)},
        {"ReduceL2", reduce(ReduceKind::L2)},
        {"ReduceL1", reduce(ReduceKind::Sum, UnaryKind::Abs)},
        {"ReduceLogSum", reduce(ReduceKind::Sum, UnaryKind::Identity, UnaryKind::Log)},
        {"ReduceProd", {1, 1, reduceProduct}},
        {"ReduceSumSquare", {1, 1, reduceSumOfSquares}},
        {"ReduceLogSumExp", {1, 1, reduceLogSumExp}},
        {"ArgMax", positionOfBest(true)},
        {"ArgMin", positionOfBest(false)},
        {"TopK", {1, 1, topK}},
        {"NonZero", {1, 0, nonZero}},
        {"NonMaxSuppression", {2, 3, nonMaxSuppression}},
        {"CumSum", {2, 0, cumSum}},
    };
}

} // namespace cv::oclnet::importers::onnx
