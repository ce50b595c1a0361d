#include "runtime/device_facts.hpp"

#include "base/error.hpp"

#include <algorithm>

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
    facts.computeUnits = static_cast<int>(deviceValue<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    facts.floatVectorWidth = static_cast<int>(deviceValue<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
    facts.maxWorkGroupSize =
        static_cast<int>(std::min<size_t>(deviceValue<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), INT32_MAX));
    facts.localMemoryBytes = deviceValue<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
    facts.globalMemoryBytes = deviceValue<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts.maxBufferBytes = deviceValue<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    return facts;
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
