// Names and labels come from files, and may hold any bytes. These keep them text wherever people read them.
#pragma once

#include <string>
#include <string_view>

namespace cv::oclnet {

/// A character of UTF-8, or one byte that is part of none.
struct Character
{
    std::string_view bytes;
    char32_t code = 0;
    bool valid = false;

    /// Whether it is valid, and neither steers a terminal, breaks the line nor turns the direction of the text.
    bool isPrintable() const;
};

/// Takes the first character off `bytes`, which are not empty.
Character takeCharacter(std::string_view& bytes);

/// The text with each byte of what is not printable as \xNN. Doing this twice changes nothing more.
std::string printable(std::string_view bytes);

/// The same for a text of several lines, whose line feeds stay.
std::string printableLines(std::string_view bytes);

} // namespace cv::oclnet
