// Layer's functions check their arguments and write down a recipe. What depends on a size is left to the lowering.
#include "base/error.hpp"
#include "net/arrays.hpp"
#include "net/layer_impl.hpp"
#include "runtime/host_copy.hpp"

namespace cv::oclnet {
namespace {

using graph::Tensor;
using net::LayerNodes;
using net::Recipe;
using net::toTensor;
using net::Values;

Ptr<Layer> layerOf(const Recipe& recipe)
{
    return makePtr<net::LayerImpl>(recipe);
}

/// A layer of one node, which reads the layer's inputs and then the constants.
Ptr<Layer> singleNode(const char* kind, const graph::Op& op, const std::vector<Tensor>& constants = {},
                      size_t inputCount = 1)
{
    return layerOf({kind, inputCount, 1, [op, constants](const LayerNodes& nodes, const Values& inputs) {
                        return Values{nodes.add(op, inputs, constants)};
                    }});
}

Tensor toList(InputArray array, const char* argument)
{
    const Tensor tensor = toTensor(array, argument);
    return tensor.reshaped({tensor.size()});
}

Tensor toList(InputArray array, const char* argument, int count)
{
    Tensor list = toList(array, argument);
    if (list.size() != count)
        fail(argument, " must have ", count, " value(s), not ", list.size());
    return list;
}

/// The weights, and the bias if there is one.
std::vector<Tensor> withBias(const Tensor& weights, InputArray bias)
{
    if (bias.empty())
        return {weights};
    return {weights, toList(bias, "bias", weights.shape()[0])};
}

graph::Extent extentOf(Size size)
{
    return {size.height, size.width};
}

template <class Params>
graph::Pads padsOf(const Params& params)
{
    return {params.padTop, params.padLeft, params.padBottom, params.padRight};
}

/// The pads of the last two axes, as the constants of a graph::Pad.
std::vector<Tensor> padConstants(const graph::Pads& pads, float value)
{
    return {Tensor::ofInts({pads.top, pads.left, pads.bottom, pads.right}), Tensor::ofFloats({}, {value}),
            Tensor::ofInts({-2, -1})};
}

Ptr<Layer> parametricRelu(const Tensor& slopes)
{
    return layerOf({"activation", 1, 1, [slopes](const LayerNodes& nodes, const Values& inputs) {
                        // To meet axis 1 at any rank, the slopes get an axis of size 1 for each axis behind it.
                        const auto behind = nodes.add(graph::ShapeOf{2}, inputs);
                        const auto ones = nodes.add(graph::Binary{graph::BinaryKind::Div}, {behind, behind});
                        const auto all = nodes.graph.addConstant(Tensor::ofInts({-1}));
                        const auto shape = nodes.add(graph::Concat{0}, {all, ones});
                        const auto column = nodes.add(graph::Reshape{}, {nodes.graph.addConstant(slopes), shape});
                        return Values{nodes.add(graph::Binary{graph::BinaryKind::PRelu}, {inputs[0], column})};
                    }});
}

/// With its default parameters, and how many it takes.
std::pair<graph::Unary, int> defaultActivation(int type)
{
    using Kind = graph::UnaryKind;
    switch (type)
    {
    case ACTIVATION_RELU: return {{Kind::Relu}, 0};
    case ACTIVATION_LEAKY_RELU: return {{Kind::LeakyRelu, 0.1f}, 1};
    case ACTIVATION_RAMP: return {{Kind::Ramp, 0.1f}, 1};
    case ACTIVATION_CLIP: return {{Kind::Clip, 0, 6}, 2};
    case ACTIVATION_LOGISTIC: return {{Kind::Sigmoid}, 0};
    case ACTIVATION_TANH: return {{Kind::Tanh}, 0};
    case ACTIVATION_SWISH: return {{Kind::Swish}, 0};
    case ACTIVATION_MISH: return {{Kind::Mish}, 0};
    default: fail("type must be one of the ACTIVATION_ values, not ", type);
    }
}

graph::BinaryKind binaryKind(int operation)
{
    using Kind = graph::BinaryKind;
    switch (operation)
    {
    case ARITHMETIC_ADD: return Kind::Add;
    case ARITHMETIC_SUBTRACT: return Kind::Sub;
    case ARITHMETIC_MULTIPLY: return Kind::Mul;
    case ARITHMETIC_DIVIDE: return Kind::Div;
    case ARITHMETIC_POWER: return Kind::Pow;
    case ARITHMETIC_MIN: return Kind::Min;
    case ARITHMETIC_MAX: return Kind::Max;
    default: fail("operation must be one of the ARITHMETIC_ values, not ", operation);
    }
}

graph::PadMode padMode(int borderType)
{
    switch (borderType)
    {
    case BORDER_CONSTANT: return graph::PadMode::Constant;
    case BORDER_REPLICATE: return graph::PadMode::Edge;
    case BORDER_REFLECT_101: return graph::PadMode::Reflect;
    case BORDER_WRAP: return graph::PadMode::Wrap;
    default:
        fail("borderType must be BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT_101 or BORDER_WRAP, not ",
             borderType);
    }
}

graph::Resize resizeAsOpenCv(int interpolation)
{
    switch (interpolation)
    {
    case INTER_NEAREST:
        return {graph::ResizeMode::Nearest, graph::ResizeCoordinates::Asymmetric, graph::NearestRounding::Floor};
    case INTER_LINEAR: return {graph::ResizeMode::Linear};
    case INTER_CUBIC: return {graph::ResizeMode::Cubic};
    default: fail("interpolation must be INTER_NEAREST, INTER_LINEAR or INTER_CUBIC, not ", interpolation);
    }
}

/// A kernel for each pair of planes, as the weights of a convolution.
Tensor stackKernels(InputArrayOfArrays kernels, int outputs)
{
    const std::vector<net::Array> arrays = net::unpack(kernels, "kernels");
    const int count = static_cast<int>(arrays.size());
    if (count % outputs != 0)
        fail("kernels must hold one for each input plane and each of the ", outputs, " biases, not ", count);
    const graph::Shape shape = arrays.front().shape();
    std::vector<float> values;
    for (const net::Array& array : arrays)
    {
        if (shape.size() != 2 || array.shape() != shape)
            fail("kernels must be 2-D and of one size, not ", graph::toString(shape), " and ",
                 graph::toString(array.shape()));
        const Tensor kernel = toTensor(array.onHost(), "kernels");
        values.insert(values.end(), kernel.floats().begin(), kernel.floats().end());
    }
    return Tensor::ofFloats({outputs, count / outputs, shape[0], shape[1]}, std::move(values));
}

graph::ValueId joinPlanes(const LayerNodes& nodes, const Values& planes)
{
    Values maps;
    for (const graph::ValueId plane : planes)
        maps.push_back(nodes.add(graph::Unsqueeze{}, {plane}, {Tensor::ofInts({0, 1})}));
    return nodes.add(graph::Concat{1}, maps);
}

Values splitPlanes(const LayerNodes& nodes, graph::ValueId maps, int count)
{
    Values planes;
    for (int index = 0; index < count; ++index)
    {
        const auto map = nodes.add(graph::Slice{}, {maps},
                                   {Tensor::ofInts({index}), Tensor::ofInts({index + 1}), Tensor::ofInts({1})});
        planes.push_back(nodes.add(graph::Squeeze{}, {map}, {Tensor::ofInts({0, 1})}));
    }
    return planes;
}

} // namespace

// The defaults are not beside the members, where OpenCV's hdr_parser.py would take them for part of the names.
ConvParams::ConvParams() : stride(1, 1), dilation(1, 1), padTop(0), padLeft(0), padBottom(0), padRight(0), groups(1) {}

PoolParams::PoolParams()
    : type(POOL_MAX), kernel(2, 2), stride(2, 2), padTop(0), padLeft(0), padBottom(0), padRight(0),
      globalPooling(false), ceilMode(false), countPadding(false)
{
}

LrnParams::LrnParams() : size(5), alpha(1e-4f), beta(0.75f), bias(1), withinChannel(false) {}

Ptr<Layer> Layer::conv2d(InputArray weights, InputArray bias, const ConvParams& params)
{
    const Tensor tensor = toTensor(weights, "weights");
    const graph::Shape& shape = tensor.shape();
    if (shape.size() != 4)
        fail("weights must be outputs x inputs x height x width, not ", graph::toString(shape));
    const graph::Window window{
        {shape[2], shape[3]}, extentOf(params.stride), extentOf(params.dilation), padsOf(params)};
    return singleNode("conv2d", graph::Conv{window, params.groups}, withBias(tensor, bias));
}

Ptr<Layer> Layer::pool2d(const PoolParams& params)
{
    if (params.type != POOL_MAX && params.type != POOL_AVERAGE)
        fail("PoolParams::type must be POOL_MAX or POOL_AVERAGE, not ", params.type);
    graph::Pool pool;
    pool.kind = params.type == POOL_MAX ? graph::PoolKind::Max : graph::PoolKind::Average;
    if (!params.globalPooling)
        pool.window = {extentOf(params.kernel), extentOf(params.stride), {1, 1}, padsOf(params)};
    pool.global = params.globalPooling;
    pool.ceil = params.ceilMode;
    pool.countPadding = params.countPadding;
    return singleNode("pool2d", pool);
}

Ptr<Layer> Layer::lrn(const LrnParams& params)
{
    const auto region = params.withinChannel ? graph::LrnRegion::WithinChannel : graph::LrnRegion::AcrossChannels;
    return singleNode("lrn", graph::Lrn{params.size, params.alpha, params.beta, params.bias, region});
}

Ptr<Layer> Layer::fullyConnected(InputArray weights, InputArray bias)
{
    const Tensor tensor = toTensor(weights, "weights");
    const Tensor matrix = tensor.reshaped({tensor.shape()[0], graph::elementCount(tensor.shape(), 1)});
    return singleNode("fullyConnected", graph::FullyConnected{}, withBias(matrix, bias));
}

Ptr<Layer> Layer::softmax(int axis)
{
    return singleNode("softmax", graph::Softmax{axis});
}

Ptr<Layer> Layer::activation(int type, InputArray parameters)
{
    auto [function, count] = defaultActivation(type);
    if (!parameters.empty())
    {
        // A Scalar always has four numbers, of which those that were not given are 0.
        Mat given = runtime::toHost(parameters);
        if (count > 0 && parameters.isMatx() && given.type() == CV_64F && given.size() == Size(1, 4) &&
            countNonZero(given.rowRange(count, 4)) == 0)
            given = given.rowRange(0, count);
        if (type == ACTIVATION_LEAKY_RELU && given.total() > 1)
            return parametricRelu(toList(given, "parameters"));
        const std::vector<float> values = toList(given, "parameters", count).floats();
        function.alpha = values[0];
        function.beta = count > 1 ? values[1] : 0;
    }
    return singleNode("activation", function);
}

Ptr<Layer> Layer::filterPlanes(InputArrayOfArrays kernels, InputArray bias, double slope)
{
    const Tensor biases = toList(bias, "bias"), weights = stackKernels(kernels, biases.size());
    const graph::Extent kernel{weights.shape()[2], weights.shape()[3]};
    const graph::Pads pads{kernel.y / 2, kernel.x / 2, (kernel.y - 1) / 2, (kernel.x - 1) / 2};
    const graph::Unary leaky{graph::UnaryKind::LeakyRelu, static_cast<float>(slope)};
    const auto write = [=](const LayerNodes& nodes, const Values& planes) {
        auto maps = nodes.add(graph::Pad{graph::PadMode::Edge}, {joinPlanes(nodes, planes)}, padConstants(pads, 0));
        maps = nodes.add(graph::Conv{{kernel}}, {maps}, {weights, biases});
        return splitPlanes(nodes, nodes.add(leaky, {maps}), biases.size());
    };
    return layerOf({"filterPlanes", size_t(weights.shape()[1]), size_t(biases.size()), write});
}

Ptr<Layer> Layer::batchNorm(InputArray scale, InputArray bias, InputArray mean, InputArray variance, double epsilon)
{
    const Tensor scales = toList(scale, "scale");
    const int count = scales.size();
    return singleNode(
        "batchNorm", graph::BatchNorm{static_cast<float>(epsilon)},
        {scales, toList(bias, "bias", count), toList(mean, "mean", count), toList(variance, "variance", count)});
}

Ptr<Layer> Layer::arithmetic(int operation)
{
    return singleNode("arithmetic", graph::Binary{binaryKind(operation)}, {}, 2);
}

Ptr<Layer> Layer::concat(int axis)
{
    return singleNode("concat", graph::Concat{axis}, {}, Recipe::anyCount);
}

Ptr<Layer> Layer::slice(int axis, int start, int end, int step)
{
    return singleNode("slice", graph::Slice{},
                      {Tensor::ofInts({start}), Tensor::ofInts({end}), Tensor::ofInts({axis}), Tensor::ofInts({step})});
}

Ptr<Layer> Layer::reshape(const std::vector<int>& shape)
{
    return singleNode("reshape", graph::Reshape{}, {Tensor::ofInts(std::vector<int64_t>(shape.begin(), shape.end()))});
}

Ptr<Layer> Layer::transpose(const std::vector<int>& order)
{
    return singleNode("transpose", graph::Transpose{order});
}

Ptr<Layer> Layer::pad(int top, int bottom, int left, int right, int borderType, double value)
{
    return singleNode("pad", graph::Pad{padMode(borderType)},
                      padConstants({top, left, bottom, right}, static_cast<float>(value)));
}

Ptr<Layer> Layer::resize(Size size, double fx, double fy, int interpolation)
{
    graph::Resize op = resizeAsOpenCv(interpolation);
    op.axes = {-2, -1};
    if (!size.empty())
        return singleNode("resize", op, {Tensor(), Tensor::ofInts({size.height, size.width})});
    if (!(fx > 0 && fy > 0))
        fail("resize needs a size, or fx and fy above 0");
    return singleNode("resize", op, {Tensor::ofFloats({2}, {static_cast<float>(fy), static_cast<float>(fx)})});
}

void conv2d(InputArray src, OutputArray dst, InputArray weights, InputArray bias, const ConvParams& params)
{
    Layer::conv2d(weights, bias, params)->forward(src, dst);
}

void pool2d(InputArray src, OutputArray dst, const PoolParams& params)
{
    Layer::pool2d(params)->forward(src, dst);
}

void lrn(InputArray src, OutputArray dst, const LrnParams& params)
{
    Layer::lrn(params)->forward(src, dst);
}

void fullyConnected(InputArray src, OutputArray dst, InputArray weights, InputArray bias)
{
    Layer::fullyConnected(weights, bias)->forward(src, dst);
}

void softmax(InputArray src, OutputArray dst, int axis)
{
    Layer::softmax(axis)->forward(src, dst);
}

void activation(InputArray src, OutputArray dst, int type, InputArray parameters)
{
    Layer::activation(type, parameters)->forward(src, dst);
}

void filterPlanes(InputArrayOfArrays src, OutputArrayOfArrays dst, InputArrayOfArrays kernels, InputArray bias,
                  double slope)
{
    Layer::filterPlanes(kernels, bias, slope)->forward(src, dst);
}

} // namespace cv::oclnet
