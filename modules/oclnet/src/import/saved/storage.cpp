#include "base/error.hpp"
#include "import/common/text.hpp"
#include "import/saved/nesting.hpp"
#include "import/saved/saved.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::importers {

FileStorage openStorage(std::string_view content)
{
    content = trimmed(withoutByteOrderMark(content));
    saved::checkNesting(content);
    try
    {
        return {std::string(content) + "\n", FileStorage::READ | FileStorage::MEMORY};
    }
    catch (const Exception& error)
    {
        // OpenCV has the line and the cause in either field, depending on its version.
        fail("is damaged or cut short; OpenCV's parser says ", quote(error.err), ", ", quote(error.func));
    }
    catch (const std::logic_error&) // its parsers also trip over the standard library's checks
    {
        fail("is damaged: OpenCV cannot parse it");
    }
}

} // namespace cv::oclnet::importers
