#include "opencl/tuning/tuning_file.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "runtime/disk_cache.hpp"

#include <set>

namespace cv::oclnet::opencl {
namespace {

constexpr std::string_view firstLine = "oclnet tuning 1", separator = " = ";

struct Memory
{
    std::mutex mutex;
    std::map<std::string, TuningTable> unstored; ///< by device, while the cache is off
    std::set<std::string> warnedAbout;
    std::string lastStamp; ///< the path, size and time of the file that plans last used
    std::shared_ptr<const TuningTable> last;
};

Memory& memory()
{
    static Memory instance;
    return instance;
}

std::string format(const runtime::DeviceFacts& device, const TuningTable& table)
{
    std::string body = text(firstLine, "\ndevice ", device.identity(), '\n');
    for (const auto& [problem, choice] : table)
        body += text(problem, separator, choice, '\n');
    return text(body, "end ", checksum(body), '\n');
}

TuningTable parse(const runtime::DeviceFacts& device, std::string content)
{
    content.erase(std::remove(content.begin(), content.end(), '\r'), content.end());
    std::istringstream lines(content);
    std::string line;
    if (!std::getline(lines, line) || line != firstLine)
        fail("it does not start with \"", firstLine, '"');
    if (!std::getline(lines, line) || line != "device " + device.identity())
        fail("it is for another device or driver");

    TuningTable table;
    while (std::getline(lines, line))
        if (const size_t at = line.find(separator); at != std::string::npos)
            table[line.substr(0, at)] = line.substr(at + separator.size());
    if (format(device, table) != content)
        fail("it is damaged");
    return table;
}

} // namespace

std::string tuningFilePath(const runtime::DeviceFacts& device)
{
    const auto directory = runtime::cacheDirectory();
    return directory.empty() ? "" : (directory / (checksum(device.identity()) + ".tuning")).u8string();
}

TuningTable loadTuning(const runtime::DeviceFacts& device)
{
    const std::string path = tuningFilePath(device);
    const std::lock_guard lock(memory().mutex);
    if (path.empty())
        return memory().unstored[device.identity()];
    const auto content = tryReadFile(std::filesystem::u8path(path));
    try
    {
        return content ? parse(device, *content) : TuningTable();
    }
    catch (const Exception& error)
    {
        if (memory().warnedAbout.insert(path + checksum(*content)).second)
            warn(text("ignoring the tuning file ", path, ": ", error.err, "; tune again to replace it"));
        return {};
    }
}

std::shared_ptr<const TuningTable> currentTuning(const runtime::DeviceFacts& device)
{
    const std::string path = tuningFilePath(device);
    const auto file = std::filesystem::u8path(path);
    std::error_code missing;
    const std::string stamp = text(path, ' ', std::filesystem::file_size(file, missing), ' ',
                                   static_cast<int64_t>(last_write_time(file, missing).time_since_epoch().count()));
    if (const std::lock_guard lock(memory().mutex); !path.empty() && stamp == memory().lastStamp)
        return memory().last;
    auto table = std::make_shared<const TuningTable>(loadTuning(device));
    const std::lock_guard lock(memory().mutex);
    memory().lastStamp = stamp;
    return memory().last = std::move(table);
}

void storeTuning(const runtime::DeviceFacts& device, const TuningTable& findings)
{
    const std::string path = tuningFilePath(device);
    if (path.empty())
    {
        const std::lock_guard lock(memory().mutex);
        for (const auto& [problem, choice] : findings)
            memory().unstored[device.identity()][problem] = choice;
        return;
    }
    const auto file = std::filesystem::u8path(path);
    withFolderLocked(file.parent_path(), [&] {
        TuningTable table = findings;
        table.merge(loadTuning(device));
        if (!replaceFile(file, format(device, table)))
            raise(Error::StsError, text("cannot write the tuning file ", path));
    });
    const std::lock_guard lock(memory().mutex);
    memory().lastStamp.clear(); // a file's time is coarse
}

} // namespace cv::oclnet::opencl
