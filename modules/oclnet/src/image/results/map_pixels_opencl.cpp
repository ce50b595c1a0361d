#include "base/arithmetic.hpp"
#include "image/results/map_pixels.hpp"
#include "image/traits.hpp"
#include "runtime/kernel.hpp"

namespace cv::oclnet::image {
namespace {

/// Where a picture lies in its buffer, in bytes. See tasks/runs.cl.
struct Place
{
    int64_t offset, step;
    int width, height, pixelBytes, unused = 0;

    explicit Place(const UMat& picture)
        : offset(picture.offset), step(picture.step[0]), width(picture.cols), height(picture.rows),
          pixelBytes(static_cast<int>(picture.elemSize()))
    {
    }
};

/// See tasks/backdrop.cl.
enum Backdrop
{
    Blur,
    Picture,
    Colour,
    Nothing
};

/// With a work-item for each point of `size`, or on a CPU for each run of them.
template <class... Arguments>
void launch(runtime::Device& device, runtime::ProgramSpec program, const char* name, Size size,
            const Arguments&... arguments)
{
    const bool workGroups = traitsOf(device.facts()).usesWorkGroups();
    const int run = workGroups ? 1 : 256;
    runtime::Kernel::shared(device, program.define("RUN", run), name)
        .set(arguments...)
        .enqueueInAnyGroups(device,
                            {{blocksOf(size.width, run), size.height}, {workGroups ? 32 : 1, workGroups ? 4 : 1}});
}

runtime::ProgramSpec programFor(MapKind kind)
{
    return runtime::ProgramSpec("tasks/maps.cl").define("KIND", static_cast<int>(kind));
}

runtime::ProgramSpec programFor(int backdrop, const UMat& frame)
{
    return runtime::ProgramSpec("tasks/backdrop.cl").define("BACKDROP", backdrop).define("CHANNELS", frame.channels());
}

cl_mem source(const runtime::Device& device, const UMat& array)
{
    return runtime::bufferOf(device, array, ACCESS_READ);
}

cl_mem target(const runtime::Device& device, const UMat& array)
{
    return runtime::bufferOf(device, array, ACCESS_RW);
}

} // namespace

UMat DeviceMapPixels::summarise(const Map<UMat>& map, bool wantsClasses)
{
    UMat cells = cells_.reserve(*device_, {map.planes.height, map.planes.width}, CV_32F);
    launch(*device_, programFor(map.kind), "summarise", cells.size(), source(*device_, map.tensor), map.planes,
           int{map.tensor.type() != CV_32F}, int{wantsClasses}, target(*device_, cells), faults_.buffer());
    return cells;
}

void DeviceMapPixels::enlargeValues(const Map<UMat>& map, const UMat& result)
{
    if (hasClasses(map.kind))
        return enlargeValues({summarise(map, false), summaryOf(map.planes), MapKind::Matte}, result);
    if (const int never = 0; !logitStamp_.handle())
        logitStamp_ = runtime::Buffer(*device_, sizeof(never), &never);
    calls_ = calls_ % INT_MAX + 1;
    constexpr int rowsOfAnItem = 16;
    if (map.kind == MapKind::MatteOrLogits)
        launch(*device_, programFor(map.kind), "findLogits",
               {map.planes.width, blocksOf(map.planes.height, rowsOfAnItem)}, source(*device_, map.tensor), map.planes,
               rowsOfAnItem, matteSlack, logitStamp_.handle(), calls_);
    launch(*device_, programFor(map.kind), "enlargeValues", result.size(), source(*device_, map.tensor), map.planes,
           matteSlack, logitStamp_.handle(), calls_, target(*device_, result), Place(result), faults_.buffer());
}

void DeviceMapPixels::enlargeClasses(const Map<UMat>& map, const UMat& result)
{
    const UMat cells = summarise(map, true);
    launch(*device_, programFor(map.kind), "enlargeClasses", result.size(), source(*device_, map.tensor), map.planes,
           source(*device_, cells), target(*device_, result), Place(result));
}

UMat DeviceMapPixels::matte(const Map<UMat>& map, Size frame)
{
    UMat values = matte_.reserve(*device_, {frame.height, frame.width}, CV_32F);
    enlargeValues(map, values);
    return values;
}

void DeviceMapPixels::overBlur(const UMat& frame, const UMat& matte, const BlurGrid& grid, const UMat& result)
{
    const graph::Shape shape = {grid.cells.height, grid.cells.width};
    const UMat sums = sums_.reserve(*device_, shape, CV_32FC4);
    UMat blurred = blurred_.reserve(*device_, shape, CV_32FC4);
    launch(*device_, programFor(Blur, frame), "weighCells", grid.size(), source(*device_, frame), Place(frame),
           source(*device_, matte), grid.side, grid.cells, target(*device_, sums));
    gaussianBlur(sums, blurred, Size(), grid.sigma, 0, BORDER_REFLECT | BORDER_ISOLATED);
    composite(Blur, frame, matte, blurred, grid.cells, {}, result);
}

void DeviceMapPixels::overPicture(const UMat& frame, const UMat& matte, const UMat& picture, const UMat& result)
{
    composite(Picture, frame, matte, picture, {}, {}, result);
}

void DeviceMapPixels::overColour(const UMat& frame, const UMat& matte, const Scalar& colour, const UMat& result)
{
    composite(Colour, frame, matte, frame, {}, colour, result);
}

void DeviceMapPixels::overNothing(const UMat& frame, const UMat& matte, const UMat& result)
{
    composite(Nothing, frame, matte, frame, {}, {}, result);
}

void DeviceMapPixels::composite(int backdrop, const UMat& frame, const UMat& matte, const UMat& behind,
                                const Planes& cells, const Scalar& colour, const UMat& result)
{
    cl_float4 plain;
    std::copy_n(colour.val, 4, plain.s);
    launch(*device_, programFor(backdrop, frame), "composite", frame.size(), source(*device_, frame), Place(frame),
           source(*device_, matte), source(*device_, behind), Place(behind), cells, plain, target(*device_, result),
           Place(result));
}

} // namespace cv::oclnet::image
