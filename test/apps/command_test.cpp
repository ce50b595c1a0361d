// The subcommands that examine a model, and the samples on Net.
#include "apps/command.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

TEST_F(Command, AWrongCallEndsWithTwoAndARefusedInputWithOne)
{
    for (const char* line : {"oclnet", "oclnet fly", "oclnet run m.onnx", "oclnet bench m.onnx --size 3",
                             "oclnet bench m.onnx --precision fp8"})
        EXPECT_TRUE(call(line).ended(2)) << line;
    EXPECT_TRUE(call("oclnet inspect m.onnx").ended(1, {"m.onnx"}));
    EXPECT_TRUE(call("oclnet bench m.onnx --device abacus").ended(1, {"abacus"}));
    EXPECT_TRUE(call("oclnet --help").ended(0, {"detect", "verify"}));
}

TEST_F(Command, DevicesListsTheOneThatTheTestsUse)
{
    SKIP_WITHOUT_OPENCL();
    EXPECT_TRUE(call("oclnet devices").ended(0, {"0: ", getDeviceName()}));
}

TEST_F(Command, DevicesChecksBuiltInNetsInBothPrecisions)
{
    SKIP_WITHOUT_OPENCL();
    const Outcome report = oclnet("devices --check");
    EXPECT_TRUE(report.ended(0, {getDeviceName(), "fp16 runs on", "residual", "mobile", "transformer", "agrees"}));
    EXPECT_TRUE(call("oclnet devices --check --device nothing").ended(1, {"no OpenCL device matches"}));
}

TEST_F(Command, RunWritesTheNamedOutputsInOrder)
{
    saveNet(10);
    saveInput(3);
    for (const int kind : backends())
    {
        const char* backend = kind == BACKEND_CPU ? "cpu" : "opencl";
        const std::string where = text(" --output-dir ", backend, "/new --backend ", backend);
        ASSERT_TRUE(oclnet("run --output down --output up --input x.npy net.yml" + where).ended(0));
        const auto read = [&](const char* name) { return app::readNpy(path(text(backend, "/new/", name)), {}).values; };
        EXPECT_LT(norm(read("output_0.npy"), Mat({1, 1, 2, 3}, CV_32F, Scalar(3)), NORM_INF), 1e-5);
        EXPECT_LT(norm(read("output_1.npy"), Mat({1, 1, 3, 4}, CV_32F, Scalar(30)), NORM_INF), 1e-5);
    }
}

TEST_F(Command, SetAndStateFeedTheInputsThatHaveNoFile)
{
    const Ptr<Net> net = Net::create();
    net->addInput("x", {1, 1, 1, 2});
    net->addInput("gain", {2});
    net->addInput("before", {1, 1, 1, 2});
    net->addLayer("scaled", Layer::arithmetic(ARITHMETIC_MULTIPLY), {"x", "gain"});
    net->addLayer("after", Layer::arithmetic(ARITHMETIC_ADD), {"scaled", "before"});
    net->save(path("net.yml"));
    app::writeNpy(path("x.npy"), {{1, 1, 1, 2}, Mat({1, 1, 1, 2}, CV_32F, Scalar(4))});
    const std::string run = "run net.yml --input x.npy --output-dir . ";
    ASSERT_TRUE(oclnet(run + "--set gain=0.5,-2 --state after=before").ended(0));
    const Mat result = app::readNpy(path("output_0.npy"), {}).values;
    EXPECT_EQ(std::vector<float>(result.begin<float>(), result.end<float>()), (std::vector<float>{2, -8}));

    for (const char* wrong : {"--set gain", "--set gain=", "--set gain=1,x", "--state after"})
        EXPECT_TRUE(oclnet(run + wrong).ended(2)) << wrong;
    EXPECT_TRUE(oclnet(run + "--set gian=1").ended(1, {"\"gian\"", "\"gain\""}));
}

TEST_F(Command, WithoutOpenClANetRunsOnTheCpuUnlessOpenClIsAskedFor)
{
    saveNet(10);
    const std::string noDriver = "OCL_ICD_VENDORS=. OCL_ICD_FILENAMES=";
    EXPECT_TRUE(call("oclnet bench net.yml --runs 1 --json", noDriver).ended(0, {"\"backend\":\"cpu\""}));
    EXPECT_TRUE(call("oclnet bench net.yml --backend opencl", noDriver)
                    .ended(1, {"no OpenCL device", runtime::openCvHasOpenCl() ? "driver" : "built without OpenCL"}));
}

TEST_F(Command, BenchPrintsOneObjectAndMakesUpMissingWeights)
{
    SKIP_WITHOUT_OPENCL();
    saveRedDetector();
    std::filesystem::remove(path("red.weights"));
    const Outcome outcome = oclnet("bench red.cfg --json --profile --runs 3 --batch 2 --size 24x16");
    ASSERT_TRUE(outcome.ended(0, {"\"inputs\":[[2,3,16,24]]", "\"made_up_weights\":true"}));
    const std::vector<FileStorage> lines = outcome.jsonLines();
    ASSERT_EQ(lines.size(), 1u);
    const FileStorage& report = lines[0];
    for (const char* key : {"median_ms", "first_ms", "launches", "device_bytes"})
        EXPECT_GT(report[key].real(), 0) << key;
    EXPECT_EQ(report["host_transfers"].real(), 0);
    EXPECT_EQ(report["profile"].size(), report["launches"].real());

    EXPECT_TRUE(oclnet("inspect red.cfg").ended(0, {"Darknet", "1x3x8x8", "yolo_2", "1x1x6"}));
    EXPECT_TRUE(oclnet("run red.cfg --output-dir .").ended(1, {"red.weights"}));
}

TEST_F(Command, VerifyPassesARightNetAndNamesTheLayerThatOverflowsHalf)
{
    SKIP_WITHOUT_OPENCL();
    saveNet(1000);
    saveInput(200);
    EXPECT_TRUE(oclnet("verify net.yml --input x.npy").ended(0, {"up", "down", "whole net", "agrees"}));
    EXPECT_TRUE(oclnet("verify net.yml --size 9x6 --precision fp16").ended(0, {"agrees"}));
    const std::string overflowing = "verify net.yml --input x.npy --precision fp16";
    EXPECT_TRUE(oclnet(overflowing).ended(1, {"layer \"up\"", "overflows fp16"}));
    EXPECT_TRUE(oclnet(overflowing + " --keep-fp32 up --keep-fp32 down").ended(0, {"agrees"}));
}

TEST_F(Command, VerifyNamesWhereSmallErrorsAddUpToALargeOne)
{
    SKIP_WITHOUT_OPENCL();
    // Half rounds the weight to 1, which is off by 0.0004 in one layer and by 0.05 after some 128 of them.
    const Ptr<Net> net = Net::create();
    net->addInput("x");
    for (int index = 0; index < 160; ++index)
        net->addLayer(text("gain", index), Layer::conv2d(Mat({1, 1, 1, 1}, CV_32F, Scalar(1.0004))));
    net->save(path("net.yml"));
    saveInput(1);
    EXPECT_TRUE(oclnet("verify net.yml --input x.npy --precision fp16").ended(1, {"whole net", "layer \"gain12"}));
}

TEST_F(Command, TuneStoresItsWinnersForLaterRuns)
{
    SKIP_WITHOUT_OPENCL();
    saveNet(10);
    const std::string options = " net.yml --size 3x3 --device '" + getDeviceName() + "'";
    EXPECT_TRUE(call("oclnet tune" + options).ended(1, {"cache"}));
    const Outcome tuning = call("oclnet tune" + options, "OCLNET_CACHE_DIR=cache");
    ASSERT_TRUE(tuning.ended(0, {"built-in", "stored in cache"}));
    const Outcome later = call("oclnet verify" + options, "OCLNET_CACHE_DIR=cache");
    EXPECT_TRUE(later.ended(0, {"agrees"}));
    EXPECT_EQ(later.err.find("WARN"), std::string::npos) << later.err;
}

TEST_F(Command, TheEdgeSampleWorksOnAStreetScene)
{
    SKIP_WITHOUT(streetVideo);
    saveVideo(readVideo(streetVideo, 3));
    ASSERT_TRUE(call("sample_find_edges in.avi edges.avi").ended(0, {"3 frames"}));
    const std::vector<Mat> edges = readVideo("edges.avi");
    ASSERT_EQ(edges.size(), 3u);
    EXPECT_LT(mean(edges[2])[0], 60);
    EXPECT_GT(norm(edges[2], NORM_INF), 200);
}

TEST_F(Command, TheVideoSamplePrintsALineForEachFrame)
{
    saveRedDetector();
    saveVideo({red, blue});
    EXPECT_TRUE(call("sample_run_on_video red.cfg in.avi").ended(0, {"frame 0: 0.99", "frame 1: 0.5\n"}));
}

} // namespace
} // namespace cv::oclnet::test
