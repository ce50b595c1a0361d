#pragma once

#include "stopwatch.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::app {

class Window
{
public:
    /// Refuses at once if there is no display, or the command was built without highgui.
    Window();

    /// The picture stays until a key is pressed or its `seconds` are up. False once the user has pressed Escape or Q,
    /// or has closed the window.
    bool show(const Mat& picture, double seconds);

private:
    bool opened_ = false, seen_ = false;
    Stopwatch sinceShown_;
};

} // namespace cv::oclnet::app
