#include "base/arithmetic.hpp"
#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "image/tiles/pixels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_copy.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

namespace cv::oclnet::image {
namespace {

using runtime::bufferOf;

/// Where a picture lies in its buffer, in bytes. See tasks/upscale.cl.
struct Place
{
    int64_t offset, step;
    int width, height, channels, unused = 0;

    explicit Place(const UMat& picture)
        : offset(picture.offset), step(picture.step[0]), width(picture.cols), height(picture.rows),
          channels(picture.channels())
    {
    }
};

cl_int2 pairOf(Point point)
{
    return {{point.x, point.y}};
}

/// With a work-item for each point of `size`.
template <class... Arguments>
void launch(runtime::Device& device, const char* name, int depth, Size size, const Arguments&... arguments)
{
    const auto program = runtime::ProgramSpec("tasks/upscale.cl")
                             .define("PIXEL", kernelType(depth))
                             .define("CELL", changeCell)
                             .define("REACH", spreadReach);
    runtime::Kernel::shared(device, program, name)
        .set(arguments..., pairOf(Point(size)))
        .enqueueInAnyGroups(device, {{size.width, size.height}, {32, 4}});
}

} // namespace

UMat DevicePixels::allocate(Size size, int type) const
{
    return Scratch().reserve(*device_, {size.height, size.width}, type);
}

void DevicePixels::spreadColours(const UMat& picture, const UMat& result) const
{
    launch(*device_, "spreadColours", picture.depth(), picture.size(), bufferOf(*device_, picture, ACCESS_READ),
           Place(picture), bufferOf(*device_, result, ACCESS_WRITE), Place(result), opaqueAlpha(picture.depth()));
}

void DevicePixels::gather(const UMat& picture, const PictureTile& tile, const Coding& coding, const UMat& blob) const
{
    launch(*device_, "gatherTile", picture.depth(), tile.input.size(), bufferOf(*device_, picture, ACCESS_READ),
           Place(picture), bufferOf(*device_, blob, ACCESS_WRITE), coding, pairOf(tile.input.tl()));
}

void DevicePixels::scatter(const UMat& blob, const UMat& picture, const PictureTile& tile, const Coding& coding,
                           const UMat& result) const
{
    const int rows = coding.resultHasChannelsLast ? 1 : 2;
    launch(*device_, "scatterTile", picture.depth(), tile.kept.size(), bufferOf(*device_, blob, ACCESS_READ),
           pairOf({blob.size[rows + 1], blob.size[rows]}), bufferOf(*device_, picture, ACCESS_READ), Place(picture),
           bufferOf(*device_, result, ACCESS_RW), Place(result), coding, pairOf(tile.skip), pairOf(tile.kept.tl()),
           pairOf(Point(tile.fadeIn)), tile.fadeOut, faults_->buffer());
}

void DevicePixels::copy(const UMat& picture, const UMat& result) const
{
    runtime::copyOnDevice(*device_, picture, result);
}

void DevicePixels::resize(const UMat& picture, const UMat& result) const
{
    launch(*device_, "resizePicture", picture.depth(), result.size(), bufferOf(*device_, picture, ACCESS_READ),
           Place(picture), bufferOf(*device_, result, ACCESS_RW), Place(result), opaqueAlpha(picture.depth()));
}

Mat DevicePixels::takeChanges(const UMat& picture, const UMat& previous)
{
    const Size cells(blocksOf(picture.cols, changeCell), blocksOf(picture.rows, changeCell));
    const UMat& flags = changes_.reserve(*device_, {cells.height, cells.width}, CV_8U);
    launch(*device_, "takeChanges", picture.depth(), cells, bufferOf(*device_, picture, ACCESS_READ), Place(picture),
           bufferOf(*device_, previous, ACCESS_RW), Place(previous), bufferOf(*device_, flags, ACCESS_WRITE));
    return runtime::download(*device_, flags);
}

} // namespace cv::oclnet::image
