#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "image/placement.hpp"

#include <opencv2/core/utility.hpp>

namespace cv::oclnet::image {
namespace {

constexpr double pixelsPerStripe = 1 << 14;

/// A source pixel's share in a resized one.
struct Tap
{
    int index;
    float weight;
};

double cubicWeight(double distance)
{
    const double a = -0.75, d = std::abs(distance);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((d - 5) * d + 8) * d * a - 4 * a;
}

/// The taps of one direction, for each of the `room` positions of the input. The padding has none.
class TapTable
{
public:
    TapTable(const Axis& axis, int room, int interpolation) : axis_(axis), starts_(1)
    {
        for (int position = -axis.offset; position < room - axis.offset; ++position)
        {
            if (position >= 0 && position < axis.resized)
                addTaps(position, interpolation);
            starts_.push_back(taps_.size());
        }
    }

    const Tap* begin(int position) const { return taps_.data() + starts_[position]; }
    const Tap* end(int position) const { return begin(position + 1); }
    bool isPadding(int position) const { return begin(position) == end(position); }

private:
    void add(int64_t index, double weight)
    {
        taps_.push_back(
            {static_cast<int>(std::clamp<int64_t>(index, 0, axis_.source - 1)), static_cast<float>(weight)});
    }

    void addTaps(int position, int interpolation)
    {
        const double centre = (position + 0.5) * axis_.ratio() - 0.5;
        const int before = cvFloor(centre);
        if (interpolation == INTER_NEAREST)
            add(cvFloor(position * axis_.ratio()), 1);
        else if (interpolation == INTER_LINEAR)
            for (int index = before; index <= before + 1; ++index)
                add(index, 1 - std::abs(index - centre));
        else if (interpolation == INTER_CUBIC)
            for (int index = before - 1; index <= before + 2; ++index)
                add(index, cubicWeight(index - centre));
        else
            addCovered(position);
    }

    /// In units that make both whole, a source pixel is `resized` long and a resized one `source`.
    void addCovered(int64_t position)
    {
        const int64_t start = position * axis_.source, stop = start + axis_.source;
        for (int64_t index = start / axis_.resized; index * axis_.resized < stop; ++index)
        {
            const int64_t covered =
                std::min(stop, (index + 1) * axis_.resized) - std::max(start, index * axis_.resized);
            add(index, static_cast<double>(covered) / axis_.source);
        }
    }

    Axis axis_;
    std::vector<Tap> taps_;
    std::vector<size_t> starts_;
};

/// One picture of a blob, addressed in the frame's directions.
class Picture
{
public:
    Picture(const Mat& blob, size_t index, bool transpose)
        : size(blob.size[transpose ? 2 : 3], blob.size[transpose ? 3 : 2]), channels(blob.size[1]),
          values_(reinterpret_cast<float*>(blob.data + index * blob.step[0])), plane_(blob.step1(1)),
          across_(blob.step1(transpose ? 2 : 3)), down_(blob.step1(transpose ? 3 : 2))
    {
    }

    float& at(int channel, int y, int x) const { return values_[channel * plane_ + y * down_ + x * across_]; }

    Size size;
    int channels;

private:
    float* values_;
    size_t plane_, across_, down_;
};

template <class Pixel, int Channels>
Vec4f sample(const Mat& frame, const TapTable& across, const TapTable& down, int x, int y)
{
    Vec4f sum;
    for (const Tap* row = down.begin(y); row != down.end(y); ++row)
    {
        const auto* pixels = frame.ptr<Vec<Pixel, Channels>>(row->index);
        for (const Tap* column = across.begin(x); column != across.end(x); ++column)
        {
            const Vec<Pixel, Channels>& pixel = pixels[column->index];
            const float weight = row->weight * column->weight;
            sum[0] += weight * pixel[0];
            if constexpr (Channels >= 3)
            {
                sum[1] += weight * pixel[1];
                sum[2] += weight * pixel[2];
            }
            if constexpr (Channels == 4)
                sum[3] += weight * pixel[3];
        }
    }
    return sum;
}

template <int From>
Vec4f toNetworkChannels(const Vec4f& pixel, int to, float opaque, bool swapRB)
{
    if (From == 1)
        return {pixel[0], pixel[0], pixel[0], opaque};
    if (to == 1)
        return {0.114f * pixel[0] + 0.587f * pixel[1] + 0.299f * pixel[2], 0, 0, 0};
    return {swapRB ? pixel[2] : pixel[0], pixel[1], swapRB ? pixel[0] : pixel[2], From == 4 ? pixel[3] : opaque};
}

template <class Pixel, int Channels>
void fillPicture(const Mat& frame, const Picture& picture, const Placement& placement, const InputParams& params)
{
    const TapTable across(placement.across, picture.size.width, placement.interpolation);
    const TapTable down(placement.down, picture.size.height, placement.interpolation);
    const Vec4f mean = params.mean, scale = params.scale, padValue = params.padValue;
    const float opaque = opaqueAlpha(frame.depth());
    const auto fillRows = [&](const Range& rows) {
        for (int y = rows.start; y < rows.end; ++y)
        {
            for (int x = 0; x < picture.size.width; ++x)
            {
                const Vec4f pixel =
                    down.isPadding(y) || across.isPadding(x)
                        ? padValue
                        : toNetworkChannels<Channels>(sample<Pixel, Channels>(frame, across, down, x, y),
                                                      picture.channels, opaque, params.swapRB);
                for (int channel = 0; channel < picture.channels; ++channel)
                    picture.at(channel, y, x) = (pixel[channel] - mean[channel]) * scale[channel];
            }
        }
    };
    parallel_for_(Range(0, picture.size.height), fillRows, Size2d(picture.size).area() / pixelsPerStripe);
}

template <class Pixel>
void fillFrame(const Picture& picture, Mat frame, const InputParams& params)
{
    const int channels = picture.channels;
    const auto fillRows = [&](const Range& rows) {
        for (int y = rows.start; y < rows.end; ++y)
        {
            for (int channel = 0; channel < channels; ++channel)
            {
                const bool swapped = params.swapRB && channels >= 3 && channel % 2 == 0;
                Pixel* out = frame.ptr<Pixel>(y) + (swapped ? 2 - channel : channel);
                const float factor = 1 / params.scale[channel], mean = params.mean[channel];
                for (int x = 0; x < frame.cols; ++x, out += channels)
                    *out = roundTo<Pixel>(picture.at(channel, y, x) * factor + mean);
            }
        }
    };
    parallel_for_(Range(0, frame.rows), fillRows, frame.total() / pixelsPerStripe);
}

} // namespace

void fillBlob(const std::vector<Mat>& frames, const Mat& blob, const InputParams& params)
{
    for (size_t index = 0; index < frames.size(); ++index)
        checkFrame(frames[index], index);
    for (size_t index = 0; index < frames.size(); ++index)
    {
        const Mat& frame = frames[index];
        const Placement placement = place(frame.size(), {blob.size[3], blob.size[2]}, params);
        withPixelType(frame.depth(), [&](auto pixel) {
            using Pixel = decltype(pixel);
            const auto fill = frame.channels() == 1   ? fillPicture<Pixel, 1>
                              : frame.channels() == 3 ? fillPicture<Pixel, 3>
                                                      : fillPicture<Pixel, 4>;
            fill(frame, Picture(blob, index, params.transpose), placement, params);
        });
    }
}

void fillFrames(const Mat& blob, const std::vector<Mat>& frames, const InputParams& params)
{
    for (size_t index = 0; index < frames.size(); ++index)
        withPixelType(frames[index].depth(), [&](auto pixel) {
            fillFrame<decltype(pixel)>(Picture(blob, index, params.transpose), frames[index], params);
        });
}

} // namespace cv::oclnet::image
