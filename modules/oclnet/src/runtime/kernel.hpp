#pragma once

#include "runtime/device.hpp"

#include <array>

namespace cv::oclnet::runtime {

/// The work-items of a launch. `global` is rounded up to whole work-groups, so kernels check their bounds.
/// The local size is always given: PoCL compiles a kernel anew for each one that it meets.
struct WorkSize
{
    std::array<size_t, 3> global = {1, 1, 1}, local = {1, 1, 1};

    WorkSize() = default;
    /// Dimensions that are left out are 1.
    WorkSize(std::initializer_list<int64_t> items, std::initializer_list<int> group);
};

/// A cl_kernel, which keeps its arguments from launch to launch. One thread at a time may use it.
class Kernel
{
public:
    Kernel(cl_program program, std::string name);

    /// The calling thread's own instance, made on first use: for functions that set all arguments on every call.
    static Kernel& shared(Device& device, const ProgramSpec& program, const std::string& name);

    void setArgument(int index, const void* value, size_t bytes);

    /// Sets the arguments from the first on. Each is a cl_mem, a number or a struct of numbers.
    template <class... Arguments>
    Kernel& set(const Arguments&... arguments)
    {
        static_assert((std::is_trivially_copyable_v<Arguments> && ...));
        int index = 0;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the handle itself
        (setArgument(index++, &arguments, sizeof(Arguments)), ...);
        return *this;
    }

    /// Does not wait, unless the thread is thousands of launches ahead of the device. `event`, if given, receives the
    /// launch's event.
    void enqueue(cl_command_queue queue, const WorkSize& size, Owned<cl_event>* event = nullptr) const;

    /// The same on the device's queue, for a kernel that is right in work-groups of any size: if it cannot have those
    /// of `size`, it gets smaller ones.
    void enqueueInAnyGroups(const Device& device, WorkSize size) const;

    /// May be below the device's limit, for a kernel that needs many registers.
    int maxWorkGroupSize(const Device& device) const;
    /// What a work-item keeps in memory for lack of registers, as far as the driver tells.
    size_t spilledBytes(const Device& device) const;

private:
    Owned<cl_kernel> kernel_;
    std::string name_;
    mutable int maxWorkGroupSize_ = 0; ///< once it was asked for
};

/// Builds, launches and waits for a kernel that any device runs, and throws if that fails. After another kernel has
/// failed, this tells whether that kernel was at fault or the device.
void checkHealth(Device& device);

} // namespace cv::oclnet::runtime
