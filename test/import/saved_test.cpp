#include "import/answers.hpp"
#include "import/import.hpp"
#include "import/parsers.hpp"
#include "support/environment.hpp"

#include <cstring>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using importers::importBytes;

class SavedNet : public testing::TestWithParam<const char*>
{
protected:
    static Graph reloaded(const Graph& graph) { return importBytes(savedNet(graph, GetParam()), "").graph; }
};

template <size_t... index>
std::vector<Op> everyOp(std::index_sequence<index...>)
{
    return {Op(std::in_place_index<index>)...};
}

TEST_P(SavedNet, KeepsEveryOperation)
{
    Graph graph;
    ValueId value = graph.addInput("x", std::nullopt);
    for (const Op& op : everyOp(std::make_index_sequence<std::variant_size_v<Op>>()))
        value = graph.addNode("node", "Kind", op, {value, noValue});
    graph.addOutput("y", value);

    const Graph copy = reloaded(graph);
    ASSERT_EQ(copy.nodes.size(), graph.nodes.size());
    for (size_t index = 0; index < copy.nodes.size(); ++index)
        EXPECT_EQ(copy.nodes[index].op.index(), index);
    EXPECT_EQ(savedNet(copy, GetParam()), savedNet(graph, GetParam()));
}

TEST_P(SavedNet, ComputesExactlyWhatTheModelDid)
{
    for (const char* name : {"darknet", "caffe", "waifu2x", "deepsense"})
        for (const std::string& sample : findParser(name).samples())
        {
            const Graph graph = findParser(name).parse(sample);
            const std::vector<Tensor> inputs = {Random(1).floats(plausibleInputs(graph).front())};
            const std::vector<Tensor> before = outputsOf(graph, inputs), after = outputsOf(reloaded(graph), inputs);
            ASSERT_EQ(after.size(), before.size());
            for (size_t index = 0; index < after.size(); ++index)
                EXPECT_TRUE(matches(after[index], before[index], {0})) << sample;
        }
}

TEST_P(SavedNet, KeepsOddNamesIntact)
{
    std::string everyByte;
    for (int byte = 0; byte < 256; ++byte)
        everyByte += static_cast<char>(byte);
    Graph graph;
    graph.labels = {
        "",     " ",    " a  b ", "{",   "[:",  "\"quoted\"", "'x'", "12",       "-1.5e3",  ".inf",
        "true", "null", "-",      "---", "%41", "a: b # c",   "<&>", "$base64$", everyByte, std::string(20000, ' ')};
    for (const std::string& name : graph.labels)
        graph.addOutput(name, graph.addNode(name, name, Unary{}, {graph.addInput(name + "in", Shape{-1})}));

    const Graph copy = reloaded(graph);
    EXPECT_EQ(copy.labels, graph.labels);
    for (size_t index = 0; index < graph.labels.size(); ++index)
    {
        EXPECT_EQ(copy.nodes.at(index).name, graph.labels[index]);
        EXPECT_EQ(copy.names.at(graph.labels[index]), copy.outputs.at(index).value);
    }
}

TEST_P(SavedNet, KeepsEveryBitOfItsNumbers)
{
    constexpr float infinity = std::numeric_limits<float>::infinity();
    Graph graph;
    for (const int count : {4, 5, 6, 750, 751, 5000})
        graph.addConstant(Random(1).sprinkled(Random(2).floats({count}), {NAN, -infinity, -0.f, 1e-42f}));
    const size_t floatTensors = graph.values.size();
    const ValueId integers = graph.addConstant(Tensor::ofInts({INT64_MIN, INT64_MAX}));
    const ValueId empty = graph.addConstant(Tensor::ofFloats({0, 3}, {}));
    const ValueId scalar = graph.addConstant(Tensor::ofInts({}, {7}));
    graph.addNode("clip", "", Unary{UnaryKind::Clip, -infinity, 1 / 3.f}, {scalar});
    graph.nodes.back().precision = PrecisionHint::Single;
    graph.metadata = {{"third", 1 / 3.}, {"large", 1e300}};
    graph.convention = {{1, 2, 3.5, 0}, {1 / 255., 1, 1, 1}, true, false};

    const Graph copy = reloaded(graph);
    for (size_t value = 0; value < floatTensors; ++value)
    {
        const std::vector<float>&before = graph.values[value].constant.floats(),
              &after = copy.values.at(value).constant.floats();
        ASSERT_EQ(after.size(), before.size());
        EXPECT_EQ(std::memcmp(static_cast<const void*>(after.data()), before.data(), after.size() * sizeof(float)), 0);
    }
    EXPECT_EQ(copy.values.at(integers).constant.ints(), graph.values[integers].constant.ints());
    EXPECT_EQ(copy.values.at(empty).constant.shape(), (Shape{0, 3}));
    EXPECT_EQ(copy.values.at(scalar).constant.shape(), Shape());
    EXPECT_EQ(std::get<Unary>(copy.nodes.at(0).op).alpha, -infinity);
    EXPECT_EQ(std::get<Unary>(copy.nodes.at(0).op).beta, 1 / 3.f);
    EXPECT_EQ(copy.nodes.at(0).precision, PrecisionHint::Single);
    EXPECT_EQ(copy.metadata, graph.metadata);
    EXPECT_EQ(copy.convention.mean, graph.convention.mean);
    EXPECT_EQ(copy.convention.scale, graph.convention.scale);
    EXPECT_TRUE(copy.convention.swapRB);
}

TEST_P(SavedNet, IsRefusedIfCutAnywhereBeforeItsLastWeight)
{
    const Parser& waifu2x = findParser("waifu2x");
    const std::string whole = savedNet(waifu2x.parse(waifu2x.samples().front()), GetParam());
    for (size_t size = 0; size < whole.rfind("==") - 1; ++size)
        EXPECT_FALSE(parseAndLower(findParser("saved"), whole.substr(0, size))) << size;
}

INSTANTIATE_TEST_SUITE_P(EachSyntax, SavedNet, testing::Values(".yml", ".xml", ".json"));

/// Version 1, as the docs give it. It must load for good.
const std::string versionOne = R"(%YAML:1.0
---
net:
   format_version: 1
   graph:
      origin: Caffe
      pixel_mean: [ 0, 0, 0, 0 ]
      pixel_scale: [ 1, 1, 1, 1 ]
      swap_rb: 0
      transpose: 0
      labels: []
      metadata: []
      inputs: [ { name: x, tensor: 10, type: float, shape: [ -1, 1, -1, -1 ] } ]
      nodes:
         - { name: conv, layer_type: Convolution, inputs: [ 10, 20 ], outputs: [ 30 ], op: conv, kernel: [ 1, 2 ],
             stride: [ 1, 1 ], dilation: [ 1, 1 ], pads: [ 0, 1, 0, 0 ], groups: 1, auto_pad: none }
         - { name: relu, layer_type: ReLU, inputs: [ 30 ], outputs: [ 40 ], op: unary, function: leaky_relu,
             alpha: 0.5, beta: 0 }
      names: [ { name: "y%3A0", tensor: 40 } ]
      outputs: [ { name: "y%3A0", tensor: 40 } ]
      constants: [ { tensor: 20, type: float, shape: [ 1, 1, 1, 2 ], data: [ "AACAPwAAAMA=" ] } ]
)";

TEST(SavedSchema, VersionOneLoads)
{
    const importers::Imported imported = importBytes(versionOne, "");
    EXPECT_TRUE(
        gives(imported.graph, {Tensor::ofFloats({1, 1, 1, 2}, {3, 1})}, {Tensor::ofFloats({1, 1, 1, 2}, {-3, 1})}));
    EXPECT_EQ(imported.graph.outputs.at(0).name, "y:0");
    EXPECT_TRUE(imported.saved.isOpened());
}

TEST(SavedSchema, WhatItDoesNotDefineIsRefusedByName)
{
    const auto refuses = [](const std::string& from, const std::string& to, const std::vector<std::string>& words) {
        std::string content = versionOne;
        content.replace(content.find(from), from.size(), to);
        return refusedWith([&] { importBytes(content, ""); }, words);
    };
    EXPECT_TRUE(refuses("format_version: 1", "format_version: 2", {"version 2", "reads version 1"}));
    EXPECT_TRUE(refuses("op: unary", "op: warp", {"entry 1", "\"warp\""}));
    EXPECT_TRUE(refuses("leaky_relu", "squiggle", {"function", "\"squiggle\""}));
    EXPECT_TRUE(refuses("beta: 0", "beta: 0, gamma: 1", {"\"gamma\""}));
    EXPECT_TRUE(refuses(", beta: 0", "", {"\"beta\" is missing"}));
    EXPECT_TRUE(refuses("inputs: [ 30 ]", "inputs: [ 40 ]", {"\"relu\"", "tensor 40"}));
    EXPECT_TRUE(refuses("[ 1, 1, 1, 2 ]", "[ 1000, 1000, 1000, 2 ]", {"8 bytes"}));
    EXPECT_TRUE(refuses("labels: []", "labels: " + std::string(100000, '['), {"nested"}));
    EXPECT_TRUE(refuses("labels: []", "labels: [}", {"damaged"}));
}

} // namespace
} // namespace cv::oclnet::test
