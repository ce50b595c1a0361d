#pragma once

#include "opencl/layout.hpp"
#include "opencl/selection.hpp"

namespace cv::oclnet::opencl {

/// Takes a schedule to a blueprint: types, fusions, layouts, and then a candidate's launches for each fusion.
class Planner
{
public:
    /// The schedule must outlive it.
    Planner(const graph::Schedule& schedule, const Target& target, HalfRanges& halfRanges);

    const Network& network() const { return network_; }
    /// In the order in which they run.
    const std::vector<Fusion>& fusions() const { return fusions_; }
    /// At least one for each problem: the most promising first, and any plain one last.
    const CandidateTable& candidates() const { return candidates_; }
    /// The axis along which a value lies in memory, or noAxis for row-major order.
    int axisOf(ValueId value) const { return layouts_.axes[value]; }
    /// One that has nothing in it yet.
    Builder builder() const { return {network_, layouts_.axes}; }

    Blueprint draw(const Chooser& choose) const;

private:
    void fuse();

    Network network_;
    std::vector<Fusion> fusions_;
    CandidateTable candidates_;
    Layouts layouts_;
};

} // namespace cv::oclnet::opencl
