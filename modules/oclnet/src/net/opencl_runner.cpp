#include "net/opencl_runner.hpp"

#include "image/blob.hpp"
#include "image/elementwise.hpp"
#include "opencl/tuning/tuner.hpp"
#include "runtime/buffer.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::net {

void OpenClRunner::run(const Call& call, OutputArrayOfArrays outputs)
{
    const runtime::Device& device = engine_.device();
    stagingOrder_.moveTo(device.queue());
    const auto& planned = planFor(call);
    const std::vector<UMat> inputs = inputTensors(call);

    const Delivery& delivery = planned.delivery;
    const std::vector<Array> arrays = delivery.isDirect() ? createOutputs(outputs, delivery.outputs, true)
                                                          : std::vector<Array>(delivery.outputs.size());
    outputs_.resize(std::max(outputs_.size(), arrays.size()));
    std::vector<UMat> results;
    results.reserve(arrays.size());
    for (size_t index = 0; index < arrays.size(); ++index)
    {
        const UMat& own = arrays[index].umat();
        const ArrayFormat& format = delivery.outputs[index];
        results.push_back(runtime::livesOn(device, own) ? own
                                                        : outputs_[index].reserve(device, format.shape, format.type));
    }
    for (size_t index = 0; index < delivery.states.size(); ++index)
    {
        Array& state = (*call.nextState)[index];
        if (const ArrayFormat& format = delivery.states[index];
            !runtime::livesOn(device, state.umat()) || !format.isOf(state))
            state = Array(Staging().reserve(device, format.shape, format.type));
        results.push_back(state.umat());
    }
    if (delivery.report)
        results.push_back(report_.reserve(device, delivery.report->shape, delivery.report->type));

    planned.plan->run(inputs, results, call.profile);

    if (!delivery.isDirect())
        return deliverStaged(delivery, results, outputs);
    for (size_t index = 0; index < arrays.size(); ++index)
        if (results[index].u != arrays[index].umat().u)
            outputs_[index].download(device, arrays[index]);
}

void OpenClRunner::deliverStaged(const Delivery& delivery, const std::vector<UMat>& results,
                                 OutputArrayOfArrays outputs)
{
    runtime::Device& device = engine_.device();
    const auto onHost = [&](const Staging& staging, const ArrayFormat& format) {
        Mat copy(format.shape, format.type);
        staging.download(device, Array(copy));
        return copy;
    };
    const std::vector<Array> targets =
        createOutputs(outputs, delivery.settle(delivery.report ? onHost(report_, *delivery.report) : Mat()), true);
    for (size_t index = 0; index < targets.size(); ++index)
        if (const Array& target = targets[index]; runtime::livesOn(device, target.umat()))
            image::convertElements(device, partFor(target, results[index]), target.umat(), {});
        else if (!target.empty())
            deliver(onHost(outputs_[index], delivery.outputs[index]), target);
}

opencl::PlanOptions planOptionsFor(int precision)
{
    opencl::PlanOptions options{precision != PRECISION_FP32};
    options.halfSums = precision == PRECISION_FP16_FAST;
    return options;
}

void OpenClRunner::tune(const graph::Schedule& schedule, const opencl::PlanOptions& plan,
                        const opencl::TuneOptions& options)
{
    plans_.clear();
    opencl::tune(engine_, schedule, plan, options);
}

const PlanCache<opencl::Plan>::Entry& OpenClRunner::planFor(const Call& call)
{
    return plans_.get(call, model_->lowering(), [&](const graph::Schedule& schedule) {
        opencl::PlanOptions options{call.request.half};
        options.halfSums = call.request.halfSums;
        return engine_.compile(schedule, options);
    });
}

std::vector<UMat> OpenClRunner::inputTensors(const Call& call)
{
    runtime::Device& device = engine_.device();
    inputs_.resize(call.inputs.size());
    widened_.resize(call.inputs.size());
    frames_.resize(std::max(frames_.size(), call.frames.size()));
    std::vector<UMat> arrays(call.inputs.size()), frames(call.frames.size());
    for (size_t index = 0; index < arrays.size(); ++index)
    {
        if (!call.frames.empty() && index == call.request.frameInput)
            continue;
        const Array& input = call.inputs[index];
        const UMat& given = arrays[index] = inputs_[index].onDevice(device, input, call.request.values[index].id());
        if (given.elemSize() > 1)
            continue;
        const UMat& integers = widened_[index].reserve(device, input.shape(), CV_32S);
        image::convertElements(device, given, integers, {});
        arrays[index] = integers;
    }
    if (call.frames.empty())
        return arrays;
    for (size_t index = 0; index < frames.size(); ++index)
        frames[index] = frames_[index].onDevice(device, call.frames[index]);
    const size_t input = *call.request.frameInput;
    arrays[input] = blob_.reserve(device, call.blobShape(), CV_32F);
    image::fillBlob(device, frames, arrays[input], *call.frameParams, call.frameFormats);
    return arrays;
}

} // namespace cv::oclnet::net
