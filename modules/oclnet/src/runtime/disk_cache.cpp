#include "runtime/disk_cache.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <opencv2/oclnet/device.hpp>
#include <vector>

namespace cv::oclnet {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t maxCacheBytes = 256 << 20;
constexpr const char* programExtension = ".program";

fs::path defaultDirectory()
{
    if (const char* chosen = std::getenv("OCLNET_CACHE_DIR"))
        return std::string_view(chosen) == "off" ? "" : chosen;
    for (const auto& [variable, inside] :
         {std::pair{"XDG_CACHE_HOME", "oclnet"}, {"LOCALAPPDATA", "oclnet"}, {"HOME", ".cache/oclnet"}})
        if (const char* base = std::getenv(variable); base && *base)
            return fs::path(base) / inside;
    return {};
}

struct Setting
{
    std::mutex mutex;
    fs::path directory = defaultDirectory();
};

Setting& setting()
{
    static Setting instance;
    return instance;
}

/// A file is this line and then the binary. Drivers crash on damaged binaries, hence the checksum.
std::string headerOf(std::string_view binary)
{
    return text("oclnet program 1 ", checksum(binary), '\n');
}

void dropOldest(const fs::path& directory)
{
    std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> files;
    std::error_code error;
    for (fs::directory_iterator file(directory, error); !error && file != fs::end(file); file.increment(error))
    {
        std::error_code gone;
        const uintmax_t size = file->path().extension() == programExtension ? file->file_size(gone) : 0;
        if (size && !gone)
            files.emplace_back(file->last_write_time(gone), size, file->path());
    }
    std::sort(files.rbegin(), files.rend());
    uintmax_t total = 0;
    for (const auto& [time, size, path] : files)
        if ((total += size) > maxCacheBytes)
            fs::remove(path, error);
}

} // namespace

void setCacheDirectory(const String& directory)
{
    const std::lock_guard lock(setting().mutex);
    setting().directory = fs::u8path(directory);
}

String getCacheDirectory()
{
    return runtime::cacheDirectory().u8string();
}

fs::path runtime::cacheDirectory()
{
    const std::lock_guard lock(setting().mutex);
    return setting().directory;
}

std::optional<std::string> runtime::loadCachedProgram(const std::string& key)
{
    const fs::path directory = cacheDirectory();
    const auto content = directory.empty() ? std::nullopt : tryReadFile(directory / (checksum(key) + programExtension));
    const size_t headerSize = headerOf("").size();
    if (!content || content->size() <= headerSize)
        return std::nullopt;
    std::string binary = content->substr(headerSize);
    if (content->compare(0, headerSize, headerOf(binary)) != 0)
        return std::nullopt;
    return binary;
}

void runtime::storeCachedProgram(const std::string& key, const std::string& binary)
{
    const fs::path directory = cacheDirectory();
    if (!directory.empty() && !binary.empty() &&
        replaceFile(directory / (checksum(key) + programExtension), headerOf(binary) + binary))
        dropOldest(directory);
}

} // namespace cv::oclnet
