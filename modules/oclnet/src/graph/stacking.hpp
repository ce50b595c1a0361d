// One schedule for several frames, from the schedule for one.
//
// A model that was exported for one frame has that 1 in its constants, and sometimes has it folded away where no check
// can find it. One that takes a batch may mix its frames, as dynamic quantisation does. Stacking asks nothing of the
// model: each step does for each frame what it did for the one.
#pragma once

#include "graph/outputs.hpp"

namespace cv::oclnet::graph {

/// The schedule with `count` tensors, one after the other along the first axis, in its input number `input` and in each
/// output. The other inputs are shared by all.
Schedule stacked(const Schedule& single, size_t input, int count);

/// Whether the stacked outputs look like a batch's: each has a first axis of 1, and the net has nothing to report.
bool canStack(const LoweredNet& single);

/// For a net that canStack().
LoweredNet stacked(const LoweredNet& single, size_t input, int count);

} // namespace cv::oclnet::graph
