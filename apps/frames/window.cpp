#include "frames/window.hpp"

#include "base/error.hpp"
#include "frames/terminal.hpp"
#include "media/pixels.hpp"

#ifdef OCLNET_HAVE_HIGHGUI
#include <opencv2/highgui.hpp>
#endif

namespace cv::oclnet::app {

Window::Window()
{
#if !defined(OCLNET_HAVE_HIGHGUI)
    fail("--show needs OpenCV's highgui, and this oclnet was built without it");
#elif defined(__unix__)
    // Without one, Qt ends the process.
    const auto isSet = [](const char* name) {
        const char* value = std::getenv(name);
        return value && *value;
    };
    if (!isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY") && !isSet("QT_QPA_PLATFORM"))
        fail("--show needs a display, and there is none; write the result with -o");
#endif
}

bool Window::show([[maybe_unused]] const Mat& picture, [[maybe_unused]] double seconds)
{
#ifdef OCLNET_HAVE_HIGHGUI
    constexpr const char* title = "oclnet";
    constexpr int escape = 27;
    constexpr double longestWait = 50, widest = 1600, highest = 900;
    if (!opened_)
    {
        namedWindow(title, WINDOW_NORMAL);
        resizeWindow(title, Size2d(picture.size()) * std::min({1.0, widest / picture.cols, highest / picture.rows}));
        opened_ = true;
    }
    imshow(title, media::asBgr8(picture));
    for (int key = -1; key < 0 && !wasInterrupted();)
    {
        key = waitKey(static_cast<int>(std::clamp(1000 * seconds - sinceShown_.milliseconds(), 1.0, longestWait)));
        // Some toolkits never call a window visible.
        const bool visible = getWindowProperty(title, WND_PROP_VISIBLE) > 0;
        if (key == escape || key == 'q' || (seen_ && !visible))
            return false;
        seen_ = visible;
        if (sinceShown_.milliseconds() >= 1000 * seconds)
            break;
    }
    sinceShown_ = {};
#endif
    return true;
}

} // namespace cv::oclnet::app
