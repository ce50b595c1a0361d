#include "net/staging.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"

namespace cv::oclnet::net {
namespace {

UMat allocateRow(const runtime::Device& device, int count, int type)
{
    const size_t bytes = static_cast<size_t>(count) * CV_ELEM_SIZE(type);
    const ocl::OpenCLExecutionContextScope onDevice(device.execution());
    UMat row;
    if (bytes <= device.facts().maxBufferBytes)
        row.create(1, count, type);
    // OpenCV answers a failed allocation with host memory.
    if (!runtime::livesOn(device, row))
        raise(Error::StsNoMem, text("cannot allocate ", bytes, " bytes on ", device.facts().name,
                                    ", whose largest buffer is ", device.facts().maxBufferBytes));
    ++runtime::counters().allocations;
    runtime::counters().allocatedBytes += static_cast<int64_t>(bytes);
    return row;
}

size_t byteCount(const Mat& array)
{
    return array.total() * array.elemSize();
}

} // namespace

const UMat& Staging::reserve(const runtime::Device& device, const graph::Shape& shape, int type)
{
    if (!view_.empty() && view_.type() == type && shape_ == shape)
        return view_;

    const int count = graph::elementCount(shape);
    view_.release();
    if (storage_.cols < count || storage_.type() != type)
    {
        storage_ = UMat();
        storage_ = allocateRow(device, count, type);
    }
    view_ = storage_.colRange(0, count).reshape(0, static_cast<int>(shape.size()), shape.data());
    shape_ = shape;
    return view_;
}

const UMat& Staging::upload(const runtime::Device& device, const Array& source)
{
    const Mat host = continuous(source.onHost(ACCESS_READ));
    reserve(device, source.shape(), source.type());
    runtime::writeBuffer(device.queue(), runtime::bufferOf(device, view_, ACCESS_WRITE), 0, byteCount(host), host.data);
    return view_;
}

void Staging::download(const runtime::Device& device, const Array& destination) const
{
    const Mat host = destination.onHost(ACCESS_RW), target = continuousTarget(host);
    runtime::readBuffer(device.queue(), runtime::bufferOf(device, view_, ACCESS_READ), 0, byteCount(target),
                        target.data);
    if (target.data != host.data)
        target.copyTo(host);
}

} // namespace cv::oclnet::net
