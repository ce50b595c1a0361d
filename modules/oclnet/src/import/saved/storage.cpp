#include "base/error.hpp"
#include "base/text.hpp"
#include "import/saved/nesting.hpp"
#include "import/saved/saved.hpp"

#include <locale>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {
namespace {

/// OpenCV's parser never returns from a stray dash between two documents of YAML. So each must be a map at the left
/// margin, which nothing but a line of "..." can end.
void checkYamlDocuments(std::string_view rest)
{
    bool isOpened = false, hasKey = false;
    for (int number = 1; !rest.empty(); ++number)
    {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        const std::string_view words = trimmed(line);
        if (hasKey ? !startsWith(line, "...")
                   : words.empty() || words[0] == '#' || (!isOpened && startsWith(line, "%")))
            continue;
        if (startsWith(line, "...") && words == "...")
            isOpened = hasKey = false;
        else if (!isOpened && startsWith(line, "---") && words == "---")
            isOpened = true;
        else if (line[0] == '_' || std::isalnum(line[0], std::locale::classic()))
            hasKey = true;
        else
            fail("is damaged: line ", number, " should start with a key, not with ", quote(line));
    }
}

} // namespace

FileStorage openStorage(std::string_view content)
{
    content = trimmed(withoutByteOrderMark(content));
    saved::checkNesting(content);
    if (content.find('\0') != std::string_view::npos)
        fail("is damaged: it has a zero byte, and a saved net is text");
    const bool isXml = startsWith(content, "<?xml");
    if (!isXml && !startsWith(content, "{"))
        checkYamlDocuments(content);
    // OpenCV's parser crashes if the text ends inside a tag. A comment is an error there, and harmless anywhere else.
    const char* ending = isXml ? "\n<!-- -->\n" : "\n";
    try
    {
        return {std::string(content) + ending, FileStorage::READ | FileStorage::MEMORY};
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
