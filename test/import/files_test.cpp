// What holds for every format: finding and telling files, made-up weights, and damage.
#include "base/error.hpp"
#include "graph/lowering.hpp"
#include "import/answers.hpp"
#include "import/import.hpp"
#include "import/model_writers.hpp"
#include "import/parsers.hpp"
#include "support/environment.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using namespace std::string_literals;
using importers::importBytes;
using importers::importFile;

class ModelFiles : public testing::Test
{
protected:
    testing::AssertionResult refuses(const std::string& content, const std::string& cause) const
    {
        return refusedWith([&] { importFile(folder.write("odd.onnx", content), ""); }, {"odd.onnx", cause});
    }

    const ScratchFolder folder;
    const std::string cfg = "[net]\nwidth=1\nheight=1\nchannels=1\n[convolutional]\nactivation=linear\n";
    const std::string weights = darknetWeights({Tensor::ofFloats({2}, {1, 2})});
    const Tensor three = Tensor::ofFloats({1, 1, 1, 1}, {3}), seven = Tensor::ofFloats({1, 1, 1, 1}, {7});
};

TEST_F(ModelFiles, TheFormatIsToldByContentNotByName)
{
    for (const auto& [parser, format] : {std::pair{"darknet", "Darknet"}, {"caffe", "Caffe"}, {"waifu2x", "waifu2x"}})
    {
        const std::string path = folder.write("model.onnx", findParser(parser).samples().front());
        const Graph graph = importFile(path, "", {true}).graph;
        EXPECT_EQ(graph.format, format);
        EXPECT_EQ(graph.source, path);
    }
}

TEST_F(ModelFiles, WeightsAreFoundBesideTheModelOrGivenInEitherOrder)
{
    const std::string model = folder.write("r\xC3\xA9seau 1.1.cfg", cfg);
    EXPECT_TRUE(refusedWith([&] { importFile(model, ""); }, {"seau 1.1.weights is not there"}));
    const std::string beside = folder.write("r\xC3\xA9seau 1.1.weights", weights);
    EXPECT_TRUE(gives(importFile(model, "", {true}).graph, {three}, {seven}));
    EXPECT_TRUE(gives(importFile(beside, model).graph, {three}, {seven}));
    EXPECT_TRUE(refusedWith([&] { importFile(model, beside + "2", {true}); }, {"1.1.weights2", "cannot be read"}));
}

TEST_F(ModelFiles, WhatIsNoModelIsCalledWhatItIs)
{
    const std::string pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
    EXPECT_TRUE(refuses(pointer, "Git LFS pointer"));
    EXPECT_TRUE(refuses("\n\n<!DOCTYPE html>\n<html lang=\"en\">", "web page"));
    EXPECT_TRUE(refuses("", "empty"));
    EXPECT_TRUE(refuses("\x1F\x8B\x08\0"s, "gzip"));
    EXPECT_TRUE(refuses("PK\x03\x04", "zip"));
    EXPECT_TRUE(refuses("\xFF\xFE[\0n\0e\0t\0]\0"s, "UTF-16"));
    EXPECT_TRUE(refuses(weights, "Darknet weights"));
    EXPECT_TRUE(refuses(caffeModel({{"layer", {three}}}), "Caffe weights"));
    EXPECT_TRUE(refuses("404: Not Found", "404: Not Found"));
    EXPECT_TRUE(refuses("{\"layers\": []}", "neither"));

    folder.write("net.weights", pointer);
    EXPECT_TRUE(refusedWith([&] { importFile(folder.write("net.cfg", cfg), ""); }, {"net.weights", "Git LFS pointer"}));
}

TEST_F(ModelFiles, WhatIsOverALimitIsRefusedBeforeMemoryIsTaken)
{
    const std::string path = folder.write("huge.onnx", "");
    std::filesystem::resize_file(path, uint64_t{5} << 30); // sparse
    EXPECT_TRUE(refusedWith([&] { importFile(path, ""); }, {"huge.onnx", "4 GiB"}));
    EXPECT_TRUE(refuses("[net]\nwidth=1000000\nheight=1000000\nchannels=3\n[maxpool]", "limit"));
    EXPECT_TRUE(
        refusedWith([&] { importBytes(cfg + "filters=1000000000", "", {true}); }, {"limit", "made-up weights"}));
}

TEST_F(ModelFiles, NumbersAreReadAlikeUnderADecimalComma)
{
    struct DecimalComma : std::numpunct<char>
    {
        char do_decimal_point() const override { return ','; }
    };
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
    const Graph graph = importBytes("[net]\nwidth=1\nheight=1\nchannels=1\n[upsample]\nstride=1\nscale=2.5", "").graph;
    std::locale::global(before);
    EXPECT_TRUE(gives(graph, {three}, {Tensor::ofFloats(three.shape(), {7.5f})}));
}

double rootMeanSquare(const Tensor& tensor)
{
    return norm(tensor.floats()) / std::sqrt(tensor.size());
}

TEST(InventedWeights, KeepADeepResidualNetNearUnitScale)
{
    std::string cfg = "[net]\nwidth=16\nheight=16\nchannels=32\n[dropout]\n";
    for (int block = 0; block < 50; ++block)
        cfg += "[convolutional]\nbatch_normalize=1\nfilters=32\nsize=3\npad=1\nactivation=leaky\n[shortcut]\nfrom=-2\n";
    const importers::Imported imported =
        importBytes(cfg + "[convolutional]\nfilters=32\nactivation=linear", "", {true});
    EXPECT_TRUE(imported.inventedWeights);
    const double scale = rootMeanSquare(outputsOf(imported.graph, {Random(1).floats({1, 32, 16, 16})}).front());
    EXPECT_GT(scale, 0.1);
    EXPECT_LT(scale, 20);
}

TEST(InventedWeights, LetThePublishedArchitecturesLower)
{
    const std::string folder = dataPath("models/arch");
    SKIP_WITHOUT(folder);
    const std::pair<const char*, std::vector<Shape>> models[] = {{"alexnet_deploy_v1.prototxt", {{10, 1000}}},
                                                                 {"googlenet_deploy.prototxt", {{10, 1000}}},
                                                                 {"yolov1-tiny.cfg", {{1, 1470}}},
                                                                 {"yolov2-tiny.cfg", {{1, 845, 85}}},
                                                                 {"yolov4-tiny.cfg", {{1, 507, 85}, {1, 2028, 85}}}};
    for (const auto& [name, expected] : models)
    {
        const auto graph = std::make_shared<Graph>(importFile(folder + "/" + name, "", {true}).graph);
        const Schedule schedule = Lowering(graph).lower({plausibleInputs(*graph)});
        std::vector<Shape> shapes(schedule.outputs.size());
        std::transform(schedule.outputs.begin(), schedule.outputs.end(), shapes.begin(),
                       [&](ValueId output) { return schedule.shape(output); });
        EXPECT_EQ(shapes, expected) << name;
    }
}

std::string mutated(std::string bytes, Random& random)
{
    const auto anywhere = [&] { return static_cast<size_t>(random.between(0, static_cast<int>(bytes.size()))); };
    for (int edits = random.between(1, 3); edits > 0; --edits)
    {
        const size_t at = anywhere(), length = random.between(1, 40);
        const size_t digit = std::min(bytes.find_first_of("0123456789", at), bytes.size());
        switch (random.between(0, 5))
        {
        case 0: bytes.erase(at, random.oneIn(4) ? std::string::npos : length); break;
        case 1: bytes.insert(at, bytes.substr(anywhere(), length)); break;
        case 2: bytes.replace(at, 1, 1, static_cast<char>(random.between(0, 255))); break;
        case 3: bytes.replace(digit, 1, 1, static_cast<char>(random.between('0', '9'))); break;
        default:
            bytes.replace(digit, 1,
                          random.pick<std::string>({"0", "-1", "65536", "2147483647", "-2147483648", "1e30"}));
        }
    }
    return bytes;
}

class Mutations : public testing::TestWithParam<const char*>
{
};

TEST_P(Mutations, AreLoweredOrRefused)
{
    const Parser& parser = findParser(GetParam());
    const std::vector<std::string> samples = parser.samples();
    if (samples.empty())
        GTEST_SKIP() << "the package libonnx-testdata is missing";
    for (const std::string& sample : samples)
        EXPECT_TRUE(parseAndLower(parser, sample)) << sample;

    Random random(5);
    constexpr int runs = 2000;
    int accepted = 0;
    for (int run = 0; run < runs; ++run)
    {
        const std::string bytes = mutated(random.pick(samples), random);
        ASSERT_NO_THROW(accepted += parseAndLower(parser, bytes)) << "run " << run;
    }
    // Otherwise the mutations are too wild or too tame to test anything.
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, runs);
}

INSTANTIATE_TEST_SUITE_P(EachParser, Mutations,
                         testing::Values("onnx", "darknet", "caffe", "waifu2x", "deepsense", "saved"));

} // namespace
} // namespace cv::oclnet::test
