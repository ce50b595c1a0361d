// What a plan launches and how much memory it takes. That its results are right is the matter of test/ops.
#include "opencl/arguments.hpp"
#include "runtime/counters.hpp"
#include "support/candidates.hpp"
#include "support/environment.hpp"
#include "support/targets.hpp"

#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using opencl::KernelStyle;

class Planning : public testing::Test
{
protected:
    ValueId conv(ValueId input, int in, int out, int side = 1)
    {
        const int pad = side / 2;
        return net.node(Conv{{{side, side}, {}, {}, {pad, pad, pad, pad}}},
                        {input, net.constant(random.weights({out, in, side, side}))});
    }

    Schedule scheduleFor(ValueId output)
    {
        net.graph.addOutput("out", output);
        return lower(net.graph, net.inputs);
    }

    /// The files of the programs that it launches, in order.
    std::vector<std::string> launchesFor(ValueId output, KernelStyle style = KernelStyle::Cpu)
    {
        std::vector<std::string> files;
        for (const runtime::ProgramSpec& program : engine.programsFor(scheduleFor(output), {false, style}))
            files.push_back(program.file());
        return files;
    }

    Random random{3};
    Case net;
    opencl::Engine engine{runtime::Device::current()};
};

TEST_F(Planning, ConcatenatedAndSlicedChannelsAreNotCopied)
{
    const ValueId x = net.input(random.floats({1, 3, 6, 6}));
    const ValueId joined = net.node(Concat{1}, {conv(x, 3, 8), conv(x, 3, 16), conv(x, 3, 5)});
    const ValueId part = net.node(Slice(), {joined, net.list({8}), net.list({27}), net.list({1})});
    const std::string product = "conv/vector.cl";
    EXPECT_EQ(launchesFor(conv(part, 19, 8)),
              (std::vector<std::string>{product, product, product, product, "ops/copy.cl"}));
}

TEST_F(Planning, MaxPoolingOfBlocksTakesNoLaunch)
{
    const ValueId map = conv(net.input(random.floats({1, 3, 8, 8})), 3, 8, 3);
    EXPECT_EQ(launchesFor(net.node(Pool{PoolKind::Max, {{2, 2}, {2, 2}}}, {map}), KernelStyle::Gpu),
              (std::vector<std::string>{"conv/unfold.cl", "conv/gemm.cl", "ops/copy.cl"}));
}

TEST_F(Planning, TheLastKernelWritesTheCallersArray)
{
    const ValueId scores = net.node(Softmax{1}, {net.input(random.floats({2, 10}))});
    EXPECT_EQ(launchesFor(net.node(Reshape(), {scores, net.list({20})})), std::vector<std::string>{"ops/softmax.cl"});
}

TEST_F(Planning, AChainNeedsAnArenaOfTwoTensors)
{
    ValueId map = conv(net.input(random.floats({1, 3, 16, 16})), 3, 16);
    for (int layer = 0; layer < 6; ++layer)
        map = conv(map, 16, 16);
    EXPECT_EQ(engine.compile(scheduleFor(map), {false, KernelStyle::Cpu})->summary().arenaBytes,
              2 * 16 * 16 * 16 * sizeof(float));
}

TEST_F(Planning, PlansAndForksShareTheirWeights)
{
    const Schedule schedule = scheduleFor(conv(net.input(random.floats({1, 3, 16, 16})), 3, 16));
    const auto first = engine.compile(schedule, {false, KernelStyle::Cpu});
    const runtime::Counters before = runtime::counters();
    const auto second = engine.fork().compile(schedule, {false, KernelStyle::Cpu});
    EXPECT_GT(second->summary().weightBytes, 0U);
    EXPECT_EQ((runtime::counters() - before).allocations, 0);
}

TEST_F(Planning, WeightsOutsideTheRangeOfHalfKeepTheirLayerSingle)
{
    ValueId map = net.input(random.floats({1, 8, 4, 4}));
    for (const float range : {1.f, 1e6f, 1e-6f})
        map = net.node(Conv(), {map, net.constant(random.floats({8, 8, 1, 1}, -range, range))});
    const auto problems = problemsOf(scheduleFor(map), {true, KernelStyle::Gpu});
    ASSERT_EQ(problems.size(), 3U);
    EXPECT_TRUE(problems[0].half);
    EXPECT_FALSE(problems[1].half);
    EXPECT_FALSE(problems[2].half);
}

TEST_F(Planning, APoolingOfAnotherPrecisionStaysOutOfTheConvolution)
{
    const ValueId x = net.input(random.floats({1, 8, 4, 4}));
    const ValueId map = net.node(Conv(), {x, net.constant(random.floats({8, 8, 1, 1}, -1e-6f, 1e-6f))});
    const ValueId pooled = net.node(Pool{PoolKind::Max, {{2, 2}, {2, 2}}}, {map});
    for (graph::Node& node : net.graph.nodes)
        node.precision = PrecisionHint::Half;
    const opencl::ConvProblem problem = problemsOf(scheduleFor(pooled), {true, KernelStyle::Gpu}).at(0);
    EXPECT_FALSE(problem.half);
    EXPECT_FALSE(problem.pooled);
}

TEST_F(Planning, AFusedReciprocalIsStoredAsFloats)
{
    const ValueId map = net.node(Unary{UnaryKind::Reciprocal}, {conv(net.input(random.floats({1, 8, 4, 4})), 8, 8)});
    const Schedule schedule = scheduleFor(map);
    ASSERT_EQ(schedule.steps.size(), 1U);
    EXPECT_EQ(engine.plannerFor(schedule, {true, KernelStyle::Gpu}).network().values[schedule.outputs[0]].type,
              opencl::ElementType::Float);
}

TEST_F(Planning, APoolingWindowPastTheKernelsIndicesIsRefused)
{
    const Pool pool{PoolKind::Max, {{65536, 65536}, {}, {}, {32766, 32766, 32766, 32766}}};
    const ValueId pooled = net.node(pool, {net.input(random.floats({1, 1, 4, 4}))});
    EXPECT_TRUE(refusedWith([&] { launchesFor(pooled); }, {"too large"}));
}

// See conv/fully_connected.cl for why.
TEST_F(Planning, ACpuDevicesFullyConnectedKernelLeavesItsGroupSizeOpen)
{
    const Schedule schedule = scheduleFor(conv(net.input(random.floats({1, 64, 1, 1})), 64, 16));
    const auto programs = engine.programsFor(schedule, {false, KernelStyle::Cpu});
    const auto found = std::find_if(programs.begin(), programs.end(),
                                    [](const auto& program) { return program.file() == "conv/fully_connected.cl"; });
    ASSERT_NE(found, programs.end());

    runtime::Device& device = engine.device();
    const runtime::Owned<cl_kernel> kernel(clCreateKernel(device.programs().get(*found), "convolve", nullptr));
    size_t size[3] = {1, 1, 1};
    clGetKernelWorkGroupInfo(kernel.get(), device.facts().id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof(size), size,
                             nullptr);
    EXPECT_EQ(size[0], 0U);
}

TEST_F(Planning, ASecondStartCompilesNothing)
{
    const ScratchFolder folder;
    setCacheDirectory(folder.path().u8string());
    const auto programs =
        engine.programsFor(scheduleFor(net.node(Transpose(), {net.input(random.floats({2, 3}))})), {});
    const auto start = [&] {
        const runtime::Counters before = runtime::counters();
        runtime::ProgramCache cache(engine.device().context(), engine.device().facts());
        cache.prepare(programs);
        cache.storePrepared();
        return runtime::counters() - before;
    };
    const runtime::Counters first = start(), second = start();
    setCacheDirectory("");
    EXPECT_EQ(first.compilations, 1);
    EXPECT_EQ(second.compilations, 0);
    EXPECT_EQ(second.cacheLoads, 1);
}

opencl::ConvProblem squareProblem(int side, int in, int out, int window)
{
    return {1, in, out, in, out, {side, side}, {side, side}, {{window, window}, {}, {}, {window / 2, window / 2}}};
}

opencl::Target gpuWith(int maxGroupSize, size_t localBytes)
{
    opencl::Target target;
    target.computeUnits = 100;
    target.maxGroupSize = maxGroupSize;
    target.localBytes = localBytes;
    target.maxBufferBytes = 1 << 30;
    return target;
}

/// The names that selection gives to these problems.
std::vector<std::string> selected(const std::vector<opencl::ConvProblem>& problems, const opencl::Target& target,
                                  const opencl::TuningTable& tuned = {})
{
    std::vector<opencl::Fusion> fusions;
    opencl::CandidateTable table;
    for (const opencl::ConvProblem& problem : problems)
    {
        fusions.push_back({{}, problem.key()});
        for (const opencl::ConvChoice& choice : productChoices(problem, target))
            table[problem.key()].push_back(candidateOf(problem, choice, target));
    }
    const opencl::Chooser choose = selectCandidates(fusions, table, target, tuned);
    std::vector<std::string> names;
    names.reserve(fusions.size());
    for (const opencl::Fusion& fusion : fusions)
        names.push_back(choose(fusion, table[fusion.problem]).name);
    return names;
}

TEST(Selection, KeepsWithinTheLimitsOfASmallGpu)
{
    const auto choices = productChoices(squareProblem(56, 64, 64, 3), gpuWith(64, 16 << 10));
    ASSERT_FALSE(choices.empty());
    for (const opencl::ConvChoice& choice : choices)
    {
        const opencl::TileShape& tile = choice.tile;
        EXPECT_STREQ(choice.family->name(), "gemm");
        EXPECT_LE(tile.rows / tile.partRows * (tile.columns / tile.partColumns) * tile.slices, 64);
        EXPECT_LE(2 * sizeof(float) * (tile.rows + tile.columns) * tile.depth * tile.slices, 16U << 10);
    }
}

TEST(Selection, LeavesOutWinogradWhereItsWeightsFitNoBuffer)
{
    opencl::Target target = gpuWith(1024, 48 << 10);
    const opencl::ConvProblem problem = squareProblem(56, 1024, 1024, 3);
    ASSERT_EQ(productChoices(problem, target)[0].route, opencl::Route::Winograd);
    target.maxBufferBytes = 128 << 20;
    for (const opencl::ConvChoice& choice : productChoices(problem, target))
        EXPECT_EQ(choice.route, opencl::Route::Direct);
}

TEST(Selection, GivesUpProgramsThatSaveNextToNothing)
{
    opencl::Target target = gpuWith(1024, 48 << 10);
    const opencl::ConvProblem large = squareProblem(1024, 256, 256, 1), tiny = squareProblem(7, 256, 32, 1);
    const opencl::ConvChoice forLarge = productChoices(large, target)[0];
    ASSERT_NE(productChoices(tiny, target)[0].tile.rows, forLarge.tile.rows);
    EXPECT_NE(selected({large, tiny}, target)[1], forLarge.name()) << "a second program is cheap on this driver";
    EXPECT_EQ(selected({large, large, large, large, large, large, tiny}, target), std::vector(7, forLarge.name()));
    target.buildsSlowly = true;
    EXPECT_EQ(selected({large, tiny}, target), std::vector(2, forLarge.name()));
}

TEST(Selection, TakesATunedChoiceOnlyIfItIsACandidate)
{
    const opencl::Target target = gpuWith(1024, 48 << 10);
    const opencl::ConvProblem problem = squareProblem(56, 64, 64, 3);
    const std::string worst = productChoices(problem, target).back().name();
    EXPECT_EQ(selected({problem}, target, {{problem.key(), worst}})[0], worst);
    EXPECT_EQ(selected({problem}, target, {{problem.key(), "gemm 3x5x7 1x1"}}), selected({problem}, target));
}

TEST(Divisor, DividesExactlyUpToTheLargestIndex)
{
    Random random(5);
    for (const int by : {1, 2, 3, 7, 255, 256, 257, 65521, (1 << 30) + 1, INT32_MAX})
    {
        const opencl::kernel::Divisor divisor = opencl::divisor(by);
        for (const int n : {0, by - 1, by, INT32_MAX / by * by - 1, INT32_MAX, random.between(0, 1 << 30)})
            EXPECT_EQ(((uint64_t{divisor.multiplier} * n >> 32) + n) >> divisor.shift, uint64_t(n / by))
                << n << " / " << by;
    }
}

} // namespace
} // namespace cv::oclnet::test
