#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "image/arrays.hpp"
#include "image/elementwise.hpp"
#include "image/filter.hpp"
#include "image/traits.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

namespace cv::oclnet::image {
namespace {

using runtime::Device;
using runtime::Kernel;
using runtime::ProgramSpec;

/// Kernels up to this length take one pass, and their weights travel as an argument.
constexpr int maxShortTaps = 64;

/// Offsets and steps in bytes, with which the argument of each filter kernel starts.
struct Addresses
{
    int64_t sourceOffset, targetOffset;
    int sourceStep, targetStep;
};

/// The argument of filter_tiles.cl and filter_strips.cl.
struct ShortFilter
{
    Addresses addresses;
    int sourceWidth, sourceHeight, width, height, channels;
    int startX, startY, tapsX, tapsY, border;
    float delta;
    std::array<float, maxShortTaps> weightsX, weightsY;
};

/// The argument of filter_long.cl.
struct LongPass
{
    Addresses addresses;
    int columns, channels; ///< `columns` counts values
    int firstRow;          ///< the source holds an image's rows from this one on
    int borderRows;        ///< the height of that image, around which the border lies
    int results, start, firstTap, taps, border;
    float delta;
};

Addresses addressesOf(const UMat& source, const UMat& target)
{
    if (std::max(source.step[0], target.step[0]) > INT_MAX)
        fail("src, dst: expected rows less than 2 GiB apart");
    return {static_cast<int64_t>(source.offset), static_cast<int64_t>(target.offset), static_cast<int>(source.step[0]),
            static_cast<int>(target.step[0])};
}

ProgramSpec programFor(const char* file, const UMat& source, const UMat& target)
{
    ProgramSpec program(file);
    program.define("SOURCE", kernelType(source.depth())).define("TARGET", kernelType(target.depth()));
    return program;
}

UMat temporaryImage(const Device& device, Size size, int type)
{
    UMat image;
    return runtime::createOn(device, image, size, type);
}

/// A work-group's share of the image; see filter_tiles.cl.
struct Tiling
{
    int group = 0, rows = 0, runs = 0, run = 0, pitch = 0;

    int width() const { return runs * run; }
};

/// The widest tile of this height. `run` is below 1 if none fits.
Tiling widestTiling(const SeparableFilter& filter, int channels, int group, int rows)
{
    constexpr int banks = 32, longestRun = 21;
    const int floats = localMemoryBudget / sizeof(float) - padTo(rows + filter.tapsY() - 1, 4);
    // Neighbouring work-items take the same place in each row. This pitch puts those `apart` banks from each other,
    // and an odd run puts the next work-items between them.
    const int apart = banks / rows;
    Tiling tiling{group, rows, group / rows / channels};
    tiling.pitch = ((floats / rows / apart - 1) | 1) * apart;
    if (tiling.runs > 0)
        tiling.run = std::min(longestRun, (tiling.pitch / channels - filter.tapsX() + 1) / tiling.runs);
    if (channels < apart && tiling.run > 1 && tiling.run % 2 == 0)
        --tiling.run;
    return tiling;
}

/// Instructions for each result, roughly. A tall tile loads fewer rows twice, a wide one filters fewer columns twice.
double costOf(const Tiling& tiling, const SeparableFilter& filter)
{
    constexpr double loadCost = 4, setUpCost = 60;
    const double down = filter.tapsY() + (loadCost * (tiling.rows + filter.tapsY() - 1) + setUpCost / 2) / tiling.rows;
    return down * (tiling.width() + filter.tapsX() - 1) / tiling.width() + (filter.tapsX() + setUpCost) / tiling.run;
}

Tiling chooseTiling(const SeparableFilter& filter, int channels, int group)
{
    const Tiling wide = widestTiling(filter, channels, group, 8), tall = widestTiling(filter, channels, group, 16);
    return tall.run > 0 && costOf(tall, filter) < costOf(wide, filter) ? tall : wide;
}

struct Launch
{
    Kernel& kernel;
    runtime::WorkSize size;
};

Launch stripsLaunch(Device& device, const UMat& source, const UMat& target)
{
    // A GPU sets the ring's memory aside for all work-items that it could run at once, which comes to gigabytes.
    const int strip = device.facts().isGpu ? 64 : 256, band = 128;
    ProgramSpec program = programFor("image/filter_strips.cl", source, target);
    program.define("STRIP", strip).define("BAND", band);
    return {Kernel::shared(device, program, "filterStrips"),
            {{blocksOf(target.cols * target.channels(), strip), blocksOf(target.rows, band)}, {1}}};
}

Launch tilesLaunch(Device& device, const SeparableFilter& filter, const UMat& source, const UMat& target, int group)
{
    const Tiling tiling = chooseTiling(filter, source.channels(), group);
    ProgramSpec program = programFor("image/filter_tiles.cl", source, target);
    program.define("CHANNELS", source.channels()).define("ZERO_BORDER", filter.border == BORDER_CONSTANT);
    program.define("TAPS_X", filter.tapsX()).define("TAPS_Y", filter.tapsY());
    program.define("GROUP", tiling.group).define("ROWS", tiling.rows).define("PITCH", tiling.pitch);
    program.define("RUNS", tiling.runs).define("RUN", tiling.run);
    Kernel& kernel = Kernel::shared(device, program, "filterTiles");
    if (kernel.maxWorkGroupSize(device) < group)
        return group > 32 ? tilesLaunch(device, filter, source, target, group / 2)
                          : stripsLaunch(device, source, target);
    const int64_t tilesAcross = blocksOf(target.cols, tiling.width());
    return {kernel, {{tilesAcross * tiling.group, blocksOf(target.rows, tiling.rows)}, {tiling.group}}};
}

void filterInOnePass(Device& device, const SeparableFilter& filter, const UMat& source, const UMat& target)
{
    ShortFilter argument{addressesOf(source, target),
                         source.cols,
                         source.rows,
                         target.cols,
                         target.rows,
                         source.channels(),
                         filter.start.x,
                         filter.start.y,
                         filter.tapsX(),
                         filter.tapsY(),
                         filter.border,
                         filter.delta};
    std::copy(filter.weightsX.begin(), filter.weightsX.end(), argument.weightsX.begin());
    std::copy(filter.weightsY.begin(), filter.weightsY.end(), argument.weightsY.begin());
    const Traits traits = traitsOf(device.facts());
    const Launch launch = traits.usesWorkGroups() ? tilesLaunch(device, filter, source, target, traits.groupLimit)
                                                  : stripsLaunch(device, source, target);
    launch.kernel
        .set(bufferOf(device, source, ACCESS_READ, "src"), bufferOf(device, target, ACCESS_RW, "dst"), argument)
        .enqueue(device.queue(), launch.size);
}

/// The columns of a source `width` wide that `count` columns from `start` on stand for, with any between them.
Range columnsRead(int start, int count, int width, int border)
{
    Range read(width, 0);
    for (int column = start; column < start + count; ++column)
        if (const int x = borderInterpolate(column, width, border); x >= 0)
            read = Range(std::min(read.start, x), std::max(read.end, x + 1));
    return read;
}

/// Completes `pass` with what the arrays tell.
void filterAndTranspose(Device& device, const UMat& source, const UMat& target, cl_mem weights, LongPass pass)
{
    pass.addresses = addressesOf(source, target);
    pass.channels = source.channels();
    pass.columns = source.cols * source.channels();
    pass.results = target.cols;
    const Traits traits = traitsOf(device.facts());
    const int lanes = traits.usesWorkGroups() || pass.columns < 8 ? 1 : 8, run = lanes == 1 ? 16 : 4;
    const int group = std::min(64, traits.groupLimit);
    ProgramSpec program = programFor("image/filter_long.cl", source, target);
    Kernel::shared(device, program.define("LANES", lanes).define("RUN", run), "filterLong")
        .set(bufferOf(device, source, ACCESS_READ, "src"), bufferOf(device, target, ACCESS_RW, "dst"), weights, pass)
        .enqueueInAnyGroups(device, {{blocksOf(pass.columns, lanes), blocksOf(pass.results, run)}, {group}});
}

/// Both kernels on the device, the column's first. A video uses the same for every frame, so the last is kept.
cl_mem uploadedWeights(const Device& device, const SeparableFilter& filter)
{
    thread_local std::pair<const Device*, std::vector<float>> held;
    thread_local runtime::Buffer buffer;
    std::pair wanted(&device, filter.weightsY);
    wanted.second.insert(wanted.second.end(), filter.weightsX.begin(), filter.weightsX.end());
    if (wanted != held)
    {
        buffer = runtime::Buffer(device, wanted.second.size() * sizeof(float), wanted.second.data());
        held = std::move(wanted);
    }
    return buffer.handle();
}

void filterInTwoPasses(Device& device, const SeparableFilter& filter, const UMat& source, const UMat& target)
{
    cl_mem weights = uploadedWeights(device, filter);
    const Range columns = columnsRead(filter.start.x, target.cols + filter.tapsX() - 1, source.cols, filter.border);
    const UMat transposed = temporaryImage(device, Size(target.rows, columns.size()), CV_32FC(source.channels()));

    LongPass down{}, across{};
    down.border = across.border = filter.border;
    down.borderRows = source.rows;
    down.start = filter.start.y;
    down.taps = filter.tapsY();
    filterAndTranspose(device, source.colRange(columns), transposed, weights, down);
    across.firstRow = columns.start;
    across.borderRows = source.cols;
    across.start = filter.start.x;
    across.firstTap = filter.tapsY();
    across.taps = filter.tapsX();
    across.delta = filter.delta;
    filterAndTranspose(device, transposed, target, weights, across);
}

} // namespace

void applyFilter(Device& device, const SeparableFilter& filter, const UMat& source, const UMat& target)
{
    runtime::submit(device, [&] {
        if (std::max(filter.tapsX(), filter.tapsY()) > maxShortTaps)
            filterInTwoPasses(device, filter, source, target);
        else if (overlap(source, target))
        {
            const UMat result = temporaryImage(device, target.size(), target.type());
            filterInOnePass(device, filter, source, result);
            copyElements(device, result, target, UMat());
        }
        else
            filterInOnePass(device, filter, source, target);
    });
}

} // namespace cv::oclnet::image
