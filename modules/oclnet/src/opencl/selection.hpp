// Which candidates to take without measuring.
#pragma once

#include "opencl/family.hpp"

#include <set>

namespace cv::oclnet::opencl {

/// By problem.
using CandidateTable = std::map<std::string, std::vector<Candidate>>;

/// Names of candidates, by problem.
using TuningTable = std::map<std::string, std::string>;

/// Chooses for each problem of a network the tuned candidate, if there is one and it is still offered. For the rest,
/// the most promising that need few programs between them, since building those is most of a first start.
/// Those that need one of the `spilling` programs come last.
Chooser selectCandidates(const std::vector<Fusion>& fusions, const CandidateTable& candidates, const Target& target,
                         const TuningTable& tuned, const std::set<std::string>& spilling = {});

} // namespace cv::oclnet::opencl
