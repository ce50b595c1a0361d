// FileStorage unpacks only while it parses, which is too late to check the text, and packs without noticing a failure.
#pragma once

#include <string>
#include <string_view>

namespace cv::oclnet::importers {

/// The content of a gzip file (RFC 1952). Fails if that is damaged, or far larger than the file.
std::string gunzip(std::string_view bytes);

std::string gzip(std::string_view content);

} // namespace cv::oclnet::importers
