// FileStorage packs what it saves as .gz. It unpacks only while it parses, which is too late to check the text, and
// only from a file. This spares the library a dependency on zlib.
#pragma once

#include <string>
#include <string_view>

namespace cv::oclnet::importers {

/// The content of a gzip file (RFC 1952). Fails if that is damaged, or far larger than the file.
std::string gunzip(std::string_view bytes);

} // namespace cv::oclnet::importers
