#include "image/scratch.hpp"

#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"
#include "runtime/device_scope.hpp"

namespace cv::oclnet::image {
namespace {

UMat allocateRow(const runtime::Device& device, int count, int type)
{
    const runtime::DeviceScope onDevice(device);
    UMat row;
    runtime::createOn(device, row, Size(count, 1), type);
    runtime::counters().allocatedBytes += static_cast<int64_t>(row.total() * row.elemSize());
    return row;
}

} // namespace

const UMat& Scratch::reserve(const runtime::Device& device, const graph::Shape& shape, int type)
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

} // namespace cv::oclnet::image
