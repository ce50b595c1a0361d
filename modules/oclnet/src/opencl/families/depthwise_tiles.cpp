// Depthwise convolution through local memory: kernels/conv/depthwise_tiles.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/depthwise.hpp"

namespace cv::oclnet::opencl {
namespace {

// As in the kernel.
constexpr int tileDown = 8, tileVectors = 8, tileItems = tileDown * 2 * tileVectors, vectorWidth = 4;

kernel::Pixels tilesOf(const ConvProblem& problem, int run)
{
    return pixelsOf(problem.batch, blocksOf(problem.output.y, tileDown), blocksOf(problem.output.x, 2 * run));
}

size_t tileBytes(const ConvProblem& problem, int run)
{
    const auto inputs = [&](int outputs) { return (outputs - 1) * problem.window.stride.x + problem.window.kernel.x; };
    return size_t{tileVectors} * vectorWidth *
           (inputs(tileDown) * (inputs(2 * run) | 1) * (problem.half ? 2 : 4) + problem.taps() * 4);
}

void launchDepthwiseTiles(Builder& builder, const Fusion& fusion, int run, const std::string& name)
{
    const DepthwiseJob job(builder, fusion);
    const ConvProblem& problem = job.problem;
    const kernel::Pixels tiles = tilesOf(problem, run);
    const int vectors = blocksOf(problem.outChannels, vectorWidth), blocks = blocksOf(vectors, tileVectors);
    auto program = partProgram(builder.target(), "conv/depthwise_tiles.cl", vectorWidth, problem.half, false);
    program.define("PART_ROWS", run)
        .define("WINDOW", problem.window.kernel.x)
        .define("STRIDE", problem.window.stride.x);
    Launch& launch = builder.launch(program, "convolve", {{int64_t{tiles.count} * blocks * tileItems}, {tileItems}},
                                    job.src, job.weights, planesOf(job.src), slidingOf(problem.window), tiles,
                                    divisor(blocks), problem.output.y, problem.output.x, vectors,
                                    padTo(problem.outChannels, channelAlignment) / vectorWidth);
    appendOutput(builder, launch, job.src, job.output, problem.half);
    launch.profile.kernel = name;
}

class TiledDepthwise final : public ProductMatcher
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const Target& target = network.target;
        const std::optional<ConvProblem> problem = depthwiseProblem(fusion, network);
        if (!problem || !hasCommonWindow(*problem) || problem->window.stride.y != problem->window.stride.x ||
            target.cpu || target.maxGroupSize < tileItems)
            return {};
        std::vector<Candidate> all;
        for (const int run : {2, 4, 8})
        {
            if (tileBytes(*problem, run) > target.localBytes || (run == 8 && target.hasFewRegisters()))
                continue;
            const double groups =
                1. * tilesOf(*problem, run).count * blocksOf(problem->outChannels, tileVectors * vectorWidth);
            const double aGroup = 0.08 + 0.0026 * problem->window.kernel.x * (run + 1) * problem->window.kernel.x;
            const double microseconds = std::max(target.passMicroseconds(1.3 * depthwiseBytes(*problem)),
                                                 4.6 + aGroup * std::ceil(groups / target.computeUnits));
            const std::string name = text("depthwise-tiles ", tileDown, 'x', 2 * run);
            all.push_back(
                {name,
                 microseconds,
                 [=](Builder& builder, const Fusion& layer) { launchDepthwiseTiles(builder, layer, run, name); },
                 {text(name, ' ', problem->half, problem->window.kernel.x, problem->window.stride.x)}});
        }
        return all;
    }
};

} // namespace

OCLNET_FAMILY(depthwise_tiles, TiledDepthwise())

} // namespace cv::oclnet::opencl
