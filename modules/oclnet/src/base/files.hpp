#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cv::oclnet {

/// The whole file, or nothing if it cannot be read. For files that the library can do without.
std::optional<std::string> tryReadFile(const std::filesystem::path& path);

/// Writes a file that only its owner can read. Another process sees the old content or the new, never a part.
/// Returns whether it worked.
bool replaceFile(const std::filesystem::path& path, std::string_view content);

/// A 64-bit checksum as 16 hexadecimal digits. It tells damage and names cache entries; it is no defence.
std::string checksum(std::string_view bytes);

} // namespace cv::oclnet
