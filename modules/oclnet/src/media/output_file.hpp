// Writing files so that a run which fails costs nothing that was there.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace cv::oclnet::media {

/// With the dot, in lower case.
std::string extensionOf(const std::filesystem::path& path);

/// A file that is written beside its place, as NAME.partial.EXTENSION, and removed unless it is kept.
/// A device or a pipe is written as it is, and "-" is standard output.
class OutputFile
{
public:
    /// Refuses a place that cannot be written, and changes nothing.
    static void check(const std::filesystem::path& target);
    /// Puts a complete file in the place of `target`, or of what that links to, with the same permissions.
    static void moveOver(const std::filesystem::path& file, const std::filesystem::path& target);

    /// With `inPlaceIfFree`, it has the target's name from the start, unless a file has that.
    explicit OutputFile(const std::filesystem::path& target, bool inPlaceIfFree = false);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// Where it is now.
    const std::filesystem::path& path() const { return path_; }
    bool isAtTarget() const { return path_ == target_; }
    bool isRegular() const { return isRegular_; }
    int descriptor() const { return descriptor_; }

    void write(std::string_view bytes);
    /// Fails unless the file can grow to this size, as far as the system can promise that.
    void reserve(uint64_t bytes);

    /// Each closes the file, and keeps it: in the target's place; there only if that is free; where it is.
    void replaceTarget();
    void keepAtTargetIfFree();
    void keep();

private:
    void close(bool flushes);

    std::filesystem::path target_, path_;
    int descriptor_ = -1;
    bool isRegular_ = true, isKept_ = false;
    uint64_t reserved_ = 0;
};

/// Refuses an output that is an input or another output, under whatever name.
class OverwriteGuard
{
public:
    explicit OverwriteGuard(const std::vector<std::filesystem::path>& inputs);

    void checkIsNoInput(const std::filesystem::path& output) const;
    /// The same, and no two of these may lead to one file.
    void checkAll(const std::vector<std::filesystem::path>& outputs) const;

private:
    std::set<std::pair<uint64_t, uint64_t>> inputs_; ///< each file's device and inode
};

} // namespace cv::oclnet::media
