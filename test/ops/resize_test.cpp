#include "ops/seeds.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

double cubicWeight(double distance, double a)
{
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

/// One axis of a Resize, by ONNX's definition.
struct ResizedAxis
{
    Resize op;
    int size, outputs;
    double scale;

    double coordinateOf(int output) const
    {
        const double halfPixel = (output + 0.5) / scale - 0.5;
        switch (op.coordinates)
        {
        case ResizeCoordinates::HalfPixel: return halfPixel;
        case ResizeCoordinates::HalfPixelSymmetric: return halfPixel + (size - outputs / scale) / 2;
        case ResizeCoordinates::PytorchHalfPixel: return outputs > 1 ? halfPixel : 0;
        case ResizeCoordinates::TfHalfPixelForNearest: return halfPixel + 0.5;
        case ResizeCoordinates::AlignCorners: return outputs > 1 ? output * (size - 1.) / (outputs - 1) : 0;
        case ResizeCoordinates::Asymmetric: return output / scale;
        }
        return NAN;
    }

    int nearestTo(double coordinate) const
    {
        // A coordinate is a ratio of small numbers, so one that is this near a boundary lies on it.
        const double x = std::round(coordinate * 1e9) / 1e9;
        const double nearest[] = {std::ceil(x - 0.5), std::floor(x + 0.5), std::floor(x), std::ceil(x)};
        return static_cast<int>(nearest[static_cast<int>(op.rounding)]);
    }

    double sample(int output, const std::function<double(int)>& valueAt) const
    {
        const double x = coordinateOf(output), squeeze = op.antialias ? std::min(scale, 1.) : 1;
        if (op.mode == ResizeMode::Nearest)
            return valueAt(std::clamp(nearestTo(x), 0, size - 1));
        double sum = 0, total = 0;
        for (int i = static_cast<int>(x - 2 / squeeze) - 1; i <= x + 2 / squeeze; ++i)
        {
            if (op.excludeOutside && (i < 0 || i >= size))
                continue;
            const double distance = std::abs(i - x) * squeeze;
            const double weight =
                op.mode == ResizeMode::Cubic ? cubicWeight(distance, op.cubicA) : std::max(1 - distance, 0.);
            sum += weight * valueAt(std::clamp(i, 0, size - 1));
            total += weight;
        }
        return sum / total;
    }
};

Case resizeCase(Random& random, Resize op)
{
    using Coordinates = ResizeCoordinates;
    op.coordinates = random.pick<Coordinates>({Coordinates::HalfPixel, Coordinates::HalfPixelSymmetric,
                                               Coordinates::PytorchHalfPixel, Coordinates::AlignCorners,
                                               Coordinates::Asymmetric, op.coordinates});
    const Tensor x = random.floats(random.oneIn(4) ? randomShape(random, 2) : randomMap(random));
    const bool byScales = op.coordinates != Coordinates::AlignCorners && random.oneIn(2);
    const int rank = rankOf(x.shape());
    op.axes = random.oneIn(4) ? std::vector<int>{random.between(0, rank - 1)} : std::vector<int>{rank - 2, rank - 1};

    Array answer = x;
    std::vector<float> scales;
    std::vector<int> sizes;
    for (const int axis : op.axes)
    {
        const int size = x.shape()[axis];
        scales.push_back(random.pick<float>({size > 1 ? 0.5f : 1, size > 1 ? 0.75f : 1, 1.5f, 2}));
        sizes.push_back(byScales ? static_cast<int>(size * scales.back()) : random.between(1, 2 * size));
        const ResizedAxis resized{op, size, sizes.back(), byScales ? scales.back() : double(sizes.back()) / size};
        answer = Array(with(answer.shape, axis, sizes.back()), [&](const Index& i) {
            return resized.sample(i[axis], [&](int position) { return answer[with(i, axis, position)]; });
        });
    }
    Case result{text("coordinates ", int(op.coordinates), ", rounding ", int(op.rounding),
                     byScales ? ", by scales" : ", by sizes")};
    const ValueId input = result.input(x);
    result.expect(byScales ? result.node(op, {input, result.constant(Tensor::ofFloats({rankOf(sizes)}, scales))})
                           : result.node(op, {input, noValue, result.list(sizes)}),
                  answer);
    return result;
}

TEST(KernelResize, TakesTheNearestCellByEachRule)
{
    checkSeeds(30, [](Random& random) {
        return resizeCase(random, {ResizeMode::Nearest, ResizeCoordinates::TfHalfPixelForNearest,
                                   NearestRounding(random.between(0, 3))});
    });
}

TEST(KernelResize, InterpolatesWithOrWithoutAntialiasing)
{
    checkSeeds(30, [](Random& random) {
        Resize op{random.oneIn(2) ? ResizeMode::Linear : ResizeMode::Cubic};
        op.cubicA = random.pick<float>({-0.75f, -0.5f});
        op.excludeOutside = random.oneIn(3);
        op.antialias = random.oneIn(3);
        return resizeCase(random, op);
    });
}

// A CPU device has another kernel for these.
TEST(Resize, EnlargesAndPadsLargeMaps)
{
    Random random(1);
    for (const Shape& shape : {Shape{2, 16, 23, 25}, Shape{1, 11, 31, 35}, Shape{1, 1, 41, 51}})
    {
        const Resize op{ResizeMode::Linear, ResizeCoordinates::Asymmetric};
        const Tensor x = random.floats(shape);
        Array enlarged = x;
        for (const int axis : {2, 3})
            enlarged = Array(with(enlarged.shape, axis, 2 * shape[axis]), [&](const Index& i) {
                return ResizedAxis{op, shape[axis], 2 * shape[axis], 2}.sample(
                    i[axis], [&](int position) { return enlarged[with(i, axis, position)]; });
            });
        Case result;
        const ValueId resized = result.node(op, {result.input(x), noValue, result.list(enlarged.shape)});
        result.expect(result.node(Pad{}, {resized, result.list({0, 0, 1, 0, 0, 0, 0, 2})}),
                      Array({shape[0], shape[1], enlarged.shape[2] + 1, enlarged.shape[3] + 2}, [&](const Index& i) {
                          return i[2] > 0 && i[3] < enlarged.shape[3] ? enlarged[with(i, 2, i[2] - 1)] : 0;
                      }));
        check(result);
    }
}

} // namespace
} // namespace cv::oclnet::test
