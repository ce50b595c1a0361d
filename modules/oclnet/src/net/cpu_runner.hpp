#pragma once

#include "net/model.hpp"
#include "net/plan_cache.hpp"

namespace cv::oclnet::net {

/// Runs one net's calls on the cv::Mat path.
class CpuRunner
{
public:
    explicit CpuRunner(std::shared_ptr<Model> model) : model_(std::move(model)), engine_(model_->cpuEngine()) {}

    void run(const Call& call, OutputArrayOfArrays outputs);

private:
    std::vector<Mat> inputTensors(const Call& call);

    std::shared_ptr<Model> model_;
    cpu::Engine engine_;
    PlanCache<cpu::Plan> plans_;
    Mat blob_;
};

} // namespace cv::oclnet::net
