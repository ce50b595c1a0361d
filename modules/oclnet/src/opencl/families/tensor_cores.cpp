// Products on NVIDIA's tensor cores, from Ampere on: kernels/conv/tensor_cores.cl.
#include "opencl/product/ring.hpp"

namespace cv::oclnet::opencl {
namespace {

class TensorCoreProducts final : public RingFamily
{
public:
    const char* name() const override { return "tensor-cores"; }

    std::vector<TileShape> tiles(const ConvProblem& inner, Route, const Target& target) const override
    {
        // clang-format off
        return fitting({
            // rows columns   warp    depth slices stages shifts
            {   128,    128, 64,  64,    64,     1,     3},
            {   256,     64, 64,  64,    64,     1,     2,     3},
            {   128,     64, 32,  64,    64,     1,     2},
            {   128,     32, 32,  32,    64,     1,     2},
            {    64,     64, 32,  32,    64,     2,     4},
            {    64,     32, 16,  32,    64,     1,     2},
            {    32,     64, 16,  32,    64,     2,     4},
            {    16,     32, 16,  32,    64,     8,     3},
        }, inner, target);
        // clang-format on
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr Rates rates = {2.09, 0.0261, 0.00306, 0.285, 0.0468, 1.52e-4, 2.07e-7, 2.41e-5, 2.65e-6, 3.85e-5};
        return microsecondsOnGpu(inner, choice, rates, footprintOf(choice.tile), target);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        return launchRing(job, job.program("conv/tensor_cores.cl", 8));
    }
};

} // namespace

OCLNET_FAMILY(tensor_cores, TensorCoreProducts())

} // namespace cv::oclnet::opencl
