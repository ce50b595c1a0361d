// Many layers in one launch. Without tensor cores the chains are emulated, by one work-group.
#include "block_graph.hpp"
#include "opencl/chain/choice.hpp"
#include "opencl/chain/probe.hpp"
#include "opencl/tuning/tuner.hpp"
#include "opencl/tuning/tuning_file.hpp"
#include "runtime/counters.hpp"
#include "support/candidates.hpp"
#include "support/device.hpp"
#include "support/environment.hpp"

#include <future>
#include <opencv2/core/ocl.hpp>
#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::test {
namespace {

using namespace graph;

class Chains : public testing::Test, public BlockGraph
{
protected:
    ValueId depthwise(ValueId x, int channels, int side, int stride = 1)
    {
        const int pad = side / 2;
        return node(Conv{{{side, side}, {stride, stride}, {}, {pad, pad, pad, pad}}, channels},
                    {x, constant(random.weights({channels, 1, side, side})), constant(random.floats({channels}))});
    }

    ValueId mean(ValueId x) { return node(Pool{PoolKind::Average, {}, {}, true}, {x}); }

    /// Every kind of layer, on ragged sizes.
    ValueId mixedNet(int side, int channels)
    {
        const ValueId picture =
            unary(UnaryKind::Relu, conv(input(random.floats({2, 3, side, side + 1})), 3, channels, 3));
        const ValueId wide = unary(UnaryKind::Swish, depthwise(picture, channels, 5));
        const ValueId gate = unary(UnaryKind::Sigmoid, conv(conv(mean(wide), channels, 6), 6, channels));
        const ValueId block = add(conv(mul(wide, gate), channels, channels, 3), picture);
        const ValueId small = node(Pool{PoolKind::Max, {{3, 3}, {2, 2}, {}, {1, 1, 1, 1}}}, {block});
        const ValueId large = node(Resize{ResizeMode::Linear}, {small, constant(Tensor::ofFloats({4}, {1, 1, 2, 2}))});
        return linear(layerNorm(transpose(large, {0, 2, 3, 1}), channels), channels, 8);
    }

    struct Pass
    {
        std::vector<Mat> outputs;
        int64_t launches = 0;
    };

    /// As a Net runs it. The checks of targets.hpp go layer by layer.
    Pass pass(opencl::Plan& plan) const
    {
        std::vector<UMat> in(inputs.size()), out(expected.size());
        for (size_t index = 0; index < in.size(); ++index)
            Mat(inputs[index].floats()).copyTo(in[index]);
        for (size_t index = 0; index < out.size(); ++index)
            out[index].create(elementCount(expected[index].shape), 1, CV_32F);
        plan.poison();
        const runtime::Counters before = runtime::counters();
        plan.run(in, out);
        Pass result{std::vector<Mat>(out.size()), (runtime::counters() - before).launches};
        for (size_t index = 0; index < out.size(); ++index)
            out[index].copyTo(result.outputs[index]);
        return result;
    }

    static bool sameBits(const Pass& one, const Pass& other)
    {
        return std::equal(one.outputs.begin(), one.outputs.end(), other.outputs.begin(),
                          [](const Mat& a, const Mat& b) { return std::equal(a.datastart, a.dataend, b.datastart); });
    }

    /// Checks the results layer by layer, and that whole passes give the same bits. Returns the launches of one.
    int64_t launchesFor(const std::vector<ValueId>& results)
    {
        expectAsUnfused(results);
        check(*this, {chainedTarget()});
        const std::unique_ptr<opencl::Plan> plan = engine.compile(lower(graph, inputs), options);
        const Pass first = pass(*plan), second = pass(*plan);
        plan->guard();
        EXPECT_TRUE(sameBits(first, second));
        EXPECT_TRUE(sameBits(first, pass(*plan)));
        return first.launches;
    }

    /// The layers of the chains in each phase.
    std::vector<int> phaseSizes()
    {
        const Schedule schedule = lower(graph, inputs);
        const opencl::Planner planner = engine.plannerFor(schedule, options);
        const opencl::Chooser choose = selectCandidates(planner.fusions(), planner.candidates(),
                                                        planner.network().target, {}, {}, chooseChained(planner, {}));
        std::vector<int> sizes;
        for (const opencl::Launch& launch : planner.draw(choose).launches)
            if (launch.chained)
            {
                sizes.resize(launch.chained->phase + 1);
                ++sizes.back();
            }
        return sizes;
    }

    opencl::Engine engine{runtime::Device::current()};
    const opencl::PlanOptions options = *chainedTarget().opencl;
};

using KernelChains = Chains;

TEST_F(KernelChains, EveryKindOfLayerRunsInOneLaunch)
{
    EXPECT_EQ(launchesFor({onSimulator() ? mixedNet(2, 11) : mixedNet(9, 43)}), 1);
}

TEST_F(Chains, ALargeMeanAndLongRowsAreRight)
{
    const ValueId wide = transpose(conv(mean(map(33)), 16, 1021), {0, 2, 3, 1});
    EXPECT_EQ(launchesFor({linear(layerNorm(wide, 1021), 1021, 8)}), 2) << "the input's copy, and a chain";
}

TEST_F(Chains, BranchesShareTheirPhases)
{
    const ValueId x = map(4);
    const ValueId left = conv(conv(x, 16, 8, 3), 8, 8), right = conv(depthwise(x, 16, 3), 16, 8);
    EXPECT_EQ(launchesFor({transpose(conv(node(Concat{1}, {left, right}), 16, 8), {0, 2, 3, 1})}), 2);
    EXPECT_EQ(phaseSizes(), (std::vector{1, 2, 2, 1}));
}

TEST_F(Chains, ALongOneIsCut)
{
    ValueId x = map(2);
    for (int layer = 0; layer < opencl::kernel::MAX_CHAINED_LAYERS; ++layer)
        x = unary(UnaryKind::Sigmoid, conv(x, 16, 16));
    EXPECT_EQ(launchesFor({transpose(x, {0, 2, 3, 1})}), 3);
}

TEST_F(Chains, OneWithTooManyBuffersIsCut)
{
    std::vector<ValueId> results(opencl::kernel::MAX_CHAIN_BUFFERS);
    ValueId x = map(2);
    for (ValueId& result : results)
        result = transpose(conv(x = conv(x, 16, 16), 16, 8, 3), {0, 2, 3, 1});
    EXPECT_EQ(launchesFor(results), 3);
}

TEST_F(Chains, PlansShareTheirWeights)
{
    graph.addOutput("y", conv(conv(map(2), 16, 64), 64, 64, 3));
    const Schedule schedule = lower(graph, inputs);
    const std::unique_ptr<opencl::Plan> first = engine.compile(schedule, options);
    const runtime::Counters before = runtime::counters();
    const std::unique_ptr<opencl::Plan> second = engine.fork().compile(schedule, options);
    EXPECT_EQ((runtime::counters() - before).allocations, 1) << "the table alone";
}

TEST_F(Chains, ATunedKernelStaysInUseUntilTheNextTuning)
{
    const ScratchFolder folder;
    setCacheDirectory(folder.path().u8string());
    graph.addOutput("y", map(2));
    const Schedule schedule = lower(graph, inputs);
    const auto kernel = [&] { return engine.compile(schedule, options)->summary().launches.at(1).kernel; };
    const opencl::Planner planner = engine.plannerFor(schedule, options);
    const std::string problem = planner.fusions().at(0).problem, winner = planner.candidates().at(problem)[0].name;
    opencl::storeTuning(engine.device().facts(), {{problem, winner}});
    EXPECT_EQ(kernel(), winner);
    tune(engine, schedule, options);
    EXPECT_EQ(kernel(), "chained product");
    setCacheDirectory("");
}

TEST_F(Chains, TakeRunsOfSmallLayersAndLeaveLargeOnes)
{
    ValueId x = conv(input(random.floats({1, 64, 14, 14})), 64, 64);
    x = conv(conv(conv(x, 64, 64), 64, 64), 64, 64);
    x = node(Resize{ResizeMode::Nearest}, {x, constant(Tensor::ofFloats({4}, {1, 1, 64, 64}))});
    graph.addOutput("y", conv(x, 64, 64, 3));
    const Schedule schedule = lower(graph, inputs);
    opencl::HalfRanges ranges;
    const opencl::Planner planner(schedule, describedHopper(), ranges);
    const opencl::ChainedFusions chained = chooseChained(planner, {});
    std::vector<bool> inChain;
    for (const opencl::Fusion& fusion : planner.fusions())
        inChain.push_back(chained.count(&fusion) > 0);
    EXPECT_EQ(inChain, (std::vector{true, true, true, true, false, false}));
}

// OCLNET_TEST_PASSES makes it a longer search.
TEST_F(Chains, GiveTheSameBitsBesideOtherThreads)
{
    if (!opencl::probeTensorCores(engine.device()).chains)
        GTEST_SKIP() << "an emulated chain has one work-group, and so no race to lose";
    const char* wanted = std::getenv("OCLNET_TEST_PASSES");
    const int passes = wanted ? std::stoi(wanted) : 1000;
    expectAsUnfused({mixedNet(40, 75)});
    const Schedule schedule = lower(graph, inputs);
    const Pass first = pass(*engine.compile(schedule, options));
    const auto repeat = [&, context = ocl::OpenCLExecutionContext::getCurrent()] {
        const ocl::OpenCLExecutionContextScope ownQueue(context.cloneWithNewQueue());
        opencl::Engine own = engine.fork();
        const std::unique_ptr<opencl::Plan> plan = own.compile(schedule, options);
        int same = 0;
        for (int count = 0; count < passes; ++count)
            same += sameBits(first, pass(*plan));
        return same;
    };
    std::future<int> other = std::async(std::launch::async, repeat);
    EXPECT_EQ(repeat(), passes);
    EXPECT_EQ(other.get(), passes);
}

TEST(KernelProbe, OfChainsPassesOnTheEmulation)
{
    EXPECT_TRUE(opencl::workGroupsKeepOrder(*runtime::Device::current(), true));
}

} // namespace
} // namespace cv::oclnet::test
