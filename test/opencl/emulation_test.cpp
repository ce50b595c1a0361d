// The emulation of asynchronous copies and multiplications must fail a kernel that the hardware might fail.
#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/kernel_source.hpp"

#include <gtest/gtest.h>

namespace cv::oclnet::test {
namespace {

/// What the kernel below gets wrong.
enum Fault
{
    None,
    NoWaitForCopies,
    LenientWaitForCopies,
    NoCommitOfCopies,
    CopyOntoOperands,
    NoWaitForProducts,
    NoCommitOfProducts
};

/// Two batches of copies bring two stages of ones. The first stage is multiplied, so each sum is the depth, 16.
constexpr const char* multiplyOnes = R"(
kernel void multiplyOnes(global const half* ones, global float* results, int fault)
{
    local Row stages[2][128];
    TRACK_COPIES_AND_PRODUCTS;
    const int item = get_local_id(0);
    for (int stage = 0; stage < 2; ++stage)
    {
        copyChunk(chunkOf(stages[stage], item, 0), ones, 16);
        copyChunk(chunkOf(stages[stage], item, 1), ones, 16);
        if (stage == 0 || fault != NO_COMMIT_OF_COPIES)
            commitCopies();
    }
    if (fault != NO_WAIT_FOR_COPIES)
        waitForCopies(fault == LENIENT_WAIT_FOR_COPIES ? 2 : 1);
    barrier(CLK_LOCAL_MEM_FENCE);

    float sums[LANE_SUMS] = {};
    beginMultiplying();
    startMultiplying(sums, stages[0], 0, stages[0] + 64, 0);
    if (fault != NO_COMMIT_OF_PRODUCTS)
        commitMultiplying();
    barrier(CLK_LOCAL_MEM_FENCE);
    if (fault == COPY_ONTO_OPERANDS)
        copyChunk(chunkOf(stages[0], item, 0), ones, 16);
    if (fault != NO_WAIT_FOR_PRODUCTS)
        waitForMultiplying();
    results[item] = sums[0];
})";

bool sumsAreRight(Fault fault)
{
    const auto device = runtime::Device::current();
    const auto program = runtime::buildProgram(
        device->context(), device->facts().id, "the test's kernel",
        runtime::kernelSource("include/warpgroups.cl") + multiplyOnes,
        text("-DVEC=8 -DGRAIN=1 -DEMULATED=1 -DWARP_COLUMNS=32 -DNO_WAIT_FOR_COPIES=", NoWaitForCopies,
             " -DLENIENT_WAIT_FOR_COPIES=", LenientWaitForCopies, " -DNO_COMMIT_OF_COPIES=", NoCommitOfCopies,
             " -DCOPY_ONTO_OPERANDS=", CopyOntoOperands, " -DNO_WAIT_FOR_PRODUCTS=", NoWaitForProducts,
             " -DNO_COMMIT_OF_PRODUCTS=", NoCommitOfProducts));
    const std::vector<cl_half> ones(8, 0x3c00);
    std::vector<float> sums(128);
    const runtime::Buffer input(*device, ones.size() * sizeof(cl_half), ones.data());
    const runtime::Buffer output(*device, sums.size() * sizeof(float));
    runtime::Kernel(program.get(), "multiplyOnes")
        .set(input.handle(), output.handle(), int{fault})
        .enqueue(device->queue(), {{128}, {128}});
    runtime::readBuffer(device->queue(), output.handle(), 0, output.bytes(), sums.data());
    return sums == std::vector<float>(128, 16);
}

TEST(EmulatedTensorCores, FailAKernelThatDoesNotWaitAsItMust)
{
    EXPECT_TRUE(sumsAreRight(None));
    for (const Fault fault : {NoWaitForCopies, LenientWaitForCopies, NoCommitOfCopies, CopyOntoOperands,
                              NoWaitForProducts, NoCommitOfProducts})
        EXPECT_FALSE(sumsAreRight(fault)) << "fault " << fault;
}

} // namespace
} // namespace cv::oclnet::test
