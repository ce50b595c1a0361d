// Text for the terminal and for JSON. Names and labels come from files, and may hold any bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cv::oclnet::app {

/// The text with each byte of a control character or of bad UTF-8 as \xNN.
std::string printable(std::string_view bytes);

/// A JSON string, quotes included. Bad UTF-8 becomes U+FFFD.
std::string jsonString(std::string_view bytes);

/// A JSON number of six significant digits, or null if it is not finite.
std::string jsonNumber(double value);

/// With that many digits after the point.
std::string fixed(double value, int digits);

/// "1.5 MiB"
std::string byteSize(double bytes);

/// Writes progress or an error to standard error.
void say(std::string_view message);

/// Prints aligned columns. `alignment` has an 'l' or an 'r' for each.
void printTable(std::string_view alignment, std::vector<std::vector<std::string>> rows);

} // namespace cv::oclnet::app
