#pragma once

#include "opencl/conv/problem.hpp"
#include "opencl/engine.hpp"

namespace cv::oclnet::opencl {

/// One convolution with seeded random weights and input, on which choices are checked and timed.
class TestBench
{
public:
    /// Computes the expected result with the reference kernel.
    TestBench(Engine engine, const ConvProblem& problem, PlanOptions options);

    /// The programs that measure() would build.
    std::vector<runtime::ProgramSpec> programsFor(const ConvChoice& choice);

    /// Microseconds on the device, with a charge for each launch. Fails if the result is wrong.
    double measure(const ConvChoice& choice);

private:
    PlanOptions optionsFor(const ConvChoice& choice) const;
    /// The largest difference between two results; NaN if either holds one.
    float largestDifference(const UMat& a, const UMat& b);

    Engine engine_;
    PlanOptions options_;
    graph::Schedule schedule_;
    std::vector<UMat> inputs_;
    UMat expected_, result_;
    std::unique_ptr<Plan> comparison_;
    std::vector<std::unique_ptr<Plan>> tried_; ///< kept, so that choices share their packed weights
    float bound_ = 0;
};

} // namespace cv::oclnet::opencl
