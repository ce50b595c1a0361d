// Which ways there are to compute a convolution on a device, and which of them to take without measuring.
#pragma once

#include "opencl/conv/problem.hpp"
#include "opencl/target.hpp"

namespace cv::oclnet::opencl {

struct ConvCandidate
{
    ConvChoice choice;
    double microseconds = 0; ///< an estimate, which is only good for comparing candidates
    bool standard = true;    ///< or else only the tuner takes it: the fewer tiles a net uses, the sooner it is built
};

/// Every choice that is valid for the problem, the most promising first. There is always one that is standard.
std::vector<ConvCandidate> convCandidates(const ConvProblem& problem, const Target& target);

/// The most promising standard candidate.
ConvChoice selectConv(const ConvProblem& problem, const Target& target);

/// A model of the time that a choice takes, from the sizes and the number of compute units.
double estimateMicroseconds(const ConvProblem& problem, const ConvChoice& choice, const Target& target);

} // namespace cv::oclnet::opencl
