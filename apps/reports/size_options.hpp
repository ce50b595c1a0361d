#pragma once

namespace cv::oclnet::app {

/// The size of a made-up input. 0 leaves the model's own.
struct SizeOptions
{
    int width = 0, height = 0, batch = 0;
};

} // namespace cv::oclnet::app
