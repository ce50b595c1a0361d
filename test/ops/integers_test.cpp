// Integers that floats cannot hold.
#include "support/environment.hpp"
#include "support/reference.hpp"
#include "support/targets.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using Integers = std::vector<int64_t>;

/// Neighbours that a float cannot tell apart, the ends of the range, and the bits of a NaN and of a denormal.
const Integers large = {20240131, 20240132, -8388609, INT32_MAX, INT32_MIN + 1, 0x7f800001, 1, -1, 16777217, 20240131};
const Integers small = {2, -7, 3, 65536, 5, -1, 20240131, INT32_MAX, 2, 20240131};

Tensor listOf(const std::function<int64_t(size_t)>& valueAt, size_t count = large.size())
{
    Integers values(count);
    for (size_t index = 0; index < count; ++index)
        values[index] = static_cast<int32_t>(static_cast<uint32_t>(valueAt(index)));
    return Tensor::ofInts(values);
}

Case exactly(const std::string& description)
{
    Case result{description};
    result.tolerances = {0, 0};
    return result;
}

TEST(KernelIntegers, ArithmeticIsExactOver32Bits)
{
    Case result = exactly("arithmetic");
    const ValueId x = result.input(Tensor::ofInts(large)), y = result.input(Tensor::ofInts(small));
    const auto expect = [&](BinaryKind kind, int64_t (*compute)(int64_t, int64_t)) {
        result.expect(result.node(Cast{DataType::Int, 32}, {result.node(Binary{kind}, {x, y})}),
                      listOf([&](size_t i) { return compute(large[i], small[i]); }));
    };
    expect(BinaryKind::Add, [](int64_t a, int64_t b) { return a + b; });
    expect(BinaryKind::Sub, [](int64_t a, int64_t b) { return a - b; });
    expect(BinaryKind::Mul, [](int64_t a, int64_t b) { return a * b; });
    expect(BinaryKind::Div, [](int64_t a, int64_t b) { return a / b; });
    expect(BinaryKind::Remainder, [](int64_t a, int64_t b) { return a - a / b * b; });
    expect(BinaryKind::Modulo,
           [](int64_t a, int64_t b) { return a - (a / b - (a % b != 0 && (a < 0) != (b < 0))) * b; });
    expect(BinaryKind::Min, [](int64_t a, int64_t b) { return std::min(a, b); });
    expect(BinaryKind::Max, [](int64_t a, int64_t b) { return std::max(a, b); });
    expect(BinaryKind::Less, [](int64_t a, int64_t b) -> int64_t { return a < b; });
    expect(BinaryKind::Equal, [](int64_t a, int64_t b) -> int64_t { return a == b; });
    result.expect(result.node(Unary{UnaryKind::Abs}, {x}), listOf([](size_t i) { return std::abs(large[i]); }));
    result.expect(result.node(Cast{DataType::Int, 8, false}, {x}), listOf([](size_t i) { return large[i] & 255; }));
    result.expect(result.node(Select{}, {result.node(Binary{BinaryKind::Less}, {y, result.list({3})}), x, y}),
                  listOf([](size_t i) { return small[i] < 3 ? large[i] : small[i]; }));
    result.expect(result.node(Binary{BinaryKind::Pow},
                              {result.input(Tensor::ofInts({3, -2, 5, 7})), result.list({19, 3, 0, -1})}),
                  Tensor::ofInts({1162261467, -8, 1, 0}));
    check(result);
}

TEST(KernelIntegers, MovingSummingAndRankingKeepEveryBit)
{
    Case result = exactly("whole axes");
    const ValueId x = result.input(Tensor::ofInts(large));
    const auto sumUpTo = [](size_t last) { return std::accumulate(&large[0], &large[last] + 1, int64_t{0}); };
    result.expect(result.node(Unary{}, {x}), Tensor::ofInts(large));
    result.expect(result.node(Concat{0}, {result.node(Gather{}, {x, result.list({5, 0})}), result.list({16777219})}),
                  Tensor::ofInts({large[5], large[0], 16777219}));
    result.expect(result.node(CumSum{}, {x, result.list({0})}), listOf(sumUpTo));
    result.expect(result.node(Reduce{}, {x}), listOf([&](size_t) { return sumUpTo(9); }, 1));
    result.expect(result.node(Reduce{ReduceKind::Min}, {x}), Tensor::ofInts({INT32_MIN + 1}));
    result.expect(result.node(ScatterElements{0, ScatterKind::Add}, {x, result.list({0, 0}), result.list({1, 1})}),
                  listOf([](size_t i) { return large[i] + (i == 0 ? 2 : 0); }));
    result.expect(result.node(Pad{PadMode::Edge}, {result.node(Reshape{}, {x, result.list({1, 1, 1, 10})}),
                                                   result.list({0, 0, 0, 1, 0, 0, 0, 0})}),
                  listOf([](size_t i) { return large[i == 0 ? 0 : i - 1]; }, 11).reshaped({1, 1, 1, 11}));
    const std::vector<ValueId> best = result.node(TopK{}, {x, result.list({5})}, 2);
    result.expect(best[0], Tensor::ofInts({INT32_MAX, 0x7f800001, 20240132, 20240131, 20240131}));
    result.expect(best[1], Tensor::ofInts({3, 5, 1, 0, 9}));
    check(result);
}

TEST(WholeNumbers, AConvolutionOfWholeNumbersIsExact)
{
    Random random(1);
    Case result = exactly("convolution");
    const Tensor x = random.ints({1, 32, 24, 24}, -128, 127).converted(DataType::Float);
    const Tensor weights = random.ints({16, 32, 3, 3}, -127, 127).converted(DataType::Float);
    const Conv conv{{{3, 3}}};
    result.expect(result.node(conv, {result.input(x), result.constant(weights)}),
                  reference::conv(conv, x, weights, {}));
    result.graph.nodes.back().precision = PrecisionHint::Single;
    check(result);
}

/// Bytes of 200 and more, less a zero point, as the importer writes the factors of ConvInteger and MatMulInteger.
class ByteProduct
{
public:
    ValueId factor(const Tensor& bytes, bool isConstant)
    {
        const ValueId x = isConstant ? result.constant(bytes) : result.input(bytes);
        if (!isConstant)
            result.graph.inputs.back().bytes = ByteKind::Unsigned;
        return result.node(Dequantize{}, {x, noValue, result.constant(Tensor::ofInts({}, {zero}))});
    }

    /// `a` has a row of `depth` bytes for each row of the result, and `b` one for each column.
    void expect(const Op& op, const std::vector<ValueId>& factors, const Tensor& a, const Tensor& b, const Shape& shape)
    {
        const size_t first = result.graph.nodes.size(), rows = a.shape()[0], columns = b.shape()[0];
        const size_t depth = a.size() / rows;
        Integers sums(rows * columns);
        for (size_t at = 0; at < sums.size(); ++at)
            for (size_t k = 0; k < depth; ++k)
                sums[at] += (a.ints()[at / columns * depth + k] - zero) * (b.ints()[at % columns * depth + k] - zero);
        const ValueId rounded = result.node(Unary{UnaryKind::Round}, {result.node(op, factors)});
        result.expect(result.node(Cast{DataType::Int, 32}, {rounded}), Tensor::ofInts(shape, sums));
        for (size_t node = first; node < result.graph.nodes.size(); ++node)
            result.graph.nodes[node].precision = PrecisionHint::Single;
    }

    Tensor bytes(const Shape& shape) { return random_.ints(shape, 200, 255); }

    Case result = exactly("sums of bytes");

private:
    static constexpr int zero = 3;
    Random random_{1};
};

TEST(WholeNumbers, SumsOfBytesAreExactBeyondWhatFloatsHold)
{
    ByteProduct test;
    const Tensor map = test.bytes({2, 128, 3, 3}), filters = test.bytes({3, 128, 3, 3});
    test.expect(Conv{{{3, 3}}}, {test.factor(map, false), test.factor(filters, true)}, map, filters, {2, 3, 1, 1});
    const Tensor a = test.bytes({2, 5000}), b = test.bytes({3, 5000});
    for (const bool constantA : {false, true})
        for (const bool constantB : {false, true})
            test.expect(MatMul{false, true}, {test.factor(a, constantA), test.factor(b, constantB)}, a, b, {2, 3});
    check(test.result);
}

TEST(WholeNumbers, SumsOfBytesThatMayNotBeExactAreRefused)
{
    ByteProduct test;
    const Tensor a = test.bytes({1, 40000});
    test.expect(MatMul{false, true}, {test.factor(a, false), test.factor(a, false)}, a, a, {1, 1});
    EXPECT_TRUE(refusedWith([&] { lower(test.result.graph, test.result.inputs); }, {"node", "exactly"}));
}

} // namespace
} // namespace cv::oclnet::test
