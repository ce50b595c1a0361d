// Tiles are cut from a canvas: the picture with its edges repeated, by what the net takes away and up to a size that it
// accepts. Each tile gives exactly the pixels that the net would give for the whole canvas, unless the net sees all
// of its input: then the tiles overlap and are blended.
#include "tasks/upscaler/tiling.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <utility>

namespace cv::oclnet::upscaler {
namespace {

constexpr int leastSide = 16;

/// One direction of a tile; see PictureTile.
struct Span
{
    int input, length, skip, kept, count;
    int fadeIn = 0, fadeOut = 0;
};

/// One direction of the canvas.
class CanvasAxis
{
public:
    CanvasAxis(const Geometry& geometry, const AxisGeometry& axis, int picture)
        : axis_(axis), scale_(geometry.scale), fixed_(geometry.fixedSize), picture_(picture),
          margin_(blocksOf(std::max(axis.shrink / 2, 0), scale_)), lead_(margin_ * scale_ - axis.shrink / 2),
          length_(accepted(std::max(blocksOf(lead_ + picture * scale_ + axis.shrink, scale_), margin_ + picture)))
    {
        if (fixed_)
            length_ = std::max(length_, axis.length);
    }

    int length() const { return length_; }
    void lengthen() { length_ += axis_.alignment; }

    /// What neighbouring tiles share.
    int overlap() const
    {
        return accepted(blocksOf(std::max(axis_.shrink + axis_.lostBefore + axis_.lostAfter, 0), scale_));
    }

    /// Tiles that advance by about `side` at most, and by as much as each other.
    std::vector<Span> cut(int side) const
    {
        const int alignment = axis_.alignment, rest = length_ - overlap();
        if (fixed_ ? length_ == axis_.length : rest <= side)
            return spans(length_, length_);
        const int longest = std::max(side / alignment, 1) * alignment;
        const int step = fixed_ ? axis_.length - overlap() : padTo(blocksOf(rest, blocksOf(rest, longest)), alignment);
        CV_Assert(step > 0);
        return spans(step + overlap(), step);
    }

    /// Tiles of this length, each of which fades into the next.
    std::vector<Span> blended(int tile) const
    {
        constexpr int longestFade = 32;
        const int end = picture_ * scale_, extent = tile * scale_ - axis_.shrink;
        const int fade = std::min(extent / 4 / scale_, longestFade) * scale_;
        std::vector<Span> result;
        for (int next = 0, done = 0; done < end; next += std::max((extent - fade) / scale_, 1))
        {
            const int origin = std::min(next, std::max(length_ - tile, 0)), first = origin * scale_ - lead_;
            const int fadeIn = std::min(fade, done), start = done - fadeIn;
            done = origin + tile >= length_ ? end : std::min(first + extent, end);
            result.push_back(
                {origin - margin_, tile, start - first, start, done - start, fadeIn, done < end ? fade : 0});
        }
        return result;
    }

private:
    /// The first length from `least` on that the net takes.
    int accepted(int least) const
    {
        const int alignment = axis_.alignment;
        return least + ((axis_.length - least) % alignment + alignment) % alignment;
    }

    std::vector<Span> spans(int tile, int step) const
    {
        std::vector<Span> result;
        const int end = picture_ * scale_;
        for (int next = 0, done = 0; done < end; next += step)
        {
            const int origin = std::min(next, length_ - tile), first = origin * scale_ - lead_;
            const int sound = first + tile * scale_ - axis_.shrink - axis_.lostAfter;
            const int reached = origin + tile == length_ ? end : std::min(sound, end);
            if (reached > done)
                result.push_back({origin - margin_, tile, done - first, done, reached - done});
            done = std::max(done, reached);
        }
        return result;
    }

    AxisGeometry axis_;
    int scale_;
    bool fixed_;
    int picture_;
    int margin_; ///< the canvas's pixels before the picture
    int lead_;   ///< the result's pixels before the picture
    int length_;
};

/// A net that shrinks its maps may refuse a small picture, and one that is not tileable has no known alignment.
void lengthenUntilTaken(const tasks::TaskNet& net, const Geometry& geometry, CanvasAxis& x, CanvasAxis& y)
{
    constexpr int attempts = 256;
    const auto needsCheck = [&](const CanvasAxis& canvas, const AxisGeometry& axis) {
        return !geometry.fixedSize && (!geometry.tileable || canvas.length() < axis.length);
    };
    for (int attempt = 0; attempt < attempts && needsCheck(x, geometry.x); ++attempt, x.lengthen())
        if (takes(net, geometry, {x.length(), geometry.y.length}))
            break;
    for (int attempt = 0; attempt < attempts && needsCheck(y, geometry.y); ++attempt, y.lengthen())
        if (takes(net, geometry, {geometry.x.length, y.length()}))
            break;
}

std::vector<image::PictureTile> crossed(const std::vector<Span>& columns, const std::vector<Span>& rows)
{
    std::vector<image::PictureTile> tiles;
    for (const Span& y : rows)
        for (const Span& x : columns)
            tiles.push_back({{x.input, y.input, x.length, y.length},
                             {x.skip, y.skip},
                             {x.kept, y.kept, x.count, y.count},
                             {x.fadeIn, y.fadeIn},
                             x.fadeOut});
    return tiles;
}

/// The bytes that a tile takes; infinite if it has a tensor that no buffer holds.
double memoryFor(const tasks::TaskNet& net, const Geometry& geometry, Size tile, const TileLimits& limits)
{
    const bool onDevice = net.net()->getActiveBackend() == BACKEND_OPENCL;
    const double pixels = static_cast<double>(tile.width) * tile.height;
    const double valueBytes = onDevice && net.net()->getPrecision() != PRECISION_FP32 ? 2 : 4;
    const double ends = pixels * geometry.channels * (1 + geometry.scale * geometry.scale) * sizeof(float);
    const double estimate = ends + (pixels * geometry.liveValues + geometry.weightCount) * valueBytes;
    if (estimate > limits.bytes)
        return estimate;
    const size_t mostValues = std::min<size_t>(limits.bufferBytes / sizeof(float), INT_MAX / 2);
    if (pixels * geometry.largestTensor > static_cast<double>(mostValues))
        return HUGE_VAL;
    if (!takes(net, geometry, tile))
        fail("the net does not turn ", tile.width, "x", tile.height, " into a picture as it does larger ones");
    // Only a plan knows how much its kernels add for padding and scratch space. It is not made for what cannot fit.
    return onDevice ? ends + net.access().deviceBytes(Mat(geometry.inputShape(tile), CV_32F), geometry.outputNames)
                    : estimate;
}

[[noreturn]] void refuseForMemory(const Geometry& geometry, Size tile, double bytes, const TileLimits& limits)
{
    const auto megabytes = [](double count) { return text(std::round(count / (1 << 20) * 10) / 10, " MiB"); };
    const std::string what =
        geometry.tileable ? "the smallest tile" : "the net sees the whole picture and cannot be tiled";
    if (std::isinf(bytes))
        fail(what, ": ", tile.width, "x", tile.height, " makes a tensor that is too large for one buffer");
    fail(what, ": ", tile.width, "x", tile.height, " needs about ", megabytes(bytes), ", and the memory budget leaves ",
         megabytes(limits.bytes), "; raise the budget",
         geometry.tileable || geometry.fixedSize || limits.mayBlend ? "" : ", or allow blended tiles");
}

/// The first size that the net takes for a picture of this size.
Size takenFor(const tasks::TaskNet& net, const Geometry& geometry, Size picture)
{
    CanvasAxis x(geometry, geometry.x, picture.width), y(geometry, geometry.y, picture.height);
    lengthenUntilTaken(net, geometry, x, y);
    return geometry.fixedSize ? Size(geometry.x.length, geometry.y.length) : Size(x.length(), y.length());
}

/// For a net that sees all of its input: the picture whole, or else blended tiles.
std::vector<image::PictureTile> cutRoughly(const tasks::TaskNet& net, const Geometry& geometry, Size picture,
                                           const TileLimits& limits)
{
    const CanvasAxis x(geometry, geometry.x, picture.width), y(geometry, geometry.y, picture.height);
    const int longest = std::max(picture.width, picture.height);
    for (int side = longest;;
         side = side == longest && limits.side > 0 ? std::min(limits.side, side - 1) : side - blocksOf(side, 8))
    {
        const Size tile = takenFor(net, geometry, {std::min(picture.width, side), std::min(picture.height, side)});
        const double bytes = memoryFor(net, geometry, tile, limits);
        if (bytes <= limits.bytes)
            return crossed(x.blended(tile.width), y.blended(tile.height));
        if (geometry.fixedSize || !limits.mayBlend || side <= leastSide)
            refuseForMemory(geometry, tile, bytes, limits);
    }
}

} // namespace

Size smallestInput(const tasks::TaskNet& net, const Geometry& geometry)
{
    return takenFor(net, geometry, {2 * leastSide, 2 * leastSide});
}

int smallTileSide(const Geometry& geometry)
{
    return std::max(
        {256, 4 * CanvasAxis(geometry, geometry.x, 1).overlap(), 4 * CanvasAxis(geometry, geometry.y, 1).overlap()});
}

std::vector<image::PictureTile> cutIntoTiles(const tasks::TaskNet& net, const Geometry& geometry, Size picture,
                                             const TileLimits& limits)
{
    if (!geometry.tileable)
        return cutRoughly(net, geometry, picture, limits);
    CanvasAxis x(geometry, geometry.x, picture.width), y(geometry, geometry.y, picture.height);
    lengthenUntilTaken(net, geometry, x, y);
    int side = std::max(x.length(), y.length());
    if (limits.side > 0)
        side = std::min(side, limits.side);
    for (Size tried;; side -= blocksOf(side, 8))
    {
        const std::vector<Span> columns = x.cut(side), rows = y.cut(side);
        const Size tile(columns.front().length, rows.front().length);
        const bool canShrink = !geometry.fixedSize && side > leastSide;
        if (std::exchange(tried, tile) == tile && canShrink)
            continue;
        const double bytes = memoryFor(net, geometry, tile, limits);
        if (bytes <= limits.bytes)
            return crossed(columns, rows);
        if (!canShrink)
            refuseForMemory(geometry, tile, bytes, limits);
    }
}

} // namespace cv::oclnet::upscaler
