#include "base/arithmetic.hpp"
#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"
#include "tasks/upscaler/pixels.hpp"

namespace cv::oclnet::upscaler {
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
                             .define("PIXEL", image::kernelType(depth))
                             .define("CELL", changeCell)
                             .define("REACH", spreadReach);
    runtime::Kernel::shared(device, program, name)
        .set(arguments..., pairOf(Point(size)))
        .enqueueInAnyGroups(device, {{size.width, size.height}, {32, 4}});
}

} // namespace

UMat DevicePixels::allocate(Size size, int type) const
{
    return net::Staging().reserve(*device_, {size.height, size.width}, type);
}

void DevicePixels::spreadColours(const UMat& picture, const UMat& result) const
{
    launch(*device_, "spreadColours", picture.depth(), picture.size(), bufferOf(*device_, picture, ACCESS_READ),
           Place(picture), bufferOf(*device_, result, ACCESS_WRITE), Place(result),
           image::opaqueAlpha(picture.depth()));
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
           Place(picture), bufferOf(*device_, result, ACCESS_RW), Place(result), image::opaqueAlpha(picture.depth()));
}

Mat DevicePixels::takeChanges(const UMat& picture, const UMat& previous)
{
    Mat changes(blocksOf(picture.rows, changeCell), blocksOf(picture.cols, changeCell), CV_8U);
    const UMat& flags = changes_.reserve(*device_, {changes.rows, changes.cols}, CV_8U);
    launch(*device_, "takeChanges", picture.depth(), changes.size(), bufferOf(*device_, picture, ACCESS_READ),
           Place(picture), bufferOf(*device_, previous, ACCESS_RW), Place(previous),
           bufferOf(*device_, flags, ACCESS_WRITE));
    changes_.download(*device_, net::Array(changes));
    return changes;
}

} // namespace cv::oclnet::upscaler
