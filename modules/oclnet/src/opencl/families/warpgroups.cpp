// Products on Hopper's tensor cores: kernels/conv/warpgroups.cl.
#include "opencl/hopper.hpp"
#include "opencl/product/ring.hpp"

namespace cv::oclnet::opencl {
namespace {

class WarpgroupProducts final : public RingFamily
{
public:
    const char* name() const override { return "warpgroups"; }
    int builds() const override { return 2; }

    std::vector<Tile> tiles(const ConvProblem& inner, Route, const Target& target) const override
    {
        if (!target.tensorCores.warpgroups || inner.afterDepthwise)
            return {};
        // clang-format off
        return fitting({
            // rows columns   warp    depth slices stages shifts
            {   128,    128, 32, 128,    64,     1,     3},
            {   128,    128, 16, 128,    64,     1,     3},
            {    64,     64, 16,  64,    64,     1,     4},
            {    64,     64, 16,  64,    64,     1,     2},
            {   256,     64, 32,  64,    64,     1,     2,     3},
            {   256,     32, 32,  32,    64,     1,     2,     3},
            {    64,     64, 16,  64,    64,     1,     3,     3},
        }, inner, target);
        // clang-format on
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr Rates rates = {2.8, 0.0221, 0, 0.124, 0.594, 6.95e-5, 3.24e-7, 1.53e-6, 2.92e-6, 3.49e-5};
        return microsecondsOnGpu(inner, choice, rates, footprintOf(choice.tile), target);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const Target& target = job.builder.target();
        const Tile& tile = job.choice.tile;
        auto program = job.program("conv/warpgroups.cl", 8);
        if (!target.emulatedTensorCores)
            forHopper(program);
        return launchRing(job,
                          program.define("RESIDENT", residentGroups(footprintOf(tile), tile, *target.architecture)));
    }
};

} // namespace

OCLNET_FAMILY(warpgroups, WarpgroupProducts())

} // namespace cv::oclnet::opencl
