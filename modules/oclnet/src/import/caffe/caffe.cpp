#include "import/caffe/caffe.hpp"

#include "import/caffe/layers.hpp"
#include "import/caffe/prototxt.hpp"
#include "import/common/unsupported.hpp"

#include <algorithm>

namespace cv::oclnet::importers {

using namespace graph;
using namespace caffe;

namespace {

/// What the rules under a layer's `include` and `exclude` are held against. The phase is always TEST.
struct NetState
{
    int level = 0;
    std::set<std::string> stages;

    bool meets(Fields& rule) const
    {
        const auto isActive = [&](const std::string& stage) { return stages.count(stage) != 0; };
        const std::vector<std::string> needed = rule.words("stage"), barred = rule.words("not_stage");
        const int least = rule.integer("min_level", {}, INT_MIN), most = rule.integer("max_level", {}, INT_MAX);
        return !isForTraining(rule) && least <= level && level <= most &&
               std::all_of(needed.begin(), needed.end(), isActive) &&
               std::none_of(barred.begin(), barred.end(), isActive);
    }

    bool includes(Fields& layer) const
    {
        bool included = !layer.has("include");
        for (Fields* rule : layer.groups("include"))
            included = meets(*rule) || included;
        for (Fields* rule : layer.groups("exclude"))
            included = !meets(*rule) && included;
        return included;
    }

    static bool isForTraining(Fields& fields)
    {
        return fields.enumerator<bool>("phase", {{"TRAIN", true}, {"TEST", false}}, "TEST");
    }
};

std::vector<Fields*> activeLayers(Fields& net)
{
    Fields& stated = net.group("state");
    stated.ignore("phase");
    const std::vector<std::string> stages = stated.words("stage");
    const NetState state{stated.integer("level", {}, 0), {stages.begin(), stages.end()}};
    stated.refuseUnread();

    if (net.has("layer") && net.has("layers"))
        net.reject("layers", "cannot be mixed with layer; use one of the two throughout");
    std::vector<Fields*> layers = net.groups(net.has("layers") ? "layers" : "layer");
    if (layers.size() > limits::layers)
        fail("is over the limit of ", limits::layers, " layers");
    const auto isLeftOut = [&](Fields* layer) { return !state.includes(*layer); };
    layers.erase(std::remove_if(layers.begin(), layers.end(), isLeftOut), layers.end());
    return layers;
}

void refuseUnsupported(const std::vector<Fields*>& layers)
{
    UnsupportedLayers unsupported;
    for (Fields* layer : layers)
    {
        if (layer->has("layer"))
            layer->reject("layer", "inside layers is the syntax of 2013; convert it with upgrade_net_proto_text");
        const std::string type =
            withPlace(text("the layer at line ", layer->line()), [&] { return layer->word("type"); });
        if (type != "Input" && !findConverter(type))
            unsupported.add(type, layer->line());
    }
    unsupported.refuseAny();
}

/// Whether the layer computes something else in the phase TRAIN.
bool dependsOnPhase(Fields& layer, const std::string& type)
{
    return findConverter(type) == findConverter("Dropout") ||
           (type == "BatchNorm" && !layer.group("batch_norm_param").has("use_global_stats"));
}

void checkShape(const Shape& shape)
{
    if (shape.size() > maxRank)
        fail("a tensor of ", shape.size(), " axes is over the limit of ", maxRank);
    elementCount(shape);
}

std::vector<Shape> readShapes(Fields& fields, std::string_view key)
{
    std::vector<Shape> shapes;
    for (Fields* shape : fields.groups(key))
        shapes.push_back(shape->integers("dim", positive));
    return shapes;
}

/// Builds the graph layer by layer, keeping track of what each blob's name stands for.
class NetBuilder
{
public:
    explicit NetBuilder(Weights& weights) : weights_(weights) { graph_.format = "Caffe"; }

    /// Those that the prototxt declares outside any layer.
    void addNetInputs(Fields& net)
    {
        std::vector<Shape> shapes = readShapes(net, "input_shape");
        const std::vector<int> sizes = net.integers("input_dim", positive);
        if (sizes.size() % 4 != 0 || (!sizes.empty() && !shapes.empty()))
            net.reject("input_dim", "must be given four times for each input, and not along with input_shape");
        for (auto size = sizes.begin(); size != sizes.end(); size += 4)
            shapes.emplace_back(size, size + 4);
        addInputs(net.words("input"), shapes);
    }

    void addLayer(Fields& layer)
    {
        const std::string type = layer.word("type");
        const std::vector<std::string> tops = layer.words("top");
        const std::string name = layer.word("name", tops.empty() ? "" : tops.front());
        withPlace(text("layer ", quote(name), " (", type, ") at line ", layer.line()), [&] {
            if (NetState::isForTraining(layer) && dependsOnPhase(layer, type))
                layer.reject("phase", "makes this layer run as in training, which is not supported");
            layer.ignore("param blobs_lr weight_decay blob_share_mode loss_weight loss_param propagate_down");
            if (type == "Input")
                addInputs(tops, readShapes(layer.group("input_param"), "shape"));
            else
                convert(layer, name, type, tops);
            layer.refuseUnread();
        });
    }

    /// The outputs are the tops that no layer reads.
    Graph finish()
    {
        for (const std::string& name : order_)
            if (const Entry& entry = blobs_.at(name); entry.isOutput)
                graph_.addOutput(name, entry.blob.value);
        if (graph_.outputs.empty())
            fail("has no layer that gives an output in the TEST phase");
        return std::move(graph_);
    }

private:
    struct Entry
    {
        Blob blob;
        bool isOutput = false;
    };

    void define(const std::string& name, const Blob& blob, bool isOutput)
    {
        checkShape(blob.shape);
        if (blobs_.insert_or_assign(name, Entry{blob, isOutput}).second)
            order_.push_back(name);
        graph_.names[name] = blob.value;
    }

    void addInputs(const std::vector<std::string>& names, const std::vector<Shape>& shapes)
    {
        if (shapes.size() != names.size() && (shapes.size() != 1 || names.empty()))
            fail("has ", names.size(), " inputs but ", shapes.size(), " shapes for them");
        for (size_t index = 0; index < names.size(); ++index)
        {
            if (blobs_.count(names[index]))
                fail("the input ", quote(names[index]), " is defined twice");
            const Shape& shape = shapes[std::min(index, shapes.size() - 1)];
            define(names[index], {graph_.addInput(names[index], shape), shape}, false);
        }
    }

    void convert(Fields& layer, const std::string& name, const std::string& type, const std::vector<std::string>& tops)
    {
        Context context{layer, {graph_, name, type}, weights_, {}, tops.size()};
        for (const std::string& bottom : layer.words("bottom"))
        {
            const auto found = blobs_.find(bottom);
            if (found == blobs_.end())
                fail("reads ", quote(bottom), ", which is neither an input nor the top of an earlier layer");
            found->second.isOutput = false;
            context.bottoms.push_back(found->second.blob);
        }
        weights_.beginLayer(name);
        const Blobs results = findConverter(type)(context);
        weights_.endLayer();
        if (results.size() != tops.size())
            fail("has ", tops.size(), " tops, but gives ", results.size());
        for (size_t index = 0; index < tops.size(); ++index)
            define(tops[index], results[index], true);
    }

    Graph graph_;
    CaffeModel weights_;
    std::unordered_map<std::string, Entry> blobs_;
    std::vector<std::string> order_; ///< in which the names were first defined
};

} // namespace

Graph importCaffe(std::string_view prototxt, Weights& weights)
{
    Fields net = parsePrototxt(prototxt);
    const std::vector<Fields*> layers = activeLayers(net);
    refuseUnsupported(layers);

    NetBuilder builder(weights);
    builder.addNetInputs(net);
    net.ignore("name force_backward debug_info layer layers");
    net.refuseUnread();
    for (Fields* layer : layers)
        builder.addLayer(*layer);
    return builder.finish();
}

} // namespace cv::oclnet::importers
