#pragma once

#include "opencl/engine.hpp"
#include "opencl/memory.hpp"
#include "opencl/target.hpp"

namespace cv::oclnet::opencl {

/// What realize() throws when a kernel, for the registers that it takes, runs only in smaller work-groups than the
/// device's.
struct GroupTooLarge
{
    std::string kernel;
    int wanted, limit;
};

std::vector<runtime::ProgramSpec> programsOf(const Blueprint& blueprint);

/// Brings a blueprint onto the device: builds its programs, uploads its constants and lays out the arena.
std::unique_ptr<Plan> realize(Blueprint blueprint, const Target& target, std::shared_ptr<runtime::Device> device,
                              ConstantStore& constants, std::shared_ptr<Arena> arena);

} // namespace cv::oclnet::opencl
