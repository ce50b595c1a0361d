// The order of the layers in a chain. Those that need nothing of one another make one phase, and share the device.
#pragma once

#include "opencl/arguments.hpp"
#include "opencl/blueprint.hpp"

namespace cv::oclnet::opencl {

constexpr int chainItems = 32 * kernel::CHAIN_WARPS;
/// The table with its pointers, four vectors of floats for each work-item, and a ticket.
constexpr size_t chainLocalBytes =
    kernel::MAX_CHAINED_LAYERS * (sizeof(kernel::ChainedLayer) + kernel::ADDRESS_COUNT * sizeof(uint64_t)) +
    sizeof(float) * 8 * 4 * chainItems + 16;

/// The time of a layer that has a phase to itself.
double microsecondsOfPhase(const ChainedWork& work, const Target& target);

/// Sorts each run of chained launches into phases, cuts them into tiles, and lets their tensors live as long as that
/// needs.
void arrangePhases(Blueprint& blueprint, const Target& target);

} // namespace cv::oclnet::opencl
