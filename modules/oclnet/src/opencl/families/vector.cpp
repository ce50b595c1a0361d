// Products on CPU devices: kernels/conv/vector.cl.
#include "base/arithmetic.hpp"
#include "opencl/product/estimate.hpp"

namespace cv::oclnet::opencl {
namespace {

bool isWide(const TileShape& tile, const Target& target)
{
    return target.wideRegisters && tile.columns % 16 == 0;
}

class VectorProducts final : public ProductFamily
{
public:
    const char* name() const override { return "vector"; }
    int chunk() const override { return 1; }
    bool readsPlanes() const override { return true; }
    int groupsAUnit() const override { return 0; }

    std::vector<TileShape> tiles(const ConvProblem& inner, Route, const Target& target) const override
    {
        std::vector<TileShape> fitting;
        const auto offer = [&](std::initializer_list<TileShape> tiles) {
            for (const TileShape& tile : tiles)
                if (target.cpu && (!inner.pooled || tile.partRows % 4 == 0))
                    fitting.push_back(tile);
        };
        offer({{96, 16, 6, 16}, {96, 24, 4, 24}, {96, 8, 8, 8}});
        if (target.wideRegisters)
            offer({{96, 64, 6, 64}, {96, 32, 8, 32}, {96, 16, 8, 16}});
        return fitting;
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr double multiplicationsAMicrosecond = 70e3, depthOfTheEpilogue = 8;
        const TileShape& tile = choice.tile;
        const double depth = static_cast<double>(inner.taps()) * inner.groupIn;
        const double columns = static_cast<double>(padTo(inner.groupOut, tile.columns)) * inner.filters();
        // One vector of columns needs a load for every multiplication.
        const int width = isWide(tile, target) ? 16 : 8;
        const double rate = multiplicationsAMicrosecond * (width == 16 ? 1.7 : 1) * (tile.columns == width ? 0.7 : 1) *
                            (tile.columns == 32 ? 0.93 : 1);
        return padTo(inner.rows(), tile.partRows) * columns * (depth + depthOfTheEpilogue) / rate +
               microsecondsToStream(columns * depth);
    }

    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override
    {
        return blockedLayout(inner, choice);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const TileShape& tile = job.choice.tile;
        auto program = job.program("conv/vector.cl", 8).define("PLANAR", !job.src.hasVectorsAlong(1));
        const bool wide = isWide(tile, job.builder.target());
        program.define("PART_ROWS", tile.partRows).define("WIDE", wide);
        program.define("PART_VECTORS", wide ? 2 : tile.columns / 8);
        Launch& launch = job.launchTiles(program, 1);
        job.builder.append(launch, job.problem.isPointwise() ? job.src.pixelPitch().value_or(0) : 0);
        return {launch, job.src};
    }
};

} // namespace

OCLNET_FAMILY(vector, VectorProducts())

} // namespace cv::oclnet::opencl
