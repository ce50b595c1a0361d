// The guard zones that all other tests rely on must see an overrun. These plans have one planted.
#include "opencl/device_plan.hpp"
#include "support/environment.hpp"
#include "support/guarded_array.hpp"

#include <gtest/gtest-spi.h>

namespace cv::oclnet::test {
namespace {

using opencl::Storage;

constexpr int length = 64;

template <class T>
std::string bytesOf(T value)
{
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

/// Of the elements that a copy moves, beyond those that it should.
struct Overrun
{
    int before = 0, after = 0;
};

/// Copies an input to the arena, on inside the arena, and to an output. The copy into storage `faulty` overruns.
void runCopies(int faulty, const Overrun& overrun)
{
    opencl::Blueprint blueprint;
    for (const Storage::Kind kind :
         {Storage::Kind::Input, Storage::Kind::Arena, Storage::Kind::Arena, Storage::Kind::Output})
    {
        const int id = static_cast<int>(blueprint.storages.size());
        blueprint.storages.push_back({kind, opencl::ElementType::Float, length * sizeof(float), id - 1, id});
    }
    blueprint.inputs = {{0}};
    blueprint.outputs = {{3}};

    const auto program = runtime::ProgramSpec("generated").withGenerated(std::make_shared<const std::string>(R"(
        kernel void overrun(global float* to, int toOffset, global const float* from, int fromOffset, int first, int end)
        {
            for (int i = first; i < end; ++i)
                to[toOffset + i] = from[fromOffset + i];
        })"));
    for (int to = 1; to <= 3; ++to)
    {
        const Overrun more = to == faulty ? overrun : Overrun();
        blueprint.launches.push_back({program,
                                      "overrun",
                                      {},
                                      {opencl::MemoryArgument{to, 0}, opencl::MemoryArgument{to - 1, 0},
                                       bytesOf(-more.before), bytesOf(length + more.after)},
                                      {"copy " + std::to_string(to)}});
    }

    const auto device = runtime::Device::current();
    opencl::ConstantStore constants;
    const auto plan =
        realize(blueprint, opencl::targetFor(device, {}), device, constants, std::make_shared<opencl::Arena>());
    plan->guard();
    const graph::Tensor values = graph::Tensor::ofFloats({length}, std::vector<float>(length, 3));
    GuardedArray input({{length}}, values), output({{length}});
    plan->run({input.onDevice(*device)}, {output.onDevice(*device)});
    EXPECT_EQ(output.read().floats(), values.floats());
}

TEST(GuardZones, LetARightPlanPass)
{
    runCopies(0, {});
}

TEST(GuardZones, NameTheKernelThatOverrunsAnIntermediateTensor)
{
    EXPECT_TRUE(refusedWith([] { runCopies(1, {1, 0}); }, {"copy 1", "kernel overrun writes before"}));
    EXPECT_TRUE(refusedWith([] { runCopies(2, {0, 1}); }, {"copy 2", "kernel overrun writes after"}));
}

TEST(GuardZones, SeeAKernelOverrunTheCallersArray)
{
    if (runtime::Device::current()->facts().isGpu)
        GTEST_SKIP() << "with NVIDIA's driver, a write past a sub-buffer does not show in its parent";
    EXPECT_NONFATAL_FAILURE(runCopies(3, {1, 0}), "written before an array");
    EXPECT_NONFATAL_FAILURE(runCopies(3, {0, 1}), "written after an array");
}

} // namespace
} // namespace cv::oclnet::test
