// The inputs of a net that a call does not bring, and how a call is put together.
#include "base/error.hpp"
#include "net/frames.hpp"
#include "net/net_impl.hpp"

#include <numeric>
#include <utility>

namespace cv::oclnet::net {

void NetImpl::setInputValue(const String& name, const std::vector<double>& numbers)
{
    setValue(name, {static_cast<int>(numbers.size())}, numbers);
}

void NetImpl::setInputTensor(const String& name, InputArray tensor)
{
    const Array array = onlyArray(tensor, "tensor");
    setValue(name, array.shape(), numbersOf(array));
}

void NetImpl::setValue(const String& name, const graph::Shape& shape, const std::vector<double>& numbers)
{
    const std::lock_guard lock(mutex_);
    const graph::Input& input = inputNamed(*graph_, name);
    const Wiring& before = wiring();
    const size_t index = &input - graph_->inputs.data();
    const graph::Tensor old = before.sources[index].value;
    const graph::Tensor value = numbers.empty() ? graph::Tensor() : valueFor(input, shape, numbers);
    if (!old || !value || (model()->lowering().inputsToRead()[index] && !graph::haveSameValues(old, value)))
        state_.reset();
    if (value)
        settings_.inputs.values[name] = value;
    else
        settings_.inputs.values.erase(name);
    wiring_.reset();
}

void NetImpl::setState(const String& output, const String& input)
{
    const std::lock_guard lock(mutex_);
    inputNamed(*graph_, input);
    if (!output.empty() && graph_->names.count(output) == 0)
        fail("the net has no tensor called \"", output, "\"");
    settings_.inputs.values.erase(input);
    settings_.inputs.stateSources[input] = output;
    wiring_.reset();
    state_.reset();
}

String NetImpl::getStateSource(const String& input) const
{
    const std::lock_guard lock(mutex_);
    return wiring().sources[&inputNamed(*graph_, input) - graph_->inputs.data()].stateOutput;
}

void NetImpl::resetState()
{
    const std::lock_guard lock(mutex_);
    state_.reset();
}

void NetImpl::rewindState()
{
    const std::lock_guard lock(mutex_);
    state_.rewind();
}

const Wiring& NetImpl::wiring() const
{
    return wiring_ ? *wiring_ : wiring_.emplace(*graph_, settings_.inputs);
}

Wiring NetImpl::currentWiring() const
{
    const std::lock_guard lock(mutex_);
    return wiring();
}

/// With the values that were set, and room for the rest.
Call NetImpl::emptyCall(const std::vector<String>& names) const
{
    if (graph_->outputs.empty())
        fail("the net is empty; use readNet(), or add layers to it");
    Call call;
    call.request.outputs = names;
    call.request.half = settings_.precision != PRECISION_FP32 && activeDevice();
    call.request.halfSums = call.request.half && settings_.precision == PRECISION_FP16_FAST;
    for (const Wiring::Source& source : wiring().sources)
    {
        call.inputs.emplace_back(source.array);
        call.request.inputs.push_back(source.value.shape());
        call.request.values.push_back(source.value);
    }
    return call;
}

/// The inputs that `count` tensors are for: the open ones, or else all.
std::vector<size_t> NetImpl::inputsFor(size_t count) const
{
    const std::vector<size_t>& open = wiring().open;
    if (count == open.size())
        return open;
    if (count != graph_->inputs.size())
        fail("expected ", graph_->inputs.size(), " input tensor(s)",
             open.size() < graph_->inputs.size() ? text(", or ", open.size(), " without the values and the state") : "",
             ", not ", count);
    std::vector<size_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
}

void NetImpl::addState(Call& call)
{
    if (wiring().states.empty())
        return;
    if (call.request.outputs.empty())
        call.request.outputs = wiring().plainOutputs;
    state_.join(call, wiring(), model()->lowering());
}

Call NetImpl::frameCall(InputArrayOfArrays frames, const FrameFeed& feed, const std::vector<String>& names)
{
    Call call = emptyCall(names);
    call.frames = unpack(frames, "frames");
    call.frameParams = &feed.params;
    call.frameFormats = feed.formats;
    call.frameFormats.resize(call.frames.size(), feed.params.yuv);
    const size_t input = checkedFrameInput(*graph_, wiring());
    call.request.frameInput = input;
    call.request.inputs[input] = blobShape(wiring().picture, call.frames, call.frameFormats, feed.params);
    if (feed.stacked)
        call.stack = std::exchange(call.request.inputs[input][0], 1);
    addState(call);
    return call;
}

Call NetImpl::tensorCall(InputArrayOfArrays blobs, const std::vector<String>& names)
{
    Call call = emptyCall(names);
    const bool takesNone = wiring().open.empty() && blobs.empty();
    const std::vector<Array> arrays = takesNone ? std::vector<Array>() : unpack(blobs, "the input");
    const std::vector<size_t> inputs = inputsFor(arrays.size());
    const std::vector<bool>& toRead = model()->lowering().inputsToRead();
    for (size_t at = 0; at < arrays.size(); ++at)
    {
        const size_t index = inputs[at];
        const graph::Input& input = graph_->inputs[index];
        const graph::Shape& shape = call.request.inputs[index] = tensorShape(arrays[at], input);
        call.inputs[index] = arrays[at];
        call.request.values[index] = toRead[index] ? toTensor(arrays[at], input.type).reshaped(shape) : graph::Tensor();
    }
    if (inputs.size() < graph_->inputs.size())
        addState(call);
    return call;
}

graph::LoweringRequest NetImpl::requestFor(const std::vector<graph::Shape>& shapes,
                                           const std::vector<String>& names) const
{
    const std::lock_guard lock(mutex_);
    graph::LoweringRequest request = emptyCall(names).request;
    const std::vector<size_t> inputs = inputsFor(shapes.size());
    for (size_t at = 0; at < shapes.size(); ++at)
        request.inputs[inputs[at]] = shapes[at];
    if (inputs.size() < graph_->inputs.size())
        completeRequest(request);
    return request;
}

graph::LoweringRequest NetImpl::requestForFrames(const graph::Shape& blob, const std::vector<String>& names) const
{
    const std::lock_guard lock(mutex_);
    graph::LoweringRequest request = emptyCall(names).request;
    request.inputs[request.frameInput.emplace(checkedFrameInput(*graph_, wiring()))] = blob;
    completeRequest(request);
    return request;
}

Call NetImpl::callFor(InputArrayOfArrays blobs, const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    return tensorCall(blobs, names);
}

void NetImpl::completeRequest(graph::LoweringRequest& request) const
{
    State::completeShapes(request, wiring(), model()->lowering());
    if (request.outputs.empty())
        request.outputs = wiring().plainOutputs;
}

} // namespace cv::oclnet::net
