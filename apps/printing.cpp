#include "printing.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace cv::oclnet::app {
namespace {

struct Character
{
    std::string_view bytes; ///< one, if it is not valid
    char32_t code = 0;
    bool valid = false;

    /// Those that move the cursor or turn the direction of the text.
    bool isControl() const
    {
        return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
               (code >= 0x2066 && code <= 0x2069);
    }
};

Character decodeUtf8(std::string_view bytes)
{
    const Character invalid{bytes.substr(0, 1)};
    const auto lead = static_cast<unsigned char>(bytes[0]);
    if (lead < 0x80)
        return {bytes.substr(0, 1), lead, true};
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || bytes.size() < length)
        return invalid;

    char32_t code = lead & (0x7f >> length);
    for (const char next : bytes.substr(1, length - 1))
    {
        if ((next & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (next & 0x3f);
    }
    constexpr char32_t leastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
    if (code < leastOfLength[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return invalid;
    return {bytes.substr(0, length), code, true};
}

template <class Visit>
void forEachCharacter(std::string_view bytes, const Visit& visit)
{
    while (!bytes.empty())
    {
        const Character character = decodeUtf8(bytes);
        visit(character);
        bytes.remove_prefix(character.bytes.size());
    }
}

std::string hexadecimal(unsigned value, int digits)
{
    return text(std::hex, std::setfill('0'), std::setw(digits), value);
}

size_t characterCount(std::string_view bytes)
{
    size_t count = 0;
    forEachCharacter(bytes, [&](const Character&) { ++count; });
    return count;
}

} // namespace

std::string printable(std::string_view bytes)
{
    std::string result;
    forEachCharacter(bytes, [&](const Character& character) {
        if (character.valid && !character.isControl())
            result += character.bytes;
        else
            for (const char byte : character.bytes)
                result += "\\x" + hexadecimal(static_cast<unsigned char>(byte), 2);
    });
    return result;
}

std::string jsonString(std::string_view bytes)
{
    std::string result = "\"";
    forEachCharacter(bytes, [&](const Character& character) {
        if (!character.valid || character.isControl())
            result += "\\u" + hexadecimal(character.valid ? character.code : 0xfffd, 4);
        else
            result.append(character.code == '"' || character.code == '\\' ? "\\" : "").append(character.bytes);
    });
    return result + "\"";
}

std::string jsonNumber(double value)
{
    return std::isfinite(value) ? text(value) : "null";
}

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
    // A build log has many lines. They are indented, so that none can pass for a message of its own.
    std::istringstream lines{std::string(message)};
    const char* lead = "oclnet: ";
    for (std::string line; std::getline(lines, line); lead = "    ")
        std::cerr << lead << printable(line) << "\n";
}

void printTable(std::string_view alignment, std::vector<std::vector<std::string>> rows)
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
        std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << "\n";
    }
}

} // namespace cv::oclnet::app
