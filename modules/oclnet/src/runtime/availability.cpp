#include "runtime/availability.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::runtime {

bool openCvHasOpenCl()
{
    // ocl::haveOpenCL() is false without a driver too, and the headers may be those of another build.
    constexpr std::string_view heading = "  OpenCL: ";
    const std::string& build = getBuildInformation();
    const size_t line = build.find(heading);
    return line != std::string::npos && build.find("YES", line) == build.find_first_not_of(' ', line + heading.size());
}

std::string howToGetADevice()
{
    return openCvHasOpenCl() ? "install your GPU's driver, or pocl-opencl-icd to use the processor"
                             : "this OpenCV was built without OpenCL, so use one built with WITH_OPENCL=ON";
}

} // namespace cv::oclnet::runtime
