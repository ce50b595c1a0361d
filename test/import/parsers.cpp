#include "import/parsers.hpp"

#include "base/error.hpp"
#include "graph/lowering.hpp"
#include "import/caffe/caffe.hpp"
#include "import/common/balance.hpp"
#include "import/darknet/darknet.hpp"
#include "import/deepsense/deepsense.hpp"
#include "import/import.hpp"
#include "import/samples.hpp"
#include "import/saved/saved.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::test {

using namespace graph;
using namespace importers;

namespace {

/// Few, so that each run is quick.
constexpr int64_t inventedValues = 1 << 14;

/// Takes the first file off the front of `bytes`.
std::string_view takeFile(std::string_view& bytes)
{
    const std::string_view file = bytes.substr(0, bytes.find(fileSeparator));
    bytes.remove_prefix(std::min(file.size() + fileSeparator.size(), bytes.size()));
    return file;
}

Graph balanced(Graph graph, const Weights& weights)
{
    if (weights.wereInvented())
        balanceInventedWeights(graph);
    return graph;
}

template <Graph (*importer)(std::string_view, Weights&)>
Graph parseWithWeights(std::string_view bytes)
{
    const std::string_view description = takeFile(bytes);
    Weights weights = bytes.empty() ? Weights::missing("", inventedValues) : Weights::inFile("weights", bytes);
    return balanced(importer(description, weights), weights);
}

/// After the file "model", the first line of each file is its name.
Graph parseDeepSense(std::string_view bytes)
{
    const std::string_view model = takeFile(bytes);
    std::map<std::string_view, std::string_view> files;
    while (!bytes.empty())
    {
        const std::string_view file = takeFile(bytes);
        files[file.substr(0, file.find('\n'))] = file.substr(file.find('\n') + 1);
    }
    const FolderReader folder = [&](const std::string& name) {
        return files.count(name) ? std::optional<std::string>(files[name]) : std::nullopt;
    };
    Weights weights = Weights::missing("", inventedValues);
    return balanced(importDeepSense(model, folder, weights), weights);
}

/// By way of telling the format, so that this is exercised too.
Graph parseOneFile(std::string_view bytes)
{
    return importBytes(bytes, "").graph;
}

std::vector<std::string> savedSamples()
{
    std::vector<std::string> samples;
    for (const Parser& parser : allParsers())
    {
        if (parser.name == "saved")
            continue;
        for (const std::string& sample : parser.samples())
        {
            constexpr const char* extensions[] = {".yml", ".json", ".xml"};
            samples.push_back(savedNet(parser.parse(sample), extensions[samples.size() % std::size(extensions)]));
        }
    }
    return samples;
}

} // namespace

const std::vector<Parser>& allParsers()
{
    static const std::vector<Parser> parsers = {{"darknet", parseWithWeights<importDarknet>, darknetSamples},
                                                {"caffe", parseWithWeights<importCaffe>, caffeSamples},
                                                {"waifu2x", parseOneFile, waifu2xSamples},
                                                {"deepsense", parseDeepSense, deepSenseSamples},
                                                {"onnx", parseOneFile, onnxSamples},
                                                {"saved", parseOneFile, savedSamples}};
    return parsers;
}

const Parser& findParser(std::string_view name)
{
    for (const Parser& parser : allParsers())
        if (parser.name == name)
            return parser;
    fail("there is no parser named ", name);
}

std::vector<Shape> plausibleInputs(const Graph& graph)
{
    std::vector<Shape> shapes;
    for (const Input& input : graph.inputs)
    {
        Shape& shape = shapes.emplace_back(input.shape.value_or(Shape{1, 3, 8, 8}));
        for (size_t axis = 0; axis < shape.size(); ++axis)
            if (shape[axis] < 0)
                shape[axis] = axis == 0 ? 2 : 8;
    }
    return shapes;
}

bool parseAndLower(const Parser& parser, std::string_view bytes)
{
    try
    {
        const auto graph = std::make_shared<const Graph>(parser.parse(bytes));
        const Lowering lowering(graph);
        LoweringRequest request{plausibleInputs(*graph)};
        request.half = bytes.size() % 2 == 0; // which lowers quantised models in another way
        lowering.lowerNet(request);
        return true;
    }
    catch (const Exception& error)
    {
        // A failed assertion of OpenCV's is a cv::Exception too, but tells the user nothing.
        if (error.code != Error::StsBadArg)
            throw;
        return false;
    }
}

std::string savedNet(const Graph& graph, const std::string& extension)
{
    FileStorage storage(extension, FileStorage::WRITE | FileStorage::MEMORY);
    storage.startWriteStruct("net", FileNode::MAP);
    writeGraph(storage, graph);
    storage.endWriteStruct();
    return storage.releaseAndGetString();
}

} // namespace cv::oclnet::test
