#include "import/deepsense/deepsense.hpp"

#include "base/error.hpp"
#include "base/model_file.hpp"
#include "base/text.hpp"
#include "graph/metadata.hpp"
#include "import/common/fields.hpp"
#include "import/common/node_writer.hpp"

namespace cv::oclnet::importers {

using namespace graph;

namespace {

/// The lines of `KEY: value`.
Fields parseSettings(const std::vector<Line>& lines, size_t first)
{
    Fields fields;
    for (size_t index = first; index < lines.size(); ++index)
    {
        const auto& [number, line] = lines[index];
        const size_t colon = line.find(':');
        if (colon == std::string_view::npos)
            fail("line ", number, ": expected KEY: value, not ", quote(line));
        fields.add(std::string(trimmed(line.substr(0, colon))), std::string(trimmed(line.substr(colon + 1))), number);
    }
    return fields;
}

std::vector<Line> linesOf(std::string_view content)
{
    refuseStandIn(content);
    refuseWideText(content);
    return contentLines(content, "#");
}

/// The files of weights. Either all are there, or all are made up.
class WeightFiles
{
public:
    WeightFiles(const FolderReader& folder, Weights& missing) : folder_(folder), missing_(missing) {}

    Tensor read(const std::string& name, const Shape& shape, WeightRole role)
    {
        return withPlace(name, [&] {
            const std::optional<std::string> bytes = missing_.wereInvented() ? std::nullopt : folder_(name);
            if (!bytes && (anyFound_ || !missing_.mayInvent()))
                fail("this file of weights is missing");
            if (!bytes)
                return missing_.invent(shape, role);
            anyFound_ = true;
            refuseStandIn(*bytes);
            if (const size_t needed = elementCount(shape) * sizeof(float); bytes->size() != needed)
                fail("has ", bytes->size(), " bytes, but weights of ", toString(shape), " take ", needed);
            return tensorFromBytes(shape, *bytes);
        });
    }

private:
    const FolderReader& folder_;
    Weights& missing_;
    bool anyFound_ = false;
};

struct Result
{
    ValueId value = noValue;
    Shape shape; ///< at the model's own size: (1, c, h, w), or (1, c) after a fully connected layer
};

/// All that it takes to turn one layer into nodes.
struct Context
{
    const std::string& name;
    Fields& fields;
    NodeWriter nodes;
    WeightFiles& weights;
    const Result& input;

    /// The input with four axes.
    Result image()
    {
        return input.shape.size() == 4 ? input
                                       : Result{nodes.reshape(input.value, {0, -1, 1, 1}), {1, input.shape[1], 1, 1}};
    }
};

std::vector<int> readList(Fields& fields, std::string_view key, Bounds bounds, size_t count, const char* meaning)
{
    if (!fields.has(key))
    {
        std::vector<int> least(count, bounds.least);
        return least;
    }
    std::vector<int> values = fields.integers(key, bounds);
    if (values.size() != count)
        fields.reject(key, text("must be ", count, " numbers: ", meaning));
    return values;
}

Window readWindow(Fields& fields, Extent kernel)
{
    const std::vector<int> stride = readList(fields, "STRIDE", windowExtent, 2, "x y");
    const std::vector<int> pad = readList(fields, "PAD", windowMargin, 4, "left right top bottom");
    return {kernel, {stride[1], stride[0]}, {}, {pad[2], pad[0], pad[3], pad[1]}};
}

/// The operation with its kernel and bias, then its activation.
ValueId addWeighted(Context& context, Op op, ValueId x, const Tensor& kernel)
{
    const auto function = context.fields.choice<Unary>("ACTIVATION",
                                                       {{"RELU", {UnaryKind::Relu}},
                                                        {"LEAKY", {UnaryKind::LeakyRelu, 0.1f}},
                                                        {"RAMP", {UnaryKind::Ramp, 0.1f}},
                                                        {"LOGISTIC", {UnaryKind::Sigmoid}},
                                                        {"LINEAR", {}},
                                                        {"NO_ACTIVATION", {}},
                                                        {"NONE", {}}},
                                                       "NONE");
    NodeWriter& nodes = context.nodes;
    const Tensor bias = context.weights.read(context.name + "_bias", {kernel.shape()[0]}, WeightRole::Offset);
    const ValueId y = nodes.add(std::move(op), {x, nodes.constant(kernel), nodes.constant(bias)});
    return nodes.unary(y, function.kind, function.alpha);
}

Result convolution(Context& context)
{
    Fields& fields = context.fields;
    const Result x = context.image();
    const Extent kernel = {fields.integer("HEIGHT", windowExtent), fields.integer("WIDTH", windowExtent)};
    const Conv conv{readWindow(fields, kernel), fields.integer("GROUP", positive, 1)};
    const int channels = x.shape[1], outputs = fields.integer("OUT_CHANNELS", positive);
    if (channels % conv.groups != 0 || outputs % conv.groups != 0)
        fields.reject("GROUP", text("must divide both ", channels, " channels and ", outputs, " outputs"));
    // Those of all groups or of one: the weights are the same either way.
    if (const int stated = fields.integer("IN_CHANNELS", positive);
        stated != channels && stated != channels / conv.groups)
        fields.reject("IN_CHANNELS", text("differs from the ", channels, " channels of the layer's input"));

    const Shape shape = shapeAfter(conv.window, x.shape, outputs);
    const Tensor weights = context.weights.read(
        context.name + "_weight", {outputs, channels / conv.groups, kernel.y, kernel.x}, WeightRole::Kernel);
    return {addWeighted(context, conv, x.value, weights), shape};
}

Result fullyConnected(Context& context)
{
    Fields& fields = context.fields;
    const int inputs = elementCount(context.input.shape), outputs = fields.integer("OUTPUTSIZE", positive);
    if (fields.integer("INPUTSIZE", positive) != inputs)
        fields.reject("INPUTSIZE", text("differs from the ", inputs, " values of the layer's input"));
    const Tensor stored = context.weights.read(context.name + "_weight", {outputs, inputs}, WeightRole::Kernel);
    const Tensor matrix = fields.flag("RESHAPE") ? stored : untransposed(stored);
    return {addWeighted(context, FullyConnected{}, context.input.value, matrix), {1, outputs}};
}

Result maxPool(Context& context)
{
    const Result x = context.image();
    const int size = context.fields.integer("SIZE", windowExtent);
    const Window window = readWindow(context.fields, {size, size});
    return {context.nodes.add(Pool{PoolKind::Max, window}, {x.value}), shapeAfter(window, x.shape, x.shape[1])};
}

Result lrn(Context& context)
{
    Fields& fields = context.fields;
    const Result x = context.image();
    const Lrn op{fields.integer("SIZE", windowExtent), fields.real("ALPHA"), fields.real("BETA")};
    return {context.nodes.add(op, {x.value}), x.shape};
}

Result softmax(Context& context)
{
    return {context.nodes.add(Softmax{1}, {context.input.value}), context.input.shape};
}

Result addLayer(Graph& graph, const std::string& name, std::string_view content, WeightFiles& weights, const Result& x)
{
    const std::vector<Line> lines = linesOf(content);
    if (lines.empty())
        fail("is empty");
    const std::string type(lines.front().text);
    Fields fields = parseSettings(lines, 1);
    fields.add("the layer type", type, lines.front().number);
    const auto convert = fields.choice<Result (*)(Context&)>("the layer type",
                                                             {{"CONV", convolution},
                                                              {"FULLY_CONNECTED", fullyConnected},
                                                              {"MAXPOOL", maxPool},
                                                              {"LRN_NORM", lrn},
                                                              {"SOFTMAX", softmax}},
                                                             "");
    Context context{name, fields, {graph, name, type}, weights, x};
    if (fields.has("USE_HALF"))
        context.nodes.setPrecision(fields.flag("USE_HALF") ? PrecisionHint::Half : PrecisionHint::Single);
    Result y = convert(context);
    fields.refuseUnread();
    elementCount(y.shape);
    return y;
}

std::vector<std::string> readLabels(const FolderReader& folder)
{
    const std::string content = folder("description").value_or("");
    refuseWideText(content);
    std::vector<std::string> labels;
    for (const auto& [number, label] : contentLines(content, ""))
    {
        labels.resize(number - 1); // a blank line is a class without a name
        labels.emplace_back(label);
    }
    return labels;
}

/// The folder says nothing of pixels or classes, but the sizes tell DeepSense's two published models.
void recognisePublishedModel(Graph& graph, const Shape& input, int outputs)
{
    if (input == Shape{1, 3, 224, 224} && outputs == 1000) // VGG-F
    {
        graph.convention.mean = {122.803, 114.885, 101.572, 0};
        graph.convention.swapRB = graph.convention.transpose = true;
    }
    constexpr int side = 7, boxes = 2, classes = 20;
    if (input == Shape{1, 3, 448, 448} && outputs == side * side * (classes + boxes * 5)) // Tiny YOLO
    {
        graph.convention.scale.fill(1 / 255.);
        graph.convention.swapRB = true;
        graph.metadata = {{metadata::yoloV1Side, side},       {metadata::yoloV1Boxes, boxes},
                          {metadata::yoloV1Classes, classes}, {metadata::yoloV1Sqrt, 1},
                          {metadata::scoreThreshold, 0.15},   {metadata::nmsThreshold, 0.5}};
        if (graph.labels.empty())
            graph.labels = {"aeroplane", "bicycle",     "bird",  "boat",        "bottle", "bus",      "car",
                            "cat",       "chair",       "cow",   "diningtable", "dog",    "horse",    "motorbike",
                            "person",    "pottedplant", "sheep", "sofa",        "train",  "tvmonitor"};
    }
}

} // namespace

Graph importDeepSense(std::string_view model, const FolderReader& folder, Weights& missing)
{
    int layers = 0;
    const Shape inputShape = withPlace("model", [&] {
        Fields fields = parseSettings(linesOf(model), 0);
        layers = fields.integer("NUMLAYERS", {1, limits::layers});
        Shape shape = {1, fields.integer("C", positive), fields.integer("H", positive), fields.integer("W", positive)};
        fields.refuseUnread();
        elementCount(shape);
        return shape;
    });

    Graph graph;
    graph.format = "DeepSense";
    WeightFiles weights(folder, missing);
    Result result{graph.addInput("input", inputShape), inputShape};
    for (int number = 1; number <= layers; ++number)
    {
        const std::string name = text("l_", number);
        result = withPlace(name, [&] {
            const std::optional<std::string> content = folder(name);
            if (!content)
                fail("this file is missing, though NUMLAYERS is ", layers);
            return addLayer(graph, name, *content, weights, result);
        });
        graph.names[name] = result.value;
    }
    graph.addOutput(text("l_", layers), result.value);
    graph.labels = withPlace("description", [&] { return readLabels(folder); });
    recognisePublishedModel(graph, inputShape, elementCount(result.shape));
    return graph;
}

} // namespace cv::oclnet::importers
