// Built programs on disk. The cache only saves time: whatever goes wrong with it, a program is built from source.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cv::oclnet::runtime {

constexpr size_t maxCacheBytes = 256 << 20;

/// Empty when the cache is off.
std::filesystem::path cacheDirectory();

/// `key` holds everything that the binary depends on. A cut or damaged file counts as missing, and so does one
/// that another user could have written.
std::optional<std::string> loadCachedProgram(const std::string& key);

/// Drops the programs that were used longest ago, when they add up to more than the cache may hold.
void storeCachedProgram(const std::string& key, const std::string& binary);

} // namespace cv::oclnet::runtime
