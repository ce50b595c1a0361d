// Text as people save it, read the same way under every locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cv::oclnet {

bool startsWith(std::string_view text, std::string_view prefix);

std::string_view withoutByteOrderMark(std::string_view text);

/// Without the white space at both ends.
std::string_view trimmed(std::string_view text);

/// The parts between any of `separators`, trimmed. Empty ones are left out.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// In quotes and fit for a message: cut if long, with control characters as escapes.
std::string quote(std::string_view text);

/// The number that all of `text` spells, if it does.
std::optional<int> parseInteger(std::string_view text);
std::optional<float> parseReal(std::string_view text);

struct Line
{
    int number = 0;
    std::string_view text;
};

/// The lines that hold something, trimmed, and cut at any of `commentMarks`. They may end in LF, CRLF or CR.
std::vector<Line> contentLines(std::string_view text, std::string_view commentMarks);

/// Fails if the text is longer than a description of layers may be.
void checkDescriptionSize(std::string_view text);

} // namespace cv::oclnet
