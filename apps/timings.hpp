#pragma once

#include <vector>

namespace cv::oclnet::app {

inline double median(const std::vector<double>& sorted)
{
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

/// In thousand millions a second.
inline double rate(double amount, double milliseconds)
{
    return milliseconds > 0 ? amount / milliseconds / 1e6 : 0;
}

} // namespace cv::oclnet::app
