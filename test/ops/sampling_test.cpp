// The operations that read a map between its cells.
#include "ops/seeds.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

/// The cell that stands at a position; -1 for a zero.
int cellAt(const GridSample& op, int position, int size)
{
    if (op.outside == Outside::Zeros)
        return position >= 0 && position < size ? position : -1;
    const int edge = op.alignCorners ? 0 : 1;
    while (op.outside == Outside::Mirror && size > 1 && (position < 0 || position >= size))
        position = position < 0 ? -position - edge : 2 * (size - 1) + edge - position;
    return std::clamp(position, 0, size - 1);
}

double weightOf(ResizeMode mode, int position, double place)
{
    const double d = std::abs(position - place);
    if (mode == ResizeMode::Nearest)
        return position == std::nearbyint(place);
    if (mode == ResizeMode::Linear)
        return std::max(1 - d, 0.);
    return d <= 1 ? 1.25 * d * d * d - 2.25 * d * d + 1 : d < 2 ? -0.75 * (d * d * d - 5 * d * d + 8 * d - 4) : 0;
}

double sampled(const GridSample& op, const Array& map, int n, int c, double y, double x)
{
    double sum = 0;
    for (int row = static_cast<int>(y) - 3; row <= y + 3; ++row)
        for (int column = static_cast<int>(x) - 3; column <= x + 3; ++column)
            if (const int i = cellAt(op, row, map.shape[2]), j = cellAt(op, column, map.shape[3]); i >= 0 && j >= 0)
                sum += weightOf(op.mode, row, y) * weightOf(op.mode, column, x) * map.at(n, c, i, j);
    return sum;
}

/// The input as a convolution leaves it: in the layout and precision of a feature map.
ValueId asFeatureMap(Case& result, const Tensor& x)
{
    const int channels = x.shape()[1];
    const Tensor ones = Tensor::ofFloats({channels, 1, 1, 1}, std::vector<float>(channels, 1));
    return result.node(Conv{{}, channels}, {result.input(x), result.constant(ones)});
}

TEST(KernelGridSample, InterpolatesInEachModeInsideAndOutside)
{
    checkSeeds(
        30,
        [](Random& random) {
            const GridSample op{ResizeMode(random.between(0, 2)), Outside(random.between(0, 2)), random.oneIn(2)};
            const Tensor x = random.quarters(randomMap(random));
            // Exact in half precision, and often on the edge between two cells.
            const Tensor grid =
                random.quarters({x.shape()[0], random.between(1, 6), random.between(1, 6), 2}, random.between(1, 4));
            const Array map = x, points = grid;
            const auto place = [&](const Index& i, int part) {
                const double share = (points.at(i[0], i[2], i[3], part) + 1) / 2, size = map.shape[3 - part];
                return op.alignCorners ? share * (size - 1) : share * size - 0.5;
            };
            Case result{text("mode ", int(op.mode), ", outside ", int(op.outside), ", corners ", op.alignCorners)};
            result.expect(
                result.node(op, {random.oneIn(2) ? result.input(x) : asFeatureMap(result, x), result.input(grid)}),
                Array({map.shape[0], map.shape[1], points.shape[1], points.shape[2]},
                      [&](const Index& i) { return sampled(op, map, i[0], i[1], place(i, 1), place(i, 0)); }));
            return result;
        },
        3);
}

TEST(KernelGridSample, ReadsNothingAtPointsThatAreFarOffOrNotNumbers)
{
    Case far;
    const Tensor grid = Tensor::ofFloats({1, 1, 3, 2}, {1e30f, 0, 0, -INFINITY, NAN, NAN});
    far.expect(far.node(GridSample{}, {far.input(Random(1).floats({1, 1, 3, 3})), far.input(grid)}),
               Tensor::ofFloats({1, 1, 1, 3}, {0, 0, 0}));
    check(far);
}

TEST(DeformConv, ReadsEachTapAtItsOffset)
{
    checkSeeds(8, [](Random& random) {
        const DeformConv op{Window{{2, 3}, {random.between(1, 2), 1}, {1, random.between(1, 2)}, {1, 2, 0, 1}},
                            random.between(1, 2), random.between(1, 2)};
        const Tensor x = random.quarters({2, 4, 5, 6}), weights = random.weights({6, 4 / op.groups, 2, 3}),
                     bias = random.floats({6});
        const Shape shape = reference::conv({op.window, op.groups}, x, weights, bias).shape;
        const Tensor offsets = random.quarters(with(shape, 1, op.offsetGroups * 12)),
                     mask = random.quarters(with(shape, 1, op.offsetGroups * 6), 1);
        const Array map = x, filter = weights, moves = offsets, shares = mask, answer(shape, [&](const Index&i) {
            double sum = bias.floats()[i[1]];
            forEachIndex({4 / op.groups, 2, 3}, [&](const Index& k) {
                const int channel = i[1] / (6 / op.groups) * (4 / op.groups) + k[0];
                const int tap = channel / (4 / op.offsetGroups) * 6 + k[1] * 3 + k[2];
                const double row = i[2] * op.window.stride.y - 1 + k[1] + moves[with(i, 1, 2 * tap)];
                const double column = i[3] - 2 + k[2] * op.window.dilation.x + moves[with(i, 1, 2 * tap + 1)];
                sum += filter.at(i[1], k[0], k[1], k[2]) * shares[with(i, 1, tap)] *
                       sampled({}, map, i[0], channel, row, column);
            });
            return sum;
        });
        Case result;
        result.expect(result.node(op, {result.input(x), result.constant(weights), result.input(offsets),
                                       result.constant(bias), result.input(mask)}),
                      answer);
        return result;
    });
}

/// Where the points of one bin lie along an axis.
std::vector<double> pointsOf(const RoiAlign& op, double low, double high, int bin, int bins)
{
    const double length = std::max((high - low) * op.scale, op.halfPixel ? -INFINITY : 1.) / bins;
    std::vector<double> points(op.samples > 0 ? op.samples : static_cast<size_t>(std::ceil(length)));
    for (size_t i = 0; i < points.size(); ++i)
        points[i] = low * op.scale - (op.halfPixel ? 0.5 : 0) + (bin + (i + 0.5) / points.size()) * length;
    return points;
}

double pooled(const RoiAlign& op, const Array& map, int n, int c, const std::vector<double>& rows,
              const std::vector<double>& columns)
{
    double sum = 0, largest = rows.empty() || columns.empty() ? 0 : -INFINITY;
    for (const double y : rows)
        for (const double x : columns)
            for (int corner = 0; corner < 4; ++corner)
            {
                const double down = std::clamp(y, 0., map.shape[2] - 1.), across = std::clamp(x, 0., map.shape[3] - 1.);
                const int row = static_cast<int>(down) + corner / 2, column = static_cast<int>(across) + corner % 2;
                const bool off = y < -1 || y > map.shape[2] || x < -1 || x > map.shape[3] || row == map.shape[2] ||
                                 column == map.shape[3];
                const double term =
                    off ? 0 : (1 - std::abs(row - down)) * (1 - std::abs(column - across)) * map.at(n, c, row, column);
                sum += term;
                largest = std::max(largest, term);
            }
    return op.kind == PoolKind::Max ? largest : sum / std::max<size_t>(rows.size() * columns.size(), 1);
}

TEST(KernelRoiAlign, PoolsTheBinsOfBoxesOfAnySize)
{
    checkSeeds(16, [](Random& random) {
        const RoiAlign op{PoolKind(random.between(0, 1)),
                          {random.between(1, 3), 2},
                          random.between(0, 1) * 2,
                          random.pick<float>({1, 0.5f}),
                          random.oneIn(2)};
        const Tensor x = random.quarters(randomMap(random)), pictures = random.ints({3}, 0, x.shape()[0] - 1);
        std::vector<float> corners;
        for (const float reach : {2.f, 9.f, 90.f})
            corners.insert(corners.end(), {random.uniform(-reach, 2), random.uniform(-reach, 2),
                                           random.uniform(2, 2 + reach), random.uniform(2, 2 + reach)});
        const Array map = x, answer({3, x.shape()[1], op.size.y, op.size.x}, [&](const Index&i) {
            const float* box = &corners[4 * i[0]];
            return pooled(op, map, static_cast<int>(pictures.ints()[i[0]]), i[1],
                          pointsOf(op, box[1], box[3], i[2], op.size.y), pointsOf(op, box[0], box[2], i[3], op.size.x));
        });
        Case result;
        result.expect(result.node(op, {random.oneIn(2) ? result.input(x) : asFeatureMap(result, x),
                                       result.input(Tensor::ofFloats({3, 4}, corners)), result.input(pictures)}),
                      answer);
        result.tolerances.scale = 4; // the places are rounded at the size of the boxes
        return result;
    });
}

} // namespace
} // namespace cv::oclnet::test
