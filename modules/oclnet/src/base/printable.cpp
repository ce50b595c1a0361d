#include "base/printable.hpp"

namespace cv::oclnet {
namespace {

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

std::string escaped(std::string_view bytes, bool keepLineFeeds)
{
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result;
    while (!bytes.empty())
    {
        const Character character = takeCharacter(bytes);
        if (character.isPrintable() || (keepLineFeeds && character.code == '\n'))
            result += character.bytes;
        else
            for (const unsigned char byte : character.bytes)
                result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
    return result;
}

} // namespace

bool Character::isPrintable() const
{
    const auto isWithin = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
    const bool isControl = code < 0x20 || isWithin(0x7f, 0x9f), breaksLine = isWithin(0x2028, 0x2029);
    const bool turnsText =
        code == 0x61c || isWithin(0x200e, 0x200f) || isWithin(0x202a, 0x202e) || isWithin(0x2066, 0x2069);
    return valid && !isControl && !breaksLine && !turnsText;
}

Character takeCharacter(std::string_view& bytes)
{
    const Character character = decodeUtf8(bytes);
    bytes.remove_prefix(character.bytes.size());
    return character;
}

std::string printable(std::string_view bytes)
{
    return escaped(bytes, false);
}

std::string printableLines(std::string_view bytes)
{
    return escaped(bytes, true);
}

} // namespace cv::oclnet
