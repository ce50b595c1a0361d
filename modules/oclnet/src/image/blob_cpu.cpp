#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "image/elementwise.hpp"
#include "image/placement.hpp"
#include "image/yuv.hpp"

#include <cstring>
#include <opencv2/core/hal/intrin.hpp>
#include <opencv2/core/utility.hpp>
#include <optional>

namespace cv::oclnet::image {
namespace {

constexpr double pixelsPerStripe = 1 << 14;

/// A source pixel's share in a resized one.
struct Tap
{
    int index;
    float weight;
};

double cubicWeight(double distance, double a = -0.75)
{
    const double d = std::abs(distance);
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

    int mostTaps() const
    {
        size_t most = 1;
        for (size_t position = 1; position < starts_.size(); ++position)
            most = std::max(most, starts_[position] - starts_[position - 1]);
        return static_cast<int>(most);
    }

    /// The source's pixels that have a tap, in order.
    std::vector<int> pixelsRead() const
    {
        std::vector<bool> isRead(axis_.source);
        for (const Tap& tap : taps_)
            isRead[tap.index] = true;
        std::vector<int> pixels;
        for (int index = 0; index < axis_.source; ++index)
            if (isRead[index])
                pixels.push_back(index);
        return pixels;
    }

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
        else if (interpolation == INTER_AREA)
            addCovered(position);
        else
            addWidened(centre, interpolation == INTER_PILLOW_CUBIC);
    }

    /// The taps end at the frame's edge, and add up to 1.
    void addWidened(double centre, bool cubic)
    {
        const double width = std::max(axis_.ratio(), 1.), reach = cubic ? 2 * width : width;
        const size_t first = taps_.size();
        double total = 0;
        for (int index = std::max(cvCeil(centre - reach), 0); index < axis_.source && index < centre + reach; ++index)
        {
            const double distance = std::abs(index - centre) / width;
            add(index, cubic ? cubicWeight(distance, -0.5) : 1 - distance);
            total += taps_.back().weight;
        }
        for (size_t tap = first; tap < taps_.size(); ++tap)
            taps_[tap].weight /= static_cast<float>(total);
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

/// The channel of a colour frame that one of the network's stands for.
int frameChannel(int channel, const InputParams& params)
{
    return params.swapRB && channel % 2 == 0 ? 2 - channel : channel;
}

template <class Pixel>
v_float32x4 loadFour(const Pixel* values)
{
    if constexpr (std::is_same_v<Pixel, float>)
        return v_load(values);
    else if constexpr (std::is_same_v<Pixel, uchar>)
    {
        int32_t aligned = 0; // OpenCV reads the four bytes as an int
        std::memcpy(&aligned, values, sizeof(aligned));
        return v_cvt_f32(v_reinterpret_as_s32(v_load_expand_q(reinterpret_cast<const uchar*>(&aligned))));
    }
    else
        return v_cvt_f32(v_reinterpret_as_s32(v_load_expand(values)));
}

/// Halves go up, as in Pillow.
v_float32x4 asBytes(const v_float32x4& values)
{
    const v_float32x4 raised = v_fma(values, v_setall_f32(1), v_setall_f32(0.5f));
    return v_cvt_f32(v_trunc(v_min(v_max(raised, v_setall_f32(0)), v_setall_f32(UCHAR_MAX))));
}

/// Adds a row of a frame, resized across, to `sums`. Their channels that the frame lacks may come to hold anything.
template <class Pixel>
void addRow(const Pixel* values, size_t columns, size_t channels, float weight, const TapTable& across, bool rounds,
            std::vector<Vec4f>& sums)
{
    const size_t length = columns * channels;
    const v_float32x4 rowWeight = v_setall_f32(weight);
    const Tap* tap = across.begin(0);
    for (int x = 0, width = static_cast<int>(sums.size()); x < width; ++x)
    {
        v_float32x4 sum = v_setall_f32(0);
        for (const Tap* end = across.end(x); tap != end; ++tap)
        {
            const size_t first = tap->index * channels;
            Pixel last[4] = {};
            const bool nearEnd = first + 4 > length;
            if (nearEnd)
                std::copy_n(values + first, channels, last);
            sum = v_fma(nearEnd ? loadFour(last) : loadFour(values + first), v_setall_f32(tap->weight), sum);
        }
        v_store(sums[x].val, v_fma(rounds ? asBytes(sum) : sum, rowWeight, v_load(sums[x].val)));
    }
}

/// Writes one of the network's channels, from pixels with the frame's.
class ChannelWriter
{
public:
    ChannelWriter(int depth, int frameChannels, const Picture& picture, int channel, const InputParams& params)
        : picture_(picture), channel_(channel), mean_(params.mean[channel]), scale_(params.scale[channel]),
          padValue_(params.padValue[channel]), opaque_(opaqueAlpha(depth)),
          from_(frameChannels == 1 ? 0 : frameChannel(channel, params)),
          turnsGrey_(picture.channels == 1 && frameChannels > 1), isOpaque_(channel == 3 && frameChannels < 4)
    {
    }

    /// The columns outside `shown` are padding.
    void write(int y, const std::vector<Vec4f>& pixels, Range shown) const
    {
        const auto writeEach = [&, mean = mean_, scale = scale_](Range columns, auto valueOf) {
            for (int x = columns.start; x < columns.end; ++x)
                picture_.at(channel_, y, x) = (valueOf(pixels[x]) - mean) * scale;
        };
        for (const Range& padding : {Range(0, shown.start), Range(shown.end, picture_.size.width)})
            writeEach(padding, [&](const Vec4f&) { return padValue_; });
        if (isOpaque_)
            writeEach(shown, [&](const Vec4f&) { return opaque_; });
        else if (turnsGrey_)
            writeEach(shown,
                      [](const Vec4f& pixel) { return 0.114f * pixel[0] + 0.587f * pixel[1] + 0.299f * pixel[2]; });
        else
            writeEach(shown, [&](const Vec4f& pixel) { return pixel[from_]; });
    }

private:
    const Picture& picture_;
    int channel_;
    float mean_, scale_, padValue_, opaque_;
    int from_;
    bool turnsGrey_, isOpaque_;
};

void fillPicture(const Mat& frame, const YuvFormat& format, const Picture& picture, const Placement& placement,
                 const InputParams& params)
{
    const TapTable across(placement.across, picture.size.width, placement.interpolation);
    const TapTable down(placement.down, picture.size.height, placement.interpolation);
    const Range shown = (Range(0, placement.across.resized) + placement.across.offset) & Range(0, picture.size.width);
    const bool rounds = isPillows(placement.interpolation) && frame.depth() == CV_8U;
    const bool converts = isYuv(frame.type(), format);
    const std::vector<int> columns = converts ? across.pixelsRead() : std::vector<int>();
    const auto fillRows = [&](const Range& rows) {
        std::vector<Vec4f> pixels(picture.size.width);
        std::optional<YuvRows> converted;
        if (converts)
            converted.emplace(frame, format, columns, down.mostTaps());
        for (int y = rows.start; y < rows.end; ++y)
        {
            std::fill(pixels.begin(), pixels.end(), Vec4f());
            for (const Tap* row = down.begin(y); row != down.end(y); ++row)
                if (converted)
                    addRow(converted->row(row->index), frame.cols, 4, row->weight, across, rounds, pixels);
                else
                    withPixelType(frame.depth(), [&](auto type) {
                        addRow(frame.ptr<decltype(type)>(row->index), frame.cols, frame.channels(), row->weight, across,
                               rounds, pixels);
                    });
            for (size_t x = 0; rounds && x < pixels.size(); ++x)
                v_store(pixels[x].val, asBytes(v_load(pixels[x].val)));
            for (int channel = 0; channel < picture.channels; ++channel)
                ChannelWriter(frame.depth(), pictureChannels(frame.type(), format), picture, channel, params)
                    .write(y, pixels, down.isPadding(y) ? Range(0, 0) : shown);
        }
    };
    parallel_for_(Range(0, picture.size.height), fillRows, Size2d(picture.size).area() / pixelsPerStripe);
}

void fillFrame(const Picture& picture, Mat frame, const InputParams& params)
{
    const int channels = picture.channels;
    const auto fillRows = [&](const Range& rows) {
        std::vector<float> line(static_cast<size_t>(frame.cols) * channels);
        for (int y = rows.start; y < rows.end; ++y)
        {
            for (int channel = 0; channel < channels; ++channel)
            {
                float* out = &line[channels == 1 ? 0 : frameChannel(channel, params)];
                const float factor = 1 / params.scale[channel], mean = params.mean[channel];
                for (int x = 0; x < frame.cols; ++x)
                    out[x * channels] = picture.at(channel, y, x) * factor + mean;
            }
            storeRounded(line.data(), frame.cols * channels, frame.depth(), frame.ptr(y));
        }
    };
    parallel_for_(Range(0, frame.rows), fillRows, frame.total() / pixelsPerStripe);
}

} // namespace

void fillBlob(const std::vector<Mat>& frames, const Mat& blob, const InputParams& params,
              const std::vector<YuvFormat>& formats)
{
    for (size_t index = 0; index < frames.size(); ++index)
        checkFrame(frames[index], index);
    for (size_t index = 0; index < frames.size(); ++index)
    {
        const Mat& frame = frames[index];
        const YuvFormat& format = formats.empty() ? params.yuv : formats[index];
        const Placement placement =
            place(pictureSize(frame.size(), frame.type(), format), {blob.size[3], blob.size[2]}, params);
        fillPicture(frame, format, Picture(blob, index, params.transpose), placement, params);
    }
}

void fillFrames(const Mat& blob, const std::vector<Mat>& frames, const InputParams& params)
{
    for (size_t index = 0; index < frames.size(); ++index)
        fillFrame(Picture(blob, index, params.transpose), frames[index], params);
}

} // namespace cv::oclnet::image
