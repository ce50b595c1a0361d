#include "import/answers.hpp"
#include "import/import.hpp"
#include "import/parsers.hpp"
#include "import/samples.hpp"
#include "support/environment.hpp"

#include <cstring>
#include <opencv2/oclnet/net.hpp>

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
    graph.labels.insert(graph.labels.end(), {"false", "0", "1"}); // which later versions of OpenCV might confuse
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
   settings: { precision: fp16, size: [ 2, 1 ], mean: [ 1, 1, 1, 0 ], scale: [ 0.5, 0.5, 0.5, 1 ],
       pad_value: [ 0, 0, 0, 0 ], fit: letterbox, interpolation: nearest, swap_rb: "no", transpose: "no" }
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

TEST(SavedSchema, VersionOneOpensAsANetWithItsSettings)
{
    const ScratchFolder folder;
    const std::string path = folder.write("net.yml", versionOne);
    for (const Ptr<Net>& net : {readNet(path), Algorithm::load<Net>(path)})
    {
        EXPECT_EQ(net->getPrecision(), PRECISION_FP16);
        EXPECT_EQ(net->getInputParams().fit, FIT_LETTERBOX);
        net->setBackend(BACKEND_CPU);
        Mat y;
        net->apply(Mat1b({2, 4}, {7, 7, 3, 3, 7, 7, 3, 3}), y);
        EXPECT_EQ(std::vector<float>(y.begin<float>(), y.end<float>()), (std::vector<float>{-3, 1}));
    }
}

// A key that is missing or unknown is refused, so loading these holds every key of version 1 in place.
TEST(SavedSchema, VersionOneKeepsTheKeysOfEveryOperation)
{
    const std::string window = ", kernel: [1, 1], stride: [1, 1], dilation: [1, 1], pads: [0, 0, 0, 0], auto_pad: none";
    const std::vector<std::string> inTheOrderOfOp = {
        "conv, groups: 1" + window,
        "conv_transpose, groups: 1, output_padding: [0, 0], output_size: [0, 0]" + window,
        "pool, function: max, global: 0, ceil: 0, count_padding: 0" + window,
        "lrn, size: 5, alpha: 1, beta: 1, bias: 1, region: across_channels",
        "fully_connected, axis: 1",
        "mat_mul, transpose_a: 0, transpose_b: 0",
        "batch_norm, epsilon: 0",
        "normalize, axis: 1, groups: 1, epsilon: 0",
        "softmax, axis: 1, flatten: 0, log: 0",
        "unary, function: relu, alpha: 0, beta: 0",
        "binary, function: add",
        "select",
        "cast, to: int",
        "reduce, function: sum, keep_dims: 1, empty_axes_mean_none: 0",
        "top_k, axis: 1, largest: 1, prefer_last: 0",
        "concat, axis: 1",
        "split, axis: 1",
        "slice",
        "pad, mode: edge",
        "reshape, allow_zero: 0",
        "flatten, first: 1, last: 2",
        "squeeze",
        "unsqueeze",
        "transpose, order: [1, 0]",
        "expand",
        "tile",
        "gather, axis: 0",
        "depth_to_space, block: 2, channels_outermost: 0",
        "space_to_depth, block: 2",
        ("resize, mode: cubic, coordinates: asymmetric, rounding: floor, aspect: stretch, cubic_a: -0.75, "
         "exclude_outside: 0, antialias: 0, axes: [2, 3]"),
        "shape_of, first: 0, last: 8",
        "range",
        "yolo_head, anchors: [1, 2], anchors_in_cells: 0, softmax: 0, scale_xy: 1, activated: 0",
        ("lstm, direction: both, functions: [ { function: tanh, alpha: 0, beta: 0 } ], hidden: 0, clip: 0, coupled: 0, "
         "batch_first: 0"),
        ("prior_box, min_sizes: [1], max_sizes: [2], aspect_ratios: [2], variances: [1], picture_height: 0, "
         "picture_width: 0, step_y: 0, step_x: 0, offset: 0.5, clip: 0"),
        ("detection_output, classes: 2, background: 0, coding: corner, shared_boxes: 1, use_variances: 1, clip: 0, "
         "score_threshold: 0, candidates: -1, nms_threshold: 0.3, nms_decay: 1, keep: -1")};
    for (size_t index = 0; index < inTheOrderOfOp.size(); ++index)
    {
        std::string content = versionOne;
        const size_t start = content.find("unary");
        content.replace(start, content.find(" }", start) - start, inTheOrderOfOp[index] + ", precision: half");
        EXPECT_EQ(importBytes(content, "").graph.nodes.at(1).op.index(), index) << inTheOrderOfOp[index];
    }
}

TEST(SavedSchema, DeepNestingIsRefusedInEachSyntax)
{
    const ScratchFolder folder;
    for (const std::string& content : deeplyNestedNets(100000))
    {
        SCOPED_TRACE(content.substr(0, 100));
        EXPECT_TRUE(refusedWith([&] { importBytes(content, ""); }, {"nested"}));
        EXPECT_TRUE(refusedWith([&] { Algorithm::loadFromString<Net>(content); }, {"nested"}));
        EXPECT_TRUE(refusedWith([&] { Algorithm::load<Net>(folder.write("net.yml", content)); }, {"nested"}));
    }
}

TEST(SavedSchema, YamlThatWouldHangOpenCvIsRefused)
{
    for (const char* body : {"  format_version: 2\nabc- x\n\n#\n", "---\n{ format_version: 2 }\nabc- x\n#\n",
                             "format_version: 2\n...\n- x\n#\n", "format_version: 2\n...- x\n#\n"})
        EXPECT_TRUE(refusedWith([&] { importBytes(std::string("%YAML:1.0\n") + body, ""); }, {"start with a key"}))
            << body;
}

TEST(SavedSchema, XmlThatEndsInsideATagIsRefused)
{
    const std::string start = "<?xml version=\"1.0\"?>\n<opencv_storage><format_version a=";
    for (const std::string& rest : {std::string(), std::string("\r'b'>"), std::string(" \0'b'>", 6)})
        EXPECT_TRUE(refusedWith([&] { Algorithm::loadFromString<Net>(start + rest); }, {"damaged"}));
}

TEST(SavedSchema, ANetAmongOtherThingsIsLoadedByItsName)
{
    const ScratchFolder folder;
    const std::string path = (folder.path() / "all.yml").string();
    FileStorage storage(path, FileStorage::WRITE);
    storage << "camera" << 2;
    storage.open(path, FileStorage::APPEND);
    storage.startWriteStruct("detector", FileNode::MAP);
    Algorithm::loadFromString<Net>(versionOne)->write(storage);
    storage.release();
    EXPECT_EQ(Algorithm::load<Net>(path, "detector")->getPrecision(), PRECISION_FP16);
    EXPECT_FALSE(Algorithm::load<Net>(path, "classifier"));
}

TEST(SavedSchema, WhatItDoesNotDefineIsRefusedByName)
{
    const auto refuses = [](const std::string& from, const std::string& to, const std::vector<std::string>& words) {
        std::string content = versionOne;
        content.replace(content.find(from), from.size(), to);
        return refusedWith([&] { importBytes(content, ""); }, words);
    };
    EXPECT_TRUE(refuses("format_version: 1", "format_version: 3", {"version 3", "reads versions 1 to 2"}));
    EXPECT_TRUE(refuses("op: unary", "op: warp", {"entry 1", "\"warp\""}));
    EXPECT_TRUE(refuses("leaky_relu", "squiggle", {"function", "\"squiggle\""}));
    EXPECT_TRUE(refuses("beta: 0", "beta: 0, gamma: 1", {"\"gamma\""}));
    EXPECT_TRUE(refuses(", beta: 0", "", {"\"beta\" is missing"}));
    EXPECT_TRUE(refuses("inputs: [ 30 ]", "inputs: [ 40 ]", {"\"relu\"", "tensor 40"}));
    EXPECT_TRUE(refuses("[ 1, 1, 1, 2 ]", "[ 1000, 1000, 1000, 2 ]", {"8 bytes"}));
    EXPECT_TRUE(refuses("labels: []", "labels: [}", {"damaged"}));
}

} // namespace
} // namespace cv::oclnet::test
