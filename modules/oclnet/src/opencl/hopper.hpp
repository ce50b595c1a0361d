#pragma once

#include "runtime/program.hpp"

namespace cv::oclnet::opencl {

/// NVIDIA's compiler refuses instructions that only Hopper has, but a built program's binary is PTX text. So a kernel
/// writes them as comments that start with "//hopper ", and this has the binary edited and built once more.
runtime::ProgramSpec& forHopper(runtime::ProgramSpec& program);

} // namespace cv::oclnet::opencl
