// Operators that make, move, pad or resize tensors.
#include "base/error.hpp"
#include "import/onnx/operators.hpp"

#include <algorithm>

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

Tensor listOf(std::vector<float> values)
{
    const int count = static_cast<int>(values.size());
    return Tensor::ofFloats({count}, std::move(values));
}

Outputs constant(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    if (attributes.has("value_float"))
        return {node.typed(node.scalar(attributes.real("value_float")), ElementType::Float)};
    if (attributes.has("value_floats"))
        return {node.typed(node.constant(listOf(attributes.reals("value_floats"))), ElementType::Float)};
    if (attributes.has("value_int"))
        return {node.typed(node.integer(attributes.wideInteger("value_int")), ElementType::Int64)};
    if (attributes.has("value_ints"))
        return {node.typed(node.integers(attributes.wideIntegers("value_ints")), ElementType::Int64)};
    if (attributes.has("value_string") || attributes.has("value_strings"))
        fail("strings are not supported");
    const std::string_view name = attributes.has("sparse_value") ? "sparse_value" : "value";
    return {node.typed(node.constant(attributes.tensor(name)), attributes.typeOfTensor(name))};
}

Outputs constantOfShape(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const ValueId value =
        attributes.has("value") ? node.constant(attributes.tensor("value").reshaped({})) : node.scalar(0);
    const ElementType type = attributes.has("value") ? attributes.typeOfTensor("value") : ElementType::Float;
    return {node.typed(node.add(Expand{}, {value, node.input(0)}), type)};
}

Outputs shape(OnnxNode& node)
{
    const auto bound = [&](std::string_view name, int fallback) {
        return static_cast<int>(std::clamp<int64_t>(node.attributes().wideInteger(name, fallback), -maxRank, maxRank));
    };
    return {node.typed(node.add(ShapeOf{bound("start", 0), bound("end", maxRank)}, node.inputs()), ElementType::Int64)};
}

Outputs size(OnnxNode& node)
{
    return {node.typed(node.add(Product{false}, {node.add(ShapeOf{}, node.inputs())}), ElementType::Int64)};
}

Outputs concat(OnnxNode& node)
{
    const int axis = node.opset() < 4 ? node.attributes().integer("axis", 1) : node.attributes().integer("axis");
    return {node.add(Concat{axis}, node.inputs())};
}

Outputs split(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const int count = static_cast<int>(node.outputCount());
    if (attributes.integer("num_outputs", count) != count)
        fail("num_outputs is ", attributes.integer("num_outputs"), ", but there are ", count, " outputs");
    // Opset 1 gives the sizes in the type of the data.
    const ValueId sizes = node.opset() == 1 && node.hasInput(1) ? node.add(Cast{DataType::Int}, {node.input(1)})
                                                                : node.inputOrList(1, "split");
    return node.addWithOutputs(Split{attributes.integer("axis", 0)}, {node.input(0), sizes}, count);
}

Outputs slice(OnnxNode& node)
{
    return {node.add(Slice{}, {node.input(0), node.inputOrList(1, "starts"), node.inputOrList(2, "ends"),
                               node.inputOrList(3, "axes"), node.input(4)})};
}

Outputs pad(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const Pad op{attributes.choice<PadMode>("mode", {{"constant", PadMode::Constant},
                                                     {"reflect", PadMode::Reflect},
                                                     {"edge", PadMode::Edge},
                                                     {"wrap", PadMode::Wrap}})};
    const ValueId pads = node.inputOrList(1, attributes.has("paddings") ? "paddings" : "pads");
    const ValueId value = node.opset() < 11 ? node.scalar(attributes.real("value", 0)) : node.input(2);
    return {node.add(op, {node.input(0), pads, value, node.input(3)})};
}

Outputs reshape(OnnxNode& node)
{
    return {node.add(Reshape{node.attributes().flag("allowzero")}, {node.input(0), node.inputOrList(1, "shape")})};
}

Outputs flatten(OnnxNode& node)
{
    const ValueId columns = node.add(Flatten{node.attributes().integer("axis", 1), -1}, node.inputs());
    return {node.add(Flatten{0, -2}, {columns})};
}

Operator withAxes(Op op)
{
    return {1, 1, [op = std::move(op)](OnnxNode& node) {
                return Outputs{node.add(op, {node.input(0), node.inputOrList(1, "axes")})};
            }};
}

Outputs transpose(OnnxNode& node)
{
    return {node.add(Transpose{node.attributes().integers("perm")}, node.inputs())};
}

Outputs tile(OnnxNode& node)
{
    if (node.opset() >= 6 || !node.hasInput(2))
        return {node.add(Tile{}, node.inputs())};
    // Opset 1 has one count and its axis.
    const ValueId axes = node.upTo(node.rankOf(node.input(0)));
    const ValueId chosen = node.binary(BinaryKind::Equal, axes, node.input(2));
    const ValueId count = node.add(Cast{DataType::Int}, {node.input(1)});
    return {node.add(Tile{}, {node.input(0), node.add(Select{}, {chosen, count, node.integer(1)})})};
}

bool readChannelsOutermost(OnnxNode& node)
{
    return node.attributes().choice<bool>("mode", {{"DCR", false}, {"CRD", true}});
}

Outputs depthToSpace(OnnxNode& node)
{
    return {node.add(DepthToSpace{node.attributes().integer("blocksize"), readChannelsOutermost(node)}, node.inputs())};
}

Outputs spaceToDepth(OnnxNode& node)
{
    const int block = node.attributes().integer("blocksize");
    const ValueId result = node.add(SpaceToDepth{block}, node.inputs());
    if (!readChannelsOutermost(node))
        return {result};
    const ValueId byCell = node.reshape(result, {0, int64_t{block} * block, -1});
    const ValueId channels = node.add(ShapeOf{1, 2}, {node.input(0)});
    const ValueId split = node.add(Concat{0}, {node.integers({0, 0}), channels, node.integers({-1})});
    const ValueId byChannel = node.add(Transpose{{0, 2, 1, 3}}, {node.add(Reshape{}, {byCell, split})});
    return {node.add(Reshape{}, {byChannel, node.add(ShapeOf{}, {result})})};
}

/// Upsample, and Resize in opset 10, which have no choice of coordinates.
Outputs upsample(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    Resize op{attributes.choice<ResizeMode>(
                  "mode",
                  {{"nearest", ResizeMode::Nearest}, {"linear", ResizeMode::Linear}, {"bilinear", ResizeMode::Linear}}),
              ResizeCoordinates::Asymmetric, NearestRounding::Floor};
    ValueId scales = node.input(1);
    if (scales == noValue)
        scales = node.constant(attributes.has("scales")
                                   ? listOf(attributes.reals("scales"))
                                   : listOf({1, 1, attributes.real("height_scale"), attributes.real("width_scale")}));
    if (op.mode == ResizeMode::Linear || node.opset() < 10)
        return {node.add(op, {node.input(0), scales})};

    // The nearest cell is found by rounding down on an axis that grows, and up on one that shrinks.
    const ValueId grown = node.add(op, {node.input(0), node.binary(BinaryKind::Max, scales, node.scalar(1))});
    op.rounding = NearestRounding::Ceil;
    return {node.add(op, {grown, node.binary(BinaryKind::Min, scales, node.scalar(1))})};
}

Outputs resize(OnnxNode& node)
{
    if (node.opset() < 11)
        return upsample(node);
    Attributes& attributes = node.attributes();
    Resize op;
    op.mode = attributes.choice<ResizeMode>(
        "mode", {{"nearest", ResizeMode::Nearest}, {"linear", ResizeMode::Linear}, {"cubic", ResizeMode::Cubic}});
    op.coordinates = attributes.choice<ResizeCoordinates>(
        "coordinate_transformation_mode", {{"half_pixel", ResizeCoordinates::HalfPixel},
                                           {"half_pixel_symmetric", ResizeCoordinates::HalfPixelSymmetric},
                                           {"pytorch_half_pixel", ResizeCoordinates::PytorchHalfPixel},
                                           {"tf_half_pixel_for_nn", ResizeCoordinates::TfHalfPixelForNearest},
                                           {"align_corners", ResizeCoordinates::AlignCorners},
                                           {"asymmetric", ResizeCoordinates::Asymmetric}});
    op.rounding = attributes.choice<NearestRounding>("nearest_mode", {{"round_prefer_floor", NearestRounding::HalfDown},
                                                                      {"round_prefer_ceil", NearestRounding::HalfUp},
                                                                      {"floor", NearestRounding::Floor},
                                                                      {"ceil", NearestRounding::Ceil}});
    op.aspect =
        attributes.choice<AspectPolicy>("keep_aspect_ratio_policy", {{"stretch", AspectPolicy::Stretch},
                                                                     {"not_larger", AspectPolicy::NotLarger},
                                                                     {"not_smaller", AspectPolicy::NotSmaller}});
    op.cubicA = attributes.real("cubic_coeff_a", -0.75f);
    op.excludeOutside = attributes.flag("exclude_outside");
    op.antialias = attributes.flag("antialias");
    op.axes = attributes.integers("axes");
    attributes.ignore("extrapolation_value"); // like the input `roi`, only for tf_crop_and_resize, which is refused
    return {node.add(op, {node.input(0), node.input(2), node.input(3)})};
}

} // namespace

OperatorTable layoutOperators()
{
    return {
        {"Constant", {0, 0, constant}},
        {"ConstantOfShape", {1, 0, constantOfShape}},
        {"Shape", {1, 0, shape}},
        {"Size", {1, 0, size}},
        {"Concat", {1, Operator::many, concat}},
        {"Split", {1, 1, split}},
        {"Slice", {1, 4, slice}},
        {"Pad", {1, 3, pad}},
        {"Reshape", {1, 1, reshape}},
        {"Flatten", {1, 0, flatten}},
        {"Squeeze", withAxes(Squeeze{})},
        {"Unsqueeze", withAxes(Unsqueeze{})},
        {"Transpose", {1, 0, transpose}},
        {"Expand", sameAs(Expand{}, 2)},
        {"Tile", {2, 1, tile}},
        {"DepthToSpace", {1, 0, depthToSpace}},
        {"SpaceToDepth", {1, 0, spaceToDepth}},
        {"Upsample", {1, 1, upsample}},
        {"Resize", {1, 3, resize}},
    };
}

} // namespace cv::oclnet::importers::onnx
