#include "media/output_file.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <optional>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace cv::oclnet::media {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToWrite(const fs::path& path, int code)
{
    fail(path == "-" ? "standard output" : path.string(), ": cannot be written: ", std::strerror(code));
}

/// What a link leads to, even if that does not exist yet.
fs::path followed(fs::path path)
{
    constexpr int mostLinks = 40;
    std::error_code ignored;
    for (int count = 0; count < mostLinks && fs::is_symlink(path, ignored); ++count)
        path = path.parent_path() / fs::read_symlink(path, ignored);
    return path;
}

bool isDeviceOrPipe(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_other(path, ignored);
}

fs::path partialName(const fs::path& target, int number)
{
    constexpr size_t longestStem = 220; // a name has 255 bytes at most
    return target.parent_path() / text(target.stem().string().substr(0, longestStem), ".partial",
                                       number > 1 ? text(number) : "", target.extension().string());
}

int createNew(const fs::path& path)
{
    return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

std::optional<std::pair<uint64_t, uint64_t>> identityOf(const fs::path& path)
{
    struct stat facts = {};
    const bool exists = (path == "-" ? fstat(STDOUT_FILENO, &facts) : stat(path.c_str(), &facts)) == 0;
    if (!exists || !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)))
        return std::nullopt;
    return std::pair<uint64_t, uint64_t>(facts.st_dev, facts.st_ino);
}

} // namespace

std::string extensionOf(const fs::path& path)
{
    std::string extension = path.extension().string();
    for (char& letter : extension)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return extension;
}

void OutputFile::check(const fs::path& target)
{
    if (target == "-" && isatty(STDOUT_FILENO) != 0)
        fail("standard output is a terminal; pipe it into a program or a file");
    if (target == "-")
        return;
    std::error_code ignored;
    if (fs::is_directory(target, ignored))
        failToWrite(target, EISDIR);
    if (access(target.c_str(), W_OK) != 0 && errno != ENOENT)
        failToWrite(target, errno);
    if (!isDeviceOrPipe(target))
        const OutputFile trial(target);
}

void OutputFile::moveOver(const fs::path& file, const fs::path& target)
{
    std::error_code error;
    if (const fs::file_status old = fs::status(target, error); fs::exists(old))
        fs::permissions(file, old.permissions(), error);
    fs::rename(file, followed(target), error);
    if (error)
        failToWrite(target, error.value());
}

OutputFile::OutputFile(const fs::path& target, bool inPlaceIfFree)
    : target_(target), path_(target), isRegular_(target != "-" && !isDeviceOrPipe(target))
{
    if (!isRegular_)
        descriptor_ = target == "-" ? dup(STDOUT_FILENO) : open(target.c_str(), O_WRONLY | O_CLOEXEC);
    else if (!inPlaceIfFree || (descriptor_ = createNew(target)) < 0)
        for (int number = 1; descriptor_ < 0 && (number == 1 || errno == EEXIST); ++number)
            descriptor_ = createNew(path_ = partialName(followed(target), number));
    if (descriptor_ < 0)
        failToWrite(target, errno);

    // What replaces a private file is private from its first byte.
    if (struct stat old = {}; !isAtTarget() && stat(target.c_str(), &old) == 0)
        fchmod(descriptor_, (old.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
}

OutputFile::~OutputFile()
{
    if (descriptor_ >= 0)
        ::close(descriptor_);
    if (isRegular_ && !isKept_)
        unlink(path_.c_str());
}

void OutputFile::write(std::string_view bytes)
{
    while (!bytes.empty())
        if (const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size()); count >= 0)
            bytes.remove_prefix(count);
        else if (errno != EINTR)
            failToWrite(target_, errno);
}

void OutputFile::reserve(uint64_t bytes)
{
    if (!isRegular_ || bytes <= reserved_)
        return;
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        failToWrite(target_, EFBIG);
#ifdef __linux__
    if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, reserved_, bytes - reserved_) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        failToWrite(target_, errno);
#endif
    reserved_ = bytes;
}

void OutputFile::close(bool flushes)
{
    if (descriptor_ < 0)
        return;
    // Cutting a file to its own size gives back what was reserved past its end.
    if (struct stat facts = {}; reserved_ > 0 && fstat(descriptor_, &facts) == 0)
        std::ignore = ftruncate(descriptor_, facts.st_size);
    // Some file systems report a full disk only now.
    if ((flushes && fsync(descriptor_) != 0 && errno != EINVAL) || ::close(std::exchange(descriptor_, -1)) != 0)
        failToWrite(target_, errno);
}

void OutputFile::replaceTarget()
{
    std::error_code ignored;
    close(!isAtTarget() && fs::exists(target_, ignored));
    if (!isAtTarget())
        moveOver(path_, target_);
    path_ = target_;
    isKept_ = true;
}

void OutputFile::keepAtTargetIfFree()
{
    std::error_code ignored;
    return fs::exists(target_, ignored) ? keep() : replaceTarget();
}

void OutputFile::keep()
{
    isKept_ = true;
    close(false);
}

OverwriteGuard::OverwriteGuard(const std::vector<fs::path>& inputs)
{
    for (const fs::path& input : inputs)
        if (const auto identity = identityOf(input))
            inputs_.insert(*identity);
}

void OverwriteGuard::checkIsNoInput(const fs::path& output) const
{
    if (const auto identity = identityOf(output); identity && inputs_.count(*identity))
        fail(output.string(), ": is the input; name another place for the output");
}

void OverwriteGuard::checkAll(const std::vector<fs::path>& outputs) const
{
    std::map<fs::path, const fs::path*> places;
    for (const fs::path& output : outputs)
    {
        checkIsNoInput(output);
        std::error_code error;
        const fs::path place = fs::weakly_canonical(followed(output), error);
        if (error || isDeviceOrPipe(output))
            continue;
        if (const auto [other, isNew] = places.emplace(place, &output); !isNew)
            fail(output.string(), ": is the same file as ", other->second->string(), ", another output");
    }
}

} // namespace cv::oclnet::media
