#include "base/arithmetic.hpp"
#include "image/arrays.hpp"
#include "image/elementwise.hpp"
#include "image/filter.hpp"

#include <opencv2/core/hal/intrin.hpp>
#include <opencv2/core/utility.hpp>
#include <unordered_map>

namespace cv::oclnet::image {
namespace {

/// Values that are summed at a time.
constexpr int block = 32;
/// Taps that are summed apart before they join the total, so that thousands of roundings do not pile up.
constexpr size_t stretch = 64;

/// sums[i] += the sum of weights[tap] * lines[tap][i]. `count` is a multiple of `block`.
void addWeighted(const float* const* lines, const std::vector<float>& weights, int count, float* sums)
{
    const auto addBlock = [&](size_t firstTap, int index, auto... offsets) {
        std::array<v_float32x4, sizeof...(offsets)> parts = {v_setall_f32(0.f * offsets)...};
        for (size_t tap = firstTap; tap < std::min(firstTap + stretch, weights.size()); ++tap)
        {
            const v_float32x4 weight = v_setall_f32(weights[tap]);
            const float* values = lines[tap] + index;
            ((parts[offsets / 4] = v_fma(weight, v_load(values + offsets), parts[offsets / 4])), ...);
        }
        float* out = sums + index;
        (v_store(out + offsets, v_fma(v_setall_f32(1), v_load(out + offsets), parts[offsets / 4])), ...);
    };
    for (size_t firstTap = 0; firstTap < weights.size(); firstTap += stretch)
        for (int index = 0; index < count; index += block)
            addBlock(firstTap, index, 0, 4, 8, 12, 16, 20, 24, 28);
}

/// Filters one rectangle of the target: each source row that it needs across, once, and then those rows downwards.
class TileFilter
{
public:
    TileFilter(const SeparableFilter& filter, const Mat& source, Rect tile)
        : filter_(filter), source_(source), tile_(tile), channels_(source.channels()),
          count_(padTo(tile.width * channels_, block)), line_(count_ + filter.tapsX() * channels_)
    {
        for (int tap = 0; tap < filter.tapsX(); ++tap)
            shiftedLines_.push_back(&line_[tap * channels_]);
    }

    void writeTo(Mat target)
    {
        const int height = tile_.height + filter_.tapsY() - 1;
        Mat_<float> filtered(std::min(height, source_.rows + 1), count_, 0.f);
        std::unordered_map<int, float*> known;
        std::vector<const float*> rows;
        for (int row = 0; row < height; ++row)
        {
            const int y = borderInterpolate(filter_.start.y + tile_.y + row, source_.rows, filter_.border);
            float*& sums = known[y];
            if (!sums)
            {
                sums = filtered[static_cast<int>(known.size()) - 1];
                loadLine(y);
                addWeighted(shiftedLines_.data(), filter_.weightsX, count_, sums);
            }
            rows.push_back(sums);
        }
        for (int row = 0; row < tile_.height; ++row)
        {
            std::fill_n(line_.begin(), count_, filter_.delta);
            addWeighted(&rows[row], filter_.weightsY, count_, line_.data());
            storeRounded(line_.data(), tile_.width * channels_, target.depth(), target.ptr(tile_.y + row, tile_.x));
        }
    }

private:
    /// The pixels of source row `y` under the tile's taps, as floats. Row -1 is zeros.
    void loadLine(int y)
    {
        const int left = filter_.start.x + tile_.x, right = left + tile_.width + filter_.tapsX() - 1;
        const Range inside(std::max(left, 0), std::min(right, source_.cols));
        const auto at = [&](int x) { return &line_[(x - left) * channels_]; };
        if (y < 0)
            return std::fill(line_.begin(), line_.end(), 0.f);
        source_(Range(y, y + 1), inside).convertTo(Mat(1, inside.size(), CV_32FC(channels_), at(inside.start)), CV_32F);
        withPixelType(source_.depth(), [&](auto type) {
            for (const Range& outside : {Range(left, inside.start), Range(inside.end, right)})
                for (int x = outside.start; x < outside.end; ++x)
                    if (const int from = borderInterpolate(x, source_.cols, filter_.border); from >= 0)
                        std::copy_n(source_.ptr<decltype(type)>(y, from), channels_, at(x));
                    else
                        std::fill_n(at(x), channels_, 0.f);
        });
    }

    const SeparableFilter& filter_;
    const Mat& source_;
    Rect tile_;
    int channels_, count_;
    std::vector<float> line_;
    std::vector<const float*> shiftedLines_;
};

} // namespace

void applyFilter(const SeparableFilter& filter, const Mat& source, const Mat& target)
{
    const Mat result = overlap(source, target) ? Mat(target.size(), target.type()) : target;
    const Size tile(1024 / source.channels(), std::max(64, 6 * filter.tapsY()));
    const int across = blocksOf(target.cols, tile.width), down = blocksOf(target.rows, tile.height);
    parallel_for_(Range(0, across * down), [&](const Range& tiles) {
        for (int index = tiles.start; index < tiles.end; ++index)
        {
            const Rect share(Point(index % across * tile.width, index / across * tile.height), tile);
            TileFilter(filter, source, share & Rect(Point(), target.size())).writeTo(result);
        }
    });
    if (result.data != target.data)
        result.copyTo(target);
}

} // namespace cv::oclnet::image
