// A net as the tasks see it.
#include "base/two_axes.hpp"
#include "net/frames.hpp"
#include "net/net_impl.hpp"

namespace cv::oclnet::net {

FrameFormat NetImpl::frameFormat() const
{
    const std::lock_guard lock(mutex_);
    const graph::Input& input = graph_->inputs[checkedFrameInput(*graph_, wiring())];
    const graph::Shape& picture = wiring().picture;
    return {picture[1], picture[2], picture[3], input.type != graph::DataType::Float, picture[0]};
}

std::vector<String> NetImpl::plainOutputs() const
{
    const std::lock_guard lock(mutex_);
    return wiring().plainOutputs;
}

bool NetImpl::hasState() const
{
    const std::lock_guard lock(mutex_);
    return !wiring().states.empty();
}

InputParams NetImpl::ownInputParams() const
{
    const std::lock_guard lock(mutex_);
    InputParams params = defaultInputParams(*graph_);
    params.size = declaredSize(wiring());
    return params;
}

graph::Schedule NetImpl::lowerForBlob(const graph::Shape& blob, const std::vector<String>& names) const
{
    return lower(requestForFrames(blob, names));
}

std::optional<graph::Schedule> NetImpl::lowerForStacking(const graph::Shape& blob,
                                                         const std::vector<String>& names) const
{
    if (hasState())
        return std::nullopt;
    graph::LoweredNet lowered = lowerNet(requestForFrames(blob, names));
    return canStack(lowered) ? std::optional(std::move(lowered.schedule)) : std::nullopt;
}

void NetImpl::applyWith(const FrameFeed& feed, InputArrayOfArrays frames, OutputArrayOfArrays outputs,
                        const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    requireTwoAxes(frames, "frames");
    Call call = frameCall(frames, feed, names);
    run(call, outputs);
}

Call NetImpl::blobCall(InputArray blob, const std::vector<String>& names)
{
    Call call = emptyCall(names);
    const size_t input = call.request.frameInput.emplace(checkedFrameInput(*graph_, wiring()));
    call.inputs[input] = unpack(blob, "the input").front();
    call.request.inputs[input] = call.inputs[input].shape();
    addState(call);
    return call;
}

void NetImpl::applyToBlob(InputArray blob, OutputArrayOfArrays outputs, const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    Call call = blobCall(blob, names);
    run(call, outputs);
}

size_t NetImpl::deviceBytes(InputArray blob, const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    return bytesOfPlan(blobCall(blob, names));
}

} // namespace cv::oclnet::net
