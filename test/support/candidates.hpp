// Gets at the planner's choices, and forces them.
#pragma once

#include "opencl/planner.hpp"
#include "opencl/product/routes.hpp"
#include "support/targets.hpp"

namespace cv::oclnet::test {

/// A style for each set of kernel families, as parameters of a suite.
std::vector<opencl::PlanOptions> kernelStyles();
std::string nameOfStyle(const testing::TestParamInfo<opencl::PlanOptions>& test);

/// An H100, to plan for and not to run on.
opencl::Target describedHopper();

/// The first fusion that is neither a view nor has just one kernel.
const opencl::Fusion& firstChoice(const opencl::Planner& planner);
/// That fusion's candidates.
std::vector<opencl::Candidate> candidatesFor(const Case& testCase, const opencl::PlanOptions& options);
/// Checks the case with this candidate for that fusion.
void checkCandidate(const Case& testCase, opencl::PlanOptions options, const opencl::Candidate& candidate);
/// The same with each whose name starts with `prefix`. Returns their number.
int checkEveryCandidate(const Case& testCase, const opencl::PlanOptions& options, const std::string& prefix);

/// The convolutions and products of a schedule, in order.
std::vector<opencl::ConvProblem> problemsOf(const graph::Schedule& schedule, const opencl::PlanOptions& options);
/// Of all the families of matrix kernels, the most promising first.
std::vector<opencl::ConvChoice> productChoices(const opencl::ConvProblem& problem, const opencl::Target& target);

} // namespace cv::oclnet::test
