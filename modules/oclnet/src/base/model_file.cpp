#include "base/model_file.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace cv::oclnet {

namespace fs = std::filesystem;

namespace {

bool isWebPage(std::string_view text)
{
    std::string head(text.substr(0, 1024));
    std::transform(head.begin(), head.end(), head.begin(),
                   [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; });
    const auto has = [&](std::string_view tag) { return head.find(tag) != std::string::npos; };
    return startsWith(head, "<") && !has("<opencv_storage") && (has("<!doctype html") || has("<html") || has("<head"));
}

} // namespace

std::string readModelFile(const fs::path& path)
{
    std::error_code error;
    if (fs::is_directory(path, error))
        fail("is a folder, not a file");
    const uintmax_t size = fs::file_size(path, error);
    if (error)
        fail("cannot be read: ", error.message());
    if (size > limits::fileBytes)
        fail("is over the limit of ", limits::fileBytes >> 30, " GiB for a file");
    std::optional<std::string> content = tryReadFile(path);
    if (!content)
        fail("cannot be read; check its permissions");
    return std::move(*content);
}

void refuseStandIn(std::string_view bytes)
{
    const std::string_view text = trimmed(withoutByteOrderMark(bytes));
    if (startsWith(text, "version https://git-lfs."))
        fail("is a Git LFS pointer, not the file itself; fetch that with \"git lfs pull\"");
    if (isWebPage(text))
        fail("is a web page (HTML), not the file itself; download the raw file");
}

void refuseWideText(std::string_view bytes)
{
    const bool hasMark = startsWith(bytes, "\xFF\xFE") || startsWith(bytes, "\xFE\xFF");
    const auto isLetterAt = [&](size_t at) { return (bytes[at] == 0) != (bytes[at + 1] == 0); };
    if (hasMark || (bytes.size() >= 8 && isLetterAt(0) && isLetterAt(2) && isLetterAt(4) && isLetterAt(6)))
        fail("is text in UTF-16; save it as UTF-8");
}

} // namespace cv::oclnet
