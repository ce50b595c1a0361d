// FileStorage refuses long strings and alters some characters, differently in each of its formats. So text and weights
// are stored as short pieces in a plain alphabet.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cv::oclnet::importers::saved {

/// How many bytes go into a piece. Either encoding of them is below FileStorage's limit of 4096 characters.
constexpr size_t textPieceBytes = 1000, base64PieceBytes = 3000;

/// As in a URL: %XX for each byte that is not a letter, a digit, one of _ - . / or a space within the text.
std::string percentEncoded(std::string_view text);
std::string percentDecoded(std::string_view encoded);

std::string base64Encoded(std::string_view bytes);
void appendBase64Decoded(std::string& bytes, std::string_view encoded);

} // namespace cv::oclnet::importers::saved
