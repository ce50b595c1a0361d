#include "base/text.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/printable.hpp"

#include <algorithm>
#include <charconv>

namespace cv::oclnet {

bool startsWith(std::string_view text, std::string_view prefix)
{
    return text.substr(0, prefix.size()) == prefix;
}

std::string_view withoutByteOrderMark(std::string_view text)
{
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return startsWith(text, mark) ? text.substr(mark.size()) : text;
}

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view space = " \t\r\n\f\v";
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> parts;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1)
    {
        end = std::min(text.find_first_of(separators, start), text.size());
        if (const std::string_view part = trimmed(text.substr(start, end - start)); !part.empty())
            parts.push_back(part);
    }
    return parts;
}

std::string quote(std::string_view text)
{
    constexpr size_t longest = 100;
    return '"' + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

std::optional<int> parseInteger(std::string_view text)
{
    if (startsWith(text, "+") && !startsWith(text, "+-"))
        text.remove_prefix(1);
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return value;
}

std::optional<float> parseReal(std::string_view text)
{
    // Not every standard library has from_chars for floats.
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    float value = 0;
    if (!(stream >> value) || !stream.eof())
        return std::nullopt;
    return value;
}

std::vector<Line> contentLines(std::string_view text, std::string_view commentMarks)
{
    checkDescriptionSize(text);
    text = withoutByteOrderMark(text);
    std::vector<Line> lines;
    for (int number = 1; !text.empty(); ++number)
    {
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        if (const std::string_view content = trimmed(line.substr(0, line.find_first_of(commentMarks)));
            !content.empty())
            lines.push_back({number, content});
        text.remove_prefix(line.size());
        text.remove_prefix(startsWith(text, "\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    }
    return lines;
}

void checkDescriptionSize(std::string_view text)
{
    if (text.size() > limits::descriptionBytes)
        fail("is over the limit of ", limits::descriptionBytes >> 20, " MiB for a description of layers");
}

} // namespace cv::oclnet
