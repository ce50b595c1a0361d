#include "net/staging.hpp"

#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"
#include "runtime/device_scope.hpp"

namespace cv::oclnet::net {
namespace {

UMat allocateRow(const runtime::Device& device, int count, int type)
{
    const runtime::DeviceScope onDevice(device);
    UMat row;
    runtime::createOn(device, row, Size(count, 1), type);
    runtime::counters().allocatedBytes += static_cast<int64_t>(row.total() * row.elemSize());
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

const UMat& Staging::onDevice(const runtime::Device& device, const Array& source, uint64_t contentId)
{
    if (runtime::livesOn(device, source.umat()))
        return source.umat();
    if (contentId != 0 && contentId == contentId_)
        return view_;
    contentId_ = 0;
    const Mat host = continuous(source.onHost());
    reserve(device, source.shape(), source.type());
    runtime::writeBuffer(device.queue(), runtime::bufferOf(device, view_, ACCESS_WRITE), 0, byteCount(host), host.data);
    contentId_ = contentId;
    return view_;
}

void Staging::download(const runtime::Device& device, const Array& destination) const
{
    const Mat target = destination.hostTarget();
    runtime::readBuffer(device.queue(), runtime::bufferOf(device, view_, ACCESS_READ), 0, byteCount(target),
                        target.data);
    destination.store(target);
}

} // namespace cv::oclnet::net
