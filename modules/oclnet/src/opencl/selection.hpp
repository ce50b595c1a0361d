// Which candidates to take without measuring.
#pragma once

#include "opencl/family.hpp"

#include <set>

namespace cv::oclnet::opencl {

/// By problem.
using CandidateTable = std::map<std::string, std::vector<Candidate>>;

/// Names of candidates, by problem.
using TuningTable = std::map<std::string, std::string>;

/// The fusions that run in chains, each with its candidate for that.
using ChainedFusions = std::map<const Fusion*, Candidate>;

/// Building programs is most of a first start. This is what so many are taken to cost, as a share of the network's
/// time.
double priceOfPrograms(int count, const Target& target);
/// About how many a network needs whatever is chosen: one for each kind of step whose candidates name none.
int fixedPrograms(const std::vector<Fusion>& fusions, const CandidateTable& candidates);
/// The program of the chains takes as long to build as so many others.
constexpr int chainPrograms = 7;

/// Chooses for each problem of a network the tuned candidate, if there is one and it is still offered. For the rest,
/// the most promising that need few programs between them.
/// Those that need one of the `spilling` programs come last. The `chained` fusions are settled.
Chooser selectCandidates(const std::vector<Fusion>& fusions, const CandidateTable& candidates, const Target& target,
                         const TuningTable& tuned, const std::set<std::string>& spilling = {},
                         ChainedFusions chained = {});

} // namespace cv::oclnet::opencl
