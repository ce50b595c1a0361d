// Where the pictures stay while they are upscaled, and how the caller's arrays get there.
#pragma once

#include "net/arrays.hpp"
#include "tasks/upscaler/passes.hpp"

namespace cv::oclnet::upscaler {

class JobRunner
{
public:
    virtual ~JobRunner() = default;
    /// The arrays have the job's sizes and type, and may overlap.
    /// Returns whether the result is there, and not still on its way on the device.
    virtual bool run(const net::Array& picture, const net::Array& result) = 0;
};

struct RunnerOptions
{
    std::shared_ptr<runtime::Device> device; ///< null if the net runs on the CPU
    size_t memoryBudget = 0;
    int tileSize = 0;
    bool blendsTiles = false;
    bool copiesPicture = false, copiesResult = false; ///< the device cannot use the caller's array as it is
};

/// On the device if there is one and the pictures leave room for tiles, and else on the host.
std::unique_ptr<JobRunner> planRunner(const tasks::TaskNet& net, const Geometry& geometry, const Job& job,
                                      const RunnerOptions& options, runtime::FaultFlag& faults);

} // namespace cv::oclnet::upscaler
