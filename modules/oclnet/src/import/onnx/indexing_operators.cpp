// Operators that read or write at positions, or that go by an element's own.
#include "base/error.hpp"
#include "import/onnx/operators.hpp"

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

Outputs gather(OnnxNode& node)
{
    return {node.add(Gather{node.attributes().integer("axis", 0)}, node.inputs())};
}

Outputs gatherElements(OnnxNode& node)
{
    return {node.add(GatherElements{node.attributes().integer("axis", 0)}, node.inputs())};
}

Outputs gatherNd(OnnxNode& node)
{
    return {node.add(GatherNd{node.attributes().integer("batch_dims", 0)}, node.inputs())};
}

ScatterKind readScatterKind(OnnxNode& node)
{
    return node.attributes().choice<ScatterKind>("reduction", {{"none", ScatterKind::Replace},
                                                               {"add", ScatterKind::Add},
                                                               {"mul", ScatterKind::Mul},
                                                               {"min", ScatterKind::Min},
                                                               {"max", ScatterKind::Max}});
}

/// Sums and products stay in the range of their type.
Outputs scattered(OnnxNode& node, ScatterKind kind, ValueId result)
{
    if (kind != ScatterKind::Add && kind != ScatterKind::Mul)
        return {result};
    return {node.inputType(0) == ElementType::Bool ? node.cast(result, ElementType::Bool) : node.wrapped(result)};
}

Outputs scatterElements(OnnxNode& node)
{
    const ScatterElements op{node.attributes().integer("axis", 0), readScatterKind(node)};
    return scattered(node, op.kind, node.add(op, node.inputs()));
}

Outputs scatterNd(OnnxNode& node)
{
    const ScatterNd op{readScatterKind(node)};
    return scattered(node, op.kind, node.add(op, node.inputs()));
}

Outputs maxUnpool(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const std::vector<int> kernel = attributes.integers("kernel_shape");
    std::vector<int> strides = attributes.integers("strides"), pads = attributes.integers("pads");
    const size_t axes = kernel.size();
    if (strides.empty())
        strides.resize(axes, 1);
    if (pads.empty())
        pads.resize(2 * axes);
    if (axes == 0 || strides.size() != axes || pads.size() != 2 * axes)
        fail("kernel_shape, strides and pads must be for the same axes");
    std::vector<int64_t> factors = {1, 1}, margins = {0, 0};
    for (size_t axis = 0; axis < axes; ++axis)
    {
        factors.push_back(strides[axis]);
        margins.push_back(int64_t{kernel[axis]} - strides[axis] - pads[axis] - pads[axes + axis]);
    }
    ValueId shape = node.input(2);
    if (shape == noValue)
    {
        const ValueId stretched =
            node.binary(BinaryKind::Mul, node.add(ShapeOf{}, {node.input(0)}), node.integers(factors));
        shape = node.binary(BinaryKind::Add, stretched, node.integers(margins));
    }
    const ValueId zeros = node.add(Expand{}, {node.scalar(0), node.add(Product{}, {shape})});
    const ValueId indices = node.reshape(node.input(1), {-1});
    return {
        node.add(Reshape{}, {node.add(ScatterElements{}, {zeros, indices, node.reshape(node.input(0), {-1})}), shape})};
}

Outputs col2Im(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const FoldWindows op{attributes.integers("strides"), attributes.integers("dilations"), attributes.integers("pads")};
    return {node.wrapped(node.add(op, node.inputs()))};
}

Outputs gridSample(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const GridSample op{
        attributes.choice<ResizeMode>("mode", {{"linear", ResizeMode::Linear},
                                               {"bilinear", ResizeMode::Linear},
                                               {"nearest", ResizeMode::Nearest},
                                               {"cubic", ResizeMode::Cubic},
                                               {"bicubic", ResizeMode::Cubic}}),
        attributes.choice<Outside>(
            "padding_mode", {{"zeros", Outside::Zeros}, {"border", Outside::Edge}, {"reflection", Outside::Mirror}}),
        attributes.flag("align_corners")};
    return {node.add(op, node.inputs())};
}

Outputs affineGrid(OnnxNode& node)
{
    return {node.add(AffineGrid{node.attributes().flag("align_corners")}, node.inputs())};
}

Outputs roiAlign(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const RoiAlign op{attributes.choice<PoolKind>("mode", {{"avg", PoolKind::Average}, {"max", PoolKind::Max}}),
                      {attributes.integer("output_height", 1), attributes.integer("output_width", 1)},
                      attributes.integer("sampling_ratio", 0),
                      attributes.real("spatial_scale", 1),
                      node.opset() >= 16 &&
                          attributes.choice<bool>("coordinate_transformation_mode",
                                                  {{"half_pixel", true}, {"output_half_pixel", false}})};
    return {node.add(op, node.inputs())};
}

/// How far each element of the input's matrices lies to the right of the diagonal.
ValueId offsetsFromDiagonal(OnnxNode& node)
{
    const ValueId rows = node.add(Unsqueeze{}, {node.upTo(node.sizeOf(node.input(0), -2)), node.integers({1})});
    return node.binary(BinaryKind::Sub, node.upTo(node.sizeOf(node.input(0), -1)), rows);
}

Outputs trilu(OnnxNode& node)
{
    const ValueId offsets = offsetsFromDiagonal(node);
    const ValueId edge = node.hasInput(1) ? node.reshape(node.input(1), {}) : node.integer(0);
    const bool upper = node.attributes().flag("upper", true);
    return {node.binary(BinaryKind::KeepIf, node.input(0),
                        node.binary(BinaryKind::LessOrEqual, upper ? edge : offsets, upper ? offsets : edge))};
}

Outputs eyeLike(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const ValueId offsets = offsetsFromDiagonal(node);
    const ValueId ones = node.binary(BinaryKind::Equal, offsets, node.integer(attributes.wideInteger("k", 0)));
    return {
        node.cast(ones, static_cast<ElementType>(attributes.integer("dtype", static_cast<int>(node.inputType(0)))))};
}

Outputs oneHot(OnnxNode& node)
{
    const int axis = node.attributes().integer("axis", -1);
    const ValueId depth = node.add(Cast{DataType::Int}, {node.input(1)});
    const ValueId whole = node.add(Cast{DataType::Int}, {node.input(0)});
    const ValueId indices = node.add(Unsqueeze{}, {whole, node.integers({axis})});
    const ValueId classes = node.alignAt(node.upTo(depth), indices, axis);
    const ValueId fromEnd = node.binary(BinaryKind::Equal, indices, node.binary(BinaryKind::Sub, classes, depth));
    const ValueId hot = node.binary(BinaryKind::Or, node.binary(BinaryKind::Equal, indices, classes), fromEnd);
    const std::vector<ValueId> values = node.split(node.input(2), 0, 2);
    return {node.typed(node.add(Select{}, {hot, values[1], values[0]}), node.inputType(2))};
}

} // namespace

OperatorTable indexingOperators()
{
    return {
        {"Gather", {2, 0, gather}},
        {"GatherElements", {2, 0, gatherElements}},
        {"GatherND", {2, 0, gatherNd}},
        {"Scatter", {3, 0, scatterElements}},
        {"ScatterElements", {3, 0, scatterElements}},
        {"ScatterND", {3, 0, scatterNd}},
        {"MaxUnpool", {2, 1, maxUnpool}},
        {"Col2Im", {3, 0, col2Im}},
        {"GridSample", {2, 0, gridSample}},
        {"AffineGrid", {2, 0, affineGrid}},
        {"RoiAlign", {3, 0, roiAlign}},
        {"Trilu", {1, 1, trilu}},
        {"EyeLike", {1, 0, eyeLike}},
        {"OneHot", {3, 0, oneHot}},
    };
}

} // namespace cv::oclnet::importers::onnx
