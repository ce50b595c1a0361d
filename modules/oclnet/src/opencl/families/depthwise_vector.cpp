// Depthwise convolution on CPU devices: kernels/conv/depthwise_vector.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/depthwise.hpp"

namespace cv::oclnet::opencl {
namespace {

constexpr const char* familyName = "depthwise-vector";

void launchDepthwise(Builder& builder, const Fusion& fusion, const TileShape& tile)
{
    constexpr double bytesAMicrosecond = 50e3; // for one core
    DepthwiseJob job(builder, fusion);
    job.output.bias = {}; // the kernel finds it after the weights
    const ConvProblem& problem = job.problem;
    const int strip = 8 * tile.partRows;
    const kernel::Pixels strips = pixelsOf(problem.batch, problem.output.y, blocksOf(problem.output.x, strip));
    auto program = partProgram(builder.target(), "conv/depthwise_vector.cl", tile.columns, problem.half, false);
    program.define("STRIP", strip);
    program.define("WINDOW", problem.window.kernel.x).define("STRIDE", problem.window.stride.x);
    Launch& launch = builder.launch(
        program, "convolve", builder.target().shares(strips.count, depthwiseBytes(problem) / bytesAMicrosecond),
        job.src, job.weights, planesOf(job.src), slidingOf(problem.window), strips, problem.output.x);
    launch.joinsNumbers = true;
    appendOutput(builder, launch, job.src, job.output, problem.half);
    launch.profile.kernel = nameOf(familyName, tile);
}

class VectorDepthwise final : public ProductMatcher
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        constexpr int pixels = 4; // RUN in the kernel
        const Target& target = network.target;
        const std::optional<ConvProblem> problem = depthwiseProblem(fusion, network);
        if (!target.cpu || !problem || !hasCommonWindow(*problem))
            return {};
        const int width = target.wideRegisters && problem->outChannels > channelAlignment ? 16 : 8;
        const TileShape tile{pixels, width, pixels, width, problem->taps()};
        const std::string name = nameOf(familyName, tile);
        return {{name,
                 target.passMicroseconds(depthwiseBytes(*problem)),
                 [tile](Builder& builder, const Fusion& layer) { launchDepthwise(builder, layer, tile); },
                 {text(name, ' ', problem->half, problem->window.stride.x)}}};
    }
};

} // namespace

OCLNET_FAMILY(depthwise_vector, VectorDepthwise())

} // namespace cv::oclnet::opencl
