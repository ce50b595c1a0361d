// Rewrites, fusion, shared buffers and the arena must not change what a graph computes.
// OCLNET_TEST_SEEDS=FIRST-LAST, or one seed, runs those seeds instead of the usual few, each on every target.
#include "ops/random_graphs/blocks.hpp"
#include "support/device.hpp"

#include <cstring>
#include <sstream>

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

struct Theme
{
    std::string name;
    std::vector<std::vector<Block>> groups; ///< each is as likely as another
    int blocks;                             ///< in a graph
};

std::ostream& operator<<(std::ostream& stream, const Theme& theme)
{
    return stream << theme.name;
}

std::vector<Theme> themes()
{
    const std::vector<Block> maps = mapBlocks(), products = productBlocks(), attention = attentionBlocks(),
                             norms = normalizationBlocks(), functions = elementwiseBlocks(), moves = movementBlocks();
    const Theme mixed = {"Mixed", {maps, products, attention, norms, functions, moves}, onSimulator() ? 3 : 8};
    if (onSimulator())
        return {mixed};
    return {{"Maps", {maps, maps, maps, moves}, 5},
            {"Products", {products, products, products, moves}, 5},
            {"Attention", {attention}, 2},
            {"Normalization", {norms, norms, norms, norms, maps, moves}, 5},
            {"Elementwise", {functions, functions, functions, maps, products, moves}, 6},
            {"Movement", {moves, moves, moves, moves, moves, maps, products, norms}, 9},
            mixed};
}

/// Tokens, or a map. Equal sizes on several axes let a mistaken axis pass every check of shapes.
Shape firstInput(Draft& draft)
{
    Random& random = draft.random;
    const int batch = random.oneIn(2) ? 1 : random.between(2, 3), side = random.pick<int>({4, 6, 8});
    if (onSimulator())
        return {batch, 8, 2, 3};
    if (random.oneIn(6))
        return random.pick<Shape>({{batch, side, side, side}, {batch, 2 * side, 2 * side}, {side, side, side}});
    if (random.oneIn(2))
        return {batch, random.oneIn(3) ? random.between(60, 140) : random.between(1, 50), someChannels(draft)};
    return {batch, someChannels(draft), random.between(1, 14), random.between(1, 14)};
}

Case graphOf(const Theme& theme, int seed)
{
    Draft draft(seed);
    return draft.grow(firstInput(draft), theme.groups, theme.blocks);
}

std::string listing(const Schedule& schedule)
{
    std::ostringstream lines;
    const auto print = [&](const std::vector<ValueId>& values) {
        for (const ValueId value : values)
            lines << (schedule.values[value].constant ? " const" : text(" %", value)) << '['
                  << toString(schedule.shape(value)) << ']';
    };
    for (const Step& step : schedule.steps)
    {
        lines << "\n  " << step.name << ": " << describe(step);
        print(step.inputs);
        lines << " ->";
        print(step.outputs);
    }
    return lines.str();
}

void checkOn(const TestTarget& target, const Schedule& schedule, const Case& made, std::optional<int> placeInStack = {})
{
    SCOPED_TRACE(target.name);
    const std::vector<Tensor> results = withPlace(target.name, [&] {
        return placeInStack ? runStacked(schedule, made.inputs, target, *placeInStack)
                            : run(schedule, made.inputs, target);
    });
    const double tolerance = target.half() ? Draft::halfTolerance : Draft::singleTolerance;
    for (size_t i = 0; i < made.expected.size(); ++i)
        EXPECT_TRUE(matches(results.at(i), made.expected[i], {tolerance, scaleOf(made.expected[i])}))
            << "output " << made.graph.outputs[i].name;
}

/// The graph without fusion on the CPU path, and with it on each target. A failure lists both schedules.
void checkGraph(const Theme& theme, int seed, const std::vector<TestTarget>& targets)
{
    SCOPED_TRACE(text("OCLNET_TEST_SEEDS=", seed));
    const Case made = graphOf(theme, seed);
    Schedule plain, fused;
    EXPECT_NO_THROW({
        plain = lower(made.graph, made.inputs, false);
        checkOn({"CPU without fusion"}, plain, made);
        fused = lower(made.graph, made.inputs);
        for (const TestTarget& target : targets)
            checkOn(target, fused, made);
    });
    EXPECT_FALSE(testing::Test::HasFailure()) << "without fusion:" << listing(plain) << "\nwith it:" << listing(fused);
}

/// From 0, unless the environment says otherwise.
cv::Range seeds(int count)
{
    const char* wanted = std::getenv("OCLNET_TEST_SEEDS");
    if (!wanted)
        return {0, count};
    const char* dash = std::strchr(wanted, '-');
    return {std::stoi(wanted), std::stoi(dash ? dash + 1 : wanted) + 1};
}

using RandomGraphs = testing::TestWithParam<Theme>;
using KernelRandomGraphs = RandomGraphs;

TEST_P(RandomGraphs, AreRightOnTheCpuPath)
{
    const cv::Range range = seeds(60);
    for (int seed = range.start; seed < range.end && !HasFailure(); ++seed)
        checkGraph(GetParam(), seed, cpuTargets());
}

TEST_P(KernelRandomGraphs, AreRightOnOpenCl)
{
    SKIP_WITHOUT_OPENCL();
    std::vector<TestTarget> targets = allTargets();
    targets.erase(
        std::remove_if(targets.begin(), targets.end(), [](const TestTarget& target) { return !target.opencl; }),
        targets.end());
    // Building programs is nearly all of the time, so the usual seeds take the targets in turn.
    const bool inTurn = !std::getenv("OCLNET_TEST_SEEDS") && !onSimulator();
    const cv::Range range = seeds(onSimulator() ? 1 : 12);
    for (int seed = range.start; seed < range.end && !HasFailure(); ++seed)
        checkGraph(GetParam(), seed, inTurn ? std::vector{targets[seed % targets.size()]} : targets);
}

TEST_P(RandomGraphs, AreRightWhenStacked)
{
    // A stack is a schedule like any other, so OpenCL's programs are built only when seeds are asked for.
    const std::vector<TestTarget> targets =
        std::getenv("OCLNET_TEST_SEEDS") ? allTargets() : std::vector{cpuTargets().front()};
    const cv::Range range = seeds(40);
    for (int seed = range.start; seed < range.end && !HasFailure(); ++seed)
    {
        SCOPED_TRACE(text("OCLNET_TEST_SEEDS=", seed));
        const Case made = graphOf(GetParam(), seed);
        const Schedule schedule = lower(made.graph, made.inputs);
        for (const TestTarget& target : targets)
            checkOn(target, schedule, made, seed % 3);
    }
}

// A block that Draft always took back would check nothing.
TEST(RandomBlocks, AreMostlyKept)
{
    const std::vector<Theme> all = themes();
    for (const std::vector<Block>& group : all.back().groups)
        for (const Block& block : group)
        {
            int kept = 0;
            for (int seed = 0; seed < 20; ++seed)
            {
                Draft draft(seed);
                kept += draft.tryBlock(block, draft.input(draft.random.floats(firstInput(draft))));
            }
            EXPECT_GE(kept, 5) << block.name;
        }
}

INSTANTIATE_TEST_SUITE_P(, RandomGraphs, testing::ValuesIn(themes()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, KernelRandomGraphs, testing::ValuesIn(themes()), testing::PrintToStringParamName());

} // namespace
} // namespace cv::oclnet::test::random_graphs
