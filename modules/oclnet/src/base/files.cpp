#include "base/files.hpp"

#include "base/error.hpp"

#include <cstdint>
#include <fstream>
#include <iomanip>
#include <random>

namespace cv::oclnet {

namespace fs = std::filesystem;

std::optional<std::string> tryReadFile(const fs::path& path)
{
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error)
        return std::nullopt;
    std::string content(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size)))
        return std::nullopt;
    return content;
}

bool replaceFile(const fs::path& path, std::string_view content)
{
    std::error_code error;
    if (fs::create_directories(path.parent_path(), error))
        fs::permissions(path.parent_path(), fs::perms::owner_all, error);

    const fs::path partial = fs::path(path) += text(".", std::random_device()(), ".partial");
    std::ofstream file(partial, std::ios::binary);
    fs::permissions(partial, fs::perms::owner_read | fs::perms::owner_write, error);
    file.write(content.data(), static_cast<std::streamsize>(content.size()));
    file.close();
    if (file)
        fs::rename(partial, path, error);
    const bool written = file && !error;
    if (!written)
        fs::remove(partial, error);
    return written;
}

std::string checksum(std::string_view bytes)
{
    uint64_t hash = 0xcbf29ce484222325; // FNV-1a
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return text(std::hex, std::setfill('0'), std::setw(16), hash);
}

} // namespace cv::oclnet
