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

    std::vector<TileShape> tiles(const ConvProblem& inner, Route, const Target& target) const override
    {
        if (!target.tensorCores.warpgroups || inner.afterDepthwise)
            return {};
        // clang-format off
        return fitting({
            // rows columns   warp    depth slices stages shifts persistent
            {   128,    128, 32, 128,    64,     1,     3},
            {   128,    128, 16, 128,    64,     1,     3},
            {    64,     64, 16,  64,    64,     1,     4},
            {    64,     64, 16,  64,    64,     1,     2},
            {   256,     64, 32,  64,    64,     1,     2,     3},
            {   256,     32, 32,  32,    64,     1,     2,     3, true},
            {   256,    128, 32, 128,    64,     1,     2,     3, true},
            {    64,     64, 16,  64,    64,     1,     3,     3},
        }, inner, target);
        // clang-format on
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr Rates rates = {1.47, 0.0305, 0, 0, 0.835, 1.18e-4, 1.48e-7, 1.8e-5, 1.19e-6, 3.87e-5};
        return microsecondsOnGpu(inner, choice, rates, footprintOf(choice.tile), target);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const Target& target = job.builder.target();
        const TileShape& tile = job.choice.tile;
        auto program = job.program("conv/warpgroups.cl", 8);
        if (!target.emulatedTensorCores)
            forHopper(program);
        const int resident = residentGroups(footprintOf(tile), tile, *target.architecture);
        program.define("RESIDENT", resident).define("PERSISTENT", tile.persistent);
        auto made = launchRing(job, program);
        if (runtime::WorkSize& size = made.first.size; tile.persistent)
        {
            const size_t groups = std::max<size_t>(resident * target.computeUnits / size.global[2], 1);
            size.global[0] = std::min(size.global[0], groups * size.local[0]);
        }
        return made;
    }
};

} // namespace

OCLNET_FAMILY(warpgroups, WarpgroupProducts())

} // namespace cv::oclnet::opencl
