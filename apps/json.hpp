// The JSON that the command prints.
#pragma once

#include <nlohmann/json.hpp>

namespace cv::oclnet::app {

/// Its members stay in the order in which they are added.
using Json = nlohmann::ordered_json;

/// Of six significant digits, or null if it is not finite.
Json jsonNumber(double value);

/// To so many digits after the point.
double rounded(double value, int digits);

/// One line, with its line feed, that is safe on a terminal. Bad UTF-8 becomes U+FFFD.
std::string jsonLine(const Json& value);

} // namespace cv::oclnet::app
