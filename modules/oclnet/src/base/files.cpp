#include "base/files.hpp"

#include "base/error.hpp"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <memory>
#include <random>

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace cv::oclnet {

namespace fs = std::filesystem;

namespace {

struct Close
{
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

enum class Mode
{
    Read,
    CreatePrivate,
    Create
};

#ifdef _WIN32 // where files take their rights from the user's folder

File openFile(const fs::path& path, Mode mode)
{
    return File(_wfopen(path.c_str(), mode == Mode::Read ? L"rb" : L"wbx"));
}

std::optional<size_t> trustedSize(std::FILE* file)
{
    const long size = std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : -1;
    std::rewind(file);
    return size < 0 ? std::nullopt : std::optional<size_t>(size);
}

void makePrivateFolders(const fs::path& folder)
{
    std::error_code ignored;
    fs::create_directories(folder, ignored);
}

File lockedFolder(const fs::path& /*folder*/)
{
    return nullptr;
}

bool flushToDisk(std::FILE* file)
{
    return std::fflush(file) == 0;
}

bool isReadOnly(const fs::path& path)
{
    return (fs::status(path).permissions() & fs::perms::owner_write) == fs::perms::none;
}

#else

File openFile(const fs::path& path, Mode mode)
{
    // Without O_NONBLOCK, a named pipe in the file's place would keep us waiting.
    const int flags = mode == Mode::Read ? O_RDONLY | O_NONBLOCK : O_WRONLY | O_CREAT | O_EXCL;
    const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode == Mode::Create ? 0666 : S_IRUSR | S_IWUSR);
    File file(descriptor < 0 ? nullptr : fdopen(descriptor, mode == Mode::Read ? "rb" : "wb"));
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

std::optional<size_t> trustedSize(std::FILE* file)
{
    struct stat facts = {};
    const bool trusted = fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode) &&
                         (facts.st_uid == geteuid() || facts.st_uid == 0) && !(facts.st_mode & (S_IWGRP | S_IWOTH));
    return trusted ? std::optional<size_t>(facts.st_size) : std::nullopt;
}

void makePrivateFolders(const fs::path& folder)
{
    fs::path sofar;
    for (const fs::path& part : folder)
        mkdir((sofar /= part).c_str(), S_IRWXU);
}

File lockedFolder(const fs::path& folder)
{
    File file = openFile(folder, Mode::Read);
    if (file)
        flock(fileno(file.get()), LOCK_EX);
    return file;
}

bool flushToDisk(std::FILE* file)
{
    return std::fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
}

bool isReadOnly(const fs::path& path)
{
    return access(path.c_str(), W_OK) != 0;
}

#endif

/// Writes a new file beside `path`, and renames it. `permissions` are those that it then has, unless unknown.
std::error_code writeAndRename(const fs::path& path, std::string_view content, Mode mode, fs::perms permissions)
{
    constexpr size_t longestName = 200; // of the 255 bytes that a name may have
    const fs::path partial = path.parent_path() / fs::u8path(text(path.filename().u8string().substr(0, longestName),
                                                                  ".", std::random_device()(), partialExtension));
    File file = openFile(partial, mode);
    if (!file)
        return {errno, std::generic_category()};
    const bool matters = mode == Mode::Create || permissions != fs::perms::unknown;
    std::error_code error, ignored;
    if (std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
        (matters && !flushToDisk(file.get())) || std::fclose(file.release()) != 0)
        error.assign(errno, std::generic_category());
    file.reset();
    if (!error && permissions != fs::perms::unknown)
        fs::permissions(partial, permissions, ignored);
    if (!error)
        fs::rename(partial, path, error);
    if (error)
        fs::remove(partial, ignored);
    return error;
}

} // namespace

std::optional<std::string> tryReadFile(const fs::path& path)
{
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error)
        return std::nullopt;
    std::string content(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size)))
        return std::nullopt;
    return content;
}

std::optional<std::string> tryReadTrustedFile(const fs::path& path, size_t maxBytes)
{
    // The open file is asked, since the name could be given to another between a look and the reading.
    const File file = openFile(path, Mode::Read);
    const std::optional<size_t> size = file ? trustedSize(file.get()) : std::nullopt;
    if (!size || *size > maxBytes)
        return std::nullopt;
    std::string content(*size, '\0');
    if (std::fread(content.data(), 1, content.size(), file.get()) != content.size())
        return std::nullopt;
    return content;
}

bool replaceFile(const fs::path& path, std::string_view content)
{
    makePrivateFolders(path.parent_path());
    return !writeAndRename(path, content, Mode::CreatePrivate, fs::perms::unknown);
}

void saveFile(const fs::path& path, std::string_view content)
{
    constexpr int mostLinks = 40;
    std::error_code error;
    fs::path target = path;
    for (int count = 0; count < mostLinks && fs::is_symlink(target, error); ++count)
        target = target.parent_path() / fs::read_symlink(target, error);
    const fs::file_status old = fs::symlink_status(target, error);
    if (fs::exists(old) && (!fs::is_regular_file(old) || isReadOnly(target)))
        fail("cannot be written: it is ", fs::is_regular_file(old) ? "read-only" : "not a file");
    error = fs::exists(old) ? writeAndRename(target, content, Mode::CreatePrivate, old.permissions())
                            : writeAndRename(target, content, Mode::Create, fs::perms::unknown);
    if (error)
        fail("cannot be written: ", error.message());
}

void withFolderLocked(const fs::path& folder, const std::function<void()>& body)
{
    makePrivateFolders(folder);
    const File held = lockedFolder(folder);
    body();
}

std::string checksum(std::string_view bytes)
{
    uint64_t hash = 0xcbf29ce484222325; // FNV-1a
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return text(std::hex, std::setfill('0'), std::setw(16), hash);
}

} // namespace cv::oclnet
