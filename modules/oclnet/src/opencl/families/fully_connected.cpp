// Linear layers on a few rows, where all the time goes into reading the weights: kernels/conv/fully_connected.cl.
#include "base/arithmetic.hpp"
#include "opencl/product/estimate.hpp"

namespace cv::oclnet::opencl {
namespace {

class FullyConnectedProducts final : public ProductFamily
{
public:
    const char* name() const override { return "fully-connected"; }
    int chunk() const override { return 1; }
    int groupsAUnit() const override { return 4; }

    std::vector<TileShape> tiles(const ConvProblem& inner, Route route, const Target& target) const override
    {
        if (route != Route::Direct || !inner.isFullyConnected() || inner.batch > 4)
            return {};
        const int width = target.vectorWidth(inner.half);
        return {{1, width, 1, width, 1, target.lanes(256)}};
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        const TileShape& tile = choice.tile;
        if (target.cpu)
            return inner.rows() * microsecondsToStream(1. * padTo(inner.groupOut, tile.columns) * choice.steps(inner));
        constexpr Rates rates = {3, 0.00673, 0.00269, 0.0453, 0.0453, 3e-5, 3.01e-7, 1.2e-5, 1.02e-6, 3.2e-5};
        return microsecondsOnGpu(inner, choice, rates, {1, sizeof(float) * tile.slices * tile.columns, 1.5}, target);
    }

    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override
    {
        return blockedLayout(inner, choice);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const TileShape& tile = job.choice.tile;
        const View src = withoutGaps(job.builder, job.src);
        const int depth = job.choice.steps(job.problem), splits = job.choice.splits;
        const int64_t vectors = blocksOf(job.problem.outChannels, tile.columns);
        return {job.builder.launch(job.program("conv/fully_connected.cl", tile.columns).define("LANES", tile.slices),
                                   "convolve", {{vectors * tile.slices, job.problem.batch, splits}, {tile.slices}}, src,
                                   Builder::Beside{job.weights, src}, src.strides[0], depth, blocksOf(depth, splits)),
                src};
    }

private:
    /// The kernel reads each picture as one run of elements.
    static View withoutGaps(Builder& builder, const View& map)
    {
        const View pixels = map.transposed({0, 2, 3, 1});
        const int length = graph::elementCount(map.shape, 1);
        if (const auto runs = pixels.reshaped({map.shape[0], length}); runs && (length == 1 || runs->strides[1] == 1))
            return map;
        const View tight = builder.dense(pixels.shape, map.type);
        builder.copy(pixels, tight);
        return tight.transposed({0, 3, 1, 2});
    }
};

} // namespace

OCLNET_FAMILY(fully_connected, FullyConnectedProducts())

} // namespace cv::oclnet::opencl
