#include "base/arithmetic.hpp"
#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "image/elementwise.hpp"
#include "image/tiles/pixels.hpp"

#include <atomic>
#include <cstring>

namespace cv::oclnet::image {
namespace {

float lumaOf(const Vec4f& bgr)
{
    return 0.114f * bgr[0] + 0.587f * bgr[1] + 0.299f * bgr[2];
}

/// The four pixels that INTER_CUBIC reads along one axis.
struct CubicTaps
{
    int first;
    std::array<float, 4> weights;

    CubicTaps(int position, int factor)
    {
        const double centre = (position + 0.5) / factor - 0.5;
        first = cvFloor(centre) - 1;
        for (int tap = 0; tap < 4; ++tap)
        {
            const float a = -0.75f, d = static_cast<float>(std::abs(first + tap - centre));
            weights[tap] = d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((d - 5) * d + 8) * d * a - 4 * a;
        }
    }
};

/// Reads any picture as BGRA, with its edge repeated.
template <class Pixel>
struct Sampler
{
    const Mat& picture;
    float opaque;

    Vec4f at(int x, int y) const
    {
        const int channels = picture.channels();
        const Pixel* pixel =
            picture.ptr<Pixel>(std::clamp(y, 0, picture.rows - 1)) + std::clamp(x, 0, picture.cols - 1) * channels;
        if (channels == 1)
            return Vec4f(pixel[0], pixel[0], pixel[0], opaque);
        return Vec4f(pixel[0], pixel[1], pixel[2], channels == 4 ? pixel[3] : opaque);
    }

    /// A pixel of the picture as it is when enlarged `factor` times.
    Vec4f cubicAt(int x, int y, int factor) const
    {
        const CubicTaps across(x, factor), down(y, factor);
        Vec4f sum;
        for (int row = 0; row < 4; ++row)
            for (int column = 0; column < 4; ++column)
                sum += at(across.first + column, down.first + row) * (across.weights[column] * down.weights[row]);
        return sum;
    }
};

/// The net's input at a point of the picture as it is after Coding::enlargement.
template <class Pixel>
Vec4f encodedAt(const Sampler<Pixel>& sampler, const Coding& coding, Point point)
{
    const int factor = coding.enlargement;
    const int x = std::clamp(point.x, 0, sampler.picture.cols * factor - 1);
    const int y = std::clamp(point.y, 0, sampler.picture.rows * factor - 1);
    Vec4f pixel = coding.cubic ? sampler.cubicAt(x, y, factor) : sampler.at(x / factor, y / factor);
    if (coding.channels == 1 && sampler.picture.channels() > 1)
        pixel[0] = lumaOf(pixel);
    else if (coding.swapRB)
        std::swap(pixel[0], pixel[2]);
    return (pixel - Vec4f(coding.mean.data())).mul(Vec4f(coding.scale.data()));
}

/// Luma or BGR(A), as the net has it.
Vec4f decodedAt(const Mat& blob, const Coding& coding, Point point)
{
    Vec4f pixel;
    for (int channel = 0; channel < coding.channels; ++channel)
    {
        const float value = coding.resultHasChannelsLast ? blob.ptr<float>(0, point.y, point.x)[channel]
                                                         : blob.ptr<float>(0, channel, point.y)[point.x];
        pixel[channel] = value / coding.resultScale[channel] + coding.resultMean[channel];
    }
    if (coding.channels > 1 && coding.swapRB)
        std::swap(pixel[0], pixel[2]);
    return pixel;
}

/// The net's pixel, with the chroma and the alpha that it lacks taken from `plain`.
Vec4f completed(Vec4f pixel, int channels, const Vec4f& plain)
{
    // Adding the same to each colour changes luma and leaves chroma.
    if (channels == 1)
        pixel = plain + Vec4f::all(pixel[0] - lumaOf(plain));
    pixel[3] = plain[3];
    return pixel;
}

template <class Pixel>
void gatherAs(const Mat& picture, const PictureTile& tile, const Coding& coding, Mat blob)
{
    const Sampler<Pixel> sampler{picture, coding.opaque};
    parallel_for_(Range(0, tile.input.height), [&](const Range& rows) {
        for (int y = rows.start; y < rows.end; ++y)
            for (int x = 0; x < tile.input.width; ++x)
            {
                const Vec4f values = encodedAt(sampler, coding, tile.input.tl() + Point(x, y));
                for (int channel = 0; channel < coding.channels; ++channel)
                    blob.ptr<float>(0, channel, y)[x] = values[channel];
            }
    });
}

/// Returns whether the values are finite.
template <class Pixel>
bool scatterAs(const Mat& blob, const Mat& picture, const PictureTile& tile, const Coding& coding, Mat result)
{
    const Sampler<Pixel> sampler{picture, coding.opaque};
    const int channels = picture.channels(), factor = result.cols / picture.cols, count = tile.kept.width * channels;
    const Sampler<Pixel> earlier{result, coding.opaque};
    std::atomic<bool> finite = true;
    parallel_for_(Range(0, tile.kept.height), [&](const Range& rows) {
        std::vector<float> line(count + 3); // each pixel is written with all four channels
        for (int y = rows.start; y < rows.end; ++y)
        {
            for (int x = 0; x < tile.kept.width; ++x)
            {
                Vec4f pixel = decodedAt(blob, coding, tile.skip + Point(x, y));
                if (!std::isfinite(pixel[0] + pixel[1] + pixel[2] + pixel[3]))
                    finite = false;
                if (channels > coding.channels)
                    pixel =
                        completed(pixel, coding.channels, sampler.cubicAt(tile.kept.x + x, tile.kept.y + y, factor));
                else if (channels == 1 && coding.channels > 1)
                    pixel[0] = lumaOf(pixel);
                if (x < tile.fadeIn.width || y < tile.fadeIn.height)
                    pixel += (earlier.at(tile.kept.x + x, tile.kept.y + y) - pixel) * (1 - tile.shareAt({x, y}));
                std::copy_n(pixel.val, 4, &line[x * channels]);
            }
            storeRounded(line.data(), count, result.depth(), result.ptr(tile.kept.y + y, tile.kept.x));
        }
    });
    return finite;
}

template <class Pixel>
Vec4f spreadAt(const Sampler<Pixel>& sampler, int x, int y)
{
    const Vec4f own = sampler.at(x, y);
    if (2 * own[3] >= sampler.opaque)
        return own;
    Vec4f sum;
    float total = 0, most = 0;
    for (int dy = -spreadReach; dy <= spreadReach; ++dy)
        for (int dx = -spreadReach; dx <= spreadReach; ++dx)
        {
            const Vec4f other = sampler.at(x + dx, y + dy);
            if (!(other[3] > 0))
                continue;
            const auto distance = static_cast<float>(1 + dx * dx + dy * dy);
            const float weight = other[3] / (distance * distance * distance);
            sum += other * weight;
            total += weight;
            most = std::max(most, other[3]);
        }
    Vec4f pixel = total > 0 ? sum / total : Vec4f::all(sampler.opaque / 2);
    if (own[3] > 0)
        pixel = own + (pixel - own) * std::max(1 - 2 * own[3] / most, 0.f);
    pixel[3] = own[3];
    return pixel;
}

/// The mean of the picture under a pixel of a smaller one, with colour weighted by alpha.
template <class Pixel>
Vec4f reducedAt(const Sampler<Pixel>& sampler, Size reduced, int x, int y)
{
    const Size2d step(1. * sampler.picture.cols / reduced.width, 1. * sampler.picture.rows / reduced.height);
    const Rect2d area(Point2d(x * step.width, y * step.height), step);
    Vec4d sum;
    double total = 0, alpha = 0;
    for (int row = cvFloor(area.y); row < area.br().y; ++row)
        for (int column = cvFloor(area.x); column < area.br().x; ++column)
        {
            const Vec4f pixel = sampler.at(column, row);
            const double share = (area & Rect2d(column, row, 1, 1)).area();
            const double weight = share * std::max(pixel[3] / sampler.opaque, 1e-6f);
            sum += Vec4d(pixel) * weight;
            total += weight;
            alpha += share * pixel[3];
        }
    sum /= total;
    sum[3] = alpha / area.area();
    return sum;
}

/// Gives each pixel of a BGRA `result` the value of `pixelAt(sampler, x, y)`.
template <class PixelAt>
void fillFrom(const Mat& picture, Mat result, const PixelAt& pixelAt)
{
    withPixelType(picture.depth(), [&](auto kind) {
        const Sampler<decltype(kind)> sampler{picture, opaqueAlpha(picture.depth())};
        parallel_for_(Range(0, result.rows), [&](const Range& rows) {
            std::vector<Vec4f> line(result.cols);
            for (int y = rows.start; y < rows.end; ++y)
            {
                for (int x = 0; x < result.cols; ++x)
                    line[x] = pixelAt(sampler, x, y);
                storeRounded(line.front().val, 4 * result.cols, result.depth(), result.ptr(y));
            }
        });
    });
}

} // namespace

void HostPixels::spreadColours(const Mat& picture, const Mat& result) const
{
    fillFrom(picture, result, [](const auto& sampler, int x, int y) { return spreadAt(sampler, x, y); });
}

Mat HostPixels::viewOf(std::vector<float>& storage, const graph::Shape& shape)
{
    storage.resize(std::max<size_t>(storage.size(), graph::elementCount(shape)));
    return {shape, CV_32F, storage.data()};
}

void HostPixels::gather(const Mat& picture, const PictureTile& tile, const Coding& coding, const Mat& blob) const
{
    withPixelType(picture.depth(), [&](auto pixel) { gatherAs<decltype(pixel)>(picture, tile, coding, blob); });
}

void HostPixels::scatter(const Mat& blob, const Mat& picture, const PictureTile& tile, const Coding& coding,
                         const Mat& result) const
{
    withPixelType(picture.depth(), [&](auto pixel) {
        if (!scatterAs<decltype(pixel)>(blob, picture, tile, coding, result))
            faults_->raise(runtime::Fault::NotFinite);
    });
}

void HostPixels::resize(const Mat& picture, const Mat& result) const
{
    const bool enlarges = result.total() > picture.total();
    if (enlarges || picture.channels() < 4)
        return cv::resize(picture, result, result.size(), 0, 0, enlarges ? INTER_CUBIC : INTER_AREA);
    fillFrom(picture, result,
             [&](const auto& sampler, int x, int y) { return reducedAt(sampler, result.size(), x, y); });
}

Mat HostPixels::takeChanges(const Mat& picture, const Mat& previous) const
{
    Mat1b changes(blocksOf(picture.rows, changeCell), blocksOf(picture.cols, changeCell), uchar{0});
    const size_t rowBytes = picture.cols * picture.elemSize(), cellBytes = changeCell * picture.elemSize();
    for (int y = 0; y < picture.rows; ++y)
    {
        const uchar *now = picture.ptr(y), *before = previous.ptr(y);
        if (std::memcmp(now, before, rowBytes) == 0)
            continue;
        for (size_t start = 0; start < rowBytes; start += cellBytes)
            if (std::memcmp(now + start, before + start, std::min(cellBytes, rowBytes - start)) != 0)
                changes(y / changeCell, static_cast<int>(start / cellBytes)) = 1;
        picture.row(y).copyTo(previous.row(y));
    }
    return changes;
}

} // namespace cv::oclnet::image
