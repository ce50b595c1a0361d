// What the readers of the forms of label files share.
#pragma once

#include "base/text.hpp"

namespace cv::oclnet::tasks {

/// By class. One that the file skips has an empty name.
using Labels = std::vector<std::string>;

/// Refuses a class that is out of range, or has a name already.
void setLabel(Labels& labels, int classId, std::string_view name);

/// "tench" of "tench, Tinca tinca".
std::string_view firstSynonym(std::string_view names);

/// Whether it is a key into WordNet or Google's graph, as "n01440764" and "/m/01g317" are, and no name for people.
bool isCatalogueKey(std::string_view word);

/// JSON, YAML, or a Python dictionary or list. None if the text is not meant as one of those.
std::optional<Labels> labelsInDocument(std::string_view content);

/// Lines with a number and a name, or with columns under a heading. None if the lines are not meant as a table.
std::optional<Labels> labelsInTable(const std::vector<Line>& lines);

/// The cells between `separator`s, trimmed and out of their quotes.
std::vector<std::string> cellsOf(std::string_view line, char separator);

} // namespace cv::oclnet::tasks
