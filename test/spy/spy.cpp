#include "spy.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

namespace cv::oclnet::test::spy {
namespace {

using Table = cl_icd_dispatch;

struct Object
{
    const char* kind = nullptr;
    int references = 1;
    size_t bytes = 0;
};

struct State
{
    bool active = false;
    Table driver{}, own{};
    std::mutex mutex; ///< for the rest
    std::map<void*, Object> objects;
    Fault fault;
    std::string firstHit;
    Limits limits;
    std::map<const void*, std::map<unsigned, std::string>> poses;
};

/// Never destroyed: OpenCV releases objects as the process ends.
State& state = *new State;

template <class Body>
auto locked(const Body& body)
{
    const std::lock_guard lock(state.mutex);
    return body();
}

cl_int statusFor(const char* function)
{
    return locked([&] {
        Fault& fault = state.fault;
        if (fault.status == CL_SUCCESS || (!fault.only.empty() && fault.only != function) || fault.after-- > 0)
            return CL_SUCCESS;
        if (state.firstHit.empty())
            state.firstHit = function;
        return fault.lasting ? fault.status : std::exchange(fault.status, CL_SUCCESS);
    });
}

template <class Handle>
constexpr const char* kindOf = std::is_same_v<Handle, cl_mem>             ? "buffers"
                               : std::is_same_v<Handle, cl_kernel>        ? "kernels"
                               : std::is_same_v<Handle, cl_program>       ? "programs"
                               : std::is_same_v<Handle, cl_event>         ? "events"
                               : std::is_same_v<Handle, cl_command_queue> ? "queues"
                                                                          : nullptr;

template <class Result>
void noteMade(Result result)
{
    if constexpr (kindOf<Result> != nullptr)
        if (result)
            locked([&] { state.objects[result] = {kindOf<Result>}; });
}

template <class Argument>
void noteEventMade(Argument argument)
{
    if constexpr (std::is_same_v<Argument, cl_event*>)
        if (argument)
            noteMade(*argument);
}

void changeReferences(void* handle, int change)
{
    locked([&] {
        const auto found = state.objects.find(handle);
        if (found != state.objects.end() && (found->second.references += change) == 0)
            state.objects.erase(found);
    });
}

template <auto entry>
const char* nameOf = nullptr;

/// A function either returns its status, or an object and the status through its last argument.
template <auto entry, class Result, class... Arguments>
Result CL_API_CALL watched(Arguments... arguments)
{
    const cl_int injected = statusFor(nameOf<entry>);
    if (injected == CL_SUCCESS)
    {
        const Result result = (state.driver.*entry)(arguments...);
        noteMade(result);
        if (std::is_pointer_v<Result> == static_cast<bool>(result))
            (noteEventMade(arguments), ...);
        return result;
    }
    if constexpr (std::is_pointer_v<Result>)
    {
        if (cl_int* status = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)))
            *status = injected;
        return nullptr;
    }
    else
        return injected;
}

template <auto entry, class Result, class... Arguments>
auto watcher(const char* name, Result(CL_API_CALL* /*signature*/)(Arguments...))
{
    nameOf<entry> = name;
    return watched<entry, Result, Arguments...>;
}

/// The device is not really lost: without the wait it would use freed memory, and without the unmap keep its buffer.
template <auto entry, class... Arguments>
cl_int CL_API_CALL doThenFail(Arguments... arguments)
{
    const cl_int status = (state.driver.*entry)(arguments...), injected = statusFor(nameOf<entry>);
    return injected == CL_SUCCESS ? status : injected;
}

template <auto entry, int change, class Handle>
cl_int CL_API_CALL counted(Handle handle)
{
    changeReferences(handle, change);
    return (state.driver.*entry)(handle);
}

Limits limits()
{
    return locked([] { return state.limits; });
}

template <class Number>
void cap(void* answer, size_t limit)
{
    if (answer && limit)
        *static_cast<Number*>(answer) = std::min<Number>(*static_cast<Number*>(answer), limit);
}

cl_int CL_API_CALL getDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void* answer, size_t* needed)
{
    const auto posed = locked([&] { return state.poses[device]; });
    if (const auto found = posed.find(what); found != posed.end())
    {
        if (answer)
            std::memcpy(answer, found->second.data(), std::min(size, found->second.size()));
        if (needed)
            *needed = found->second.size();
        return CL_SUCCESS;
    }
    const cl_int status = watched<&Table::clGetDeviceInfo, cl_int>(device, what, size, answer, needed);
    if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        cap<cl_ulong>(answer, limits().bufferBytes);
    return status;
}

cl_mem CL_API_CALL createBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* content, cl_int* status)
{
    const size_t limit = limits().bufferBytes;
    const size_t asked = limit && bytes > limit ? 0 : bytes; // CL_INVALID_BUFFER_SIZE either way
    cl_mem buffer = watched<&Table::clCreateBuffer, cl_mem>(context, flags, asked, content, status);
    if (buffer)
        locked([&] { state.objects[buffer].bytes = bytes; });
    return buffer;
}

cl_int CL_API_CALL getGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, size_t size,
                                void* answer, size_t* needed)
{
    const cl_int status = watched<&Table::clGetKernelWorkGroupInfo, cl_int>(kernel, device, what, size, answer, needed);
    if (what == CL_KERNEL_WORK_GROUP_SIZE)
        cap<size_t>(answer, limits().kernelGroupSize);
    if (const size_t from = limits().spillingGroupSize; from && what == CL_KERNEL_PRIVATE_MEM_SIZE)
    {
        size_t group[3] = {};
        state.driver.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof(group), group,
                                              nullptr);
        *static_cast<cl_ulong*>(answer) = group[0] * group[1] >= from ? 4096 : 0;
    }
    return status;
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                          const size_t* global, const size_t* local, cl_uint waits, const cl_event* waitFor,
                          cl_event* event)
{
    const size_t limit = limits().kernelGroupSize;
    if (limit && local && std::accumulate(local, local + axes, size_t{1}, std::multiplies()) > limit)
        return CL_INVALID_WORK_GROUP_SIZE;
    return watched<&Table::clEnqueueNDRangeKernel, cl_int>(queue, kernel, axes, offset, global, local, waits, waitFor,
                                                           event);
}

/// Every function that the library calls, or OpenCV on its behalf, once there is a context.
void intercept(Table& own)
{
#define WATCH(function) (own.function = watcher<&Table::function>(#function, own.function))
    WATCH(clBuildProgram);
    WATCH(clCreateBuffer);
    WATCH(clCreateCommandQueue);
    WATCH(clCreateKernel);
    WATCH(clCreateProgramWithBinary);
    WATCH(clCreateProgramWithSource);
    WATCH(clEnqueueCopyBuffer);
    WATCH(clEnqueueCopyBufferRect);
    WATCH(clEnqueueFillBuffer);
    WATCH(clEnqueueMapBuffer);
    WATCH(clEnqueueMarkerWithWaitList);
    WATCH(clEnqueueNDRangeKernel);
    WATCH(clEnqueueReadBuffer);
    WATCH(clEnqueueReadBufferRect);
    WATCH(clEnqueueUnmapMemObject);
    WATCH(clEnqueueWriteBuffer);
    WATCH(clEnqueueWriteBufferRect);
    WATCH(clFinish);
    WATCH(clFlush);
    WATCH(clGetDeviceInfo);
    WATCH(clGetEventInfo);
    WATCH(clGetEventProfilingInfo);
    WATCH(clGetKernelWorkGroupInfo);
    WATCH(clGetMemObjectInfo);
    WATCH(clGetPlatformInfo);
    WATCH(clGetProgramBuildInfo);
    WATCH(clGetProgramInfo);
    WATCH(clSetEventCallback);
    WATCH(clSetKernelArg);
    WATCH(clWaitForEvents);
#undef WATCH
    own.clFinish = doThenFail<&Table::clFinish>;
    own.clWaitForEvents = doThenFail<&Table::clWaitForEvents>;
    own.clEnqueueUnmapMemObject = doThenFail<&Table::clEnqueueUnmapMemObject>;
    own.clGetDeviceInfo = getDeviceInfo;
    own.clCreateBuffer = createBuffer;
    own.clGetKernelWorkGroupInfo = getGroupInfo;
    own.clEnqueueNDRangeKernel = launch;

#define COUNT(kind)                                                                                                    \
    own.clRetain##kind = counted<&Table::clRetain##kind, 1>;                                                           \
    own.clRelease##kind = counted<&Table::clRelease##kind, -1>
    COUNT(CommandQueue);
    COUNT(Event);
    COUNT(Kernel);
    COUNT(MemObject);
    COUNT(Program);
#undef COUNT
}

/// The loader reads the variable at the first OpenCL call. Processes that a test starts inherit it, to no effect.
[[gnu::constructor]] void announce()
{
    Dl_info self{};
    if (dladdr(reinterpret_cast<void*>(announce), &self))
        setenv("OPENCL_LAYERS", self.dli_fname, 1);
}

} // namespace

bool isActive()
{
    return state.active;
}

Census census()
{
    Census counts = {{"buffers", 0}, {"buffer bytes", 0}, {"events", 0},
                     {"kernels", 0}, {"programs", 0},     {"queues", 0}};
    locked([&] {
        for (const auto& [handle, object] : state.objects)
        {
            ++counts[object.kind];
            counts["buffer bytes"] += static_cast<int64_t>(object.bytes);
        }
    });
    return counts;
}

void inject(const Fault& fault)
{
    locked([&] { state.fault = fault; });
}

std::string repair()
{
    return locked([] {
        state.fault = {};
        return std::exchange(state.firstHit, "");
    });
}

void impose(const Limits& limits)
{
    locked([&] { state.limits = limits; });
}

void pose(const void* device, const std::map<unsigned, std::string>& answers)
{
    locked([&] { state.poses[device] = answers; });
}

} // namespace cv::oclnet::test::spy

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header has OpenCL's style
cl_int CL_API_CALL clGetLayerInfo(cl_layer_info what, size_t size, void* answer, size_t* needed)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (what != CL_LAYER_API_VERSION || (answer && size < sizeof(version)))
        return CL_INVALID_VALUE;
    if (answer)
        std::memcpy(answer, &version, sizeof(version));
    if (needed)
        *needed = sizeof(version);
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch* driver, cl_uint* ownCount,
                               const cl_icd_dispatch** own)
{
    using namespace cv::oclnet::test::spy;
    *ownCount = std::min<cl_uint>(count, sizeof(Table) / sizeof(void*));
    std::memcpy(&state.driver, driver, *ownCount * sizeof(void*));
    state.own = state.driver;
    intercept(state.own);
    *own = &state.own;
    state.active = true;
    return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
