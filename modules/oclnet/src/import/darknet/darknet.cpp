#include "import/darknet/darknet.hpp"

#include "graph/metadata.hpp"
#include "import/common/unsupported.hpp"
#include "import/darknet/cfg.hpp"
#include "import/darknet/sections.hpp"

namespace cv::oclnet::importers {

using namespace graph;
using namespace darknet;

namespace {

/// Takes the input's size and letterbox from [net]. Its other settings, of which every fork has its own, steer only
/// training.
Result addInput(Graph& graph, Section& net)
{
    const Shape shape = withPlace(text("[net] at line ", net.line), [&] {
        Shape sizes = {1, net.fields.integer("channels", positive), net.fields.integer("height", positive),
                       net.fields.integer("width", positive)};
        elementCount(sizes);
        if (net.fields.flag("letter_box"))
        {
            const metadata::Writer facts(graph, metadata::ownFile);
            facts.set(metadata::fit, metadata::Letterbox);
            facts.setList(metadata::padValue, {127.5});
        }
        return sizes;
    });
    return {graph.addInput("input", shape), shape};
}

void refuseUnsupported(const std::vector<Section>& sections)
{
    UnsupportedLayers unsupported;
    for (size_t index = 1; index < sections.size(); ++index)
        if (!findConverter(sections[index].type))
            unsupported.add("[" + sections[index].type + "]", sections[index].line);
    unsupported.refuseAny();
}

Result convert(const std::string& type, Context context)
{
    context.fields.ignore("learning_rate clip onlyforward stopbackward dont_update burnin_update train_only_bn smooth "
                          "dontsave truth stream wait_stream");
    context.fields.requireOff("dontload dontloadscales numload");
    Result result = findConverter(type)(context);
    context.fields.refuseUnread();
    elementCount(result.shape);
    return result;
}

} // namespace

Graph importDarknet(std::string_view cfg, Weights& weights)
{
    std::vector<Section> sections = parseCfg(cfg);
    if (sections.empty() || (sections.front().type != "net" && sections.front().type != "network"))
        fail("a Darknet cfg must begin with [net]");
    if (sections.size() == 1)
        fail("has no layers after [net]");
    refuseUnsupported(sections);

    Graph graph;
    graph.format = "Darknet";
    graph.convention.scale.fill(1 / 255.);
    graph.convention.swapRB = true;

    WeightStream stream(weights);
    std::vector<Result> results = {addInput(graph, sections.front())};
    for (size_t index = 1; index < sections.size(); ++index)
    {
        Section& section = sections[index];
        const std::string name = text(section.type == "convolutional" ? "conv" : section.type, "_", index - 1);
        Result result = withPlace(text("section ", index - 1, " [", section.type, "] at line ", section.line), [&] {
            return convert(section.type, {section.fields, {graph, name, section.type}, stream, graph, results});
        });
        graph.names[name] = result.value;
        if (result.form == Result::Boxes || index + 1 == sections.size())
            graph.addOutput(name, result.value);
        results.push_back(std::move(result));
    }
    stream.finish();
    return graph;
}

} // namespace cv::oclnet::importers
