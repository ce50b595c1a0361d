#include "runtime/cl.hpp"

#include "base/error.hpp"

#include <opencv2/core/ocl.hpp>

namespace cv::oclnet::runtime {
namespace {

const char* adviceFor(cl_int status)
{
    switch (status)
    {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "; the device is out of memory";
    case CL_OUT_OF_HOST_MEMORY: return "; the driver is out of memory";
    // Drivers differ in what they report once a device has been reset or removed.
    case CL_OUT_OF_RESOURCES:
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_INVALID_CONTEXT:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return "; if every call fails from here on, the device is lost: use BACKEND_CPU, or start the program again";
    default: return "";
    }
}

} // namespace

std::string errorName(cl_int status)
{
    const std::string name = ocl::getOpenCLErrorString(status);
    return name.rfind("CL_", 0) == 0 ? name : text("OpenCL error ", status);
}

void check(cl_int status, const char* action)
{
    if (status != CL_SUCCESS)
        raise(Error::OpenCLApiCallError, text(action, ": ", errorName(status), adviceFor(status)));
}

} // namespace cv::oclnet::runtime
