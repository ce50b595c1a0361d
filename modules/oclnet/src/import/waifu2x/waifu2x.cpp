#include "import/waifu2x/waifu2x.hpp"

#include "base/error.hpp"
#include "graph/metadata.hpp"
#include "import/common/node_writer.hpp"
#include "import/waifu2x/json_layers.hpp"

namespace cv::oclnet::importers {

using namespace graph;
using namespace waifu2x;

namespace {

constexpr float leakySlope = 0.1f;

bool isTransposed(Fields& fields)
{
    return fields.choice<bool>("class_name",
                               {{"nn.SpatialConvolutionMM", false},
                                {"nn.SpatialConvolution", false},
                                {"nn.SpatialDilatedConvolution", false},
                                {"nn.SpatialFullConvolution", true},
                                {"cudnn.SpatialConvolution", false},
                                {"cudnn.SpatialDilatedConvolution", false},
                                {"cudnn.SpatialFullConvolution", true}},
                               "nn.SpatialConvolutionMM");
}

Window readWindow(Fields& fields)
{
    const int padY = fields.integer("padH", windowMargin, 0), padX = fields.integer("padW", windowMargin, 0);
    return {{fields.integer("kH", windowExtent), fields.integer("kW", windowExtent)},
            {fields.integer("dH", windowExtent, 1), fields.integer("dW", windowExtent, 1)},
            {fields.integer("dilationH", windowExtent, 1), fields.integer("dilationW", windowExtent, 1)},
            {padY, padX, padY, padX}};
}

const Tensor& checked(const char* key, const Tensor& tensor, const Shape& shape)
{
    if (!tensor)
        fail(key, " is missing");
    if (tensor.shape() != shape)
        fail(key, " is ", toString(tensor.shape()), ", but the layer's sizes ask for ", toString(shape));
    return tensor;
}

/// What the layers so far have made of the input.
struct Planes
{
    ValueId value = noValue;
    int count = 0;
    double scale = 1;
};

Planes addLayer(Graph& graph, const std::string& name, Layer& layer, const Planes& x, bool isLast)
{
    Fields& fields = layer.fields;
    const bool transposed = isTransposed(fields);
    const Window window = readWindow(fields);
    if (fields.integer("nInputPlane", positive) != x.count)
        fields.reject("nInputPlane", text("differs from the ", x.count, " planes of the layer before"));
    const int outputs = fields.integer("nOutputPlane", positive);
    fields.refuseUnread();

    NodeWriter nodes(graph, name, transposed ? "SpatialFullConvolution" : "SpatialConvolution");
    const Shape shape = {transposed ? x.count : outputs, transposed ? outputs : x.count, window.kernel.y,
                         window.kernel.x};
    const ValueId y = nodes.add(transposed ? Op(ConvTranspose{window}) : Op(Conv{window}),
                                {x.value, nodes.constant(checked("weight", layer.weight, shape)),
                                 nodes.constant(checked("bias", layer.bias, {outputs}))});
    return {isLast ? y : nodes.unary(y, UnaryKind::LeakyRelu, leakySlope), outputs,
            transposed ? x.scale * window.stride.x : x.scale / window.stride.x};
}

/// waifu2x's exporter lists the convolutions of any net, and leaves out how a net with branches joins them.
void refuseBranches(Fields& config)
{
    const std::string architecture = config.word("arch_name", "");
    for (const char* family : {"resnet", "unet", "fcn"})
        if (architecture.find(family) != std::string::npos)
            config.reject("arch_name", "has branches that the JSON leaves out; use the model's Caffe or ONNX form");
}

void noteScale(Graph& graph, Fields& config, std::string_view fileName, double ownScale)
{
    const bool named2x = fileName.find("scale2.0x") != std::string_view::npos;
    const double stated = std::max<double>(config.real("scale_factor", 1), named2x ? 2 : 1);
    const bool enlargedFirst = ownScale == 1 && stated > 1;
    graph.metadata[metadata::scaleFactor] = enlargedFirst ? stated : ownScale;
    graph.metadata[metadata::enlargedInput] = enlargedFirst;
    if (config.has("offset"))
        graph.metadata[metadata::offset] = config.real("offset");
}

} // namespace

Graph importWaifu2x(std::string_view json, std::string_view fileName)
{
    std::vector<Layer> layers = parseLayers(json);
    if (layers.empty())
        fail("has no layers");
    Fields& config = layers.front().config;
    refuseBranches(config);

    Graph graph;
    graph.format = "waifu2x";
    graph.convention.scale.fill(1 / 255.);
    graph.convention.swapRB = true;
    const int channels = withPlace("layer 1", [&] { return layers.front().fields.integer("nInputPlane", positive); });
    Planes planes{graph.addInput("input", Shape{-1, channels, -1, -1}), channels};
    for (size_t number = 1; number <= layers.size(); ++number)
    {
        const std::string name = text("l_", number);
        planes = withPlace(text("layer ", number),
                           [&] { return addLayer(graph, name, layers[number - 1], planes, number == layers.size()); });
        graph.names[name] = planes.value;
    }
    graph.addOutput(text("l_", layers.size()), planes.value);
    noteScale(graph, config, fileName, planes.scale);
    return graph;
}

} // namespace cv::oclnet::importers
