#include "opencl/tensor_core_probe.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/kernel.hpp"
#include "runtime/kernel_source.hpp"

namespace cv::oclnet::opencl {
namespace {

constexpr const char* probeFile = "conv/tensor_core_probe.cl";

size_t runProbes(runtime::Device& device)
{
    // A success is always measured. The extension only spares other vendors' compilers from being fed PTX.
    if (!device.facts().hasExtension("cl_nv_device_attribute_query"))
        return 0;

    const std::string key = text("probe\n", device.facts().identity(), '\n', runtime::kernelSource(probeFile));
    if (const auto known = runtime::loadCachedProgram(key))
        return std::strtoul(known->c_str(), nullptr, 10);

    size_t found = 0;
    for (const size_t kibibytes : {224, 160, 96, 48}) // just under what each generation has
    {
        if (tensorCoresWork(device, kibibytes << 10, false))
        {
            found = kibibytes << 10;
            break;
        }
    }
    runtime::storeCachedProgram(key, std::to_string(found));
    return found;
}

} // namespace

bool tensorCoresWork(runtime::Device& device, size_t localBytes, bool emulated)
{
    // Small integers, so that the product is exact.
    Mat integers(32, 16, CV_32S), operands, halves, expected, product(16, 16, CV_32F, Scalar(-1));
    RNG(1).fill(integers, RNG::UNIFORM, -8, 8);
    integers.convertTo(operands, CV_32F);
    operands.convertTo(halves, CV_16F);
    gemm(operands.rowRange(0, 16), operands.rowRange(16, 32), 1, noArray(), 0, expected, GEMM_2_T);

    const runtime::Buffer input(device, halves.total() * halves.elemSize(), halves.data);
    const runtime::Buffer output(device, product.total() * product.elemSize(), product.data);
    auto program = runtime::ProgramSpec(probeFile).define("VEC", 8).define("GRAIN", 1);
    program.define("EMULATED", emulated).define("LOCAL_BYTES", static_cast<int>(localBytes));
    try
    {
        runtime::Kernel kernel(device.programs().get(program), "probe");
        kernel.set(input.handle(), output.handle()).enqueue(device.queue(), {{32}, {32}});
        runtime::readBuffer(device.queue(), output.handle(), 0, output.bytes(), product.data);
    }
    catch (const Exception&)
    {
        return false;
    }
    return checkRange(product) && norm(product, expected, NORM_INF) == 0;
}

size_t probeTensorCores(runtime::Device& device)
{
    static std::mutex mutex;
    static std::map<const runtime::Device*, size_t> known;
    const std::lock_guard lock(mutex);
    const auto found = known.find(&device);
    return found != known.end() ? found->second : known.emplace(&device, runProbes(device)).first->second;
}

} // namespace cv::oclnet::opencl
