#pragma once

#include "opencl/planner.hpp"

namespace cv::oclnet::opencl {

/// One candidate's result on one fusion.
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

/// Checks and times the candidates on one fusion, against the result of `trusted`. Fails if none of them is right.
TunedLayer tuneLayer(const Engine& engine, const Planner& planner, const Fusion& fusion, const Candidate& trusted,
                     const std::vector<Candidate>& candidates);

/// Times the candidates for each distinct problem of the schedule that has several and is in no chain, on made-up data.
/// Rejects those whose result differs from the plainest one's, and stores the winners. Plans compiled afterwards use
/// them.
void tune(const Engine& engine, const graph::Schedule& schedule, const PlanOptions& options,
          const TuneOptions& how = {});

} // namespace cv::oclnet::opencl
