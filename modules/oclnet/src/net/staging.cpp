#include "net/staging.hpp"

#include "runtime/buffer.hpp"

namespace cv::oclnet::net {
namespace {

size_t byteCount(const Mat& array)
{
    return array.total() * array.elemSize();
}

} // namespace

const UMat& Staging::onDevice(const runtime::Device& device, const Array& source, uint64_t contentId)
{
    if (runtime::livesOn(device, source.umat()))
        return source.umat();
    if (contentId != 0 && contentId == contentId_)
        return reserved();
    contentId_ = 0;
    const Mat host = continuous(source.onHost());
    reserve(device, source.shape(), source.type());
    runtime::writeBuffer(device.queue(), runtime::bufferOf(device, reserved(), ACCESS_WRITE), 0, byteCount(host),
                         host.data);
    contentId_ = contentId;
    return reserved();
}

void Staging::download(const runtime::Device& device, const Array& destination) const
{
    const Mat target = destination.hostTarget();
    runtime::readBuffer(device.queue(), runtime::bufferOf(device, reserved(), ACCESS_READ), 0, byteCount(target),
                        target.data);
    destination.store(target);
}

} // namespace cv::oclnet::net
