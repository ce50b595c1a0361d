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
    static Setting& instance = *new Setting; // never destroyed: a static Net may come here after it would be
    return instance;
}

fs::path programPath(const fs::path& directory, const std::string& key)
{
    return directory / (checksum(key) + programExtension);
}

/// A file is this line and then the binary. Drivers crash on a damaged binary, and another program's would run.
std::string headerOf(const std::string& key, std::string_view binary)
{
    return text("oclnet program 2 ", checksum(key), ' ', checksum(binary), '\n');
}

/// The folder may be one that the user keeps other things in, so only names that start with a checksum are ours.
bool isOurs(const fs::path& file, const char* extension)
{
    const std::string name = file.filename().u8string();
    const size_t digits = checksum("").size();
    return file.extension() == extension && name.find_first_not_of("0123456789abcdef") == digits && name[digits] == '.';
}

void tidy(const fs::path& directory)
{
    const fs::file_time_type abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
    std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> programs;
    std::error_code error, gone;
    for (fs::directory_iterator file(directory, error); !error && file != fs::end(file); file.increment(error))
    {
        const uintmax_t size = file->file_size(gone);
        const fs::file_time_type used = gone ? abandoned : file->last_write_time(gone);
        if (!gone && isOurs(file->path(), programExtension))
            programs.emplace_back(used, size, file->path());
        else if (!gone && isOurs(file->path(), partialExtension) && used < abandoned)
            fs::remove(file->path(), gone);
    }
    std::sort(programs.rbegin(), programs.rend());
    uintmax_t total = 0;
    for (const auto& [used, size, path] : programs)
    {
        if (total + size > runtime::maxCacheBytes)
            fs::remove(path, gone);
        else
            total += size;
    }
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
    if (directory.empty())
        return std::nullopt;
    const fs::path path = programPath(directory, key);
    const auto content = tryReadTrustedFile(path, maxCacheBytes);
    const size_t headerSize = headerOf("", "").size();
    if (!content || content->size() <= headerSize)
        return std::nullopt;
    std::string binary = content->substr(headerSize);
    if (content->compare(0, headerSize, headerOf(key, binary)) != 0)
        return std::nullopt;
    std::error_code readOnly;
    fs::last_write_time(path, fs::file_time_type::clock::now(), readOnly);
    return binary;
}

void runtime::storeCachedProgram(const std::string& key, const std::string& binary)
{
    const fs::path directory = cacheDirectory();
    if (directory.empty() || binary.empty())
        return;
    replaceFile(programPath(directory, key), headerOf(key, binary) + binary);
    tidy(directory);
}

} // namespace cv::oclnet
