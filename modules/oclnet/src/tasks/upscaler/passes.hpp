// Runs a net over a picture, tile by tile and pass after pass, and resizes what comes out.
#pragma once

#include "image/tiles/pixels.hpp"
#include "tasks/upscaler/tiling.hpp"

#include <utility>

namespace cv::oclnet::upscaler {

/// What is done to pictures of one size and type.
struct Job
{
    std::vector<Size> sizes; ///< of the picture, and after each pass
    Size resultSize;
    int type = 0;
    image::Coding coding{};
    bool skipUnchanged = false;

    size_t passCount() const { return sizes.size() - 1; }
    /// Whether a pass writes straight into the caller's array.
    bool writesResult(size_t pass) const
    {
        return pass + 1 == passCount() && !skipUnchanged && sizes.back() == resultSize;
    }
    bool hasAlpha() const { return CV_MAT_CN(type) == 4; }
    double bytesOf(Size size) const { return 1. * size.width * size.height * CV_ELEM_SIZE(type); }
    /// Of the pictures that Passes keeps.
    double keptBytes() const
    {
        double bytes = hasAlpha() ? bytesOf(sizes.front()) : 0;
        for (size_t pass = 0; pass < passCount(); ++pass)
            bytes += (skipUnchanged ? bytesOf(sizes[pass]) : 0) + (writesResult(pass) ? 0 : bytesOf(sizes[pass + 1]));
        return bytes;
    }
};

/// `Pixels` is HostPixels or DevicePixels.
template <class Pixels>
class Passes
{
public:
    using Array = typename Pixels::Array;

    Passes(Pixels pixels, const tasks::TaskNet& net, const Geometry& geometry, Job job, const TileLimits& limits)
        : pixels_(std::move(pixels)), net_(net), geometry_(geometry), job_(std::move(job)), passes_(job_.passCount())
    {
        for (size_t index = 0; index < passes_.size(); ++index)
            passes_[index].tiles = cutIntoTiles(net, geometry, job_.sizes[index] * job_.coding.enlargement, limits);
        for (size_t index = 0; index < passes_.size(); ++index)
        {
            if (job_.skipUnchanged)
                passes_[index].previous = pixels_.allocate(job_.sizes[index], job_.type);
            if (!job_.writesResult(index))
                passes_[index].result = pixels_.allocate(job_.sizes[index + 1], job_.type);
        }
        if (job_.hasAlpha())
            spread_ = pixels_.allocate(job_.sizes.front(), job_.type);
    }

    /// The arrays must not overlap.
    void run(const Array& picture, const Array& result)
    {
        if (job_.hasAlpha())
            pixels_.spreadColours(picture, spread_);
        const Array* input = job_.hasAlpha() ? &spread_ : &picture;
        for (Pass& pass : passes_)
        {
            const Array& output = pass.result.empty() ? result : pass.result;
            runPass(pass, *input, output);
            input = &output;
        }
        if (input->size() != result.size())
            pixels_.resize(*input, result);
        else if (input != &result)
            pixels_.copy(*input, result);
    }

private:
    struct Pass
    {
        std::vector<image::PictureTile> tiles;
        Array previous, result;
        bool isCurrent = false; ///< `result` is what comes of `previous`
    };

    void runPass(Pass& pass, const Array& picture, const Array& result)
    {
        Mat changes;
        if (std::exchange(pass.isCurrent, false))
            changes = pixels_.takeChanges(picture, pass.previous);
        else if (job_.skipUnchanged)
            pixels_.copy(picture, pass.previous);

        // Blended tiles build on each other.
        if (!geometry_.tileable && !changes.empty() && countNonZero(changes) > 0)
            changes.release();

        const Size size = pass.tiles.front().input.size();
        const Array input = pixels_.inputBlob(geometry_.inputShape(size));
        Array output = pixels_.resultBlob(geometry_.resultShape(size));
        for (const image::PictureTile& tile : pass.tiles)
        {
            if (!changes.empty() && countNonZero(changes(cellsReadBy(tile, changes.size()))) == 0)
                continue;
            pixels_.gather(picture, tile, job_.coding, input);
            net_.access().applyToBlob(input, output, geometry_.outputNames);
            pixels_.scatter(output, picture, tile, job_.coding, result);
        }
        pass.isCurrent = job_.skipUnchanged;
    }

    Rect cellsReadBy(const image::PictureTile& tile, Size cells) const
    {
        constexpr int cubicReach = 2;
        const auto cell = [&](int position, int reach, int count) {
            return std::clamp((position / job_.coding.enlargement + reach) / image::changeCell, 0, count - 1);
        };
        const Rect read = tile.input | Rect(tile.kept.tl() / geometry_.scale, tile.kept.br() / geometry_.scale);
        return {Point(cell(read.x, -cubicReach, cells.width), cell(read.y, -cubicReach, cells.height)),
                Point(cell(read.br().x, cubicReach, cells.width) + 1, cell(read.br().y, cubicReach, cells.height) + 1)};
    }

    Pixels pixels_;
    tasks::TaskNet net_;
    Geometry geometry_;
    Job job_;
    std::vector<Pass> passes_;
    Array spread_; ///< the picture with its colours spread, if it has alpha
};

} // namespace cv::oclnet::upscaler
