#include "base/error.hpp"
#include "import/answers.hpp"
#include "import/import.hpp"
#include "import/model_writers.hpp"
#include "support/environment.hpp"
#include "support/reference.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

class Darknet : public testing::Test
{
protected:
    static std::string cfgFor(const Shape& input, const std::string& sections)
    {
        return text("[net]\nchannels=", input[1], "\nheight=", input[2], "\nwidth=", input[3], "\n", sections);
    }

    static Graph load(const Shape& input, const std::string& sections, const std::vector<Tensor>& weights = {})
    {
        return importers::importBytes(cfgFor(input, sections), darknetWeights(weights)).graph;
    }

    static testing::AssertionResult computes(const Tensor& x, const std::string& sections, const Array& expected,
                                             const std::vector<Tensor>& weights = {})
    {
        return gives(load(x.shape(), sections, weights), {x}, {expected});
    }

    static testing::AssertionResult refuses(const std::string& sections, const std::vector<std::string>& words,
                                            const std::vector<Tensor>& weights = {})
    {
        return refusedWith([&] { load({1, 4, 6, 6}, sections, weights); }, words);
    }

    Random random{1};
};

double sigmoid(double x)
{
    return 1 / (1 + std::exp(-x));
}

TEST_F(Darknet, BatchNormIsASectionOfItsOwnToo)
{
    const Tensor x = random.floats({1, 4, 3, 3}), bias = random.floats({4}), scale = random.floats({4});
    const Tensor mean = random.floats({4}), variance = random.floats({4}, 1e-3f, 1e-2f);
    const Array expected(x.shape(), [&, input = Array(x)](const Index& at) {
        const int c = at[1];
        return (input[at] - mean.floats()[c]) / std::sqrt(variance.floats()[c] + 1e-5) * scale.floats()[c] +
               bias.floats()[c];
    });
    EXPECT_TRUE(computes(x, "[batchnorm]\n[local_avg]\nsize=1\n", expected, {bias, scale, mean, variance}));
}

TEST_F(Darknet, ConvolutionReadsBiasThenBatchNormThenKernel)
{
    const Tensor x = random.floats({2, 4, 7, 6}), kernel = random.weights({6, 2, 3, 3});
    const Tensor bias = random.floats({6}), scale = random.floats({6}), mean = random.floats({6});
    const Tensor variance = random.floats({6}, 1e-3f, 1e-2f); // small, so that the epsilon shows
    const Array sums = reference::conv({{{3, 3}, {2, 1}, {2, 2}, {2, 2, 2, 2}}, 2}, x, kernel, {});
    const Array expected(sums.shape, [&](const Index& at) {
        const int c = at[1];
        return sigmoid((sums[at] - mean.floats()[c]) / std::sqrt(variance.floats()[c] + 1e-5) * scale.floats()[c] +
                       bias.floats()[c]);
    });
    EXPECT_TRUE(computes(x,
                         "[convolutional]\nbatch_normalize=1\nfilters=6\ngroups=2\nsize=3\npad=1\ndilation=2\n"
                         "stride_y=2\n",
                         expected, {bias, scale, mean, variance, kernel}));
}

TEST_F(Darknet, PadIsASwitchAndPaddingAnAmount)
{
    const Tensor x = random.floats({1, 1, 6, 6}), kernel = random.weights({1, 1, 5, 5}), bias = random.floats({1});
    for (const auto& [setting, pad] : {std::pair{"pad=1", 2}, {"padding=1", 1}, {"pad=1\npadding=3", 2}, {"", 0}})
        EXPECT_TRUE(computes(x, text("[conv]\nsize=5\nactivation=linear\n", setting),
                             reference::conv({{{5, 5}, {}, {}, {pad, pad, pad, pad}}}, x, kernel, bias),
                             {bias, kernel}))
            << setting;
}

TEST_F(Darknet, EachVersionOfTheHeaderIsRead)
{
    const Tensor x = random.floats({2, 2, 1, 3}), matrix = random.weights({4, 6}), bias = random.floats({4});
    const std::string cfg = cfgFor(x.shape(), "[connected]\noutput=4\nactivation=linear");
    for (const auto& [major, minor] : {std::pair{0, 1}, {0, 2}, {1001, 0}})
        EXPECT_TRUE(gives(importers::importBytes(cfg, darknetWeights({bias, matrix}, major, minor)).graph, {x},
                          {matrixProduct(x, matrix, bias, major > 1000)}))
            << major << "." << minor;
}

TEST_F(Darknet, ConnectedHasItsBatchNormAfterTheMatrixAndCanFeedAConvolution)
{
    const auto one = [](float value) { return Tensor::ofFloats({1}, {value}); };
    EXPECT_TRUE(computes(one(3).reshaped({1, 1, 1, 1}),
                         "[connected]\nbatch_normalize=1\nactivation=linear\n[convolutional]\nactivation=linear",
                         one(((3 * 2 - 4) / 5.f * 10 + 1) * 2 + 100).reshaped({1, 1, 1, 1}),
                         {one(1), one(2), one(10), one(4), one(25), one(100), one(2)}));
}

TEST_F(Darknet, ActivationsFollowDarknetsFormulas)
{
    const std::pair<const char*, double (*)(double)> activations[] = {
        {"linear", [](double x) { return x; }},
        {"logistic", sigmoid},
        {"loggy", [](double x) { return 2 * sigmoid(x) - 1; }},
        {"relu", [](double x) { return std::max(x, 0.); }},
        {"relu6", [](double x) { return std::clamp(x, 0., 6.); }},
        {"leaky", [](double x) { return x > 0 ? x : 0.1 * x; }},
        {"relie", [](double x) { return x > 0 ? x : 0.01 * x; }},
        {"ramp", [](double x) { return std::max(x, 0.) + 0.1 * x; }},
        {"elu", [](double x) { return x > 0 ? x : std::expm1(x); }},
        {"selu", [](double x) { return 1.0507 * (x > 0 ? x : 1.6732 * std::expm1(x)); }},
        {"gelu", [](double x) { return 0.5 * x * (1 + std::tanh(0.797885 * x + 0.035677 * x * x * x)); }},
        {"tanh", [](double x) { return std::tanh(x); }},
        {"hardtan", [](double x) { return std::clamp(x, -1., 1.); }},
        {"lhtan", [](double x) { return x < 0   ? 0.001 * x
                                        : x > 1 ? 0.001 * (x - 1) + 1
                                                : x; }},
        {"plse", [](double x) { return x < -4  ? 0.01 * (x + 4)
                                       : x > 4 ? 0.01 * (x - 4) + 1
                                               : x / 8 + 0.5; }},
        {"stair",
         [](double x) { return std::floor(x / 2) + (std::lround(std::floor(x)) % 2 ? x - std::floor(x) : 0); }},
        {"swish", [](double x) { return x * sigmoid(x); }},
        {"mish", [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }},
        {"hard_mish", [](double x) { return x > 0    ? x
                                            : x > -2 ? x * x / 2 + x
                                                     : 0; }}};
    const Tensor x = random.floats({1, 2, 8, 8}, -8, 8);
    for (const auto& [name, function] : activations)
        EXPECT_TRUE(computes(x, text("[activation]\nactivation=", name), mapped(x, function))) << name;
}

TEST_F(Darknet, ChannelsAreNormalisedWithAnEpsilonInTheSum)
{
    const auto cell = [](float a, float b) { return Tensor::ofFloats({1, 2, 1, 1}, {a, b}); };
    const std::string section = "[activation]\nactivation=normalize_channels";
    EXPECT_TRUE(computes(cell(-1, 3e-4f), section, cell(0, 0.75f)));
    const Tensor x = cell(std::log(1e-4f), std::log(2e-4f));
    EXPECT_TRUE(computes(x, section + "_softmax", cell(0.25f, 0.5f)));
    EXPECT_TRUE(computes(x, section + "_softmax_maxval", cell(0.5f / 1.5001f, 1 / 1.5001f)));
}

TEST_F(Darknet, PoolingPadsBySizeLessOneWithTheOddCellLast)
{
    const Tensor x = random.floats({1, 3, 7, 6}, -2, -1);
    const auto pooled = [&](PoolKind kind, int size, int stride, int before, int after) {
        return reference::pool({kind, {{size, size}, {stride, stride}, {}, {before, before, after, after}}}, x);
    };
    EXPECT_TRUE(computes(x, "[maxpool]\nsize=2\nstride=1", pooled(PoolKind::Max, 2, 1, 0, 1)));
    EXPECT_TRUE(computes(x, "[maxpool]\nstride=3", pooled(PoolKind::Max, 3, 3, 1, 1)));
    EXPECT_TRUE(computes(x, "[maxpool]\nsize=3\nstride=2\npadding=0", pooled(PoolKind::Max, 3, 2, 0, 0)));
    EXPECT_TRUE(computes(x, "[local_avgpool]\nsize=4\nstride=2", pooled(PoolKind::Average, 4, 2, 1, 2)));
}

TEST_F(Darknet, RouteTakesTheGroupOfEachSection)
{
    const Tensor input = random.floats({2, 4, 2, 3});
    const Array x = input;
    const Array expected({2, 4, 2, 3}, [&](const Index& at) {
        const double value = x.at(at[0], 2 + at[1] % 2, at[2], at[3]);
        return at[1] < 2 ? std::max(value, 0.) : value;
    });
    EXPECT_TRUE(computes(input, "[dropout]\n[activation]\nactivation=relu\n[route]\nlayers=-1, 0\ngroups=2\ngroup_id=1",
                         expected));
}

TEST_F(Darknet, ShortcutSamplesALargerMapAndAddsTheChannelsThatBothHave)
{
    const Tensor input = random.floats({1, 2, 5, 5});
    const Array x = input;
    const auto sampled = [&](int c, const Index& at) { return x.at(0, c, 3 * at[2], 3 * at[3]); };
    const Tensor larger = random.floats({1, 2, 6, 6});
    const std::string start = "[dropout]\n[maxpool]\nsize=1\nstride=3\n";
    const Array big = larger;
    const Array wider({1, 4, 2, 2}, [&](const Index& at) {
        return big.at(0, at[1] % 2, 3 * at[2], 3 * at[3]) * (at[1] < 2 ? 1.5 : 1);
    });
    EXPECT_TRUE(computes(larger, start + "[route]\nlayers=-1,-1\n[shortcut]\nfrom=0\nbeta=.5", wider));
    const Array narrower({1, 1, 2, 2}, [&](const Index& at) { return 2 * sampled(1, at) + sampled(0, at); });
    EXPECT_TRUE(
        computes(input, start + "[route]\nlayers=-1\ngroups=2\ngroup_id=1\n[shortcut]\nfrom=1\nalpha=2", narrower));
}

TEST_F(Darknet, ScaleChannelsAndSamMultiplyAnEarlierSection)
{
    const Tensor input = random.floats({2, 2, 1, 2});
    const Array x = input;
    EXPECT_TRUE(computes(input, "[dropout]\n[avgpool]\n[scale_channels]\nfrom=-2", Array(x.shape, [&](const Index& at) {
                             return x[at] * (x.at(at[0], at[1], 0, 0) + x.at(at[0], at[1], 0, 1)) / 2;
                         })));
    EXPECT_TRUE(computes(input, "[dropout]\n[route]\nlayers=0\ngroups=2\n[scale_channels]\nfrom=0\nscale_wh=1",
                         Array(x.shape, [&](const Index& at) { return x[at] * x.at(at[0], 0, 0, at[3]); })));
    EXPECT_TRUE(computes(input, "[dropout]\n[activation]\nactivation=logistic\n[sam]\nfrom=0",
                         mapped(x, [](double value) { return value * sigmoid(value); })));
}

TEST_F(Darknet, UpsampleRepeatsAndCropTakesTheMiddle)
{
    const Tensor input = random.floats({1, 2, 5, 6});
    const Array x = input;
    EXPECT_TRUE(computes(input, "[upsample]\nstride=3\nscale=2", Array({1, 2, 15, 18}, [&](const Index& at) {
                             return 2 * x.at(0, at[1], at[2] / 3, at[3] / 3);
                         })));
    EXPECT_TRUE(computes(input, "[crop]\ncrop_height=2\ncrop_width=2", Array({1, 2, 2, 2}, [&](const Index& at) {
                             return 2 * x.at(0, at[1], at[2] + 1, at[3] + 2) - 1;
                         })));
}

TEST_F(Darknet, ReorgKeepsDarknetsOrderAtAnySize)
{
    const Graph forward = load({1, 8, 2, 2}, "[reorg]\nstride=2"),
                reverse = load({1, 8, 2, 2}, "[reorg]\nstride=2\nreverse=1");
    const Tensor input = random.floats({2, 8, 4, 6});
    Array gathered = reshaped(input, {2, 32, 2, 3}), scattered = reshaped(input, {2, 2, 8, 12});
    size_t near = 0;
    forEachIndex(input.shape(), [&](const Index& at) {
        const int offset = at[1] / 2;
        const int far = ((at[0] * 2 + at[1] % 2) * 8 + at[2] * 2 + offset / 2) * 12 + at[3] * 2 + offset % 2;
        gathered.values[near] = input.floats()[far];
        scattered.values[far] = input.floats()[near++];
    });
    EXPECT_TRUE(gives(forward, {input}, {gathered}));
    EXPECT_TRUE(gives(reverse, {input}, {scattered}));
}

TEST_F(Darknet, SoftmaxSpansAllOfAGroupsValues)
{
    const Tensor x = random.floats({2, 4, 1, 3});
    EXPECT_TRUE(computes(x, "[softmax]\n[cost]\ntype=sse", softmaxOfRuns(x, 12)));
    EXPECT_TRUE(
        computes(x, "[softmax]\ngroups=2\ntemperature=4", softmaxOfRuns(mapped(x, [](double v) { return v / 4; }), 6)));
}

TEST_F(Darknet, HeadsAreDecodedAndAreTheOutputs)
{
    const Tensor input = random.floats({1, 14, 2, 3});
    const Array x = input;
    const auto rows = [&](const std::vector<double>& anchors, double scaleXY, bool softmax) {
        return Array({1, 12, 7}, [&](const Index& at) {
            const int anchor = at[1] % 2, column = at[1] / 2 % 3, row = at[1] / 6, field = at[2];
            const auto t = [&](int index) { return x.at(0, anchor * 7 + index, row, column); };
            if (field < 2)
                return ((field ? row : column) + sigmoid(t(field)) * scaleXY - (scaleXY - 1) / 2) / (field ? 2 : 3);
            if (field < 4)
                return std::exp(t(field)) * anchors[anchor * 2 + field - 2] / (field == 3 ? 2 : 3);
            if (field == 4)
                return sigmoid(t(4));
            const double chance = softmax ? sigmoid(t(field) - t(11 - field)) : sigmoid(t(field));
            return sigmoid(t(4)) * chance;
        });
    };
    const Graph graph = load(input.shape(), "[dropout]\n[yolo]\nnum=3\nmask=2,0\nanchors=1,2, 3,4, 5,6\nclasses=2\n"
                                            "scale_x_y=1.2\n[route]\nlayers=0\n"
                                            "[region]\nnum=2\nanchors=.5,1.5,2.5,3.5\nclasses=2\nsoftmax=1");
    EXPECT_TRUE(gives(graph, {input}, {rows({5, 6, 1, 2}, 1.2, false), rows({0.5, 1.5, 2.5, 3.5}, 1, true)}));
    EXPECT_EQ(graph.outputs.at(0).name, "yolo_1");
    EXPECT_EQ(graph.outputs.at(1).name, "region_3");
}

TEST_F(Darknet, DetectionStatesItsGridAndAppliesItsSoftmax)
{
    const Tensor x = random.floats({1, 8, 2, 2});
    const Graph graph = load(x.shape(), "[detection]\nside=2\nnum=1\nclasses=3\ncoords=4\nsqrt=1\nsoftmax=1");
    Array expected = reshaped(x, {1, 32});
    std::copy_n(softmaxOfRuns(Tensor::ofFloats({12}, {x.floats().begin(), x.floats().begin() + 12}), 3).values.begin(),
                12, expected.values.begin());
    EXPECT_TRUE(gives(graph, {x}, {expected}));
    const std::map<std::string, double> facts = {
        {"yolo_v1_side", 2}, {"yolo_v1_boxes", 1}, {"yolo_v1_classes", 3}, {"yolo_v1_sqrt", 1}};
    EXPECT_EQ(graph.metadata, facts);
}

TEST_F(Darknet, SectionsAreNamedByTheirNumberAndPixelsAreRgbFromZeroToOne)
{
    const Graph graph = load({1, 1, 2, 2}, "[convolutional]\n[maxpool]\n[route]\nlayers=0", {random.floats({2})});
    EXPECT_EQ(graph.names.at("route_2"), graph.names.at("conv_0"));
    EXPECT_NE(graph.names.at("maxpool_1"), graph.names.at("conv_0"));
    EXPECT_TRUE(graph.convention.swapRB);
    EXPECT_EQ(graph.convention.scale[2], 1 / 255.);
}

TEST_F(Darknet, AnUntidyCfgIsTheSameNetwork)
{
    const Tensor x = random.floats({1, 1, 2, 2});
    for (const std::string end : {"\n", "\r\n", "\r"})
    {
        const std::string cfg = text("\xEF\xBB\xBF# tiny", end, " [net] ", end, "width = 2", end, "height\t=2 # two",
                                     end, "channels=1 ; grey", end, end, "; a comment", end, "[activation] # last", end,
                                     "activation=relu", end, "activation=tanh");
        EXPECT_TRUE(gives(importers::importBytes(cfg, "").graph, {x}, {reference::unary({UnaryKind::Relu}, x)}));
    }
}

TEST_F(Darknet, WeightsOfAnotherLengthAreRefused)
{
    EXPECT_TRUE(refuses("[dropout]\n[convolutional]", {"section 1 [convolutional]", "weights", "4 bytes early"},
                        {random.floats({4})}));
    EXPECT_TRUE(refuses("[convolutional]", {"4 bytes of weights are left"}, {random.floats({6})}));
    EXPECT_TRUE(refuses("[convolutional]\nfilters=50000000", {"bytes early"}));
    EXPECT_TRUE(refuses("[connected]\noutput=2000000000", {"bytes early"}));
}

TEST_F(Darknet, WhatIsNotSupportedIsRefusedByNameAndLine)
{
    EXPECT_TRUE(refuses("[lstm]\n[maxpool]\n[local]\n[lstm]", {"\"[lstm]\" (line 5)", "\"[local]\" (line 7)"}));
    EXPECT_TRUE(refuses("[activation]\nactivation=squiggle", {"line 6", "squiggle", "leaky"}));
    EXPECT_TRUE(refuses("[maxpool]\nsizee=2", {"line 6", "sizee"}));
    EXPECT_TRUE(refuses("[convolutional]\nxnor=1", {"line 6", "xnor"}));
    EXPECT_TRUE(refuses("[maxpool]\nstride=0", {"stride", "at least 1"}));
    EXPECT_TRUE(refuses("[maxpool]\nsize=2x", {"\"2x\"", "whole number"}));
    EXPECT_TRUE(refuses("[upsample]\nscale=0,5", {"decimal point"}));
    EXPECT_TRUE(refuses("[route]\nlayers=-1", {"earlier sections"}));
    EXPECT_TRUE(refuses("[yolo]\nclasses=80", {"85 channels", "gives 4"}));
    EXPECT_TRUE(refuses("[dropout]\n[maxpool]\nstride=2\n[route]\nlayers=0,1", {"1x4x6x6", "1x4x3x3"}));
    EXPECT_TRUE(refuses("[maxpool]\nsize 2", {"line 6", "key=value"}));
}

} // namespace
} // namespace cv::oclnet::test
