#include "base/arithmetic.hpp"
#include "image/arrays.hpp"
#include "image/elementwise.hpp"
#include "image/traits.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

#include <numeric>

namespace cv::oclnet::image {
namespace {

using runtime::Device;
using runtime::Kernel;
using runtime::ProgramSpec;

/// The target, source and mask of a call. Those that it has not are empty.
using Arrays = std::array<UMat, 3>;

/// An argument of the kernels; see rows.cl.
struct Rows
{
    struct
    {
        int64_t offset, rowStep, planeStep; ///< in bytes
    } layouts[3];
    int64_t length; ///< of a row, in the kernel's values
};

/// A direction in which all arrays of a call can be walked.
struct Dimension
{
    int64_t size = 1;
    std::array<int64_t, 3> steps = {};
};

/// The arrays' dimensions from the innermost on, at least three, joined wherever no array has a gap between two.
std::vector<Dimension> dimensionsOf(const Arrays& arrays)
{
    std::vector<Dimension> dimensions;
    dimensions.reserve(3);
    for (int axis = arrays[0].dims - 1; axis >= 0; --axis)
    {
        Dimension next{arrays[0].size[axis]};
        bool joins = !dimensions.empty();
        for (size_t index = 0; index < arrays.size(); ++index)
        {
            next.steps[index] = arrays[index].empty() ? 0 : arrays[index].step[axis];
            joins = joins && next.steps[index] == dimensions.back().steps[index] * dimensions.back().size;
        }
        if (joins)
            dimensions.back().size *= next.size;
        else if (next.size > 1 || dimensions.empty())
            dimensions.push_back(next);
    }
    dimensions.resize(std::max<size_t>(dimensions.size(), 3));
    return dimensions;
}

/// How work-items share out the values of a row; see rows.cl.
struct Sharing
{
    int lanes, stride;

    ProgramSpec program(const char* file) const
    {
        ProgramSpec spec(file);
        spec.define("LANES", lanes).define("STRIDE", stride);
        return spec;
    }
};

Sharing sharingFor(const Traits& traits, int lanesOnGpu, int lanesOnCpu)
{
    // Both widths are multiples of every channel count.
    return traits.usesWorkGroups() ? Sharing{lanesOnGpu, traits.groupLimit >= 96 ? 96 : 48} : Sharing{lanesOnCpu, 1};
}

/// For a kernel that cannot have the work-groups of `traits`.
Traits narrowed(Traits traits)
{
    traits.groupLimit = traits.groupLimit > 64 ? 64 : 1;
    return traits;
}

/// Launches a kernel whose other arguments are set: once for up to three dimensions, and again for each further index.
void launchOver(Device& device, Kernel& kernel, const Sharing& sharing, const Arrays& arrays,
                const std::vector<Dimension>& dimensions, int64_t rowLength)
{
    int64_t launches = 1;
    for (size_t axis = 3; axis < dimensions.size(); ++axis)
        launches *= dimensions[axis].size;
    const int64_t items = blocksOf(rowLength, sharing.lanes * sharing.stride) * sharing.stride;
    for (int64_t launch = 0; launch < launches; ++launch)
    {
        Rows rows{{}, rowLength};
        for (size_t index = 0; index < arrays.size(); ++index)
        {
            int64_t offset = arrays[index].offset, rest = launch;
            for (size_t axis = 3; axis < dimensions.size(); rest /= dimensions[axis++].size)
                offset += rest % dimensions[axis].size * dimensions[axis].steps[index];
            rows.layouts[index] = {offset, dimensions[1].steps[index], dimensions[2].steps[index]};
        }
        kernel.setArgument(0, &rows, sizeof(rows));
        kernel.enqueue(device.queue(), {{items, dimensions[1].size, dimensions[2].size}, {sharing.stride}});
    }
}

/// Null for an empty array.
cl_mem inputBuffer(const Device& device, const UMat& input, const char* name)
{
    return input.empty() ? nullptr : bufferOf(device, input, ACCESS_READ, name);
}

/// `input`, or a copy of it if writing `target` would change what is still to be read.
UMat safeFrom(Device& device, const UMat& target, const UMat& input)
{
    if (!overlap(input, target) || (input.u == target.u && input.offset == target.offset && sameLayout(input, target)))
        return input;
    UMat copy;
    runtime::createOn(device, copy, input.dims, input.size.p, input.type());
    copyElements(device, input, copy, UMat());
    return copy;
}

/// The largest power of two up to `limit` that divides `unit` and all addresses of rows in the target and the source.
int wordBytesFor(const Arrays& arrays, const std::vector<Dimension>& dimensions, int64_t unit, int limit)
{
    int64_t bits = limit | unit | arrays[0].offset | arrays[1].offset;
    for (size_t axis = 1; axis < dimensions.size(); ++axis)
        bits |= dimensions[axis].steps[0] | dimensions[axis].steps[1];
    return static_cast<int>(bits & -bits);
}

const char* wordType(int bytes)
{
    return bytes == 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : bytes == 8 ? "ulong" : "uint4";
}

/// Copies the source, or without one fills with `pixel`.
void writeWords(Device& device, const Traits& traits, const Arrays& arrays, const uchar* pixel)
{
    const UMat &target = arrays[0], &source = arrays[1], &mask = arrays[2];
    const auto dimensions = dimensionsOf(arrays);
    const int pixelBytes = static_cast<int>(target.elemSize());
    const int64_t rowBytes = dimensions[0].size * pixelBytes;
    const int64_t unit = mask.empty() ? rowBytes : pixelBytes / mask.channels();
    const int wordBytes = wordBytesFor(arrays, dimensions, unit, traits.usesWorkGroups() ? 16 : 8);
    const int period = std::lcm(pixelBytes, wordBytes) / wordBytes;
    const int wordsPerFlag = mask.empty() ? 1 : static_cast<int>(unit / wordBytes);
    std::array<uchar, 4 * 16> pattern{};
    for (int index = 0; pixel && index < period * wordBytes; ++index)
        pattern[index] = pixel[index % pixelBytes];

    const Sharing sharing = sharingFor(traits, wordBytes <= 4 ? 16 : 4, 3 << 12);
    ProgramSpec program = sharing.program("image/copy.cl");
    program.define("WORD", wordType(wordBytes)).define("WORDS_PER_FLAG", wordsPerFlag);
    Kernel& kernel = Kernel::shared(device, program, "writeWords");
    if (kernel.maxWorkGroupSize(device) < sharing.stride)
        return writeWords(device, narrowed(traits), arrays, pixel);
    runtime::submit(device, [&] {
        kernel.set(Rows{}, bufferOf(device, target, ACCESS_RW, "dst"), inputBuffer(device, source, "src"),
                   inputBuffer(device, mask, "mask"), period);
        kernel.setArgument(5, pattern.data(), 4 * wordBytes);
        launchOver(device, kernel, sharing, arrays, dimensions, rowBytes / wordBytes);
    });
}

void convertValues(Device& device, const Traits& traits, const Arrays& arrays, const Scaling& scaling)
{
    const UMat &target = arrays[0], &source = arrays[1];
    const auto dimensions = dimensionsOf(arrays);
    const bool doubles = needsDoubles(source.depth(), target.depth(), scaling);
    const Sharing sharing = sharingFor(traits, 8, 2048);
    Kernel& kernel =
        Kernel::shared(device, sharing.program("image/convert.cl").define("DOUBLES", doubles), "convertValues");
    if (kernel.maxWorkGroupSize(device) < sharing.stride)
        return convertValues(device, narrowed(traits), arrays, scaling);
    const auto setArguments = [&](auto alpha, auto beta) {
        kernel.set(Rows{}, bufferOf(device, target, ACCESS_RW, "dst"), inputBuffer(device, source, "src"),
                   target.depth(), source.depth(), alpha, beta);
    };
    runtime::submit(device, [&] {
        if (doubles)
            setArguments(scaling.alpha, scaling.addend());
        else
            setArguments(static_cast<float>(scaling.alpha), static_cast<float>(scaling.addend()));
        launchOver(device, kernel, sharing, arrays, dimensions, dimensions[0].size * target.channels());
    });
}

} // namespace

void fillElements(Device& device, const UMat& target, const uchar* pixel, const UMat& mask)
{
    writeWords(device, traitsOf(device.facts()), {target, UMat(), safeFrom(device, target, mask)}, pixel);
}

void copyElements(Device& device, const UMat& source, const UMat& target, const UMat& mask)
{
    writeWords(device, traitsOf(device.facts()),
               {target, safeFrom(device, target, source), safeFrom(device, target, mask)}, nullptr);
}

void convertElements(Device& device, const UMat& source, const UMat& target, const Scaling& scaling)
{
    if (source.depth() == target.depth() && !scaling.changesValues())
        return copyElements(device, source, target, UMat());
    convertValues(device, traitsOf(device.facts()), {target, safeFrom(device, target, source), UMat()}, scaling);
}

} // namespace cv::oclnet::image
