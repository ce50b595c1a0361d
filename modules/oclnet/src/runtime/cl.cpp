#include "runtime/cl.hpp"

#include "base/error.hpp"

#include <opencv2/core/ocl.hpp>

namespace cv::oclnet::runtime {

std::string errorName(cl_int status)
{
    const std::string name = ocl::getOpenCLErrorString(status);
    return name.rfind("CL_", 0) == 0 ? name : text("OpenCL error ", status);
}

void check(cl_int status, const char* action)
{
    if (status != CL_SUCCESS)
        raise(Error::OpenCLApiCallError, text(action, ": ", errorName(status)));
}

} // namespace cv::oclnet::runtime
