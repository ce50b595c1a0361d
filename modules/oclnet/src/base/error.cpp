#include "base/error.hpp"

#include "base/printable.hpp"

#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>

namespace cv::oclnet {

// Messages quote names, which may hold any bytes. Escaping them here covers every message, and only raise() lets a
// line feed through, for a compiler's log.
void raise(int code, const std::string& message)
{
    throw Exception(static_cast<Error::Code>(code), printableLines(message), "", "oclnet", 0);
}

void refuse(const std::string& message)
{
    raise(Error::StsBadArg, printable(message));
}

void rethrowAt(const std::string& place)
{
    try
    {
        throw;
    }
    catch (const Exception& error)
    {
        if (place.empty())
            throw;
        // OpenCV rewrites a message of several lines as a quotation; quoting it again at each level helps nobody.
        std::string message = error.err;
        if (message.rfind("> ", 0) == 0)
        {
            message.erase(0, 2);
            for (size_t at = 0; (at = message.find("\n> ", at)) != std::string::npos; ++at)
                message.erase(at + 1, 2);
        }
        raise(error.code, printable(place) + ": " + message);
    }
}

void warn(const std::string& message)
{
    CV_LOG_WARNING(nullptr, "oclnet: " << printable(message));
}

} // namespace cv::oclnet
