// Products on CPU devices: kernels/conv/vector.cl, vector_picture.cl and vector_separable.cl.
#include "base/arithmetic.hpp"
#include "opencl/product/estimate.hpp"
#include "opencl/product/filter.hpp"

namespace cv::oclnet::opencl {
namespace {

bool isWide(const TileShape& tile, const Target& target)
{
    return target.wideRegisters && tile.columns % 16 == 0;
}

/// The fewer registers of columns a tile has, the more it loads for each multiplication.
double efficiencyOf(const TileShape& tile, int width)
{
    if (tile.columns == width) // and with fewer than eight rows, each waits for the one before
        return 0.7 * std::min(tile.partRows / 8., 1.);
    return tile.columns == 32 ? 0.93 : tile.columns == 48 ? 0.98 : 1;
}

int blocksIn(const ConvProblem& inner, const TileShape& tile)
{
    return blocksOf(inner.groupOut, tile.columns) * inner.filters();
}

/// As Numbers::pointwisePitch in include/register_tile.cl.
int pointwisePitchOf(const ConvProblem& inner, const View& src)
{
    const auto pixels =
        src.transposed({0, 2, 3, 1}).reshaped({src.shape[0] * src.shape[2] * src.shape[3], src.shape[1]});
    return inner.isPointwise() && pixels ? pixels->strides[0] : 0;
}

/// One of the kernels on include/register_tile.cl, and how its work is shared out.
struct VectorKernel
{
    runtime::ProgramSpec program;
    runtime::WorkSize size;
};

runtime::ProgramSpec programOf(const ProductJob& job, const char* file, int tileRows)
{
    const TileShape& tile = job.choice.tile;
    auto program = job.program(file, isWide(tile, job.builder.target()) ? 16 : 8);
    return program.define("TILE_ROWS", tileRows)
        .define("TILE_COLUMNS", tile.columns)
        .define("PART_ROWS", tile.partRows);
}

runtime::WorkSize sharesOf(const ProductJob& job, int most)
{
    const Target& target = job.builder.target();
    return target.shares(most, job.choice.family->microseconds(job.problem, job.choice, target));
}

/// A share of the rows pays for fetching the weights only if it has a few parts.
runtime::WorkSize sharesOfRows(const ProductJob& job)
{
    return sharesOf(job, blocksOf(job.problem.rows(), 4 * job.choice.tile.partRows));
}

/// A core reads all of the weights and a share of the input, or the other way round. The larger is shared.
VectorKernel generalKernel(const ProductJob& job)
{
    const ConvProblem& inner = job.problem;
    // Both for one input channel.
    const double inputs = 1. * inner.batch * inner.input.y * inner.input.x;
    const double weights = 1. * inner.groupOut * inner.taps();
    runtime::WorkSize size = sharesOfRows(job);
    if (inner.matrices > 1 || weights > inputs)
    {
        const size_t most = sharesOf(job, INT_MAX).global[0];
        size.global[1] = std::min<size_t>(blocksIn(inner, job.choice.tile), most);
        size.global[0] = std::min(size.global[0], blocksOf(most, size.global[1]));
    }
    return {programOf(job, "conv/vector.cl", job.choice.tile.rows), size};
}

VectorKernel separableKernel(const ProductJob& job)
{
    auto program = programOf(job, "conv/vector_separable.cl", job.choice.tile.rows / 2);
    program.define("WINDOW", job.problem.window.kernel.x).define("STRIDE", job.problem.window.stride.x);
    return {program.define("MOST_CHANNELS", mostSeparableChannels), sharesOfRows(job)};
}

/// Whether the layer is large enough to earn a program for its window, and that window's patch stays in the cache.
bool readsPicture(const ProductJob& job)
{
    constexpr int fewestCells = 1 << 14, largestWindow = 11, largestStride = 4;
    const ConvProblem& inner = job.problem;
    const graph::Window& window = inner.window;
    return inner.inChannels <= 4 && inner.groups() == 1 && inner.taps() > 1 &&
           inner.rows() >= fewestCells / inner.taps() && inner.output.x >= 2 * job.choice.tile.partRows &&
           std::max(window.kernel.y, window.kernel.x) <= largestWindow && window.stride.x <= largestStride &&
           window.dilation.x == 1;
}

VectorKernel pictureKernel(const ProductJob& job)
{
    const ConvProblem& inner = job.problem;
    // Memory delivers long runs faster, so a strip is as long as the cache allows.
    constexpr int floatsAPatch = 8 << 10;
    const int tileRows = job.choice.tile.rows;
    const int floatsARow = inner.inChannels * inner.window.kernel.y * inner.window.stride.x;
    const int strip = std::max(floatsAPatch / floatsARow / tileRows, 1) * tileRows;
    auto program = programOf(job, "conv/vector_picture.cl", strip).define("CHANNELS", inner.inChannels);
    program.define("WINDOW_HEIGHT", inner.window.kernel.y).define("WINDOW_WIDTH", inner.window.kernel.x);
    const int lines = inner.batch * (inner.pooled ? inner.output.y / 2 : inner.output.y);
    return {program.define("STRIDE", inner.window.stride.x), sharesOf(job, lines)};
}

class VectorProducts final : public ProductFamily
{
public:
    const char* name() const override { return "vector"; }
    int chunk() const override { return 1; }
    int groupsAUnit() const override { return 0; }

    /// It loads one value at a time, so channels need only be near one another, as after a split or a shuffle.
    bool readsAsItLies(const ConvProblem& problem, const View& src) const override
    {
        if (problem.inChannels < channelAlignment)
            return true;
        return problem.matrices == 0 && !problem.gathered && !problem.afterDepthwise &&
               (src.strides[1] == 1 || (src.strides[1] == 2 && pointwisePitchOf(problem, src) != 0));
    }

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
            offer({{96, 64, 6, 64}, {96, 48, 8, 48}, {96, 32, 8, 32}, {96, 16, 8, 16}});
        return fitting;
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr double multiplicationsAMicrosecond = 70e3, depthOfTheEpilogue = 8;
        const TileShape& tile = choice.tile;
        const double depth = static_cast<double>(inner.taps()) * inner.groupIn;
        const double columns = static_cast<double>(padTo(inner.groupOut, tile.columns)) * inner.filters();
        const int width = isWide(tile, target) ? 16 : 8;
        const double rate = multiplicationsAMicrosecond * (width == 16 ? 1.7 : 1) * efficiencyOf(tile, width);
        return padTo(inner.rows(), tile.partRows) * columns * (depth + depthOfTheEpilogue) / rate +
               microsecondsToStream(columns * depth);
    }

    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override
    {
        return blockedLayout(inner, choice);
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const ConvProblem& inner = job.problem;
        const auto [program, size] = inner.afterDepthwise ? separableKernel(job)
                                     : readsPicture(job)  ? pictureKernel(job)
                                                          : generalKernel(job);
        Launch& launch = job.builder.launch(program, "convolve", size, job.src, Builder::Beside{job.weights, job.src},
                                            packFront(job.builder, job.before), job.product(),
                                            pointwisePitchOf(inner, job.src), blocksIn(inner, job.choice.tile));
        launch.joinsNumbers = true;
        return {launch, job.src};
    }
};

} // namespace

OCLNET_FAMILY(vector, VectorProducts())

} // namespace cv::oclnet::opencl
