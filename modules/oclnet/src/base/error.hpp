#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace cv::oclnet {

/// The parts as one string. Numbers are written the same way under every locale.
template <class... Parts>
std::string text(const Parts&... parts)
{
    std::ostringstream stream;
    stream.imbue(std::locale::classic());
    (stream << ... << parts);
    return stream.str();
}

/// Throws a cv::Exception with `message` as its `err`, and one of cv::Error's codes.
[[noreturn]] void raise(int code, const std::string& message);

/// Refuses an argument or a file. The message says where, what, and what to do.
[[noreturn]] void refuse(const std::string& message);

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts)
{
    refuse(text(parts...));
}

/// Inside a catch block: throws the cv::Exception in flight again as "place: message". Other exceptions pass as they
/// are.
[[noreturn]] void rethrowAt(const std::string& place);

/// Runs `body`, and puts `place` in front of the message of a cv::Exception that it throws.
template <class Body>
auto withPlace(const std::string& place, Body&& body) -> decltype(body())
{
    try
    {
        return body();
    }
    catch (...)
    {
        rethrowAt(place);
    }
}

/// Reports through OpenCV's logger something that was worked around.
void warn(const std::string& message);

} // namespace cv::oclnet
