#include "import/saved/encoding.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <array>
#include <charconv>
#include <cstdint>

namespace cv::oclnet::importers::saved {

namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// For each character, its place in the alphabet or -1.
constexpr std::array<int, 256> digitValues = [] {
    std::array<int, 256> values{};
    for (size_t code = 0; code < values.size(); ++code)
    {
        const size_t place = alphabet.find(static_cast<char>(code));
        values[code] = place == std::string_view::npos ? -1 : static_cast<int>(place);
    }
    return values;
}();

} // namespace

std::string percentEncoded(std::string_view text)
{
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string encoded;
    for (size_t at = 0; at < text.size(); ++at)
    {
        const auto byte = static_cast<unsigned char>(text[at]);
        const bool isInnerSpace = byte == ' ' && at > 0 && at + 1 < text.size();
        if ((digitValues[byte] >= 0 && byte != '+') || byte == '_' || byte == '-' || byte == '.' || isInnerSpace)
            encoded += text[at];
        else
            encoded += {'%', digits[byte / 16], digits[byte % 16]};
    }
    return encoded;
}

std::string percentDecoded(std::string_view encoded)
{
    std::string text;
    for (size_t at = 0; at < encoded.size(); ++at)
    {
        auto byte = static_cast<unsigned char>(encoded[at]);
        if (byte == '%')
        {
            const std::string_view digits = encoded.substr(at + 1, 2);
            if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2)
                fail(quote(encoded), " has a % without two hexadecimal digits");
            at += 2;
        }
        text += static_cast<char>(byte);
    }
    return text;
}

std::string base64Encoded(std::string_view bytes)
{
    std::string encoded;
    uint32_t bits = 0;
    int count = 0;
    for (const unsigned char byte : bytes)
    {
        bits = bits << 8 | byte;
        for (count += 8; count >= 6; count -= 6)
            encoded += alphabet[bits >> (count - 6) & 63];
    }
    if (count > 0)
        encoded += alphabet[bits << (6 - count) & 63];
    encoded.append((4 - encoded.size() % 4) % 4, '=');
    return encoded;
}

void appendBase64Decoded(std::string& bytes, std::string_view encoded)
{
    uint32_t bits = 0;
    int count = 0;
    for (const unsigned char digit : encoded.substr(0, encoded.find_last_not_of('=') + 1))
    {
        if (digitValues[digit] < 0)
            fail("is not base64");
        bits = bits << 6 | static_cast<uint32_t>(digitValues[digit]);
        count += 6;
        if (count >= 8)
        {
            count -= 8;
            bytes += static_cast<char>(bits >> count & 255);
        }
    }
}

} // namespace cv::oclnet::importers::saved
