#include "runtime/submission.hpp"

#include "runtime/buffer.hpp"
#include "runtime/device_scope.hpp"
#include "runtime/queue.hpp"

#include <algorithm>
#include <opencv2/core/bufferpool.hpp>
#include <utility>

namespace cv::oclnet::runtime {
namespace {

thread_local Submission* innermost = nullptr;

bool poolsBuffers(const Device& device)
{
    const DeviceScope scope(device);
    const MatAllocator& allocator = *ocl::getOpenCLAllocator();
    return allocator.getBufferPoolController("OCL")->getMaxReservedSize() > 0 ||
           allocator.getBufferPoolController("HOST_ALLOC")->getMaxReservedSize() > 0;
}

void CL_CALLBACK releaseArrays(cl_event /*finished*/, cl_int /*status*/, void* held)
{
    const std::unique_ptr<std::vector<UMat>> arrays(static_cast<std::vector<UMat>*>(held));
    for (UMat& array : *arrays)
    {
        // This is the driver's thread, where nothing may block. With the flag, OpenCV frees the memory later.
        UMatData* memory = std::exchange(array.u, nullptr);
        if (addToCount(memory->urefcount, -1) == 1)
        {
            memory->flags |= UMatData::ASYNC_CLEANUP;
            memory->currAllocator->deallocate(memory);
        }
    }
}

void holdUntilDone(cl_command_queue queue, const std::vector<UMat>& arrays)
{
    const Owned<cl_event> done = markEnd(queue);
    auto* held = new std::vector<UMat>(arrays);
    const cl_int status = clSetEventCallback(done.get(), CL_COMPLETE, releaseArrays, held);
    if (status != CL_SUCCESS)
        delete held;
    check(status, "clSetEventCallback");
}

} // namespace

Submission::Submission(const Device& device)
    : device_(device), pools_(poolsBuffers(device)), outer_(std::exchange(innermost, this))
{
}

Submission::~Submission()
{
    innermost = outer_;
    if (!ended_)
        clFinish(device_.queue());
}

void Submission::include(const UMat& array)
{
    if (!innermost)
        return;
    std::vector<UMat>& pooled = innermost->pooled_;
    if (array.u->tempUMat())
        innermost->borrows_ = true;
    else if (innermost->pools_ &&
             std::none_of(pooled.begin(), pooled.end(), [&](const UMat& other) { return other.u == array.u; }))
        pooled.push_back(array);
}

void Submission::end()
{
    if (borrows_)
        check(clFinish(device_.queue()), "clFinish");
    else if (!pooled_.empty())
        holdUntilDone(device_.queue(), pooled_);
    ended_ = true;
}

void copyOnDevice(const Device& device, const UMat& source, const _OutputArray& destination)
{
    const UMat target = createOn(device, destination, source.dims, source.size.p, source.type());
    submit(device, [&] {
        bufferOf(device, source, ACCESS_READ);
        bufferOf(device, target, ACCESS_RW);
        source.copyTo(target);
    });
}

} // namespace cv::oclnet::runtime
