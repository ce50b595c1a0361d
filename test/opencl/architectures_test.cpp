// What other vendors' GPUs get: their records, their matrix units as emulated, and the kernels for few registers.
#include "opencl/subgroups.hpp"
#include "opencl/tuning/matrix_unit_trial.hpp"
#include "support/candidates.hpp"
#include "support/conv_cases.hpp"
#include "support/device.hpp"

#include <set>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using opencl::Architecture;
using opencl::Candidate;
using opencl::MatrixUnit;

runtime::DeviceFacts gpu(unsigned vendorId, const char* name, const char* extensions = "", int smallestSubgroup = 0)
{
    runtime::DeviceFacts device;
    device.isGpu = true;
    device.vendorId = vendorId;
    device.name = name;
    device.extensions = extensions;
    device.smallestSubgroup = smallestSubgroup;
    return device;
}

constexpr const char* xmx = "cl_khr_fp16 cl_intel_subgroup_matrix_multiply_accumulate";

opencl::PlanOptions planFor(const Architecture& architecture, bool half)
{
    return {half, opencl::KernelStyle::Gpu, {}, &architecture};
}

const Architecture& irisXe()
{
    return opencl::architectureOf(gpu(0x8086, "Intel(R) Iris(R) Xe Graphics"));
}

ConvSpec ragged(Shape input, int outChannels, int groups = 1)
{
    return {std::move(input), outChannels, {{{3, 3}, {}, {}, {1, 1, 1, 1}}, groups}, {UnaryKind::LeakyRelu, 0.1f}};
}

TEST(Architectures, AreKnownByWhatTheDriversSay)
{
    const auto nameOf = [](const runtime::DeviceFacts& device) { return opencl::architectureOf(device).name; };
    EXPECT_STREQ(nameOf(gpu(0x10de, "NVIDIA GeForce RTX 4090")), "NVIDIA");
    EXPECT_STREQ(irisXe().name, "Intel Xe-LP");
    EXPECT_STREQ(nameOf(gpu(0x8086, "Intel(R) Arc(TM) A770 Graphics", xmx, 8)), "Intel Xe-HPG");
    EXPECT_STREQ(nameOf(gpu(0x8086, "Intel(R) Arc(TM) B580 Graphics", xmx, 16)), "Intel Xe2");
    EXPECT_STREQ(nameOf(gpu(0x1002, "gfx90c:xnack-")), "AMD GCN");
    EXPECT_STREQ(nameOf(gpu(0x1002, "gfx1030")), "AMD RDNA 2");
    EXPECT_STREQ(nameOf(gpu(0x1002, "AMD Radeon RX 7900 XT (radeonsi, navi31, LLVM 19.1.7)")), "AMD RDNA 3");
    EXPECT_STREQ(nameOf(gpu(0x1002, "gfx1201")), "AMD RDNA 4");
    EXPECT_STREQ(nameOf(gpu(0x13b5, "Mali-G610")), "another GPU");
}

TEST(Architectures, CountIntelsVectorEnginesAsTheCoresThatTheyMake)
{
    runtime::DeviceFacts device = gpu(0x8086, "Intel(R) Arc(TM) A770 Graphics", xmx, 8);
    device.computeUnits = 512;
    EXPECT_EQ(opencl::plainTarget(device, {}).computeUnits, 32);
}

TEST(Architectures, WithFewRegistersAreNotOfferedTheLargestTile)
{
    Random random(1);
    const Case conv = convCase(ragged({1, 16, 9, 9}, 16), random);
    const auto offersIt = [&](const Architecture& architecture) {
        const std::vector<Candidate> all = candidatesFor(conv, planFor(architecture, false));
        return std::any_of(all.begin(), all.end(), [](auto& one) { return one.name == "gemm 128x64x16 8x8"; });
    };
    EXPECT_TRUE(offersIt(opencl::referenceArchitecture()));
    EXPECT_FALSE(offersIt(irisXe()));
}

TEST(Architectures, WithFewRegistersGetWinogradRight)
{
    Random random(2);
    ConvSpec spec = ragged({2, 16, 9, 7}, 11);
    EXPECT_EQ(checkEveryCandidate(pooledCase(spec, random), planFor(irisXe(), false), "winograd gemm 64x64"), 1);
    spec.residual = Residual::BeforeActivation;
    EXPECT_EQ(checkEveryCandidate(convCase(spec, random), planFor(irisXe(), false), "winograd gemm 64x64"), 1);
}

class KernelMatrixUnits : public testing::TestWithParam<const Architecture*>
{
protected:
    static opencl::PlanOptions options() { return planFor(*GetParam(), true); }

    /// The unit's own: those that the same GPU would not get without it.
    static std::vector<Candidate> candidates(const Case& testCase)
    {
        Architecture without = *GetParam();
        without.matrixUnit = MatrixUnit::None;
        std::set<std::string> others;
        for (const Candidate& candidate : candidatesFor(testCase, planFor(without, true)))
            others.insert(candidate.name);
        std::vector<Candidate> own = candidatesFor(testCase, options());
        own.erase(std::remove_if(own.begin(), own.end(), [&](auto& one) { return others.count(one.name) > 0; }),
                  own.end());
        std::sort(own.begin(), own.end(), [](auto& a, auto& b) { return a.name < b.name; });
        return own;
    }

    Random random{3};
};

TEST_P(KernelMatrixUnits, EveryTileIsRight)
{
    ConvSpec spec = onSimulator() ? ragged({1, 5, 2, 3}, 11) : ragged({2, 21, 13, 11}, 75);
    spec.residual = Residual::BeforeActivation;
    const Case conv = convCase(spec, random);
    std::set<std::string> tiles;
    for (const Candidate& candidate : candidates(conv))
        if (tiles.insert(candidate.programs[0]).second && (!onSimulator() || tiles.size() == 1))
            checkCandidate(conv, options(), candidate);
    EXPECT_EQ(tiles.size(), 3U);
}

TEST_P(KernelMatrixUnits, GroupsSplitsPoolingAndComputedMatricesAreRight)
{
    if (onSimulator())
        GTEST_SKIP() << "the kernel is the same";
    const auto checkFirst = [](const Case& testCase, bool split) {
        const std::vector<Candidate> all = candidates(testCase);
        const auto found = std::find_if(all.begin(), all.end(), [&](const Candidate& one) {
            return (one.name.find("split") != std::string::npos) == split;
        });
        ASSERT_NE(found, all.end());
        checkCandidate(testCase, options(), *found);
    };
    checkFirst(convCase(ragged({1, 24, 4, 3}, 48, 3), random), false);
    checkFirst(convCase(ragged({1, 37, 3, 4}, 13), random), true);
    checkFirst(pooledCase(ragged({2, 9, 11, 12}, 19), random), false);

    const Tensor a = random.floats({3, 37, 41}), b = random.floats({3, 41, 21}, -0.1f, 0.1f);
    Case product;
    product.expect(product.node(MatMul{}, {product.input(a), product.input(b)}),
                   Array({3, 37, 21}, [left = Array(a), right = Array(b)](const Index& i) {
                       double sum = 0;
                       for (int k = 0; k < 41; ++k)
                           sum += left[{i[0], i[1], k}] * right[{i[0], k, i[2]}];
                       return sum;
                   }));
    product.graph.nodes.back().precision = PrecisionHint::Half;
    checkFirst(product, false);
}

/// Pairs of halves have tests of their own.
std::vector<const Architecture*> withMatrixUnits()
{
    std::vector<const Architecture*> all = opencl::knownArchitectures();
    all.erase(
        std::remove_if(all.begin(), all.end(), [](auto* one) { return one->matrixUnit == MatrixUnit::HalfPairs; }),
        all.end());
    return all;
}

INSTANTIATE_TEST_SUITE_P(, KernelMatrixUnits, testing::ValuesIn(withMatrixUnits()));

TEST(Subgroups, PassTheirProbeOnADeviceThatClaimsThem)
{
    runtime::Device& device = *runtime::Device::current();
    EXPECT_EQ(opencl::provenSubgroup(device), opencl::claimedSubgroup(device.facts()));
    EXPECT_EQ(opencl::claimedSubgroup(gpu(0x8086, "Arc", "cl_intel_subgroups", 16)), 16);
    EXPECT_EQ(opencl::claimedSubgroup(gpu(0x1002, "AMD Radeon (radeonsi, navi31)")), 0);
}

TEST(MatrixUnitTrial, FindsPairsOfHalvesRight)
{
    const opencl::MatrixUnitTrial trial = tryMatrixUnit(runtime::Device::current(), irisXe());
    EXPECT_EQ(trial.fault, "");
    EXPECT_GT(trial.speedup, 0) << "it has no tile for the pooled layer, which must not count against it";
    EXPECT_NE(trial.speedup, 1) << "nothing was timed";
}

TEST(MatrixUnitTrial, FindsAnEmulationRightAndPassesOnlyAGain)
{
    const opencl::MatrixUnitTrial trial =
        tryMatrixUnit(runtime::Device::current(), opencl::architectureOf(gpu(0x8086, "Arc", xmx, 16)));
    EXPECT_EQ(trial.fault, "");
    EXPECT_GT(trial.speedup, 0);
    EXPECT_FALSE((opencl::MatrixUnitTrial{"", 0.9}.passed()));
    EXPECT_FALSE((opencl::MatrixUnitTrial{"its result is off", 3}.passed()));
    EXPECT_TRUE((opencl::MatrixUnitTrial{"", 1.1}.passed()));
}

} // namespace
} // namespace cv::oclnet::test
