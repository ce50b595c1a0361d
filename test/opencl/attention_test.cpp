// Each kernel of attention, and the CPU path, against the definition.
#include "support/candidates.hpp"
#include "support/device.hpp"

#include <cmath>

namespace cv::oclnet::test {
namespace {

using namespace graph;

struct AttentionSpec
{
    int heads, queries, keys, depth, valueDepth;
    Tensor bias;          ///< if any
    bool guarded = false; ///< with PyTorch's where(isnan(p), 0, p)
    float queryRange = 2, keyRange = 1, leastValue = -1, largestValue = 1;
};

constexpr float scale = 0.3f;

Array attended(const AttentionSpec& spec, const Array& q, const Array& k, const Array& v)
{
    Array result({2, spec.heads, spec.queries, spec.valueDepth}, [](const Index&) { return 0; });
    const Array bias = spec.bias ? spec.bias : Tensor::ofFloats({1}, {0});
    auto to = result.values.begin();
    forEachIndex({2, spec.heads, spec.queries}, [&](const Index& i) {
        std::vector<double> weights(spec.keys);
        for (int key = 0; key < spec.keys; ++key)
        {
            for (int d = 0; d < spec.depth; ++d)
                weights[key] += scale * q.at(i[0], i[1], i[2], d) * k.at(i[0], i[1], key, d);
            weights[key] += bias[{i[0], i[1], i[2], key}];
        }
        const double largest = *std::max_element(weights.begin(), weights.end());
        double total = 0;
        for (double& weight : weights)
            total += weight = std::exp(weight - largest);
        for (int d = 0; d < spec.valueDepth; ++d, ++to)
            for (int key = 0; key < spec.keys && !(spec.guarded && std::isnan(total)); ++key)
                *to += weights[key] / total * v.at(i[0], i[1], key, d);
    });
    return result;
}

Case attentionCase(const AttentionSpec& spec, Random& random)
{
    const Tensor q = random.floats({2, spec.heads, spec.queries, spec.depth}, -spec.queryRange, spec.queryRange);
    const Tensor k = random.floats({2, spec.heads, spec.keys, spec.depth}, -spec.keyRange, spec.keyRange);
    const Tensor v = random.floats({2, spec.heads, spec.keys, spec.valueDepth}, spec.leastValue, spec.largestValue);
    Case net;
    const ValueId zero = net.constant(Tensor::ofFloats({}, {0}));
    ValueId y = net.node(MatMul{false, true}, {net.input(q), net.input(k)});
    y = net.node(Unary{UnaryKind::Affine, scale}, {y});
    if (spec.bias)
        y = net.node(Binary{BinaryKind::Add}, {y, net.input(spec.bias)});
    y = net.node(Softmax{-1}, {y});
    if (spec.guarded)
    {
        const ValueId isNaN = net.node(Binary{BinaryKind::Equal}, {net.node(Binary{BinaryKind::Equal}, {y, y}), zero});
        y = net.node(Select{}, {isNaN, zero, y});
    }
    net.expect(net.node(MatMul{}, {y, net.input(v)}), attended(spec, q, k, v));
    for (Node& node : net.graph.nodes)
        node.precision = PrecisionHint::Half;
    return net;
}

/// The first query may look at no key, the second only at the last one, and the others at about half.
Tensor maskFor(const AttentionSpec& spec, Random& random, float masked)
{
    std::vector<float> values = random.floats({spec.queries, spec.keys}).floats();
    for (int at = 0; at < spec.queries * spec.keys; ++at)
        if (at < 2 * spec.keys - 1 || (at % spec.keys != spec.keys - 1 && random.oneIn(2)))
            values[at] = masked;
    return Tensor::ofFloats({spec.queries, spec.keys}, values);
}

class KernelAttention : public testing::TestWithParam<opencl::PlanOptions>
{
protected:
    void checkSpec(const AttentionSpec& spec, bool everyCandidate = false)
    {
        const Case net = attentionCase(spec, random);
        ASSERT_EQ(describe(lower(net.graph, net.inputs).steps.back()), "Attention");
        if (everyCandidate)
            EXPECT_GT(checkEveryCandidate(net, GetParam(), "attention"), 0);
        else
            check(net, {openclTarget(GetParam())});
        if (GetParam().style == opencl::KernelStyle::Cpu && !onSimulator())
            check(net, cpuTargets());
    }

    Random random{5};
};

TEST_P(KernelAttention, EveryKernelIsRightOnRaggedSizes)
{
    checkSpec(onSimulator() ? AttentionSpec{1, 3, 67, 5, 3} : AttentionSpec{2, 70, 333, 27, 21}, !onSimulator());
}

TEST_P(KernelAttention, HeadsMayBeAsDeepAsTheLimit)
{
    if (onSimulator())
        GTEST_SKIP() << "it differs only in numbers";
    checkSpec({1, 5, 60, prim::Attention::maxDepth, 72});
}

TEST(AttentionOnWarpgroups, IsRightForBothDepths)
{
    Random random(5);
    const opencl::PlanOptions options{true, opencl::KernelStyle::TensorCores};
    const opencl::TensorCores cores = opencl::targetFor(runtime::Device::current(), options).tensorCores;
    if (!cores.warpgroups)
        GTEST_SKIP() << "the device has tensor cores, but not Hopper's";
    if (cores.localBytes < 80 << 10)
        GTEST_SKIP() << "the device has too little local memory to emulate Hopper";
    AttentionSpec masked{2, 70, 150, 61, 57};
    masked.bias = maskFor(masked, random, -INFINITY);
    for (const AttentionSpec& spec : {masked, AttentionSpec{1, 5, 60, 128, 125}})
        EXPECT_GT(checkEveryCandidate(attentionCase(spec, random), options, "attention-warpgroups"), 0);
}

TEST(AttentionInHalfPairs, IsRightAtBothEndsOfHalfsRange)
{
    Random random(5);
    const auto checkSpec = [&](const AttentionSpec& spec) {
        Case net = attentionCase(spec, random);
        net.tolerances.scale = spec.largestValue;
        EXPECT_GT(checkEveryCandidate(net, halfPairs(), "attention-half-pairs"), 0);
    };
    checkSpec({1, 40, 200, 61, 57, {}, false, 1e-3f, 1, 5e4f, 6e4f}); // even weights, whose products add up
    checkSpec({1, 40, 200, 61, 57, {}, false, 1e-3f, 3e3f, -1e-3f, 1e-3f});
    checkSpec({1, 40, 1, 61, 57, {}, false, 6e4f, 6e4f, -1, 1}); // scores far beyond half
}

TEST_P(KernelAttention, BiasesAndMasksAreHonoured)
{
    AttentionSpec spec = onSimulator() ? AttentionSpec{1, 3, 5, 4, 4} : AttentionSpec{2, 9, 130, 32, 32};
    spec.bias = maskFor(spec, random, -INFINITY);
    checkSpec(spec);
    if (onSimulator())
        return;
    spec.guarded = true;
    checkSpec(spec);
    spec.bias = maskFor(spec, random, -FLT_MAX);
    checkSpec(spec);
    spec.bias = random.floats({2, 1, 1, spec.keys}, -3, 3);
    checkSpec(spec);
}

TEST(KernelAttentionWithFewRegisters, IsRight)
{
    Random random(5);
    const opencl::PlanOptions options{false, opencl::KernelStyle::Gpu, {}, opencl::knownArchitectures().back()};
    const AttentionSpec spec = onSimulator() ? AttentionSpec{1, 3, 67, 5, 3} : AttentionSpec{2, 70, 333, 27, 21};
    ASSERT_LE(options.architecture->registersAnItem, 128);
    check(attentionCase(spec, random), {openclTarget(options)});
}

TEST(KernelAttentionWithFewRegisters, IsRightForDeepHeadsWithABias)
{
    Random random(5);
    const opencl::PlanOptions options{false, opencl::KernelStyle::Gpu, {}, opencl::knownArchitectures().back()};
    for (const int depth : {59, 91, 123})
    {
        AttentionSpec spec = {1, onSimulator() ? 3 : 70, onSimulator() ? 35 : 77, depth, depth - 2};
        spec.bias = random.floats({spec.queries, spec.keys});
        EXPECT_GT(checkEveryCandidate(attentionCase(spec, random), options, "attention-tiles"), 0);
    }
}

INSTANTIATE_TEST_SUITE_P(, KernelAttention, testing::ValuesIn(kernelStyles()), nameOfStyle);

} // namespace
} // namespace cv::oclnet::test
