#include "base/error.hpp"
#include "runtime/availability.hpp"
#include "runtime/device.hpp"

#include <algorithm>
#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet {
namespace {

using runtime::DeviceFacts;

std::string lowerCase(std::string word)
{
    for (char& letter : word)
        letter = std::tolower(letter, std::locale::classic());
    return word;
}

const DeviceFacts* findDevice(const std::vector<DeviceFacts>& devices, const std::string& which)
{
    const auto first = [&](const auto& matches) {
        const auto found = std::find_if(devices.begin(), devices.end(), matches);
        return found == devices.end() ? nullptr : &*found;
    };
    if (which == "auto")
    {
        const DeviceFacts* gpu = findDevice(devices, "gpu");
        return gpu || devices.empty() ? gpu : &devices.front();
    }
    if (which == "gpu")
        return first([](const DeviceFacts& device) { return device.isGpu; });
    if (which == "cpu")
        return first([](const DeviceFacts& device) { return device.isCpu; });
    // Longer numbers are parts of names: "4090".
    if (which.size() <= 2 && which.find_first_not_of("0123456789") == std::string::npos)
        return std::stoul(which) < devices.size() ? &devices[std::stoul(which)] : nullptr;
    // One driver's name for a processor may be part of another's.
    if (const DeviceFacts* named = first([&](const DeviceFacts& device) { return lowerCase(device.name) == which; }))
        return named;
    return first([&](const DeviceFacts& device) {
        return lowerCase(device.platformName + " " + device.name).find(which) != std::string::npos;
    });
}

/// One for each device, for good: coming back to a device finds its UMats valid and its queue in order.
ocl::OpenCLExecutionContext executionOn(const DeviceFacts& device)
{
    static auto& known = *new std::map<cl_device_id, ocl::OpenCLExecutionContext>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    ocl::OpenCLExecutionContext& execution = known[device.id];
    if (execution.empty())
    {
        ocl::Context context = ocl::Context::fromDevice(ocl::Device::fromHandle(device.id));
        if (context.empty())
            raise(Error::OpenCLInitError, text("OpenCV cannot open the OpenCL device \"", device.name, "\""));
        execution = ocl::OpenCLExecutionContext::create(context, context.device(0));
    }
    return execution;
}

} // namespace

void selectDevice(const String& which)
{
    const std::string wanted = which.empty() ? "auto" : lowerCase(which);
    const auto devices = ocl::haveOpenCL() ? runtime::listDevices() : std::vector<DeviceFacts>();
    const DeviceFacts* chosen = findDevice(devices, wanted);
    if (!chosen)
    {
        if (wanted == "auto")
            return;
        std::string known;
        for (size_t index = 0; index < devices.size(); ++index)
            known += text(index ? ", " : "there is ", index, ": ", devices[index].name);
        fail("no OpenCL device matches \"", which, "\"; ",
             devices.empty() ? "there is none; " + runtime::howToGetADevice() : known);
    }

    // Asking for the current context would make OpenCV open its default device, so only look at what is bound.
    const ocl::OpenCLExecutionContext& bound = ocl::OpenCLExecutionContext::getCurrentRef();
    if (bound.empty() || bound.getDevice().ptr() != chosen->id)
        executionOn(*chosen).bind();
    ocl::setUseOpenCL(true);
}

String getDeviceName()
{
    const auto device = runtime::Device::current();
    return device ? device->facts().name : String();
}

} // namespace cv::oclnet
