#include "media/audio.hpp"

#include <filesystem>
#include <fstream>

namespace cv::oclnet::app {
namespace {

constexpr uint64_t headBytes = 1 << 18, longestIndex = 1 << 26;

std::string bytesAt(std::ifstream& file, uint64_t offset, uint64_t count)
{
    std::string bytes(count, '\0');
    file.clear();
    file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(count));
    bytes.resize(file.gcount());
    return bytes;
}

uint64_t bigEndian(std::string_view bytes)
{
    uint64_t value = 0;
    for (const char byte : bytes)
        value = value << 8 | static_cast<unsigned char>(byte);
    return value;
}

/// Whether `second` follows `first` anywhere, with `gap` bytes between them.
bool hasPair(std::string_view bytes, std::string_view first, size_t gap, std::string_view second)
{
    for (size_t at = bytes.find(first); at != std::string_view::npos; at = bytes.find(first, at + 1))
        if (bytes.substr(std::min(at + first.size() + gap, bytes.size()), second.size()) == second)
            return true;
    return false;
}

/// The file is a row of boxes, each with its size and type in front. "moov" has a handler for each track.
std::optional<bool> mp4HasAudio(std::ifstream& file, uint64_t fileBytes)
{
    for (uint64_t offset = 0; offset + 16 <= fileBytes;)
    {
        const std::string header = bytesAt(file, offset, 16) + std::string(16, '\0');
        const uint64_t shortSize = bigEndian(header.substr(0, 4));
        const uint64_t size = shortSize == 1 ? bigEndian(header.substr(8, 8)) : shortSize;
        if (size < 8 || size > fileBytes - offset)
            break;
        if (header.substr(4, 4) == "moov" && size <= longestIndex)
            return hasPair(bytesAt(file, offset, size), "hdlr", 8, "soun");
        offset += size;
    }
    return std::nullopt;
}

} // namespace

std::optional<bool> hasAudio(const std::string& path)
{
    std::error_code error;
    const uint64_t fileBytes = std::filesystem::file_size(std::filesystem::u8path(path), error);
    if (error)
        return std::nullopt;
    std::ifstream file(std::filesystem::u8path(path), std::ios::binary);
    const std::string head = bytesAt(file, 0, headBytes);
    if (head.compare(0, 4, "RIFF") == 0) // a stream's header, its size and its kind
        return hasPair(head, "strh", 4, "auds");
    if (head.compare(0, 4, "\x1a\x45\xdf\xa3") == 0) // a track's codec, its size and its name, before the first cluster
        return hasPair(head.substr(0, head.find("\x1f\x43\xb6\x75")), "\x86", 1, "A_");
    return mp4HasAudio(file, fileBytes);
}

} // namespace cv::oclnet::app
