#include "image/yuv.hpp"

#include "base/error.hpp"

#include <array>
#include <opencv2/core/hal/intrin.hpp>
#include <utility>

namespace cv::oclnet {
namespace image {
namespace {

/// The two samples of chroma around a pixel, along one direction.
struct Neighbours
{
    int before, after;
    float share = 0; ///< of the second

    Neighbours(int pixel, int samples, bool interpolated, bool centred) : before(pixel / 2), after(before)
    {
        if (!interpolated)
            return;
        const int quarters = std::max(2 * pixel - centred, 0);
        before = quarters / 4;
        after = std::min(before + 1, samples - 1);
        share = static_cast<float>(quarters % 4) / 4;
    }

    float blend(float first, float second) const { return first + (second - first) * share; }
};

} // namespace

void checkYuvFormat(const YuvFormat& format)
{
    if (format.layout < YUV_NONE || format.layout > YUV_I420)
        fail("yuv.layout: expected YUV_NONE, YUV_NV12 or YUV_I420, not ", format.layout);
    if (format.matrix < MATRIX_BT601 || format.matrix > MATRIX_BT2020)
        fail("yuv.matrix: expected MATRIX_BT601, MATRIX_BT709 or MATRIX_BT2020, not ", format.matrix);
    if (format.chroma < CHROMA_LEFT || format.chroma > CHROMA_REPEATED)
        fail("yuv.chroma: expected CHROMA_LEFT, CHROMA_CENTER, CHROMA_TOP_LEFT or CHROMA_REPEATED, not ",
             format.chroma);
}

Size pictureSize(Size array, int type, const YuvFormat& format)
{
    checkYuvFormat(format);
    if (!isYuv(type, format))
        return array;
    if (type != CV_8UC1 || array.width % 2 != 0 || array.height % 3 != 0)
        fail("a frame in ", format.layout == YUV_NV12 ? "NV12" : "I420",
             " is CV_8UC1, with W columns and H * 3 / 2 rows for an even W and H, and this one is ", array.width, "x",
             array.height, " of ", typeToString(type));
    return {array.width, array.height / 3 * 2};
}

YuvCoding codingOf(const YuvFormat& format)
{
    // The shares of red and of blue in luma, by YuvMatrix.
    constexpr std::array<std::pair<double, double>, 3> shares = {{{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}}};
    const auto [red, blue] = shares.at(format.matrix);
    const double green = 1 - red - blue, chromaGain = format.fullRange ? 1 : 255. / 224;
    const double blueOfU = 2 * (1 - blue) * chromaGain, redOfV = 2 * (1 - red) * chromaGain;

    YuvCoding coding;
    coding.interleaved = format.layout == YUV_NV12;
    coding.interpolated = format.chroma != CHROMA_REPEATED;
    coding.centredAcross = format.chroma == CHROMA_CENTER;
    coding.centredDown = format.chroma != CHROMA_TOP_LEFT;
    coding.black = format.fullRange ? 0 : 16;
    coding.gain = format.fullRange ? 1 : 255.f / 219;
    coding.blueOfU = static_cast<float>(blueOfU);
    coding.greenOfU = static_cast<float>(-blueOfU * blue / green);
    coding.greenOfV = static_cast<float>(-redOfV * red / green);
    coding.redOfV = static_cast<float>(redOfV);
    return coding;
}

YuvRows::YuvRows(const Mat& frame, const YuvFormat& format, const std::vector<int>& columns, int kept)
    : frame_(frame), coding_(codingOf(format)), columns_(columns), height_(frame.rows / 3 * 2),
      rows_(kept, frame.cols, CV_32FC4), held_(kept, -1)
{
}

const uchar* YuvRows::chromaRow(int plane, int row) const
{
    if (coding_.interleaved)
        return frame_.ptr(height_ + row, plane);
    const int half = plane * (height_ / 2) + row;
    return frame_.ptr(height_ + half / 2, half % 2 * (frame_.cols / 2));
}

const float* YuvRows::row(int y)
{
    auto* const pixels = rows_.ptr<float>(y % rows_.rows);
    if (std::exchange(held_[y % rows_.rows], y) == y)
        return pixels;

    const YuvCoding coding = coding_;
    const Neighbours down(y, height_ / 2, coding.interpolated, coding.centredDown);
    const uchar* const luma = frame_.ptr(y);
    const std::array upper = {chromaRow(0, down.before), chromaRow(1, down.before)};
    const std::array lower = {chromaRow(0, down.after), chromaRow(1, down.after)};
    const ptrdiff_t step = coding.interleaved ? 2 : 1;
    const v_float32x4 ofU(coding.blueOfU, coding.greenOfU, 0, 0), ofV(0, coding.greenOfV, coding.redOfV, 0);
    for (const int x : columns_)
    {
        const Neighbours across(x, frame_.cols / 2, coding.interpolated, coding.centredAcross);
        const auto chroma = [&](int plane) {
            const auto inRow = [&](const uchar* samples) {
                return across.blend(samples[across.before * step], samples[across.after * step]);
            };
            const float value = coding.interpolated ? down.blend(inRow(upper[plane]), inRow(lower[plane]))
                                                    : static_cast<float>(upper[plane][across.before * step]);
            return v_setall_f32(value - 128);
        };
        const v_float32x4 grey = v_setall_f32((static_cast<float>(luma[x]) - coding.black) * coding.gain);
        const v_float32x4 colour = v_fma(chroma(0), ofU, v_fma(chroma(1), ofV, grey));
        v_store(pixels + ptrdiff_t{4} * x, v_min(v_max(colour, v_setall_f32(0)), v_setall_f32(UCHAR_MAX)));
    }
    return pixels;
}

} // namespace image

YuvFormat::YuvFormat() : layout(YUV_NONE), matrix(MATRIX_BT709), fullRange(false), chroma(CHROMA_LEFT) {}

} // namespace cv::oclnet
