#include "json.hpp"

#include "base/error.hpp"
#include "base/printable.hpp"

#include <cmath>

namespace cv::oclnet::app {

Json jsonNumber(double value)
{
    return std::isfinite(value) ? Json::parse(text(value)) : Json();
}

double rounded(double value, int digits)
{
    const double scale = std::pow(10, digits);
    return std::round(value * scale) / scale;
}

std::string jsonLine(const Json& value)
{
    const auto dump = [&](bool asAscii) { return value.dump(-1, ' ', asAscii, Json::error_handler_t::replace); };
    const std::string line = dump(false);
    return (printable(line) == line ? line : dump(true)) + "\n";
}

} // namespace cv::oclnet::app
