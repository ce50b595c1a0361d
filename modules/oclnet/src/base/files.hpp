#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cv::oclnet {

/// The whole file, or nothing if it cannot be read. For files that the library can do without.
std::optional<std::string> tryReadFile(const std::filesystem::path& path);

/// As tryReadFile, for content that will be run: nothing unless the file belongs to this user or to root, nobody else
/// may write to it, and it has at most `maxBytes`.
std::optional<std::string> tryReadTrustedFile(const std::filesystem::path& path, size_t maxBytes);

/// What replaceFile() puts at the end of a file's name while it writes. A process that is killed leaves it there.
constexpr const char* partialExtension = ".partial";

/// Writes a file, and any missing folder, that only its owner can read. Another process sees the old content or the
/// new, never a part. Returns whether it worked.
bool replaceFile(const std::filesystem::path& path, std::string_view content);

/// Writes a file for the user, who may have an older one there: that stays unless all went well, and then hands on its
/// permissions. A link is followed. Fails with the cause.
void saveFile(const std::filesystem::path& path, std::string_view content);

/// Runs `body` while no other thread or process does so for this folder, which is made if it is missing. Where the
/// folder cannot be locked, it runs all the same.
void withFolderLocked(const std::filesystem::path& folder, const std::function<void()>& body);

/// A 64-bit checksum as 16 hexadecimal digits. It tells damage and names cache entries; it is no defence.
std::string checksum(std::string_view bytes);

} // namespace cv::oclnet
