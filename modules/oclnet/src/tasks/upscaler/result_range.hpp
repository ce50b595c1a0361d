#pragma once

#include "tasks/upscaler/geometry.hpp"

namespace cv::oclnet::upscaler {

/// What a net gives for black and for white, if that is a customary range and not the one that it takes: 0 to 1,
/// 0 to 255, or -1 to 1. It is told from the net's results for two flat greys.
std::optional<Vec2d> findResultRange(const tasks::TaskNet& net, const Geometry& geometry, const InputParams& params);

} // namespace cv::oclnet::upscaler
