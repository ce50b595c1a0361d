// Built programs on disk. The cache only saves time: whatever goes wrong with it, a program is built from source.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cv::oclnet::runtime {

/// Empty when the cache is off.
std::filesystem::path cacheDirectory();

/// `key` holds everything that the binary depends on. A cut or damaged file counts as missing.
std::optional<std::string> loadCachedProgram(const std::string& key);

/// Drops the oldest programs when they add up to more than the cache may hold.
void storeCachedProgram(const std::string& key, const std::string& binary);

} // namespace cv::oclnet::runtime
