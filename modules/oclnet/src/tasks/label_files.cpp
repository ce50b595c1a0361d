// The files that name a model's classes.
#include "base/error.hpp"
#include "import/common/model_file.hpp"
#include "import/common/text.hpp"

#include <nlohmann/json.hpp>
#include <opencv2/oclnet/classifier.hpp>

namespace cv::oclnet {
namespace {

using namespace importers;
using Labels = std::vector<String>;
using Lines = std::vector<Line>;

constexpr int mostClasses = 1 << 20;
constexpr std::string_view digits = "0123456789";

void setLabel(Labels& labels, int classId, std::string_view name)
{
    if (classId < 0 || classId >= mostClasses)
        fail("class ", classId, " is not between 0 and ", mostClasses - 1);
    labels.resize(std::max<size_t>(labels.size(), classId + 1));
    if (!labels[classId].empty())
        fail("class ", classId, " is both ", quote(labels[classId]), " and ", quote(name));
    labels[classId] = name;
}

/// What is between the quotes that the text starts with, or all of it if it starts with none.
std::string_view unquoted(std::string_view text)
{
    const size_t end = !text.empty() && (text[0] == '\'' || text[0] == '"') ? text.rfind(text[0]) : 0;
    return end > 0 ? text.substr(1, end - 1) : text;
}

/// The items of a list or dictionary between its brackets. A comma inside quotes parts nothing.
Lines itemsOf(std::string_view list, int lineNumber)
{
    Lines items;
    for (size_t at = 0, end = 0; (at = list.find_first_not_of("[]{}, \t", end)) != std::string_view::npos;)
    {
        const size_t value = list.find_first_not_of("0123456789: ", at);
        const bool quoted = value != std::string_view::npos && (list[value] == '\'' || list[value] == '"');
        end = std::min(list.find_first_of("]},", quoted ? list.find(list[value], value + 1) : at), list.size());
        Line& item = items.emplace_back();
        item.number = lineNumber;
        item.text = trimmed(list.substr(at, end - at));
    }
    return items;
}

std::string_view firstSynonym(std::string_view names)
{
    return trimmed(names.substr(0, names.find(',')));
}

/// "n01440764 tench, Tinca tinca"
bool isWordNetLine(const Line& line)
{
    constexpr size_t idLength = 9;
    return line.text[0] == 'n' && line.text.find_first_not_of(digits, 1) == idLength &&
           std::string_view(" \t,:").find(line.text[idLength]) != std::string_view::npos;
}

struct NumberedLine
{
    int number = 0;
    bool punctuated = false; ///< more than spaces part the number from the name
    bool decimal = false;    ///< written as 7.0
    std::string_view name;
};

/// `0 person`, `0,tench`, `0.0,tench`, `"0";"tench"` or `{0: 'tench',`
std::optional<NumberedLine> parseNumbered(std::string_view text)
{
    const size_t start = std::min(text.find_first_not_of("{\" "), text.size());
    const size_t end = std::min(text.find_first_not_of(digits, start), text.size());
    const bool decimal = text.substr(end, 2) == ".0";
    const size_t after = decimal ? std::min(text.find_first_not_of('0', end + 1), text.size()) : end;
    const size_t gap = after + (text.substr(after, 1) == "\""), name = text.find_first_not_of(" \t,:;", gap);
    const std::optional<int> number = parseInteger(text.substr(start, end - start));
    if (!number || name == gap || name == std::string_view::npos)
        return std::nullopt;
    return NumberedLine{*number, text.find_first_not_of(' ', gap) != name, decimal,
                        firstSynonym(unquoted(text.substr(name)))};
}

std::optional<Labels> fromNumberedLines(const Lines& lines)
{
    std::vector<NumberedLine> entries;
    const Line* stray = nullptr;
    for (const Line& line : lines)
        if (const std::optional<NumberedLine> entry = parseNumbered(line.text))
            entries.push_back(*entry);
        else if (!stray && !entries.empty() && line.text.find_first_not_of("},;\t") != std::string_view::npos)
            stray = &line; // those before class 0 are a heading

    if (entries.empty() || 2 * entries.size() < lines.size())
        return std::nullopt;
    // "20 km/h" and "1 euro" are names, and so is "0.0 mm" beside "0.5 mm".
    if (!entries[0].punctuated && (entries[0].number != 0 || (entries[0].decimal && stray)))
        return std::nullopt;
    if (entries[0].number != 0 && lines[0].text != "{" && !parseNumbered(lines[0].text))
        stray = &lines[0];
    if (stray)
        fail("line ", stray->number, ": expected a number and a name, as on the other lines, not ", quote(stray->text));
    Labels labels;
    for (const NumberedLine& entry : entries)
        setLabel(labels, entry.number, entry.name);
    return labels;
}

/// A table with the name first: `tench,0`. Only numbers that count up from 0 tell it from names such as "Paris,75".
std::optional<Labels> fromLinesEndingInNumbers(const Lines& lines)
{
    Labels labels;
    for (const Line& line : lines)
    {
        const size_t gap = line.text.find_last_of(",;\t");
        if (gap == std::string_view::npos)
            return std::nullopt;
        if (parseInteger(unquoted(trimmed(line.text.substr(gap + 1)))) == static_cast<int>(labels.size()))
            labels.emplace_back(firstSynonym(unquoted(line.text.substr(0, gap))));
        else if (&line != &lines.front()) // which may be a heading
            return std::nullopt;
    }
    return labels.size() > 1 ? std::optional(labels) : std::nullopt;
}

Labels fromLines(const Lines& lines)
{
    if (std::optional<Labels> numbered = fromNumberedLines(lines))
        return *numbered;
    if (std::optional<Labels> numbered = fromLinesEndingInNumbers(lines))
        return *numbered;
    const bool wordNet = std::all_of(lines.begin(), lines.end(), isWordNetLine);
    Labels labels;
    for (const Line& line : lines)
        if (wordNet)
            labels.emplace_back(firstSynonym(line.text.substr(std::strlen("n01440764 "))));
        else // a blank line is a class without a name, as it is for Darknet
            setLabel(labels, line.number - 1, line.text);
    return labels;
}

/// The value of `names:` in a data set's description, if there is one.
std::optional<Labels> fromYaml(std::string_view content)
{
    constexpr std::string_view key = "names:";
    const Lines lines = contentLines(content, "#");
    auto line = std::find_if(lines.begin(), lines.end(), [&](const Line& any) { return startsWith(any.text, key); });
    if (line == lines.end())
        return std::nullopt;

    std::string list(line->text.substr(key.size()));
    Lines block;
    while (++line != lines.end() &&
           (line->text[0] == '-' || parseNumbered(line->text) || line->text.find(':') == std::string_view::npos))
    {
        block.push_back(*line);
        list.append(" ").append(line->text);
    }
    Labels labels;
    if (startsWith(trimmed(list), "["))
        for (const Line& item : itemsOf(list, 0))
            labels.emplace_back(unquoted(item.text));
    else if (!block.empty() && block[0].text[0] == '-')
        for (const Line& item : block)
            labels.emplace_back(unquoted(trimmed(item.text.substr(1))));
    else
        labels = fromNumberedLines(block).value_or(Labels());
    return labels;
}

Labels fromJson(const nlohmann::json& root)
{
    Labels labels;
    for (const auto& [key, value] : (root.contains("id2label") ? root["id2label"] : root).items())
    {
        const std::optional<int> classId = parseInteger(key);
        const nlohmann::json& name = value.is_array() && !value.empty() ? value.back() : value;
        if (!classId || !name.is_string())
            fail("at ", quote(key), ": expected a list of names, or an object from numbers to names");
        setLabel(labels, *classId, name.get_ref<const std::string&>());
    }
    return labels;
}

Labels parseLabels(std::string_view content)
{
    refuseStandIn(content);
    refuseWideText(content);
    if (content.find('\0') != std::string_view::npos)
        fail("is no text file");
    content = withoutByteOrderMark(content);
    Lines lines = contentLines(content, "");
    if (lines.empty())
        return {};

    const nlohmann::json json = nlohmann::json::parse(content, nullptr, false, true);
    if (json.is_structured())
        return fromJson(json);
    const std::string_view start = trimmed(content), second = trimmed(start.substr(1));
    if ((start[0] == '{' || start[0] == '[') && (startsWith(second, "\"") || startsWith(second, "'")))
        fail("starts like JSON, but is not valid as that");
    if (start[0] == '{' && lines.size() == 1)
        lines = itemsOf(start, lines[0].number);
    if (start[0] == '{' && !fromNumberedLines(lines))
        fail("starts with a brace, but is no dictionary from numbers to names");
    if (startsWith(start, "```"))
        fail("line ", lines[0].number, ": is a Markdown fence; remove both fences");
    if (lines[0].text == "item {")
        fail("is a TensorFlow label map; write its classes as lines such as \"1: person\"");
    const std::optional<Labels> listed = fromYaml(content);
    return listed ? *listed : fromLines(lines);
}

} // namespace

std::vector<String> readLabels(const String& path)
{
    return withPlace(path, [&] {
        Labels labels = parseLabels(readModelFile(std::filesystem::u8path(path)));
        if (labels.empty())
            fail("has no labels");
        return labels;
    });
}

} // namespace cv::oclnet
