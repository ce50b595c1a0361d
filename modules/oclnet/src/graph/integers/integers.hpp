#pragma once

#include "graph/builder.hpp"
#include "graph/integers/intervals.hpp"

namespace cv::oclnet::graph {

/// Decides how each integer of a schedule is held, before any fusion. Indices, booleans, bytes and whatever else is
/// known to stay within 2^24 remain floats, and so fuse like any others. The rest becomes WideInt, and prim::Integer
/// computes it. `inputs` bounds the schedule's inputs. Returns what can go wrong at run time.
std::vector<Fault> settleIntegers(Schedule& schedule, Constants& constants, const std::vector<Interval>& inputs);

} // namespace cv::oclnet::graph
