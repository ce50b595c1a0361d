#pragma once

#include "net/model.hpp"
#include "net/plan_cache.hpp"
#include "net/staging.hpp"
#include "runtime/queue.hpp"

namespace cv::oclnet::opencl {
struct TuneOptions;
}

namespace cv::oclnet::net {

/// For a value of Precision.
opencl::PlanOptions planOptionsFor(int precision);

/// Runs one net's calls on one OpenCL device.
class OpenClRunner
{
public:
    OpenClRunner(std::shared_ptr<Model> model, const std::shared_ptr<runtime::Device>& device)
        : model_(std::move(model)), engine_(model_->openClEngine(device))
    {
    }

    /// Waits only if an array is not on the device, or if the plan has something to report.
    void run(const Call& call, OutputArrayOfArrays outputs);

    const opencl::PlanSummary& summary(const Call& call) { return planFor(call).plan->summary(); }
    void tune(const graph::Schedule& schedule, const opencl::PlanOptions& plan, const opencl::TuneOptions& options);

private:
    const PlanCache<opencl::Plan>::Entry& planFor(const Call& call);
    std::vector<UMat> inputTensors(const Call& call);
    void deliverStaged(const Delivery& delivery, const std::vector<UMat>& results, OutputArrayOfArrays outputs);

    std::shared_ptr<Model> model_;
    opencl::Engine engine_;
    PlanCache<opencl::Plan> plans_;
    std::vector<Staging> inputs_, widened_, frames_, outputs_;
    Staging blob_, report_;
    runtime::QueueOrder stagingOrder_;
};

} // namespace cv::oclnet::net
