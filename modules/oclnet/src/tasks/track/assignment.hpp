#pragma once

#include <vector>

namespace cv::oclnet::tasks {

/// A pair that may be made, and what that is worth: more than 0.
struct Offer
{
    int row, column;
    double gain;
};

/// For each row its column, or -1, so that no column is taken twice and the gains add up to the most.
std::vector<int> assign(int rows, int columns, const std::vector<Offer>& offers);

} // namespace cv::oclnet::tasks
