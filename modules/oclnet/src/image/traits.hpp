#pragma once

#include "runtime/device_facts.hpp"

namespace cv::oclnet::image {

/// The local memory that a work-group kernel may use: what a phone's GPU has.
constexpr int localMemoryBudget = 16 << 10;

/// All that the choice of an image kernel depends on.
struct Traits
{
    /// The most work-items in a group: 64, 128 or 256 for work-group kernels, and 1 for vector kernels.
    int groupLimit = 1;
    bool hasDoubles = false;

    bool usesWorkGroups() const { return groupLimit > 1; }
};

/// Work-group kernels for GPUs, vector kernels for CPUs.
Traits traitsOf(const runtime::DeviceFacts& device);

/// While it lives, this thread takes every device to have these traits. So one device tests the kernels of all.
class AssumedTraits
{
public:
    explicit AssumedTraits(const Traits& traits);
    ~AssumedTraits();
    AssumedTraits(const AssumedTraits&) = delete;
    AssumedTraits& operator=(const AssumedTraits&) = delete;
};

} // namespace cv::oclnet::image
