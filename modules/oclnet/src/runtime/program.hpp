#pragma once

#include "runtime/device_facts.hpp"

#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace cv::oclnet::runtime {

/// A file of kernels/ and the macros that it is built with. Nothing that comes from a model's text belongs here.
class ProgramSpec
{
public:
    ProgramSpec() = default;
    explicit ProgramSpec(std::string file) : file_(std::move(file)) {}

    ProgramSpec& define(const std::string& name, int value);
    /// `value` has no spaces: a type or a function's name.
    ProgramSpec& define(const std::string& name, const std::string& value);

    /// Text that the host has generated, for the kernel to include as "generated".
    ProgramSpec& withGenerated(std::shared_ptr<const std::string> source);

    /// One for the compiler, which starts with a hyphen.
    ProgramSpec& withOption(const std::string& option);

    /// The built program's binary goes through `edit`, and is then loaded again. The cache goes by the source and the
    /// options, so those must settle what `edit` does.
    using BinaryEdit = std::string (*)(std::string binary);
    ProgramSpec& withEditedBinary(BinaryEdit edit);

    const std::string& file() const { return file_; }
    BinaryEdit binaryEdit() const { return binaryEdit_; }
    std::string generated() const { return generated_ ? *generated_ : std::string(); }
    /// What the compiler gets: the text with all that it includes, and every option.
    std::string source() const;
    std::string buildOptions() const;
    /// Equal for equal programs.
    std::string key() const { return file_ + options_ + '\n' + generated(); }

private:
    std::string file_, options_;
    std::shared_ptr<const std::string> generated_;
    BinaryEdit binaryEdit_ = nullptr;
};

/// Builds from source, with no cache. A failure carries the build log; `name` says in it what was being built.
Owned<cl_program> buildProgram(cl_context context, cl_device_id device, const std::string& name,
                               const std::string& source, const std::string& options);

/// The programs of one context: each is built once, or taken from the disk cache. Any thread may ask.
class ProgramCache
{
public:
    ProgramCache(cl_context context, DeviceFacts device) : context_(context), device_(std::move(device)) {}

    /// The program lives as long as the cache.
    cl_program get(const ProgramSpec& spec);
    /// Builds the missing ones side by side, while this thread does `meanwhile`. A failure is left for `get` to report.
    void prepare(const std::vector<ProgramSpec>& specs, const std::function<void()>& meanwhile = {});

    /// A CPU driver compiles a program once more to hand out its binary, which would add half to the wait for a first
    /// result. So there `prepare` leaves the writing to the disk cache for this call, by when the binary also holds the
    /// code that was made for the launches.
    void storePrepared() noexcept;

private:
    struct Entry
    {
        std::mutex building;
        Owned<cl_program> program;
        std::string unstoredKey; ///< its key in the disk cache, while it has yet to be written there
    };

    Entry& entry(const ProgramSpec& spec);
    cl_program get(const ProgramSpec& spec, bool storeLater);
    void loadOrBuild(const ProgramSpec& spec, Entry& into) const;

    cl_context context_;
    DeviceFacts device_;
    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
};

} // namespace cv::oclnet::runtime
