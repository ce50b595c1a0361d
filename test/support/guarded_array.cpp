#include "support/guarded_array.hpp"

#include "support/environment.hpp"

#include <atomic>

namespace cv::oclnet::test {
namespace {

using graph::Tensor;

/// In elements: a multiple of the alignment that any device asks of a sub-buffer.
constexpr int guardSize = 1024;

/// A NaN as a float, and no plausible result as an integer.
int newPoison()
{
    static std::atomic<int> count;
    return 0x7fc10000 + ++count % 0x7000;
}

} // namespace

GuardedArray::GuardedArray(const graph::SizedValue& value)
    : shape_(value.shape), poison_(newPoison()),
      row_(1, graph::elementCount(shape_) + 2 * guardSize, value.type == graph::DataType::Float ? CV_32F : CV_32S)
{
    std::fill_n(row_.ptr<int>(), row_.cols, poison_);
    rowAtStart_ = row_.clone();
}

GuardedArray::GuardedArray(const graph::SizedValue& value, const Tensor& content) : GuardedArray(value)
{
    CV_Assert(content.size() == onHost().cols);
    if (row_.depth() == CV_32S)
        std::copy(content.ints().begin(), content.ints().end(), onHost().ptr<int>());
    else
        std::copy(content.floats().begin(), content.floats().end(), onHost().ptr<float>());
    row_.copyTo(rowAtStart_);
}

Mat GuardedArray::onHost() const
{
    return row_.colRange(guardSize, row_.cols - guardSize);
}

UMat GuardedArray::onDevice(const runtime::Device& device)
{
    const Mat elements = onHost();
    if (onSimulator())
    {
        elements.copyTo(deviceElements_);
        return deviceElements_;
    }
    device_ = &device;
    deviceRow_ = runtime::Buffer(device, row_.total() * row_.elemSize(), row_.data);
    const cl_buffer_region region = {guardSize * row_.elemSize(), elements.total() * row_.elemSize()};
    cl_int status = CL_SUCCESS;
    const runtime::Owned<cl_mem> part(
        clCreateSubBuffer(deviceRow_.handle(), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
    runtime::check(status, "clCreateSubBuffer");
    ocl::convertFromBuffer(part.get(), region.size, 1, elements.cols, elements.type(), deviceElements_);
    return deviceElements_;
}

Tensor GuardedArray::read()
{
    if (device_)
        runtime::readBuffer(device_->queue(), deviceRow_.handle(), 0, deviceRow_.bytes(), row_.data);
    else if (!deviceElements_.empty())
        deviceElements_.copyTo(onHost());

    const int *bits = row_.ptr<int>(), end = row_.cols - guardSize;
    EXPECT_EQ(std::count(bits, bits + guardSize, poison_), guardSize) << "written before an array";
    EXPECT_EQ(std::count(bits + end, bits + row_.cols, poison_), guardSize) << "written after an array";
    if (row_.depth() == CV_32S)
        return Tensor::ofInts(shape_, std::vector<int64_t>(bits + guardSize, bits + end));
    return Tensor::ofFloats(shape_, std::vector<float>(row_.ptr<float>() + guardSize, row_.ptr<float>() + end));
}

bool GuardedArray::isUnchanged() const
{
    return std::equal(row_.datastart, row_.dataend, rowAtStart_.datastart);
}

} // namespace cv::oclnet::test
