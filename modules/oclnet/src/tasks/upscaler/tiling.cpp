// Tiles are cut from a canvas: the picture with its edges repeated, by what the net takes away and up to a size that it
// accepts. Each tile gives exactly the pixels that the net would give for the whole canvas.
#include "tasks/upscaler/tiling.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <utility>

namespace cv::oclnet::upscaler {
namespace {

constexpr int leastSide = 16;

/// One direction of a tile; see Tile.
struct Span
{
    int input, length, skip, kept, count;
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
void lengthenUntilTaken(const net::NetImpl& net, const Geometry& geometry, CanvasAxis& x, CanvasAxis& y)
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

std::vector<Tile> crossed(const std::vector<Span>& columns, const std::vector<Span>& rows)
{
    std::vector<Tile> tiles;
    for (const Span& y : rows)
        for (const Span& x : columns)
            tiles.push_back(
                {{x.input, y.input, x.length, y.length}, {x.skip, y.skip}, {x.kept, y.kept, x.count, y.count}});
    return tiles;
}

/// The bytes that a tile takes; infinite if it has a tensor that no buffer holds.
double memoryFor(net::NetImpl& net, const Geometry& geometry, Size tile, const TileLimits& limits)
{
    const bool onDevice = net.getActiveBackend() == BACKEND_OPENCL;
    const double pixels = static_cast<double>(tile.width) * tile.height;
    const double valueBytes = onDevice && net.getPrecision() == PRECISION_FP16 ? 2 : 4;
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
    return onDevice ? ends + net.deviceBytes(Mat(geometry.inputShape(tile), CV_32F)) : estimate;
}

[[noreturn]] void refuseForMemory(const Geometry& geometry, Size tile, double bytes, const TileLimits& limits)
{
    const auto megabytes = [](double count) { return text(std::round(count / (1 << 20) * 10) / 10, " MiB"); };
    const std::string what =
        geometry.tileable ? "the smallest tile" : "the net sees the whole picture and cannot be tiled";
    if (std::isinf(bytes))
        fail(what, ": ", tile.width, "x", tile.height, " makes a tensor that is too large for one buffer");
    fail(what, ": ", tile.width, "x", tile.height, " needs about ", megabytes(bytes), ", and the memory budget leaves ",
         megabytes(limits.bytes), "; raise the budget");
}

} // namespace

int smallTileSide(const Geometry& geometry)
{
    return std::max(
        {256, 4 * CanvasAxis(geometry, geometry.x, 1).overlap(), 4 * CanvasAxis(geometry, geometry.y, 1).overlap()});
}

std::vector<Tile> cutIntoTiles(net::NetImpl& net, const Geometry& geometry, Size picture, const TileLimits& limits)
{
    CanvasAxis x(geometry, geometry.x, picture.width), y(geometry, geometry.y, picture.height);
    lengthenUntilTaken(net, geometry, x, y);
    if (geometry.fixedSize && !geometry.tileable &&
        Size(x.length(), y.length()) != Size(geometry.x.length, geometry.y.length))
        fail("the net sees the whole picture and takes only ", geometry.x.length, "x", geometry.y.length,
             ", so it cannot do ", picture.width, "x", picture.height, "; export it with dynamic axes");

    int side = std::max(x.length(), y.length());
    if (geometry.tileable && limits.side > 0)
        side = std::min(side, limits.side);
    for (Size tried;; side -= blocksOf(side, 8))
    {
        const std::vector<Span> columns = x.cut(side), rows = y.cut(side);
        const Size tile(columns.front().length, rows.front().length);
        const bool canShrink = geometry.tileable && !geometry.fixedSize && side > leastSide;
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
