// Which part of a picture each row or column of a net's result depends on, found by following the steps of a schedule.
#pragma once

#include "graph/schedule.hpp"

#include <climits>

namespace cv::oclnet::upscaler {

/// What a cell reads of the picture, along one axis.
struct Reach
{
    int first = INT_MAX, last = INT_MIN; ///< the other way round if it reads nothing
    /// A hash of how the cell comes of those positions, counted from `first`. Padding, and weights or constants that
    /// vary along the axis, are part of it.
    uint64_t pattern = 0;

    bool empty() const { return first > last; }
    /// Whether `other` is computed in the same way, `distance` positions further on.
    bool repeatsAs(const Reach& other, int distance) const;
};

/// The reach of each position along `resultAxis` of the schedule's first output, into `axis` (2 or 3) of its input.
/// It may be wider than the truth, and never narrower.
std::vector<Reach> traceDependence(const graph::Schedule& schedule, int axis, int resultAxis);

} // namespace cv::oclnet::upscaler
