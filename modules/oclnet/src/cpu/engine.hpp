// The cv::Mat path: runs a schedule on the host's cores, in single precision, on row-major tensors.
#pragma once

#include "graph/profile.hpp"
#include "graph/schedule.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::cpu {

/// A schedule made ready to run.
class Plan
{
public:
    virtual ~Plan() = default;

    /// Each array is continuous and holds the elements of its value, as CV_32F or, for integers, CV_32S. Outputs are
    /// written in place, and may be the same memory as inputs. With `profile`, appends an entry for each step.
    virtual void run(const std::vector<Mat>& inputs, const std::vector<Mat>& outputs,
                     std::vector<graph::StepProfile>* profile = nullptr) = 0;

    /// Fills the intermediate tensors with NaN, so that a check shows what a step reads and nothing wrote.
    virtual void poison() = 0;
};

/// Makes plans that share packed weights and one arena. One thread at a time may use an engine and its plans.
class Engine
{
public:
    Engine();
    /// An engine for another thread: the same packed weights, and an arena of its own.
    Engine fork() const;

    std::unique_ptr<Plan> compile(const graph::Schedule& schedule);

private:
    struct Impl;
    std::shared_ptr<Impl> impl_;
};

} // namespace cv::oclnet::cpu
