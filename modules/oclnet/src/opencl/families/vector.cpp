// Products on CPU devices: kernels/conv/vector.cl.
#include "base/arithmetic.hpp"
#include "opencl/product/estimate.hpp"

namespace cv::oclnet::opencl {
namespace {

class VectorProducts final : public ProductFamily
{
public:
    const char* name() const override { return "vector"; }
    int chunk() const override { return 1; }
    bool readsPlanes() const override { return true; }
    int groupsAUnit() const override { return 0; }

    std::vector<Tile> tiles(const ConvProblem& inner, Route, const Target& target) const override
    {
        std::vector<Tile> fitting;
        for (const Tile& tile : {Tile{96, 16, 6, 16}, Tile{96, 24, 4, 24}, Tile{96, 8, 8, 8}})
            if (target.cpu && (!inner.pooled || tile.partRows % 4 == 0))
                fitting.push_back(tile);
        return fitting;
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target&) const override
    {
        constexpr double multiplicationsAMicrosecond = 70e3, depthOfTheEpilogue = 8;
        const Tile& tile = choice.tile;
        const double depth = static_cast<double>(inner.taps()) * inner.groupIn;
        const double columns = static_cast<double>(padTo(inner.groupOut, tile.columns)) * inner.filters();
        // One vector of columns needs a load for every multiplication.
        const double rate = multiplicationsAMicrosecond * (tile.columns == 8 ? 0.7 : 1);
        return padTo(inner.rows(), tile.partRows) * columns * (depth + depthOfTheEpilogue) / rate +
               microsecondsToStream(columns * depth);
    }

    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override
    {
        return blockedLayout(inner, choice);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const Tile& tile = job.choice.tile;
        auto program = job.program("conv/vector.cl", 8).define("PLANAR", !job.src.hasVectorsAlong(1));
        program.define("PART_ROWS", tile.partRows).define("PART_VECTORS", tile.columns / 8);
        Launch& launch = job.launchTiles(program, 1);
        job.builder.append(launch, job.problem.isPointwise() ? job.src.pixelPitch().value_or(0) : 0);
        return {launch, job.src};
    }
};

} // namespace

OCLNET_FAMILY(vector, VectorProducts())

} // namespace cv::oclnet::opencl
