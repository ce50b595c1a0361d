// waifu2x JSON and DeepSense folders.
#include "base/error.hpp"
#include "import/answers.hpp"
#include "import/import.hpp"
#include "import/model_writers.hpp"
#include "support/environment.hpp"
#include "support/reference.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;
using importers::importBytes;
using importers::importFile;

const std::string firstLayer = R"({"nInputPlane": 1, "nOutputPlane": 2, "kW": 2, "kH": 1, "bias": [0, 1],
                                   "weight": [[[[1, 2]]], [[[-3, -4.0e0]]]])";
const std::string lastLayer = R"({"nInputPlane": 2, "nOutputPlane": 1, "kW": 1, "kH": 1, "bias": [-6],
                                  "weight": [[[[1]], [[1]]]]})";
const std::string doublingLayer = R"({"class_name": "nn.SpatialFullConvolution", "nInputPlane": 2, "nOutputPlane": 1,
    "kW": 2, "kH": 1, "dW": 2, "dH": 2, "padW": 0, "padH": 0, "bias": [0], "weight": [[[[1, 2]]], [[[10, 20]]]]})";

TEST(Waifu2x, EveryLayerButTheLastIsLeaky)
{
    const Tensor x = Tensor::ofFloats({1, 1, 1, 2}, {1, 2}); // the first layer makes 5 and -1 of it
    const Graph graph = importBytes("\xEF\xBB\xBF// two layers\r\n[" + firstLayer + "}," + lastLayer + "]", "").graph;
    EXPECT_TRUE(gives(graph, {x}, {Tensor::ofFloats({1, 1, 1, 1}, {-2})}));
    EXPECT_EQ(graph.outputs.at(0).name, "l_2");
    EXPECT_TRUE(graph.names.count("l_1"));
    EXPECT_TRUE(gives(importBytes("[" + firstLayer + "}," + doublingLayer + "]", "").graph, {x},
                      {Tensor::ofFloats({1, 1, 1, 2}, {-5, -10})}));
}

TEST(Waifu2x, TheScaleComesFromTheLayersOrElseFromTheFileName)
{
    const ScratchFolder folder;
    const auto facts = [&](const std::string& name, const std::string& json) {
        return importFile(folder.write(name, json), "").graph.metadata;
    };
    using Facts = std::map<std::string, double>;
    const std::string plain = "[" + firstLayer + "}," + lastLayer + "]";
    EXPECT_EQ(facts("noise1_model.json", plain), (Facts{{"scale_factor", 1}, {"enlarged_input", 0}}));
    EXPECT_EQ(facts("scale2.0x_model.json", plain), (Facts{{"scale_factor", 2}, {"enlarged_input", 1}}));
    EXPECT_EQ(facts("scale2.0x_model.json",
                    "[" + firstLayer + R"(, "model_config": {"offset": 2, "gcn": [{}]}},)" + doublingLayer + "]"),
              (Facts{{"scale_factor", 2}, {"enlarged_input", 0}, {"offset", 2}}));
}

TEST(Waifu2x, ALayerThatDoesNotAddUpIsRefusedByNumber)
{
    const auto refuses = [](const std::string& json, const std::vector<std::string>& words) {
        return refusedWith([&] { importBytes("[" + firstLayer + json, ""); }, words);
    };
    EXPECT_TRUE(refuses("}," + firstLayer + "}]", {"layer 2", "nInputPlane"}));
    EXPECT_TRUE(refuses(R"(, "bias": [1, 2, 3]}])", {"layer 1", "bias is 3"}));
    EXPECT_TRUE(refuses(R"(, "weight": [[[[1, 2]]], [[[3]]]]}])", {"layer 1", "weight", "different lengths"}));
    EXPECT_TRUE(refuses(R"(, "bias": [1, [2]]}])", {"unevenly"}));
    EXPECT_TRUE(refuses(R"(, "bias": [1, null]}])", {"null"}));
    EXPECT_TRUE(refuses(R"(, "groups": 2}])", {"\"groups\""}));
    EXPECT_TRUE(refuses(R"(, "class_name": "nn.Linear"}])", {"nn.Linear"}));
    EXPECT_TRUE(refuses(R"(, "model_config": {"arch_name": "upresnet10"}}])", {"upresnet10", "branches"}));
    EXPECT_TRUE(refuses(R"(, "model_config": )" + std::string(100000, '['), {"nesting"}));
    EXPECT_TRUE(refuses("},", {"not valid JSON", "line 2"}));
}

class DeepSense : public testing::Test
{
protected:
    DeepSense()
    {
        folder.write("model", "NUMLAYERS: 3\r\nW: 7\r\nH: 6\r\nC: 2\r\n");
        folder.write("l_1", "\xEF\xBB\xBF"
                            "CONV\nWIDTH: 3\nHEIGHT: 2\nIN_CHANNELS: 2\nOUT_CHANNELS: 4\nGROUP: 2\n\n"
                            "STRIDE:\t1 2\nPAD: 1 0 2 1\nACTIVATION: RAMP\nUSE_HALF: 0");
        folder.write("l_1_weight", floatBytes({kernel}));
        folder.write("l_1_bias", floatBytes({bias}));
        folder.write("l_2", "MAXPOOL\nSIZE: 2\nSTRIDE: 3 2\nPAD: 0 1 0 0\nUSE_HALF: 1\n");
        folder.write("l_3", "FULLY_CONNECTED\nINPUTSIZE: 16\nOUTPUTSIZE: 4\n");
        folder.write("l_3_weight", floatBytes({matrix}));
        folder.write("l_3_bias", floatBytes({bias}));
    }

    Graph load(bool invent = false) const { return importFile(folder.path().string(), "", {invent}).graph; }

    ScratchFolder folder;
    Random random{3};
    const Tensor x = random.floats({2, 2, 6, 7}), kernel = random.weights({4, 1, 2, 3}), bias = random.floats({4});
    const Tensor matrix = random.weights({4, 16});
};

TEST_F(DeepSense, StridesAreXFirstPadsLeftFirstAndMatricesInEitherOrder)
{
    const Array sums = reference::conv({{{2, 3}, {2, 1}, {}, {2, 1, 1, 0}}, 2}, x, kernel, bias);
    const Array pooled = reference::pool({PoolKind::Max, {{2, 2}, {2, 3}, {}, {0, 0, 0, 1}}},
                                         reference::unary({UnaryKind::Ramp, 0.1f}, sums));
    EXPECT_TRUE(gives(load(), {x}, {matrixProduct(pooled, matrix, bias, true)}));

    folder.write("l_3", "FULLY_CONNECTED\nINPUTSIZE: 16\nOUTPUTSIZE: 4\nRESHAPE: 1\nACTIVATION: NO_ACTIVATION");
    folder.write("l_4", "SOFTMAX");
    folder.write("model", "NUMLAYERS: 4\nW: 7\nH: 6\nC: 2");
    EXPECT_TRUE(gives(load(), {x}, {softmaxOfRuns(matrixProduct(pooled, matrix, bias), 4)}));
}

TEST_F(DeepSense, AnLrnOfEvenSizeReachesFurtherUp)
{
    folder.write("model", "NUMLAYERS: 1\nW: 1\nH: 1\nC: 2");
    folder.write("l_1", "LRN_NORM\nSIZE: 2\nALPHA: 2\nBETA: 1");
    EXPECT_TRUE(
        gives(load(), {Tensor::ofFloats({1, 2, 1, 1}, {1, 2})}, {Tensor::ofFloats({1, 2, 1, 1}, {1 / 6.f, 2 / 5.f})}));
}

TEST_F(DeepSense, HintsAndLabelsAreKept)
{
    folder.write("description", "tabby, tabby cat\r\n\r\n#1 dog\r\n\r\n");
    const Graph graph = load();
    EXPECT_EQ(graph.labels, (std::vector<std::string>{"tabby, tabby cat", "", "#1 dog"}));
    const std::map<std::string, PrecisionHint> hints = {
        {"l_1", PrecisionHint::Single}, {"l_2", PrecisionHint::Half}, {"l_3", PrecisionHint::None}};
    for (const Node& node : graph.nodes)
        EXPECT_EQ(node.precision, hints.at(node.name)) << node.name;
}

TEST_F(DeepSense, ThePublishedModelsGetTheirInputSettings)
{
    const auto classifier = [&](int size, int outputs) {
        folder.write("model", text("NUMLAYERS: 2\nW: ", size, "\nH: ", size, "\nC: 3"));
        folder.write("l_1", text("MAXPOOL\nSIZE: ", size));
        folder.write("l_2", text("FULLY_CONNECTED\nINPUTSIZE: 3\nOUTPUTSIZE: ", outputs));
        return load(true);
    };
    const Graph vgg = classifier(224, 1000), yolo = classifier(448, 1470), other = classifier(224, 10);
    EXPECT_TRUE(vgg.convention.transpose && vgg.convention.swapRB);
    EXPECT_EQ(vgg.convention.mean[0], 122.803);
    EXPECT_EQ(yolo.convention.scale[0], 1 / 255.);
    EXPECT_EQ(yolo.labels.at(11), "dog");
    EXPECT_EQ(yolo.metadata.at("yolo_v1_side"), 7);
    EXPECT_FALSE(other.convention.transpose);
}

TEST_F(DeepSense, AMissingOrMismatchedFileIsRefusedByName)
{
    const auto refuses = [&](const std::vector<std::string>& words) { return refusedWith([&] { load(true); }, words); };
    folder.write("l_3_bias", "short");
    EXPECT_TRUE(refuses({"l_3_bias", "5 bytes"}));
    std::filesystem::remove(folder.path() / "l_3_weight");
    EXPECT_TRUE(refuses({"l_3_weight", "missing"}));
    folder.write("l_3", "FULLY_CONNECTED\nINPUTSIZE: 17\nOUTPUTSIZE: 4\n");
    EXPECT_TRUE(refuses({"l_3", "line 2", "16 values"}));
    folder.write("l_2", "AVGPOOL\n");
    EXPECT_TRUE(refuses({"l_2", "AVGPOOL"}));
    std::filesystem::remove(folder.path() / "l_2");
    EXPECT_TRUE(refuses({"l_2", "missing"}));
    std::filesystem::remove(folder.path() / "model");
    EXPECT_TRUE(refuses({"not a DeepSense model"}));
}

} // namespace
} // namespace cv::oclnet::test
