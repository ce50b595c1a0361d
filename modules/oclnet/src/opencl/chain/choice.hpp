#pragma once

#include "opencl/planner.hpp"

namespace cv::oclnet::opencl {

/// The fusions that are sooner done in chains than in launches of their own. One that has a tuned kernel keeps it.
ChainedFusions chooseChained(const Planner& planner, const TuningTable& tuned);

} // namespace cv::oclnet::opencl
