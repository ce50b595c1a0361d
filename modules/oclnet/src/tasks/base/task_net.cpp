#include "tasks/base/task_net.hpp"

#include "base/array_kinds.hpp"
#include "base/error.hpp"
#include "base/two_axes.hpp"

namespace cv::oclnet::tasks {

TaskNet::TaskNet(Ptr<Net> net) : net_(std::move(net)), access_(net_ ? net_->taskAccess() : nullptr)
{
    if (!access_ || net_->empty())
        fail("net: expected one from readNet(), or one with layers");
}

std::shared_ptr<runtime::Device> TaskNet::device() const
{
    return net_->getActiveBackend() == BACKEND_OPENCL ? runtime::Device::current() : nullptr;
}

graph::Schedule TaskNet::lower(Size input, const std::vector<String>& names) const
{
    const int channels = access_->frameFormat().channels;
    return access_->lowerForBlob({1, channels < 0 ? 3 : channels, input.height, input.width}, names);
}

void TaskNet::refuseNotFinite(const std::string& result) const
{
    const bool isHalf = net_->getActiveBackend() == BACKEND_OPENCL && net_->getPrecision() != PRECISION_FP32;
    fail(name(), ": ", result, " holds NaN or infinity; ",
         isHalf
             ? "a value has probably outgrown half precision: run in fp32, or keep in fp32 the layer that `oclnet "
               "verify` finds"
             : "are the input's mean and scale those that the model was trained with? `oclnet verify` finds the layer");
}

void requireOneFrame(InputArray frame)
{
    if (isVectorOfArrays(frame))
        fail("frame: expected one picture, not a vector of them");
    if (frame.empty())
        fail("frame is empty");
    requireTwoAxes(frame, "frame");
    if (frame.dims() > 2)
        fail("a frame has two axes, and this one has ", frame.dims());
}

} // namespace cv::oclnet::tasks
