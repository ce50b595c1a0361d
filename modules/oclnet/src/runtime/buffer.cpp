#include "runtime/buffer.hpp"

#include "base/error.hpp"
#include "runtime/counters.hpp"

namespace cv::oclnet::runtime {

Buffer::Buffer(const Device& device, size_t bytes, const void* content) : bytes_(bytes)
{
    if (bytes > device.facts().maxBufferBytes)
        fail("needs a buffer of ", bytes, " bytes, and the largest on ", device.facts().name, " is ",
             device.facts().maxBufferBytes);
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (content ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int status = CL_SUCCESS;
    memory_.reset(clCreateBuffer(device.context(), flags, bytes, const_cast<void*>(content), &status));
    check(status, text("allocating ", bytes, " bytes of device memory").c_str());
    ++counters().allocations;
    counters().allocatedBytes += static_cast<int64_t>(bytes);
    counters().hostTransfers += content != nullptr;
}

void readBuffer(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, void* destination)
{
    ++counters().hostTransfers;
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, bytes, destination, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
}

void writeBuffer(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, const void* source)
{
    ++counters().hostTransfers;
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes, source, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
}

bool livesOn(const Device& device, const UMat& array)
{
    if (!array.u || !array.u->handle || array.u->currAllocator != ocl::getOpenCLAllocator())
        return false;
    cl_context context = nullptr;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the answer is a handle
    check(clGetMemObjectInfo(static_cast<cl_mem>(array.u->handle), CL_MEM_CONTEXT, sizeof(context), &context, nullptr),
          "clGetMemObjectInfo");
    return context == device.context();
}

cl_mem bufferOf(const Device& device, const UMat& array, AccessFlag access)
{
    if (!livesOn(device, array))
        fail("the UMat is not on ", device.facts().name, "; make it after selectDevice(), or copy it to one that is");
    if (array.u->refcount != 0)
        fail("the UMat is mapped to the host; release the Mat from its getMat() first");
    counters().hostTransfers += array.u->deviceCopyObsolete();
    return static_cast<cl_mem>(array.handle(access));
}

void waitIfBorrowed(const Device& device, const UMat& array)
{
    if (array.u && array.u->tempUMat())
        check(clFinish(device.queue()), "clFinish");
}

} // namespace cv::oclnet::runtime
