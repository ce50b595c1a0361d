// Which of a net's tensors is a map of its input, and how it is laid out.
#pragma once

#include "tasks/base/pass.hpp"
#include "tasks/base/planes.hpp"

namespace cv::oclnet::tasks {

/// What a map's values are.
enum class MapKind
{
    Values,        ///< one channel of anything
    Matte,         ///< one channel from 0 to 1
    MatteOrLogits, ///< one channel from a linear layer
    ClassNumbers,  ///< one channel
    ClassLogits,
    ClassProbabilities
};

struct MapTensor
{
    String name;
    MapKind kind = MapKind::Values;
};

/// The tensor that is `wanted`, or else the likeliest output. With `ofValues`, one channel that may hold anything.
/// Refuses a net that has none.
MapTensor findMap(const TaskNet& net, const String& wanted, Size input, bool ofValues);

/// The planes of a pass's only tensor.
Planes planesOf(const Pass& pass, int picture, Size frame);

} // namespace cv::oclnet::tasks
