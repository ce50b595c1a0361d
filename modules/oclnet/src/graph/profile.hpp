#pragma once

#include <string>

namespace cv::oclnet::graph {

/// The measured cost of one launch of an OpenCL plan, or of one step on the CPU.
struct StepProfile
{
    std::string layer;  ///< Step::name
    std::string kernel; ///< which code ran, with its tile shape
    double milliseconds = 0;
    double flops = 0;
    double bytes = 0; ///< the least that it must read and write
};

} // namespace cv::oclnet::graph
