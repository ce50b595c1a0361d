// Which of a net's tensors is a map of its input, and how it is laid out.
#pragma once

#include "image/results/map_kind.hpp"
#include "image/results/planes.hpp"
#include "tasks/base/pass.hpp"

namespace cv::oclnet::tasks {

struct MapTensor
{
    String name;
    image::MapKind kind = image::MapKind::Values;
};

/// The tensor that is `wanted`, or else the likeliest output. With `ofValues`, one channel that may hold anything.
/// Refuses a net that has none.
MapTensor findMap(const TaskNet& net, const String& wanted, Size input, bool ofValues);

/// The planes of a pass's only tensor.
image::Planes planesOf(const Pass& pass, int picture, Size frame);

} // namespace cv::oclnet::tasks
