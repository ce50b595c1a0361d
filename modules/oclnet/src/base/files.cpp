#include "base/files.hpp"

#include "base/error.hpp"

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
    CreatePrivate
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

#else

File openFile(const fs::path& path, Mode mode)
{
    // Without O_NONBLOCK, a named pipe in the file's place would keep us waiting.
    const int flags = mode == Mode::Read ? O_RDONLY | O_NONBLOCK : O_WRONLY | O_CREAT | O_EXCL;
    const int descriptor = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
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

#endif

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
    const fs::path partial = fs::path(path) += text(".", std::random_device()(), partialExtension);
    File file = openFile(partial, Mode::CreatePrivate);
    if (!file)
        return false;
    const bool complete = std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                          std::fclose(file.release()) == 0;
    file.reset();
    std::error_code error;
    if (complete)
        fs::rename(partial, path, error);
    const bool written = complete && !error;
    if (!written)
        fs::remove(partial, error);
    return written;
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
