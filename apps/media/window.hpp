#pragma once

#include "media/input.hpp"
#include "stopwatch.hpp"

namespace cv::oclnet::app {

class Window
{
public:
    /// Refuses at once if there is no display, or the command was built without highgui.
    explicit Window(const Input& input);

    /// A picture stays until a key is pressed, and a file's frame until its time is up. False once the user has pressed
    /// Escape or Q, or has closed the window.
    bool show(const Mat& picture);

private:
    double frameMilliseconds_;
    bool opened_ = false, seen_ = false;
    Stopwatch sinceShown_;
};

} // namespace cv::oclnet::app
