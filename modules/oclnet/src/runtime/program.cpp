#include "runtime/program.hpp"

#include "base/error.hpp"
#include "runtime/counters.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/kernel_source.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <opencv2/core.hpp>
#include <set>
#include <thread>

namespace cv::oclnet::runtime {
namespace {

/// Null if the driver does not take the binary.
Owned<cl_program> programFromBinary(cl_context context, cl_device_id device, const std::string& binary,
                                    const std::string& options)
{
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    const size_t size = binary.size();
    Owned<cl_program> program(clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, nullptr));
    if (program && clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
        program.reset();
    return program;
}

/// Empty if the driver gives none. There may be an entry for each device of the context, but only one was built for.
std::string binaryOf(cl_program program)
{
    size_t bytes = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0)
        return {};
    std::vector<size_t> sizes(bytes / sizeof(size_t));
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, bytes, sizes.data(), nullptr) != CL_SUCCESS)
        return {};

    // A null pointer should skip an entry, but not every driver checks for one.
    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> places(sizes.size());
    for (size_t each = 0; each < sizes.size(); ++each)
        places[each] = binaries[each].assign(sizes[each], '\0').data();
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr) !=
        CL_SUCCESS)
        return {};
    return std::move(binaries[std::max_element(sizes.begin(), sizes.end()) - sizes.begin()]);
}

/// Writes a program to the disk cache if it has a key, and clears the key.
void store(cl_program program, std::string& key)
{
    if (!key.empty() && !cacheDirectory().empty())
        storeCachedProgram(key, binaryOf(program));
    key = std::string();
}

/// A static Net is destroyed after the driver's compiler, which must not be called then.
std::atomic<bool> exiting{false};

void watchForExit()
{
    static std::once_flag once;
    std::call_once(once, [] { std::atexit([] { exiting = true; }); });
}

} // namespace

ProgramSpec& ProgramSpec::define(const std::string& name, int value)
{
    return define(name, std::to_string(value));
}

ProgramSpec& ProgramSpec::define(const std::string& name, const std::string& value)
{
    options_.append(" -D").append(name).append("=").append(value);
    return *this;
}

ProgramSpec& ProgramSpec::withGenerated(std::shared_ptr<const std::string> source)
{
    generated_ = std::move(source);
    return *this;
}

ProgramSpec& ProgramSpec::withOption(const std::string& option)
{
    options_.append(" ").append(option);
    return *this;
}

ProgramSpec& ProgramSpec::withEditedBinary(BinaryEdit edit)
{
    binaryEdit_ = edit;
    return *this;
}

std::string ProgramSpec::source() const
{
    return kernelSource(file_, generated());
}

std::string ProgramSpec::buildOptions() const
{
    // Some drivers print their warnings on the host program's standard error.
    return "-cl-std=CL1.2 -w" + options_;
}

Owned<cl_program> buildProgram(cl_context context, cl_device_id device, const std::string& name,
                               const std::string& source, const std::string& options)
{
    const char* characters = source.c_str();
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program(clCreateProgramWithSource(context, 1, &characters, nullptr, &status));
    check(status, "clCreateProgramWithSource");
    ++counters().compilations;
    status = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    if (status == CL_SUCCESS)
        return program;

    const std::string log = queryString(
        [&](auto... rest) { return clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, rest...); },
        "reading the log of a failed build");
    raise(Error::OpenCLApiCallError, text("building ", name, " (", options, "): ", errorName(status), "\n", log));
}

ProgramCache::Entry& ProgramCache::entry(const ProgramSpec& spec)
{
    const std::lock_guard lock(mutex_);
    return entries_[spec.key()];
}

void ProgramCache::loadOrBuild(const ProgramSpec& spec, Entry& into) const
{
    requireUsable(device_);
    const std::string source = spec.source(), options = spec.buildOptions();
    const std::string key = text(device_.identity(), '\n', options, '\n', source);
    if (const auto binary = loadCachedProgram(key))
        into.program = programFromBinary(context_, device_.id, *binary, options);
    if (into.program)
    {
        ++counters().cacheLoads;
        return;
    }

    auto program = buildProgram(context_, device_.id, spec.file(), source, options);
    if (const ProgramSpec::BinaryEdit edit = spec.binaryEdit())
    {
        const std::string binary = edit(binaryOf(program.get()));
        program = programFromBinary(context_, device_.id, binary, options);
        if (!program)
            raise(Error::OpenCLApiCallError,
                  text("building ", spec.file(), ": the driver does not take the edited binary"));
        storeCachedProgram(key, binary);
    }
    else if (!cacheDirectory().empty())
        into.unstoredKey = key;
    into.program = std::move(program);
}

cl_program ProgramCache::get(const ProgramSpec& spec)
{
    return get(spec, false);
}

cl_program ProgramCache::get(const ProgramSpec& spec, bool storeLater)
{
    Entry& found = entry(spec);
    const std::lock_guard lock(found.building);
    if (!found.program)
    {
        loadOrBuild(spec, found);
        if (storeLater)
            watchForExit();
        else
            store(found.program.get(), found.unstoredKey);
    }
    return found.program.get();
}

void ProgramCache::storePrepared() noexcept
{
    try
    {
        const std::lock_guard lock(mutex_);
        for (auto& [name, found] : entries_)
            if (const std::unique_lock idle(found.building, std::try_to_lock); idle && !exiting)
                store(found.program.get(), found.unstoredKey);
    }
    catch (...)
    {
        return; // the cache only saves time
    }
}

void ProgramCache::prepare(const std::vector<ProgramSpec>& specs, const std::function<void()>& meanwhile)
{
    std::vector<const ProgramSpec*> missing;
    std::set<const Entry*> seen;
    for (const ProgramSpec& spec : specs)
    {
        Entry& found = entry(spec);
        const std::unique_lock lock(found.building, std::try_to_lock);
        if (lock && !found.program && seen.insert(&found).second)
            missing.push_back(&spec);
    }

    std::atomic<size_t> next{0};
    const auto work = [&] {
        const Counters before = counters();
        for (size_t index = next++; index < missing.size(); index = next++)
        {
            try
            {
                get(*missing[index], device_.isCpu);
            }
            catch (const Exception&)
            {
                continue; // whoever needs this program meets the failure again, and knows which layer it is for
            }
        }
        return counters() - before;
    };
    // The compilers of CPU devices take turns (PoCL), or crash when they do not (Oclgrind).
    const size_t threads = device_.isCpu ? 1 : std::max(1U, std::thread::hardware_concurrency());
    std::vector<std::future<Counters>> workers(std::min(missing.size(), threads));
    for (auto& worker : workers)
        worker = std::async(std::launch::async, work);
    if (meanwhile)
        meanwhile();
    for (auto& worker : workers)
    {
        const Counters done = worker.get();
        counters().compilations += done.compilations;
        counters().cacheLoads += done.cacheLoads;
    }
}

} // namespace cv::oclnet::runtime
