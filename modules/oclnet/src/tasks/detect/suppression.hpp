// Greedy non-maximum suppression within each class.
#pragma once

#include "image/results/candidates.hpp"

namespace cv::oclnet::tasks {

struct Suppression
{
    float mostOverlap = 1;
    float distancePower = 0; ///< see graph::metadata::nmsDistancePower; 0 for none
    bool turned = false;     ///< a candidate's extra is its angle
};

/// Drops each candidate that overlaps a better one that stays. They come best first, with sides above 0, and keep their
/// order. Each is held only against those near it and of about its size.
void suppress(std::vector<image::Candidate*>& candidates, const Suppression& rule);

/// The upright box around one that is turned by its extra.
Rect2f boundsOfTurned(const image::Candidate& candidate);

} // namespace cv::oclnet::tasks
