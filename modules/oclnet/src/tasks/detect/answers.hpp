// From the candidates of a list to a frame's detections.
#pragma once

#include "image/results/candidates.hpp"

#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet::tasks {

/// Whether the boxes that score well all lie in the input's first pixel or so, as fractions do when read as pixels.
bool areFractions(const std::vector<image::Candidate*>& candidates);
void fromFractions(const std::vector<image::Candidate*>& candidates, const image::Head& head, Size input);

/// Fails if most of the boxes that score well cannot be boxes in the input. Drops any other that cannot.
void keepPossible(std::vector<image::Candidate*>& candidates, Size input, const char* layout);

/// All but the label and the mask, in the frame's pixels.
Detection detectionOf(const image::Candidate& candidate, const image::Head& head, const InputParams& input, Size frame);

} // namespace cv::oclnet::tasks
