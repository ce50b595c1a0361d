// What is particular to products in pairs of halves: Winograd along one axis, and sums that keep within half's range.
#include "support/candidates.hpp"
#include "support/conv_cases.hpp"
#include "support/device.hpp"
#include "support/reference.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

constexpr const char *direct = "half-pairs 64x64x32 4x8", *winograd = "winograd-1d half-pairs 64x64x32 4x8";
const Window padded = {{3, 3}, {}, {}, {1, 1, 1, 1}};

void checkWith(const Case& conv, const std::string& name)
{
    const std::vector<opencl::Candidate> all = candidatesFor(conv, halfPairs());
    const auto found = std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.name == name; });
    ASSERT_NE(found, all.end()) << name;
    checkCandidate(conv, halfPairs(), *found);
}

Case convolution(const Tensor& x, const Tensor& weights)
{
    const int channels = weights.shape()[0];
    Case conv;
    conv.expect(conv.node(Conv{padded}, {conv.input(x), conv.constant(weights)}),
                reference::conv({padded}, x, weights, Tensor::ofFloats({channels}, std::vector<float>(channels))));
    return conv;
}

TEST(KernelHalfPairs, WinogradIsRightWithEveryTile)
{
    Random random(1);
    ConvSpec spec{onSimulator() ? Shape{1, 32, 3, 2} : Shape{2, 96, 13, 11}, onSimulator() ? 11 : 75, {padded}};
    spec.residual = Residual::BeforeActivation;
    const char* tiles = onSimulator() ? "winograd-1d half-pairs 32x64" : "winograd-1d";
    EXPECT_GE(checkEveryCandidate(convCase(spec, random), halfPairs(), tiles), onSimulator() ? 1 : 3);
}

TEST(HalfPairs, GroupsSplitsAndPoolingAreRight)
{
    Random random(2);
    checkWith(convCase({{1, 24, 4, 3}, 48, {padded, 3}}, random), direct);
    checkWith(convCase({{1, 37, 3, 4}, 13, {padded}}, random), direct + std::string(" split 3"));
    checkWith(pooledCase({{2, 9, 11, 12}, 19, {padded}}, random), direct);
}

TEST(HalfPairs, WinogradTakesAnyWindowOfThreeRowsAndAPooling)
{
    Random random(2);
    for (const Window& window : {Window{{3, 5}, {1, 2}, {1, 2}, {0, 3, 2, 1}}, {{3, 1}, {}, {}, {2, 0, 0, 0}}})
        checkWith(convCase({{2, 64, 6, 12}, 9, {window}}, random), winograd);
    for (const Shape& input : {Shape{2, 32, 11, 13}, {2, 32, 6, 4}})
        checkWith(pooledCase({input, 19, {padded}}, random), winograd);
}

TEST(HalfPairs, SumsMayPassTheLargestHalfOnTheirWay)
{
    // The second half of the channels takes away all but a little of what the first has added.
    std::vector<float> weights(8 * 64 * 9, 4.f);
    for (size_t at = 0; at < weights.size(); ++at)
        if (at / 9 % 64 >= 32)
            weights[at] = at % (64 * 9) == 63 * 9 + 4 ? -3.5f : -4.f;
    const Case conv = convolution(Tensor::ofFloats({1, 64, 4, 4}, std::vector<float>(64 * 16, 32768.f)),
                                  Tensor::ofFloats({8, 64, 3, 3}, weights));
    ASSERT_EQ(conv.expected[0].values[0], 16384);
    checkWith(conv, direct);
    checkWith(conv, winograd);
}

TEST(HalfPairs, SmallInputsAndChannelsOfSmallWeightsKeepTheirPrecision)
{
    Random random(3);
    std::vector<float> weights = random.weights({8, 64, 3, 3}).floats();
    for (size_t at = 0; at < 64 * 9; ++at)
        weights[at] *= 1000;
    Case conv = convolution(random.floats({1, 64, 5, 5}, -2e-3f, 2e-3f), Tensor::ofFloats({8, 64, 3, 3}, weights));
    // The large channel is only there to be beside the others.
    const auto [value, map] = takeOutput(conv);
    std::vector<float> gains(8, 500);
    gains[0] = 0.5f;
    const Tensor gain = Tensor::ofFloats({8, 1, 1}, gains);
    const ValueId rectified = conv.node(Unary{UnaryKind::Abs}, {value});
    conv.expect(conv.node(Binary{BinaryKind::Mul}, {rectified, conv.constant(gain)}),
                reference::binary(BinaryKind::Mul, reference::unary({UnaryKind::Abs}, map), gain));
    checkWith(conv, direct);
    checkWith(conv, winograd);
}

} // namespace
} // namespace cv::oclnet::test
