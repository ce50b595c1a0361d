#pragma once

#include "opencl/planner.hpp"

namespace cv::oclnet::opencl {

/// One fusion of a network on seeded random inputs, laid out as they are there, on which candidates are checked and
/// timed.
class TestBench
{
public:
    /// Computes the expected result with `trusted`.
    TestBench(Engine engine, const Planner& planner, const Fusion& fusion, const Candidate& trusted);

    /// The programs that measure() would build.
    std::vector<runtime::ProgramSpec> programsFor(const Candidate& candidate) const;

    /// Microseconds on the device, with a charge for each launch. Fails if the result is wrong.
    double measure(const Candidate& candidate);

private:
    Blueprint draw(const Candidate& candidate) const;
    /// The largest difference between two results; NaN if either holds one.
    float largestDifference(const UMat& a, const UMat& b);

    Engine engine_;
    const Planner& planner_;
    std::vector<Step> steps_; ///< the fusion's, with harmless epilogues
    Fusion fusion_;
    std::vector<ValueId> given_; ///< what the steps read from outside, constants apart
    std::vector<UMat> inputs_;
    UMat expected_, result_;
    std::unique_ptr<Plan> comparison_;
    std::vector<std::unique_ptr<Plan>> tried_; ///< kept, so that candidates share their packed weights
    float bound_ = 0;
};

} // namespace cv::oclnet::opencl
