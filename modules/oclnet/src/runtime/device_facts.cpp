#include "runtime/device_facts.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cv::oclnet::runtime {
namespace {

template <class T>
T deviceValue(cl_device_id device, cl_device_info what)
{
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles
    check(clGetDeviceInfo(device, what, sizeof(T), &value, nullptr), "clGetDeviceInfo");
    return value;
}

std::string deviceString(cl_device_id device, cl_device_info what)
{
    return queryString([&](auto... rest) { return clGetDeviceInfo(device, what, rest...); }, "clGetDeviceInfo");
}

std::vector<size_t> deviceSizes(cl_device_id device, cl_device_info what)
{
    size_t bytes = 0;
    check(clGetDeviceInfo(device, what, 0, nullptr, &bytes), "clGetDeviceInfo");
    std::vector<size_t> sizes(bytes / sizeof(size_t));
    check(clGetDeviceInfo(device, what, bytes, sizes.data(), nullptr), "clGetDeviceInfo");
    return sizes;
}

/// Work-groups are rows or rectangles: no kernel has more than one work-item along the third axis.
int largestWorkGroup(cl_device_id device)
{
    const std::vector<size_t> axes = deviceSizes(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const auto total = deviceValue<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    return static_cast<int>(std::min<size_t>({total, axes.at(0), axes.at(1), INT32_MAX}));
}

bool computesInHalf(const DeviceFacts& device)
{
    // NVIDIA's compiler has the arithmetic, though its driver does not list it.
    if (device.hasExtension("cl_nv_device_attribute_query"))
        return true;
    constexpr cl_device_info halfConfig = 0x1033; // CL_DEVICE_HALF_FP_CONFIG
    constexpr cl_device_fp_config needed = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    return device.hasExtension("cl_khr_fp16") &&
           (deviceValue<cl_device_fp_config>(device.id, halfConfig) & needed) == needed;
}

/// 12 for "OpenCL C 1.2 and whatever the vendor adds".
int versionIn(const std::string& answer)
{
    const size_t dot = answer.find('.');
    return dot == std::string::npos || dot == 0 ? 0 : (answer[dot - 1] - '0') * 10 + (answer[dot + 1] - '0');
}

/// The handles that `list(capacity, data, count)` gives. OpenCL reports "there are none" as an error.
template <class Handle, class List>
std::vector<Handle> listHandles(const List& list)
{
    cl_uint count = 0;
    if (list(0, nullptr, &count) != CL_SUCCESS || count == 0)
        return {};
    std::vector<Handle> handles(count);
    check(list(count, handles.data(), nullptr), "listing OpenCL devices");
    return handles;
}

} // namespace

bool DeviceFacts::hasExtension(const std::string& extension) const
{
    return (" " + extensions + " ").find(" " + extension + " ") != std::string::npos;
}

std::string DeviceFacts::lack() const
{
    if (languageVersion < 12)
        return "OpenCL C 1.2";
    if (embeddedProfile && !hasExtension("cles_khr_int64"))
        return "64-bit integers, which its embedded profile leaves out";
    // What the full profile promises.
    if (maxArgumentBytes < 1024)
        return text("room for 1,024 bytes of a kernel's arguments; it has ", maxArgumentBytes);
    return {};
}

std::string DeviceFacts::identity() const
{
    return text(platformName, " | ", name, " | ", version, " | ", driver);
}

DeviceFacts queryDevice(cl_device_id device)
{
    DeviceFacts facts;
    facts.id = device;
    facts.platform = deviceValue<cl_platform_id>(device, CL_DEVICE_PLATFORM);
    facts.platformName =
        queryString([&](auto... rest) { return clGetPlatformInfo(facts.platform, CL_PLATFORM_NAME, rest...); },
                    "clGetPlatformInfo");
    facts.name = deviceString(device, CL_DEVICE_NAME);
    facts.vendor = deviceString(device, CL_DEVICE_VENDOR);
    facts.version = deviceString(device, CL_DEVICE_VERSION);
    facts.driver = deviceString(device, CL_DRIVER_VERSION);
    facts.extensions = deviceString(device, CL_DEVICE_EXTENSIONS);

    const auto type = deviceValue<cl_device_type>(device, CL_DEVICE_TYPE);
    facts.isCpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    facts.isGpu = (type & CL_DEVICE_TYPE_GPU) != 0;
    facts.vendorId = deviceValue<cl_uint>(device, CL_DEVICE_VENDOR_ID);
    facts.sharesHostMemory = deviceValue<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    facts.embeddedProfile = deviceString(device, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE";
    // OpenCL 1.0 does not know the second question.
    facts.languageVersion =
        versionIn(facts.version) <= 10 ? 10 : versionIn(deviceString(device, CL_DEVICE_OPENCL_C_VERSION));
    facts.computeUnits = static_cast<int>(deviceValue<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    facts.floatVectorWidth = static_cast<int>(deviceValue<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
    if (facts.hasExtension("cl_intel_required_subgroup_size"))
    {
        constexpr cl_device_info subgroupSizes = 0x4108; // CL_DEVICE_SUB_GROUP_SIZES_INTEL
        if (const std::vector<size_t> sizes = deviceSizes(device, subgroupSizes); !sizes.empty())
            facts.smallestSubgroup = static_cast<int>(*std::min_element(sizes.begin(), sizes.end()));
    }
    facts.maxWorkGroupSize = largestWorkGroup(device);
    facts.maxArgumentBytes = deviceValue<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
    facts.localMemoryBytes = deviceValue<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
    facts.globalMemoryBytes = deviceValue<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts.maxBufferBytes = deviceValue<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    facts.computesInHalf = computesInHalf(facts);
    return facts;
}

void requireUsable(const DeviceFacts& device)
{
    if (const std::string lack = device.lack(); !lack.empty())
        raise(Error::OpenCLInitError, text("the OpenCL device \"", device.name, "\" lacks ", lack,
                                           "; choose another with selectDevice, or the CPU path"));
}

std::vector<DeviceFacts> listDevices()
{
    std::vector<DeviceFacts> devices;
    for (cl_platform_id platform : listHandles<cl_platform_id>(clGetPlatformIDs))
    {
        const auto list = [&](auto... rest) { return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...); };
        for (cl_device_id device : listHandles<cl_device_id>(list))
            if (deviceValue<cl_bool>(device, CL_DEVICE_AVAILABLE) &&
                deviceValue<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE))
                devices.push_back(queryDevice(device));
    }
    return devices;
}

} // namespace cv::oclnet::runtime
