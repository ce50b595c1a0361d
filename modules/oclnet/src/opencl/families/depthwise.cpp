// Depthwise convolution straight from memory: kernels/conv/depthwise.cl.
#include "opencl/product/depthwise.hpp"
#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::opencl {
namespace {

/// A tile's depth is the taps of a window that is unrolled, or else 1.
void launchDepthwise(Builder& builder, const Fusion& fusion, const TileShape& tile)
{
    const DepthwiseJob job(builder, fusion);
    const ConvProblem& problem = job.problem;
    const bool unrolled = tile.depth > 1;
    const kernel::Pixels runs = pixelsOf(problem.batch, problem.output.y, blocksOf(problem.output.x, tile.partRows));
    const int vectors = blocksOf(problem.outChannels, tile.columns);
    auto program = partProgram(builder.target(), "conv/depthwise.cl", tile.columns, problem.half, false);
    program.define("PART_ROWS", tile.partRows).define("WINDOW", unrolled ? problem.window.kernel.x : 0);
    program.define("STRIDE", unrolled && tile.partRows > 1 ? problem.window.stride.x : 1);
    Launch& launch = builder.launch(program, "convolve", builder.target().items(runs.count * vectors), job.src,
                                    job.weights, planesOf(job.src), slidingOf(problem.window), runs, problem.output.x,
                                    divisor(vectors), padTo(problem.outChannels, channelAlignment) / tile.columns);
    appendOutput(builder, launch, job.src, job.output, problem.half);
    launch.profile.kernel = nameOf("depthwise", tile);
}

class DirectDepthwise final : public ProductMatcher
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const std::optional<ConvProblem> problem = depthwiseProblem(fusion, network);
        if (!problem)
            return {};
        const Target& target = network.target;
        const int width = target.vectorWidth(problem->half),
                  taps = !target.cpu && hasCommonWindow(*problem) ? problem->taps() : 1;
        std::vector<Candidate> all;
        for (const int pixels : {1, 4})
        {
            if (taps == 1 && pixels > 1)
                continue;
            // A longer run loads less. On a GPU, each tap waits for its load.
            const TileShape tile{pixels, width, pixels, width, taps};
            const double rereads = target.cpu ? problem->taps() / 3. : problem->taps() / 9.;
            const double microseconds = target.passMicroseconds(depthwiseBytes(*problem) * (1 + rereads / pixels)) +
                                        (target.cpu ? 0 : 0.25 * problem->taps() + 0.3 * pixels);
            const std::string name = nameOf("depthwise", tile);
            all.push_back({name,
                           microseconds,
                           [tile](Builder& builder, const Fusion& layer) { launchDepthwise(builder, layer, tile); },
                           {text(name, ' ', problem->half, pixels > 1 ? problem->window.stride.x : 1)}});
        }
        return all;
    }
};

} // namespace

OCLNET_FAMILY(depthwise, DirectDepthwise())

} // namespace cv::oclnet::opencl
