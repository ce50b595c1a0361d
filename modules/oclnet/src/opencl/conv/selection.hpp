// Which ways there are to compute a convolution on a device, and which of them to take without measuring.
#pragma once

#include "opencl/conv/problem.hpp"
#include "opencl/target.hpp"

#include <map>

namespace cv::oclnet::opencl {

struct ConvCandidate
{
    ConvChoice choice;
    double microseconds = 0; ///< as estimated
};

/// Every choice that is valid for the problem, at least one, the most promising first.
std::vector<ConvCandidate> convCandidates(const ConvProblem& problem, const Target& target);

/// A model of the time that a choice takes, from the sizes and the number of compute units.
double estimateMicroseconds(const ConvProblem& problem, const ConvChoice& choice, const Target& target);

/// Names of choices, by the key of their problem.
using TuningTable = std::map<std::string, std::string>;

/// A choice for each convolution of a network: the tuned one, if there is one and it is still a candidate. For the
/// rest, the most promising that need few programs between them, since building those is most of a first start.
std::vector<ConvChoice> selectConvs(const std::vector<ConvProblem>& problems, const Target& target,
                                    const TuningTable& tuned);

} // namespace cv::oclnet::opencl
