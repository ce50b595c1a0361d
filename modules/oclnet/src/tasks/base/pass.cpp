#include "tasks/base/pass.hpp"

#include "net/arrays.hpp"
#include "runtime/buffer.hpp"

namespace cv::oclnet::tasks {
namespace {

template <class Array>
void runInto(std::vector<Array>& tensors, const TaskNet& net, InputArrayOfArrays frames, const FrameFeed& feed,
             Pass& pass, const std::vector<String>& names)
{
    pass.pictures = isVectorOfArrays(frames) ? static_cast<int>(frames.total()) : 1;
    net.access().applyWith(feed, frames, tensors, names);
    pass.shapes.clear();
    pass.areIntegers.clear();
    for (Array& tensor : tensors)
    {
        // A schedule has bytes as floats, and so do the tasks.
        if (!tensor.empty() && tensor.elemSize() == 1)
            convertTo(tensor, tensor, CV_32F);
        pass.shapes.push_back(tensor.empty() ? graph::Shape{0, 0} : net::Array(tensor).shape());
        pass.areIntegers.push_back(tensor.type() != CV_32F);
    }
}

} // namespace

std::shared_ptr<const Pass> PassPool::run(const TaskNet& net, const std::shared_ptr<runtime::Device>& device,
                                          InputArrayOfArrays frames, const FrameFeed& feed,
                                          const std::vector<String>& names)
{
    const std::shared_ptr<Pass> pass = take();
    if (pass->device != device)
        *pass = {device};
    pass->input = feed.params;
    if (device)
        runInto(pass->onDevice, net, frames, feed, *pass, names);
    else
        runInto(pass->onHost, net, frames, feed, *pass, names);
    return pass;
}

std::shared_ptr<Pass> PassPool::take()
{
    std::unique_ptr<Pass> pass;
    if (const std::lock_guard lock(mutex_); !spare_.empty())
    {
        pass = std::move(spare_.back());
        spare_.pop_back();
    }
    const auto giveBack = [this](Pass* used) {
        std::unique_ptr<Pass> owned(used);
        const std::lock_guard lock(mutex_);
        spare_.push_back(std::move(owned));
    };
    return {pass ? pass.release() : new Pass, giveBack};
}

} // namespace cv::oclnet::tasks
