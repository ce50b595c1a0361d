// What is decided for a schedule as a whole before any step is planned: each value's type, and where it should be
// written so that nothing has to copy it later.
#pragma once

#include "graph/schedule.hpp"
#include "opencl/view.hpp"

#include <map>

namespace cv::oclnet::opencl {

struct ValuePlan
{
    ElementType type = ElementType::Float;
    graph::ValueId concatenation = graph::noValue; ///< of which it is some channels
    int firstChannel = 0;
    int output = -1; ///< the schedule's output that it is, or becomes by reshaping
};

/// Remembers which weights can be stored as half, since finding out reads them all.
class HalfRanges
{
public:
    /// No value overflows, and not all of them sink below half's normal numbers.
    bool fits(const graph::Tensor& weights);

private:
    std::map<uint64_t, bool> known_;
};

/// `halfRanges` is null for single precision.
std::vector<ValuePlan> planValues(const graph::Schedule& schedule, HalfRanges* halfRanges);

} // namespace cv::oclnet::opencl
