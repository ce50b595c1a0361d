#pragma once

#include "opencl/conv/selection.hpp"

namespace cv::oclnet::opencl {

/// One candidate's result on one convolution.
struct Trial
{
    std::string choice; ///< its name
    double estimatedMicroseconds = 0, microseconds = 0;
    std::string rejection; ///< why it cannot be used; empty if it can
};

struct TunedLayer
{
    std::string problem;       ///< its key
    std::vector<Trial> trials; ///< the built-in choice first
    size_t winner = 0;
};

struct TuneOptions
{
    bool exhaustive = false;                        ///< also the candidates that look hopeless
    std::function<void(const TunedLayer&)> onLayer; ///< called as each is done
};

/// Checks and times the candidates on one convolution. Fails if none of them is right.
TunedLayer tuneLayer(const Engine& engine, const ConvProblem& problem, const std::vector<ConvCandidate>& candidates,
                     const PlanOptions& options);

/// Times the candidates for each distinct convolution of the schedule on made-up data, rejects those whose result
/// differs from the reference kernel's, and stores the winners. Plans compiled afterwards use them.
void tune(const Engine& engine, const graph::Schedule& schedule, const PlanOptions& options,
          const TuneOptions& how = {});

} // namespace cv::oclnet::opencl
