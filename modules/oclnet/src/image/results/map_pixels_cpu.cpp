#include "base/arithmetic.hpp"
#include "image/results/map_pixels.hpp"

#include <atomic>
#include <opencv2/core/utility.hpp>

namespace cv::oclnet::image {
namespace {

template <class Body>
void forEachRow(int rows, const Body& body)
{
    parallel_for_(Range(0, rows), [&](const Range& range) {
        for (int y = range.start; y < range.end; ++y)
            body(y);
    });
}

std::vector<Between> columnsOf(const Planes& planes, int width)
{
    std::vector<Between> columns;
    columns.reserve(width);
    for (int x = 0; x < width; ++x)
        columns.push_back(Between::columns(planes, x));
    return columns;
}

float valueAt(const Map<Mat>& map, int plane, int y, int x)
{
    const int index = map.planes.index(plane, y, x);
    return map.tensor.type() == CV_32F ? map.tensor.ptr<float>()[index]
                                       : static_cast<float>(map.tensor.ptr<int>()[index]);
}

bool isOutsideAMatte(float value)
{
    return value < -matteSlack || value > 1 + matteSlack;
}

bool holdsLogits(const Map<Mat>& map)
{
    const float* first = map.tensor.ptr<float>() + map.planes.start;
    return map.kind == MapKind::MatteOrLogits &&
           std::any_of(first, first + map.planes.width * map.planes.height, isOutsideAMatte);
}

/// The class with the best `scoreOf(class)`.
template <class Score>
int bestClass(int classes, const Score& scoreOf)
{
    int best = 0;
    float bestScore = scoreOf(0);
    for (int plane = 1; plane < classes; ++plane)
        if (const float score = scoreOf(plane); score > bestScore)
        {
            best = plane;
            bestScore = score;
        }
    return best;
}

/// `behind(y, x)` is the background's BGRA.
template <class Behind>
void blend(const Mat& frame, const Mat& matte, Mat result, const Behind& behind)
{
    const int channels = frame.channels();
    forEachRow(frame.rows, [&](int y) {
        const uchar* pixel = frame.ptr(y);
        uchar* blended = result.ptr(y);
        const auto* shares = matte.ptr<float>(y);
        for (int x = 0; x < frame.cols; ++x, pixel += channels, blended += channels)
        {
            const Vec4f back = behind(y, x);
            for (int channel = 0; channel < channels; ++channel)
                blended[channel] = saturate_cast<uchar>(back[channel] + (pixel[channel] - back[channel]) * shares[x]);
        }
    });
}

Vec4f pixelAt(const Mat& picture, int y, int x)
{
    const uchar* pixel = picture.ptr(y) + static_cast<size_t>(x) * picture.channels();
    if (picture.channels() == 1)
        return Vec4f(pixel[0], pixel[0], pixel[0], UCHAR_MAX);
    return Vec4f(pixel[0], pixel[1], pixel[2], picture.channels() == 4 ? pixel[3] : UCHAR_MAX);
}

/// A pixel counts for little as soon as the subject has a share in it, and so does a cell that the subject reaches
/// into.
Vec4f weighedCell(const Mat& frame, const Mat& matte, const Rect& cell)
{
    const auto weightOf = [](float share) { return (1 - share) * (1 - share) * (1 - share) * (1 - share) + 1e-6f; };
    Vec4f sum;
    float most = 0;
    for (int y = cell.y; y < cell.br().y; ++y)
        for (int x = cell.x; x < cell.br().x; ++x)
        {
            Vec4f pixel = pixelAt(frame, y, x);
            pixel[3] = 1;
            sum += pixel * weightOf(matte.at<float>(y, x));
            most = std::max(most, matte.at<float>(y, x));
        }
    return sum * (weightOf(most) + 0.01f);
}

} // namespace

BlurGrid::BlurGrid(Size frame, double sigmaInPixels)
    : side(std::clamp(cvRound(sigmaInPixels / 2), 1, 32)), sigma(sigmaInPixels / side)
{
    cells.width = cells.rowStep = blocksOf(frame.width, side);
    cells.height = blocksOf(frame.height, side);
    cells.across = cells.down = 1.f / static_cast<float>(side);
    cells.left = cells.top = (cells.across - 1) / 2;
}

/// Leaves for each cell its best class, or how likely that is not the background.
void HostMapPixels::summarise(const Map<Mat>& map, bool wantsClasses)
{
    cells_.create(map.planes.height, map.planes.width);
    std::atomic<bool> notFinite = false, outOfRange = false;
    forEachRow(cells_.rows, [&](int y) {
        for (int x = 0; x < cells_.cols; ++x)
        {
            const auto scoreOf = [&](int plane) {
                const float score = valueAt(map, plane, y, x);
                if (!std::isfinite(score))
                    notFinite = true;
                return score;
            };
            const int best = bestClass(map.planes.count, scoreOf);
            const float first = scoreOf(0);
            float total = 0;
            if (map.kind == MapKind::ClassNumbers && (first < 0 || first > UCHAR_MAX))
                outOfRange = true;
            for (int plane = 0; map.kind == MapKind::ClassLogits && !wantsClasses && plane < map.planes.count; ++plane)
                total += std::exp(scoreOf(plane) - scoreOf(best));
            if (map.kind == MapKind::ClassNumbers)
                cells_(y, x) = wantsClasses ? first : static_cast<float>(first != 0);
            else if (wantsClasses)
                cells_(y, x) = static_cast<float>(best);
            else
                cells_(y, x) = 1 - (map.kind == MapKind::ClassLogits ? std::exp(first - scoreOf(best)) / total : first);
        }
    });
    faults_.raise(notFinite    ? runtime::Fault::NotFinite
                  : outOfRange ? runtime::Fault::OutOfRange
                               : runtime::Fault::None);
}

void HostMapPixels::enlargeValues(const Map<Mat>& map, const Mat& result)
{
    if (hasClasses(map.kind))
    {
        summarise(map, false);
        return enlargeValues({cells_, summaryOf(map.planes), MapKind::Matte}, result);
    }
    const bool logits = holdsLogits(map);
    const std::vector<Between> columns = columnsOf(map.planes, result.cols);
    const auto cell = [&, values = map.tensor.ptr<float>()](int y, int x) { return values[map.planes.index(0, y, x)]; };
    std::atomic<bool> notFinite = false, outOfRange = false;
    Mat1f target = result;
    forEachRow(result.rows, [&](int y) {
        const Between rows = Between::rows(map.planes, y);
        for (int x = 0; x < result.cols; ++x)
        {
            const float value = interpolate(rows, columns[x], cell);
            if (!std::isfinite(value))
                notFinite = true;
            else if (map.kind == MapKind::Matte && isOutsideAMatte(value))
                outOfRange = true;
            target(y, x) = map.kind == MapKind::Values ? value
                           : logits                    ? 1 / (1 + std::exp(-value))
                                                       : std::clamp(value, 0.f, 1.f);
        }
    });
    faults_.raise(notFinite    ? runtime::Fault::NotFinite
                  : outOfRange ? runtime::Fault::OutOfRange
                               : runtime::Fault::None);
}

void HostMapPixels::enlargeClasses(const Map<Mat>& map, const Mat& result)
{
    summarise(map, true);
    const std::vector<Between> columns = columnsOf(map.planes, result.cols);
    Mat target = result;
    forEachRow(result.rows, [&](int y) {
        const Between rows = Between::rows(map.planes, y);
        for (int x = 0; x < result.cols; ++x)
        {
            const Between& across = columns[x];
            float best = cells_(rows.share < 0.5f ? rows.before : rows.after,
                                across.share < 0.5f ? across.before : across.after);
            // A class that is the best at all four cells is the best between them.
            if (map.kind != MapKind::ClassNumbers &&
                (cells_(rows.before, across.before) != best || cells_(rows.before, across.after) != best ||
                 cells_(rows.after, across.before) != best || cells_(rows.after, across.after) != best))
                best = static_cast<float>(bestClass(map.planes.count, [&](int plane) {
                    return interpolate(rows, across,
                                       [&](int row, int column) { return valueAt(map, plane, row, column); });
                }));
            if (result.type() == CV_8U)
                target.at<uchar>(y, x) = saturate_cast<uchar>(best);
            else
                target.at<ushort>(y, x) = saturate_cast<ushort>(best);
        }
    });
}

Mat HostMapPixels::matte(const Map<Mat>& map, Size frame)
{
    matte_.create(frame);
    enlargeValues(map, matte_);
    return matte_;
}

void HostMapPixels::overBlur(const Mat& frame, const Mat& matte, const BlurGrid& grid, const Mat& result)
{
    Mat4f sums(grid.size());
    forEachRow(sums.rows, [&](int y) {
        for (int x = 0; x < sums.cols; ++x)
            sums(y, x) = weighedCell(
                frame, matte, Rect(x * grid.side, y * grid.side, grid.side, grid.side) & Rect(Point(), frame.size()));
    });
    gaussianBlur(sums, sums, Size(), grid.sigma);
    const std::vector<Between> columns = columnsOf(grid.cells, frame.cols);
    blend(frame, matte, result, [&](int y, int x) {
        Vec4f colour = interpolate(Between::rows(grid.cells, y), columns[x],
                                   [&](int row, int column) { return sums(row, column); });
        colour *= 1 / colour[3];
        colour[3] = frame.channels() == 4 ? static_cast<float>(frame.at<Vec4b>(y, x)[3]) : 0;
        return colour;
    });
}

void HostMapPixels::overPicture(const Mat& frame, const Mat& matte, const Mat& picture, const Mat& result)
{
    blend(frame, matte, result, [&](int y, int x) { return pixelAt(picture, y, x); });
}

void HostMapPixels::overColour(const Mat& frame, const Mat& matte, const Scalar& colour, const Mat& result)
{
    blend(frame, matte, result, [back = Vec4f(colour)](int, int) { return back; });
}

void HostMapPixels::overNothing(const Mat& frame, const Mat& matte, const Mat& result)
{
    Mat4b target = result;
    forEachRow(frame.rows, [&](int y) {
        for (int x = 0; x < frame.cols; ++x)
            target(y, x) = pixelAt(frame, y, x).mul({1, 1, 1, matte.at<float>(y, x)});
    });
}

} // namespace cv::oclnet::image
