// The fusions that can run in a chain (kernels/chain/chain.cl).
#pragma once

#include "opencl/planner.hpp"

namespace cv::oclnet::opencl {

/// How the fusion would run between other layers of a chain, if it can. Its launches have Launch::chained set.
std::optional<Candidate> chainedCandidate(const Fusion& fusion, const Planner& planner);

} // namespace cv::oclnet::opencl
