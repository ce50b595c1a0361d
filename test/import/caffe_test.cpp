#include "base/error.hpp"
#include "import/answers.hpp"
#include "import/import.hpp"
#include "import/model_writers.hpp"
#include "support/environment.hpp"
#include "support/reference.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

Tensor list(std::vector<float> values, Shape shape = {})
{
    if (shape.empty())
        shape = {static_cast<int>(values.size())};
    return Tensor::ofFloats(shape, std::move(values));
}

class Caffe : public testing::Test
{
protected:
    /// The inputs are x, x2, x3, ...
    static Graph load(const std::vector<Tensor>& inputs, const std::string& layers,
                      const std::vector<Tensor>& blobs = {}, CaffeStyle style = CaffeStyle::Current)
    {
        std::string prototxt;
        for (size_t index = 0; index < inputs.size(); ++index)
        {
            prototxt += text("input: 'x", index == 0 ? "" : text(index + 1), "' input_shape {");
            for (const int size : inputs[index].shape())
                prototxt += text(" dim: ", size);
            prototxt += " }\n";
        }
        return importers::importBytes(prototxt + layers, caffeModel({{"it", blobs}}, style)).graph;
    }

    /// One layer, named "it", from x to y.
    static std::string layer(const std::string& type, const std::string& settings = "")
    {
        return text("layer { name: 'it' type: '", type, "' bottom: 'x' top: 'y' ", settings, " }\n");
    }

    static testing::AssertionResult computes(const std::vector<Tensor>& inputs, const std::string& layers,
                                             const Array& expected, const std::vector<Tensor>& blobs = {})
    {
        return gives(load(inputs, layers, blobs), inputs, {expected});
    }

    testing::AssertionResult refuses(const std::string& layers, const std::vector<std::string>& words,
                                     const std::vector<Tensor>& blobs = {})
    {
        return refusedWith([&] { load({input}, layers, blobs); }, words);
    }

    Random random{2};
    const Tensor input = random.floats({2, 4, 6, 5});
    const Array x = input;
};

TEST_F(Caffe, ConvolutionTakesItsWindowInEachSpelling)
{
    const Tensor kernel = random.weights({6, 2, 3, 2}), bias = random.floats({6});
    const Array expected = reference::conv({{{3, 2}, {2, 1}, {2, 2}, {1, 0, 1, 0}}, 2}, x, kernel, bias);
    for (const char* window : {"kernel_h: 3 kernel_w: 2 stride_h: 2 stride_w: 1 pad_h: 1",
                               "kernel_size: [3, 2] stride: 2 stride: 1 pad: [1, 0]"})
        EXPECT_TRUE(computes(
            {input}, layer("Convolution", text("convolution_param { num_output: 6 group: 2 dilation: 2 ", window, "}")),
            expected, {kernel, bias}));
}

TEST_F(Caffe, EachGenerationOfCaffemodelIsRead)
{
    const Tensor matrix = random.quarters({3, 120}), bias = random.quarters({3});
    const std::string v1 = "layers { name: 'it' type: INNER_PRODUCT bottom: 'x' top: 'y' blobs_lr: 1 blobs_lr: 2 "
                           "inner_product_param { num_output: 3 weight_filler { type: 'xavier' } } }";
    for (const CaffeStyle style :
         {CaffeStyle::Current, CaffeStyle::V1, CaffeStyle::V0, CaffeStyle::Doubles, CaffeStyle::RawHalves})
        EXPECT_TRUE(gives(load({input}, v1, {matrix, bias}, style), {input}, {matrixProduct(x, matrix, bias)}));
}

TEST_F(Caffe, InnerProductHonoursAxisAndTranspose)
{
    const Tensor matrix = random.weights({30, 3});
    EXPECT_TRUE(computes(
        {input},
        layer("InnerProduct", "inner_product_param { num_output: 3 axis: -2 transpose: true bias_term: false }"),
        reshaped(matrixProduct(reshaped(x, {8, 30}), matrix, list({0, 0, 0}), true), {2, 4, 3}), {matrix}));
}

TEST_F(Caffe, DeconvolutionSpreadsEachCellAndCutsThePad)
{
    const Tensor row = list({1, 2}, {1, 1, 1, 2});
    EXPECT_TRUE(computes(
        {row}, layer("Deconvolution", "convolution_param { num_output: 2 kernel_size: [1, 3] stride: 2 pad_w: 1 }"),
        list({10, 102, 20, 1001, 1003, 1002}, {1, 2, 1, 3}),
        {list({1, 10, 100, 1, 1, 1}, {1, 2, 1, 3}), list({0, 1000})}));
}

TEST_F(Caffe, PoolingRoundsUpAndAveragesOverThePadButNotBeyond)
{
    const auto pooled = [&](const std::vector<float>& row, const std::string& settings,
                            const std::vector<float>& expected) {
        return computes({list(row, {1, 1, 1, static_cast<int>(row.size())})},
                        layer("Pooling", "pooling_param {" + settings + "}"),
                        list(expected, {1, 1, 1, static_cast<int>(expected.size())}));
    };
    EXPECT_TRUE(pooled({-1, -2, -3, -4, -5}, "kernel_h: 1 kernel_w: 2 stride: 2", {-1, -3, -5}));
    EXPECT_TRUE(pooled({-1, -2, -3, -4, -5}, "kernel_h: 1 kernel_w: 2 stride: 2 round_mode: FLOOR", {-1, -3}));
    EXPECT_TRUE(pooled({3, 6, 9, 12}, "pool: AVE kernel_h: 1 kernel_w: 3 stride: 2 pad_w: 1", {3, 9, 6}));
    EXPECT_TRUE(pooled({2, 4, 6}, "pool: AVE kernel_h: 1 kernel_w: 2 stride: 2 pad_w: 1", {1, 5}));
    EXPECT_TRUE(pooled({2, 4}, "pool: AVE kernel_h: 1 kernel_w: 3 stride: 2", {3}));
    EXPECT_TRUE(pooled({2, 4, 9}, "pool: AVE global_pooling: true", {5}));
}

TEST_F(Caffe, LrnUsesKAcrossChannelsOnly)
{
    const Tensor cell = list({3}, {1, 1, 1, 1});
    const std::string settings = "lrn_param { local_size: 3 alpha: 3 beta: 1 k: 6 ";
    EXPECT_TRUE(computes({cell}, layer("LRN", settings + "}"), list({3.f / (6 + 9)}, cell.shape())));
    EXPECT_TRUE(computes({cell}, layer("LRN", settings + "norm_region: WITHIN_CHANNEL }"),
                         list({3.f / (1 + 3)}, cell.shape())));
}

TEST_F(Caffe, BatchNormDividesItsSumsByTheThirdBlob)
{
    const Tensor mean = random.floats({4}), variance = random.floats({4}, 1, 2);
    const Array expected(x.shape, [&](const Index& at) {
        return (x[at] - mean.floats()[at[1]] / 8) / std::sqrt(variance.floats()[at[1]] / 8 + 0.01);
    });
    const std::string batchNorm = layer("BatchNorm", "batch_norm_param { eps: 1e-2f }");
    EXPECT_TRUE(computes({input}, batchNorm, expected, {mean, variance, list({8})}));
    EXPECT_TRUE(computes({input}, batchNorm, mapped(x, [](double v) { return v * 10; }), {mean, variance, list({0})}));
}

TEST_F(Caffe, ScaleBiasAndPReluLineUpWithTheirAxis)
{
    const Tensor a = random.floats({4, 6}), b = random.floats({4, 6}), perItem = random.floats({2, 4});
    const Array factors = reshaped(a, {4, 6, 1}), offsets = reshaped(b, {4, 6, 1});
    const auto each = [&](const std::function<double(const Index&)>& value) { return Array(x.shape, value); };
    EXPECT_TRUE(computes({input}, layer("Scale", "scale_param { num_axes: 2 bias_term: true }"),
                         each([&](const Index& at) { return x[at] * factors[at] + offsets[at]; }), {a, b}));
    EXPECT_TRUE(computes({input, perItem}, layer("Scale", "bottom: 'x2' scale_param { axis: 0 }"),
                         each([&](const Index& at) { return x[at] * perItem.floats()[at[0] * 4 + at[1]]; })));
    EXPECT_TRUE(computes({input}, layer("Bias", "bias_param { num_axes: 0 }"),
                         mapped(x, [](double v) { return v + 3; }), {list({3})}));
    EXPECT_TRUE(computes({input}, layer("PReLU"),
                         each([&](const Index& at) { return x[at] * (x[at] < 0 ? at[1] - 1 : 1); }),
                         {list({-1, 0, 1, 2})}));
    EXPECT_TRUE(computes({input}, layer("PReLU", "prelu_param { channel_shared: true }"),
                         mapped(x, [](double v) { return v < 0 ? 2 * v : v; }), {list({2})}));
}

TEST_F(Caffe, FunctionsOfOneValueFollowCaffesFormulas)
{
    const std::pair<std::string, double (*)(double)> functions[] = {
        {layer("ReLU"), [](double v) { return std::max(v, 0.); }},
        {layer("ReLU", "relu_param { negative_slope: .25 }"), [](double v) { return v < 0 ? v / 4 : v; }},
        {layer("ELU", "elu_param { alpha: 2 }"), [](double v) { return v < 0 ? 2 * std::expm1(v) : v; }},
        {layer("Sigmoid"), [](double v) { return 1 / (1 + std::exp(-v)); }},
        {layer("TanH"), [](double v) { return std::tanh(v); }},
        {layer("AbsVal"), [](double v) { return std::abs(v); }},
        {layer("BNLL"), [](double v) { return std::log1p(std::exp(v)); }},
        {layer("Power", "power_param { power: 3 scale: 2 shift: -1 }"),
         [](double v) { return std::pow(2 * v - 1, 3); }},
        {layer("Dropout", "dropout_param { dropout_ratio: 0.3 }"), [](double v) { return v; }}};
    for (const auto& [prototxt, function] : functions)
        EXPECT_TRUE(computes({input}, prototxt, mapped(x, function))) << prototxt;
    EXPECT_TRUE(computes({input}, layer("Softmax", "softmax_param { axis: -1 }"), softmaxOfRuns(x, 5)));
}

TEST_F(Caffe, EltwiseCombinesAllItsBottoms)
{
    const std::vector<Tensor> inputs = {list({1, -2}), list({3, -4}), list({2, 5})};
    const auto eltwise = [](const std::string& settings) {
        return layer("Eltwise", "bottom: 'x2' bottom: 'x3' eltwise_param {" + settings + "}");
    };
    EXPECT_TRUE(computes(inputs, eltwise("coeff: [2, -1, 1]"), list({1, 5})));
    EXPECT_TRUE(computes(inputs, eltwise("operation: PROD"), list({6, 40})));
    EXPECT_TRUE(computes(inputs, eltwise("operation: MAX"), list({3, 5})));
}

TEST_F(Caffe, SliceAndConcatCutAndJoinAlongAnAxis)
{
    const std::string swap =
        "layer { type: 'Concat' bottom: 'z' bottom: 'y' top: 'out' concat_param { concat_dim: 2 } }";
    for (const int cut : {2, 3})
        EXPECT_TRUE(computes(
            {input},
            layer("Slice", text("top: 'z' slice_param { axis: -2 ", cut == 2 ? "slice_point: 2" : "", "}")) + swap,
            Array(x.shape, [&](const Index& at) { return x.at(at[0], at[1], (at[2] + cut) % 6, at[3]); })));
}

TEST_F(Caffe, ShapesFollowTheInputThatIsFedNotTheOneDeclared)
{
    const std::vector<Tensor> declared = {random.floats({1, 4, 8, 8}), random.floats({1, 1, 2, 2})};
    const std::vector<Tensor> fed = {input, random.floats({2, 1, 4, 3})};
    const auto fedGives = [&](const std::string& prototxt, const Array& expected) {
        return gives(load(declared, prototxt), fed, {expected});
    };
    EXPECT_TRUE(
        fedGives(layer("Crop", "bottom: 'x2' crop_param { offset: [2, 1] }"),
                 Array({2, 4, 4, 3}, [&](const Index& at) { return x.at(at[0], at[1], at[2] + 2, at[3] + 1); })));
    EXPECT_TRUE(fedGives(layer("Flatten", "flatten_param { end_axis: -2 }"), reshaped(x, {2, 24, 5})));
    EXPECT_TRUE(
        fedGives(layer("Reshape", "reshape_param { shape { dim: [0, 2, -1, 0] } }"), reshaped(x, {2, 2, 12, 5})));
    EXPECT_TRUE(fedGives(layer("Reshape", "reshape_param { shape { dim: [2, -1] } axis: 1 num_axes: 1 }"),
                         reshaped(x, {2, 2, 2, 6, 5})));
    EXPECT_TRUE(fedGives(layer("Permute", "permute_param { order: 0 order: 3 }"),
                         Array({2, 5, 4, 6}, [&](const Index& at) { return x.at(at[0], at[2], at[3], at[1]); })));
}

TEST_F(Caffe, OutputsAreTheUnreadTopsAndANameMeansItsLastValue)
{
    const Graph graph = load({input}, "layer { type: 'Split' bottom: 'x' top: 'z' top: 'a' top: 'unwanted' }"
                                      "layer { type: 'Silence' bottom: 'unwanted' }"
                                      "layer { type: 'ReLU' bottom: 'z' top: 'z' }");
    EXPECT_TRUE(gives(graph, {input}, {reference::unary({UnaryKind::Relu}, x), x}));
    EXPECT_EQ(graph.names.at("z"), graph.outputs.front().value);
}

TEST_F(Caffe, LayersOfOtherPhasesAndStagesAreSkipped)
{
    std::string prototxt =
        "state { stage: 'deploy' }" + layer("TanH", "include { phase: TRAIN } include { stage: 'deploy' }");
    for (const char* rule : {"include { phase: TRAIN }", "exclude: { phase: TEST }", "include { stage: 'val' }",
                             "include { not_stage: 'deploy' }", "include { min_level: 1 }", "include { phase: 0 }"})
        prototxt += text("layer { type: 'EuclideanLoss' bottom: 'y' bottom: 'label' top: 'loss' ", rule, " }");
    EXPECT_TRUE(computes({input}, prototxt, reference::unary({UnaryKind::Tanh}, x)));
}

TEST_F(Caffe, EveryFormOfTheTextSyntaxIsRead)
{
    const Graph graph =
        importers::importBytes("\xEF\xBB\xBF# net\r\nlayer: [{ type: \"In\" 'put'; top: \"a\\\"#\\x41\\101\",\r\n"
                               "\tinput_param < shape: { dim: [] dim: [1, 2] } > # }\r\n},"
                               "{type:'ReLU' bottom:'a\"#AA' top:'\xC3\xBC'}]",
                               "")
            .graph;
    EXPECT_EQ(graph.inputs.at(0).name, "a\"#AA");
    EXPECT_EQ(graph.inputs.at(0).shape, (Shape{1, 2}));
    EXPECT_EQ(graph.outputs.at(0).name, "\xC3\xBC");
}

TEST_F(Caffe, NormalizeDividesByTheLengthOfEachCellOrOfTheWholeMap)
{
    const Tensor map = list({3, 0, 4, 12}, {1, 2, 1, 2});
    EXPECT_TRUE(computes({map}, layer("Normalize"), list({3, 0, 4, 12}, map.shape()), {list({13})}));
    EXPECT_TRUE(computes({map}, layer("Normalize", "norm_param { across_spatial: false channel_shared: false }"),
                         list({6, 0, 16, 20}, map.shape()), {list({10, 20})}));
}

TEST_F(Caffe, PriorBoxListsSquaresThenRatiosForEachCell)
{
    const std::vector<Tensor> inputs = {random.floats({1, 1, 1, 2}), random.floats({1, 3, 10, 20})};
    std::vector<float> expected;
    for (const float centre : {5.f, 15.f})
        for (const auto& [width, height] : {std::pair{4.f, 4.f}, {12.f, 12.f}, {8.f, 2.f}, {2.f, 8.f}})
            for (const float edge :
                 {(centre - width / 2) / 20, (5 - height / 2) / 10, (centre + width / 2) / 20, (5 + height / 2) / 10})
                expected.push_back(std::clamp(edge, 0.f, 1.f));
    for (int box = 0; box < 8; ++box)
        expected.insert(expected.end(), {0.1f, 0.2f, 0.3f, 0.4f});
    EXPECT_TRUE(computes(inputs,
                         layer("PriorBox", "bottom: 'x2' prior_box_param { min_size: 4.9 max_size: 36 clip: true "
                                           "aspect_ratio: [4, 1, 0.25] variance: [0.1, 0.2, 0.3, 0.4] }"),
                         list(expected, {1, 2, 32})));
}

/// Three prior boxes, of which the first two overlap by 0.6, and a variance of 1/2.
std::vector<Tensor> detectorInputs(const Tensor& offsets, const Tensor& scores)
{
    std::vector<float> priors = {0, 0, 0.4f, 0.4f, 0.1f, 0, 0.5f, 0.4f, 0.6f, 0.6f, 0.8f, 1};
    priors.resize(24, 0.5f);
    return {offsets, scores, list(priors, {1, 2, 12})};
}

std::string detectionOutput(const std::string& settings)
{
    return "layer { type: 'DetectionOutput' bottom: ['x', 'x2', 'x3'] top: 'y' detection_output_param {" + settings +
           "} }";
}

TEST_F(Caffe, DetectionOutputSuppressesByClassAndPadsItsRows)
{
    const Tensor scores =
        list({1, 0.6f, 0.9f, 1, 0.7f, 0.1f, 1, 0.3f, 0.4f, /**/ 1, 0, 0, 1, 0, 0.5f, 1, 0, 0}, {2, 9});
    std::vector<float> rows = {0, 1, 0.7f, 0.1f, 0,    0.5f, 0.4f, 0, 2, 0.9f, 0,    0, 0.4f, 0.4f,
                               0, 2, 0.4f, 0.6f, 0.6f, 0.8f, 1,    1, 2, 0.5f, 0.1f, 0, 0.5f, 0.4f};
    rows.resize(42, -1);
    EXPECT_TRUE(computes(
        detectorInputs(list(std::vector<float>(24), {2, 12}), scores),
        detectionOutput("num_classes: 3 confidence_threshold: 0.2 keep_top_k: 3 nms_param { nms_threshold: 0.5 }"),
        list(rows, {1, 1, 6, 7})));
}

TEST_F(Caffe, DetectionOutputDecodesEachKindOfOffset)
{
    const std::vector<Tensor> inputs =
        detectorInputs(list({0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 0, 2}, {1, 12}), list({0, 0, 1}, {1, 3}));
    const float halfHeight = 0.2f * std::exp(1.f);
    const std::pair<const char*, std::vector<float>> codings[] = {
        {"", {1.1f, 0.1f, 0.8f, 2}},
        {"clip: true", {1, 0.1f, 0.8f, 1}},
        {"variance_encoded_in_target: true", {1.6f, -0.4f, 0.8f, 3}},
        {"code_type: CORNER_SIZE", {0.7f, 0.4f, 0.8f, 1.4f}},
        {"code_type: CENTER_SIZE", {0.7f, 0.6f - halfHeight, 0.9f, 0.6f + halfHeight}}};
    for (const auto& [settings, box] : codings)
        EXPECT_TRUE(computes(
            inputs, detectionOutput(text("num_classes: 1 background_label_id: -1 nms_param { top_k: 1 } ", settings)),
            list({0, 0, 1, box[0], box[1], box[2], box[3]}, {1, 1, 1, 7})))
            << settings;
}

TEST_F(Caffe, WeightsThatDoNotFitAreRefusedByLayer)
{
    const std::string conv = layer("Convolution", "convolution_param { num_output: 2 kernel_size: 1 }");
    const Tensor kernel = random.floats({2, 4, 1, 1}), bias = random.floats({2});
    EXPECT_TRUE(refuses(conv, {"layer \"it\"", "no weights"}));
    EXPECT_TRUE(refuses(conv, {"layer \"it\"", "more blobs"}, {kernel}));
    EXPECT_TRUE(refuses(conv, {"2 of the 3 blobs"}, {kernel, bias, bias}));
    EXPECT_TRUE(refuses(conv, {"2x4x1x1", "4x2x1x1"}, {kernel.reshaped({4, 2, 1, 1}), bias}));
    EXPECT_TRUE(refuses(conv + conv, {"same name"}, {kernel, bias}));

    const std::string whole = caffeModel({{"it", {kernel, bias}}});
    const std::string prototxt = "input: 'x' input_dim: [1, 4, 1, 1]" + conv;
    for (size_t size = 1; size < whole.size(); ++size)
        EXPECT_TRUE(refusedWith([&] { importers::importBytes(prototxt, whole.substr(0, size)); }, {"weights"})) << size;
}

TEST_F(Caffe, WhatIsNotSupportedIsRefusedByNameAndLine)
{
    EXPECT_TRUE(refuses(layer("Python") + layer("ROIPooling"), {"\"Python\" (line 2)", "\"ROIPooling\" (line 3)"}));
    EXPECT_TRUE(
        refuses(layer("Pooling", "pooling_param { kernel_size: 2 pool: STOCHASTIC }"), {"line 2", "STOCHASTIC"}));
    EXPECT_TRUE(refuses(layer("ReLU", "relu_param {\n slope: 2 }"), {"layer \"it\" (ReLU)", "line 3", "\"slope\""}));
    EXPECT_TRUE(refuses(layer("ELU", "elu_param { alpha: 1 alpha: 2 }"), {"alpha", "contradicts"}));
    EXPECT_TRUE(refuses(layer("Pooling", "top: 'mask' pooling_param { kernel_size: 2 }"), {"2 tops"}));
    EXPECT_TRUE(refuses(layer("Concat", "bottom: 'ghost'"), {"\"ghost\""}));
    EXPECT_TRUE(refuses(layer("Reshape", "reshape_param { shape { dim: 7 dim: -1 } }"), {"2x4x6x5"}));
    EXPECT_TRUE(refuses("layer {\n type: 'ReLU'", {"line 2", "never closed"}));
    EXPECT_TRUE(refuses("name: '" + std::string(2000, 'n') + "'", {"line 2", "1024 bytes"}));
    std::string deep;
    for (int level = 0; level < 100000; ++level)
        deep += "a{";
    EXPECT_TRUE(refuses(deep, {"nesting"}));
}

TEST_F(Caffe, ABarePhaseLeavesALayerIn)
{
    const Tensor x = list({-1, 2}, {1, 2});
    EXPECT_TRUE(computes({x}, layer("ReLU", "phase: TRAIN"), list({0, 2}, {1, 2})));
    EXPECT_TRUE(refuses(layer("Dropout", "phase: TRAIN"), {"phase", "training"}));
}

TEST_F(Caffe, EnumsMayBeWrittenAsNumbers)
{
    const Tensor x = list({1, 2, 3, 6}, {1, 1, 2, 2});
    EXPECT_TRUE(computes({x}, layer("Pooling", "pooling_param { pool: 1 kernel_size: 2 }"), list({3}, {1, 1, 1, 1})));
    EXPECT_TRUE(computes({x}, "layers { type: 25 bottom: 'x' bottom: 'x' top: 'y' eltwise_param { operation: 0 } }",
                         list({1, 4, 9, 36}, {1, 1, 2, 2})));
    EXPECT_TRUE(refuses(layer("Pooling", "pooling_param { pool: 2 kernel_size: 2 }"), {"pool"}));
}

} // namespace
} // namespace cv::oclnet::test
