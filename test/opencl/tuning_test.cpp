#include "base/files.hpp"
#include "opencl/tuning/tuner.hpp"
#include "opencl/tuning/tuning_file.hpp"
#include "support/candidates.hpp"
#include "support/conv_cases.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::test {
namespace {

using namespace opencl;

class Tuning : public testing::Test
{
protected:
    void SetUp() override { setCacheDirectory(folder.path().u8string()); }
    void TearDown() override { setCacheDirectory(""); }

    const runtime::DeviceFacts& device() const { return engine.device().facts(); }

    ScratchFolder folder;
    Engine engine{runtime::Device::current()};
    Random random{11};
    Case conv = convCase({{1, 16, 6, 6}, 24}, random);
    graph::Schedule schedule = lower(conv.graph, conv.inputs);
    PlanOptions options{false, KernelStyle::Cpu};
};

TEST_F(Tuning, LaterPlansTakeTheWinner)
{
    std::vector<TunedLayer> layers;
    tune(engine, schedule, options, {true, [&](const TunedLayer& layer) { layers.push_back(layer); }});
    ASSERT_EQ(layers.size(), 1U);
    ASSERT_GE(layers[0].trials.size(), 3U);
    EXPECT_EQ(loadTuning(device()), (TuningTable{{layers[0].problem, layers[0].trials[layers[0].winner].choice}}));

    for (const Trial& trial : layers[0].trials)
    {
        EXPECT_EQ(trial.rejection, "");
        storeTuning(device(), {{layers[0].problem, trial.choice}});
        EXPECT_EQ(engine.compile(schedule, options)->summary().launches.at(1).kernel, trial.choice);
    }
}

TEST_F(Tuning, AWrongCandidateIsRejected)
{
    const Planner planner = engine.plannerFor(schedule, options);
    const Fusion& fusion = firstChoice(planner);
    const std::vector<Candidate>& offered = planner.candidates().at(fusion.problem);
    const ConvProblem problem = problemOf(stepsOf(fusion), planner.network());
    ConvChoice split = productChoices(problem, planner.network().target).at(0);
    split.splits = 2; // that family cannot split the depth
    const Candidate wrong = candidateOf(problem, split, planner.network().target);
    const TunedLayer layer = tuneLayer(engine, planner, fusion, offered.back(), {wrong, offered[0]});
    EXPECT_NE(layer.trials[0].rejection.find("off by"), std::string::npos) << layer.trials[0].rejection;
    EXPECT_EQ(layer.winner, 1U);
    EXPECT_TRUE(
        refusedWith([&] { tuneLayer(engine, planner, fusion, offered.back(), {wrong}); }, {"no kernel is right"}));
}

TEST_F(Tuning, OtherFamiliesAreTunedToo)
{
    Case net;
    const graph::ValueId x = net.input(random.floats({2, 5, 8}));
    const graph::ValueId scores = net.node(graph::MatMul{false, true}, {x, x});
    const graph::ValueId attended = net.node(graph::MatMul{}, {net.node(graph::Softmax{-1}, {scores}), x});
    net.graph.addOutput("y", net.node(graph::Normalize{-1}, {attended}));
    std::vector<std::string> problems;
    const auto onLayer = [&](const TunedLayer& layer) {
        problems.push_back(layer.problem);
        for (const Trial& trial : layer.trials)
            EXPECT_EQ(trial.rejection, "") << trial.choice;
    };
    tune(engine, lower(net.graph, net.inputs), {false, KernelStyle::Gpu}, {true, onLayer});
    EXPECT_EQ(problems, (std::vector<std::string>{"fp32 attention 2x5x8 on 5x8", "fp32 normalize 2x5x8 axes 2 to 2"}));
}

TEST_F(Tuning, AFileOfTheFirstVersionIsRead)
{
    const std::string problem = "fp32 1x16x6x6 to 24x6x6 groups 1 window 1x1 stride 1x1 dilation 1x1 pad 0x0";
    const std::string body =
        "oclnet tuning 1\ndevice " + device().identity() + "\n" + problem + " = vector 96x8x1 8x8\n";
    ASSERT_TRUE(replaceFile(tuningFilePath(device()), body + "end " + checksum(body) + "\n"));
    EXPECT_EQ(engine.compile(schedule, options)->summary().launches.at(1).kernel, "vector 96x8x1 8x8");
    EXPECT_EQ(checksum("oclnet"), "2604ddbd0fe19ba4");
}

TEST_F(Tuning, APointwiseLayerKeepsItsWinnerWithADepthwiseOneInside)
{
    Case pair = convCase({{1, 16, 8, 8}, 16, {{{3, 3}}, 16}}, random);
    const graph::ValueId depthwise = takeOutput(pair).first;
    pair.graph.addOutput("y", pair.node(graph::Conv(), {depthwise, pair.constant(random.weights({24, 16, 1, 1}))}));
    const graph::Schedule both = lower(pair.graph, pair.inputs);
    for (const std::string winner : {"vector 96x8x1 8x8", "vector 96x24x1 4x24"})
    {
        storeTuning(device(),
                    {{"fp32 1x16x6x6 to 24x6x6 groups 1 window 1x1 stride 1x1 dilation 1x1 pad 0x0", winner}});
        EXPECT_EQ(engine.compile(both, options)->summary().launches.at(1).kernel, "depthwise + " + winner);
    }
}

TEST_F(Tuning, ADamagedOrForeignFileIsIgnoredWithAWarning)
{
    storeTuning(device(), {{"problem", "choice"}});
    const std::string path = tuningFilePath(device()), good = *tryReadFile(path);
    const auto edited = [&](const std::string& from, const std::string& to) {
        return std::string(good).replace(good.find(from), from.size(), to);
    };
    for (const auto& [content, cause] : {std::pair{good.substr(0, good.size() - 5), "damaged"},
                                         {edited("choice", "chaise"), "damaged"},
                                         {edited("device ", "device other "), "another device"},
                                         {edited("tuning 1", "tuning 9"), "does not start with"}})
    {
        ASSERT_TRUE(replaceFile(path, content));
        testing::internal::CaptureStderr();
        EXPECT_TRUE(loadTuning(device()).empty());
        EXPECT_NE(testing::internal::GetCapturedStderr().find(cause), std::string::npos) << cause;
    }
}

} // namespace
} // namespace cv::oclnet::test
