#include "runtime/buffer.hpp"

#include "base/error.hpp"
#include "runtime/counters.hpp"
#include "runtime/submission.hpp"

#include <array>

namespace cv::oclnet::runtime {
namespace {

void checkFits(const Device& device, size_t bytes)
{
    if (bytes > device.facts().maxBufferBytes)
        fail("needs a buffer of ", bytes, " bytes, and the largest on ", device.facts().name, " is ",
             device.facts().maxBufferBytes);
}

} // namespace

Buffer::Buffer(const Device& device, size_t bytes, const void* content) : bytes_(bytes)
{
    checkFits(device, bytes);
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
    {
        checkFits(device, array.u ? array.u->size : 0);
        fail("the UMat is not on ", device.facts().name,
             "; make it after selectDevice() and while the device has room, or copy it to one that is");
    }
    if (addToCount(array.u->refcount, 0) != 0)
        fail("the UMat is mapped to the host; release the Mat from its getMat() first");
    Submission::include(array);
    counters().hostTransfers += array.u->deviceCopyObsolete();
    return static_cast<cl_mem>(array.handle(access));
}

UMat createOn(const Device& device, const _OutputArray& array, int dims, const int* sizes, int type, int index)
{
    UMat& made = array.getUMatRef(index);
    if (!made.empty() && made.type() == type && made.dims == dims && std::equal(sizes, sizes + dims, made.size.p))
        return made;
    double bytes = CV_ELEM_SIZE(type);
    for (int axis = 0; axis < dims; ++axis)
        bytes *= sizes[axis];
    checkFits(device, static_cast<size_t>(std::min(bytes, static_cast<double>(SIZE_MAX / 2))));

    array.create(dims, sizes, type, index);
    if (!made.u->handle)
    {
        made.release();
        check(CL_MEM_OBJECT_ALLOCATION_FAILURE,
              text("allocating a UMat of ", static_cast<size_t>(bytes), " bytes on ", device.facts().name).c_str());
    }
    ++counters().allocations;
    return made;
}

UMat createOn(const Device& device, const _OutputArray& array, Size size, int type, int index)
{
    return createOn(device, array, 2, std::array{size.height, size.width}.data(), type, index);
}

} // namespace cv::oclnet::runtime
