#pragma once

#include "tasks/upscaler/geometry.hpp"

namespace cv::oclnet::upscaler {

constexpr int maxEnlargement = 16;

/// The factor by which the net expects its picture to be enlarged already, by nearest neighbour, as waifu2x's older
/// scale models do. 1 for any other net.
int expectedEnlargement(const tasks::TaskNet& net, const Geometry& geometry);

} // namespace cv::oclnet::upscaler
