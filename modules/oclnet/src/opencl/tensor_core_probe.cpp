#include "opencl/tensor_core_probe.hpp"

#include "base/error.hpp"
#include "opencl/chain/phases.hpp"
#include "opencl/chain/probe.hpp"
#include "opencl/hopper.hpp"
#include "opencl/second_try.hpp"
#include "runtime/buffer.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/kernel.hpp"
#include "runtime/kernel_source.hpp"

namespace cv::oclnet::opencl {
namespace {

constexpr const char* probeFile = "conv/tensor_core_probe.cl";

TensorCores runProbes(runtime::Device& device)
{
    if (const char* wanted = std::getenv("OCLNET_TENSOR_CORES"); wanted && wanted == std::string("off"))
        return {};
    // A success is always measured. The extension only spares other vendors' compilers from being fed PTX.
    if (!device.facts().hasExtension("cl_nv_device_attribute_query"))
        return {};

    const std::string key = text("probe\n", device.facts().identity(), '\n', runtime::kernelSource(probeFile),
                                 runtime::kernelSource(chainProbeFile));
    TensorCores found;
    if (const auto known = runtime::loadCachedProgram(key))
    {
        std::istringstream(*known) >> found.warpgroups >> found.localBytes >> found.chains;
        return found;
    }

    // Each generation, with a little less local memory than it has.
    for (const TensorCores features : {TensorCores{224 << 10, true}, {224 << 10}, {160 << 10}, {96 << 10}, {48 << 10}})
    {
        if (passesInTwoTries(device, [&] { return tensorCoresWork(device, features, false); }))
        {
            found = features;
            break;
        }
    }
    found.chains = found.localBytes >= chainLocalBytes &&
                   passesInTwoTries(device, [&] { return workGroupsKeepOrder(device, false); });
    runtime::storeCachedProgram(key, text(found.warpgroups, ' ', found.localBytes, ' ', found.chains));
    return found;
}

} // namespace

bool tensorCoresWork(runtime::Device& device, const TensorCores& features, bool emulated)
{
    // Small integers, so that the product is exact.
    Mat integers(128, 16, CV_32S), operands, halves, expected,
        product(features.warpgroups ? 80 : 16, 32, CV_32F, Scalar(-1));
    RNG(1).fill(integers, RNG::UNIFORM, -8, 8);
    integers.convertTo(operands, CV_32F);
    operands.convertTo(halves, CV_16F);
    gemm(operands.rowRange(1, 1 + product.rows), operands.rowRange(96, 128), 1, noArray(), 0, expected, GEMM_2_T);

    const runtime::Buffer input(device, halves.total() * halves.elemSize(), halves.data);
    const runtime::Buffer output(device, product.total() * product.elemSize(), product.data);
    auto program = runtime::ProgramSpec(probeFile).define("VEC", 8).define("GRAIN", 1);
    program.define("EMULATED", emulated).define("LOCAL_BYTES", static_cast<int>(features.localBytes));
    program.define("WARPGROUPS", features.warpgroups);
    if (features.warpgroups && !emulated)
        forHopper(program);
    try
    {
        runtime::Kernel kernel(device.programs().get(program), "probe");
        kernel.set(input.handle(), output.handle()).enqueue(device.queue(), {{128}, {128}});
        runtime::readBuffer(device.queue(), output.handle(), 0, output.bytes(), product.data);
    }
    catch (const Exception&)
    {
        return false;
    }
    return checkRange(product) && norm(product, expected, NORM_INF) == 0;
}

TensorCores probeTensorCores(runtime::Device& device)
{
    static std::mutex mutex;
    static std::map<const runtime::Device*, TensorCores> known;
    const std::lock_guard lock(mutex);
    const auto found = known.find(&device);
    return found != known.end() ? found->second : known.emplace(&device, runProbes(device)).first->second;
}

} // namespace cv::oclnet::opencl
