#include "runtime/transfer_queue.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"

#include <numeric>
#include <thread>

namespace cv::oclnet::runtime {
namespace {

using SharedQueue = std::shared_ptr<std::remove_pointer_t<cl_command_queue>>;

/// A buffer in host memory that stays mapped: OpenCL's way to pin memory.
class Mapping
{
public:
    Mapping(const Device& device, SharedQueue queue, size_t bytes) : queue_(std::move(queue))
    {
        const std::string action = text("allocating ", bytes, " bytes of pinned memory");
        cl_int status = CL_SUCCESS;
        buffer_.reset(clCreateBuffer(device.context(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status));
        check(status, action.c_str());
        data_ = clEnqueueMapBuffer(queue_.get(), buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                   nullptr, nullptr, &status);
        check(status, action.c_str());
    }

    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping()
    {
        clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), data_, 0, nullptr, nullptr);
        clFinish(queue_.get());
    }

    uchar* data() const { return static_cast<uchar*>(data_); }

private:
    SharedQueue queue_;
    Owned<cl_mem> buffer_;
    void* data_ = nullptr;
};

/// Lets Mats count the references to a Mapping, so that one which a callback keeps stays valid.
class MappingOwner final : public MatAllocator
{
public:
    static UMatData* adopt(std::unique_ptr<Mapping> mapping, size_t bytes)
    {
        // Never destroyed: a static Mat may be released after it would be.
        static const MappingOwner& instance = *new MappingOwner;
        auto* memory = new UMatData(&instance);
        memory->data = memory->origdata = mapping->data();
        memory->size = bytes;
        memory->userdata = mapping.release();
        return memory;
    }

    void deallocate(UMatData* memory) const override
    {
        delete static_cast<Mapping*>(memory->userdata);
        delete memory;
    }

    UMatData* allocate(int, const int*, int, void*, size_t*, AccessFlag, UMatUsageFlags) const override
    {
        return nullptr;
    }
    bool allocate(UMatData*, AccessFlag, UMatUsageFlags) const override { return false; }
};

bool isUnshared(const Mat& array)
{
    return array.u && addToCount(array.u->refcount, 0) == 1;
}

} // namespace

void await(const Event& command, const char* action)
{
    cl_event event = command.get();
    if (!event)
        return;
    using Clock = std::chrono::steady_clock;
    constexpr Clock::duration shortestNap = std::chrono::microseconds(20), longestNap = std::chrono::milliseconds(2);
    const Clock::time_point start = Clock::now();
    for (cl_int state = CL_QUEUED;;)
    {
        check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, nullptr), action);
        if (state <= CL_COMPLETE)
            break;
        std::this_thread::sleep_for(std::clamp((Clock::now() - start) / 16, shortestNap, longestNap));
    }
    // It returns at once. OpenCL promises that the memory is up to date only after this, and it reports a failure.
    check(clWaitForEvents(1, &event), action);
}

void drain(const Device& device) noexcept
{
    clFinish(device.queue());
}

TransferQueue::TransferQueue(std::shared_ptr<Device> device) : device_(std::move(device))
{
    if (device_)
        queue_ = makeQueue(*device_);
}

void TransferQueue::createPinned(Mat& array, int dims, const int* sizes, int type) const
{
    const size_t bytes =
        std::accumulate(sizes, sizes + dims, static_cast<size_t>(CV_ELEM_SIZE(type)), std::multiplies());
    if (!isUnshared(array) || array.u->size < bytes)
        array.release();
    if (!device_)
        return array.create(dims, sizes, type);

    UMatData* memory =
        array.u ? array.u : MappingOwner::adopt(std::make_unique<Mapping>(*device_, queue_, bytes), bytes);
    Mat header(dims, sizes, type, memory->data);
    header.u = memory;
    header.addref();
    array = header;
}

Event TransferQueue::upload(const Mat& pinned, UMat& array) const
{
    if (!device_)
    {
        pinned.copyTo(array);
        return {};
    }
    if (array.size() != pinned.size() || array.type() != pinned.type())
    {
        createOn(*device_, array, pinned.size(), pinned.type());
        // OpenCV may hand out a buffer from its pool that enqueued kernels have yet to use.
        check(clFinish(device_->queue()), "clFinish");
    }
    cl_event transfer = nullptr;
    check(clEnqueueWriteBuffer(queue_.get(), bufferOf(*device_, array, ACCESS_WRITE), CL_FALSE, 0,
                               pinned.total() * pinned.elemSize(), pinned.data, 0, nullptr, &transfer),
          "clEnqueueWriteBuffer");
    return flushed(transfer);
}

Event TransferQueue::download(const UMat& array, Mat& pinned) const
{
    if (array.empty())
    {
        pinned.release();
        return {};
    }
    createPinned(pinned, array.dims, array.size.p, array.type());
    if (!device_)
    {
        array.copyTo(pinned);
        return {};
    }
    cl_event transfer = nullptr;
    check(clEnqueueReadBuffer(queue_.get(), bufferOf(*device_, array, ACCESS_READ), CL_FALSE, array.offset,
                              pinned.total() * pinned.elemSize(), pinned.data, 0, nullptr, &transfer),
          "clEnqueueReadBuffer");
    return flushed(transfer);
}

void TransferQueue::drain() const noexcept
{
    if (queue_)
        clFinish(queue_.get());
}

Event TransferQueue::flushed(cl_event transfer) const
{
    Event owned(transfer);
    check(clFlush(queue_.get()), "clFlush");
    return owned;
}

} // namespace cv::oclnet::runtime
