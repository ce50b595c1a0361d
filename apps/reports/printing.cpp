#include "reports/printing.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace cv::oclnet::app {
namespace {

size_t characterCount(std::string_view bytes)
{
    size_t count = 0;
    for (; !bytes.empty(); ++count)
        takeCharacter(bytes);
    return count;
}

} // namespace

std::string fixed(double value, int digits)
{
    return text(std::fixed, std::setprecision(digits), value);
}

std::string byteSize(double bytes)
{
    constexpr double kibi = 1024, mebi = kibi * kibi, gibi = mebi * kibi;
    if (bytes >= gibi)
        return fixed(bytes / gibi, 1) + " GiB";
    return bytes >= mebi ? fixed(bytes / mebi, 1) + " MiB" : fixed(bytes / kibi, 1) + " KiB";
}

void say(std::string_view message)
{
    std::cerr << "oclnet: " + printable(message) + "\n";
}

void sayLines(std::string_view message)
{
    // The later lines are indented, so that none can pass for a message of its own.
    std::istringstream lines{std::string(message)};
    const char* lead = "oclnet: ";
    for (std::string line; std::getline(lines, line); lead = "    ")
        std::cerr << lead << printable(line) << "\n";
}

PrintableStream::PrintableStream(std::ostream& stream) : stream_(stream), target_(stream.rdbuf(this)) {}

PrintableStream::~PrintableStream()
{
    stream_.rdbuf(target_);
}

std::streamsize PrintableStream::xsputn(const char* bytes, std::streamsize count)
{
    const std::string lines = printableLines({bytes, static_cast<size_t>(count)});
    const auto size = static_cast<std::streamsize>(lines.size());
    return target_->sputn(lines.data(), size) == size ? count : 0;
}

PrintableStream::int_type PrintableStream::overflow(int_type byte)
{
    if (byte == traits_type::eof())
        return traits_type::not_eof(byte);
    const char letter = traits_type::to_char_type(byte);
    return xsputn(&letter, 1) == 1 ? byte : traits_type::eof();
}

void printTable(std::string_view alignment, std::vector<std::vector<std::string>> rows, std::ostream& out)
{
    constexpr size_t widest = 48; // a longer cell pushes its own row aside, not the whole table
    std::vector<size_t> widths(alignment.size());
    for (auto& row : rows)
        for (size_t column = 0; column < row.size(); ++column)
        {
            row[column] = printable(row[column]);
            widths[column] = std::max(widths[column], std::min(characterCount(row[column]), widest));
        }
    for (const auto& row : rows)
    {
        std::string line;
        for (size_t column = 0; column < row.size(); ++column)
        {
            const std::string room(widths[column] - std::min(widths[column], characterCount(row[column])), ' ');
            line += (alignment[column] == 'r' ? room + row[column] : row[column] + room) + "  ";
        }
        out << line.substr(0, line.find_last_not_of(' ') + 1) << "\n";
    }
}

} // namespace cv::oclnet::app
