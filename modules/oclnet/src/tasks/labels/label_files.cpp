// The files that name a model's classes.
#include "base/error.hpp"
#include "base/model_file.hpp"
#include "tasks/labels/labels.hpp"

#include <algorithm>
#include <iterator>
#include <opencv2/oclnet/classifier.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

/// "#" alone is a class of a model that reads text.
bool isComment(const Line& line)
{
    return startsWith(line.text, "# ") || startsWith(line.text, "## ");
}

/// The name in "n01440764 tench, Tinca tinca", or none if the line starts with no such key.
std::optional<std::string> nameAfterKey(std::string_view line)
{
    const size_t end = line.find_first_of(" \t,;:");
    if (end == std::string_view::npos || !isCatalogueKey(line.substr(0, end)))
        return std::nullopt;
    return std::string(firstSynonym(cellsOf(line.substr(end + 1), ',').front()));
}

/// A spreadsheet puts a name with a comma in quotes, and people paste lines such as `"tench",` from a program.
std::string plainName(std::string_view line)
{
    if (line[0] != '"' && line[0] != '\'')
        return std::string(line);
    const std::vector<std::string> cells = cellsOf(line, ',');
    const bool isAlone = cells.size() == 1 || (cells.size() == 2 && cells[1].empty());
    return isAlone && !cells[0].empty() ? cells[0] : std::string(line);
}

Labels labelsInList(const std::vector<Line>& lines)
{
    Labels labels;
    int firstLine = 1; // that of class 0, had there been no comments since
    for (const Line& line : lines)
    {
        if (labels.empty() && firstLine > 1) // blank lines below a comment at the top belong to it
            firstLine = line.number;
        if (isComment(line))
            ++firstLine;
        else // any other blank line is a class without a name, as it is for Darknet
            setLabel(labels, line.number - firstLine, plainName(line.text));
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
    const std::vector<Line> lines = contentLines(content, "");
    if (lines.empty())
        return {};
    if (startsWith(lines[0].text, "```"))
        fail("line ", lines[0].number, ": is a Markdown fence; remove both fences");
    if (std::any_of(lines.begin(), lines.end(), [](const Line& line) { return line.text == "item {"; }))
        fail("is a TensorFlow label map; write its classes as lines such as \"1: person\"");

    if (std::optional<Labels> labels = labelsInDocument(content))
        return *labels;
    std::vector<Line> rows;
    std::remove_copy_if(lines.begin(), lines.end(), std::back_inserter(rows), isComment);
    if (std::optional<Labels> labels = labelsInTable(rows))
        return *labels;
    Labels labels;
    for (const Line& row : rows)
        if (const std::optional<std::string> name = nameAfterKey(row.text))
            labels.push_back(*name);
        else
            return labelsInList(lines);
    return labels;
}

} // namespace

void setLabel(Labels& labels, int classId, std::string_view name)
{
    constexpr int mostClasses = 1 << 20;
    if (classId < 0 || classId >= mostClasses)
        fail("class ", classId, " is not between 0 and ", mostClasses - 1);
    labels.resize(std::max<size_t>(labels.size(), classId + 1));
    if (!labels[classId].empty())
        fail("class ", classId, " is both ", quote(labels[classId]), " and ", quote(name));
    labels[classId] = name;
}

std::string_view firstSynonym(std::string_view names)
{
    return trimmed(names.substr(0, names.find(',')));
}

bool isCatalogueKey(std::string_view word)
{
    constexpr size_t wordNetKeyLength = 9;
    return startsWith(word, "/m/") || startsWith(word, "/g/") ||
           (word.size() == wordNetKeyLength && word[0] == 'n' &&
            word.find_first_not_of("0123456789", 1) == std::string_view::npos);
}

} // namespace tasks

std::vector<String> readLabels(const String& path)
{
    return withPlace(path, [&] {
        tasks::Labels labels = tasks::parseLabels(readModelFile(std::filesystem::u8path(path)));
        if (std::all_of(labels.begin(), labels.end(), [](const String& name) { return name.empty(); }))
            fail("has no labels");
        return labels;
    });
}

} // namespace cv::oclnet
