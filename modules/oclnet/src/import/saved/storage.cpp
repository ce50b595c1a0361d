#include "base/error.hpp"
#include "import/common/limits.hpp"
#include "import/common/text.hpp"
#include "import/saved/saved.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {

namespace {

/// FileStorage's parsers recurse without a limit. The strings of a saved net hold no brackets, colons or angles, so
/// counting those, and YAML's indentation and dashes, bounds the depth.
void checkNesting(std::string_view content)
{
    constexpr int columnsPerLevel = 4;
    int depth = 0, levelsOnLine = 0, indentation = 0;
    bool inIndentation = true, inString = false;
    for (size_t at = 0; at < content.size(); ++at)
    {
        const char symbol = content[at], next = at + 1 < content.size() ? content[at + 1] : '\n';
        if (symbol == '\n')
        {
            levelsOnLine = indentation = 0;
            inIndentation = true;
            inString = false;
            continue;
        }
        inIndentation = inIndentation && symbol == ' ';
        indentation += inIndentation;
        inString ^= symbol == '"';
        if (symbol == '[' || symbol == '{' || (symbol == '<' && next != '/'))
            ++depth;
        else if (!inString && (symbol == ']' || symbol == '}' || symbol == '<'))
            depth = std::max(depth - 1, 0);
        else if (!inString && depth == 0 && (symbol == ':' || (symbol == '-' && (next == ' ' || next == '-'))))
            ++levelsOnLine;
        if (depth + levelsOnLine + indentation / columnsPerLevel > 2 * limits::nesting)
            fail("is nested far deeper than a saved net");
    }
}

} // namespace

FileStorage openSavedNet(std::string_view content)
{
    content = trimmed(withoutByteOrderMark(content));
    if (content.find("format_version") == std::string_view::npos)
        fail("is YAML, XML or JSON, but neither a net that oclnet saved nor a waifu2x model");
    checkNesting(content);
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
