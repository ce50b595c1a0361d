#include "net/cpu_runner.hpp"

#include "image/blob.hpp"

namespace cv::oclnet::net {
namespace {

Mat allocate(const ArrayFormat& format)
{
    return Mat(format.shape, format.type);
}

/// Continuous, and with four bytes for each element.
Mat asPlansTakeIt(const Mat& input)
{
    if (input.empty() || input.elemSize() > 1)
        return continuous(input);
    Mat integers;
    input.convertTo(integers, CV_32S);
    return integers;
}

} // namespace

void CpuRunner::run(const Call& call, OutputArrayOfArrays outputs)
{
    const auto& planned = plans_.get(call, model_->lowering(),
                                     [&](const graph::Schedule& schedule) { return engine_.compile(schedule); });
    const std::vector<Mat> inputs = inputTensors(call);

    const Delivery& delivery = planned.delivery;
    const std::vector<Array> arrays =
        delivery.isDirect() ? createOutputs(outputs, delivery.outputs) : std::vector<Array>();
    std::vector<Mat> results;
    for (size_t index = 0; index < delivery.outputs.size(); ++index)
        results.push_back(delivery.isDirect() ? arrays[index].hostTarget() : allocate(delivery.outputs[index]));
    for (size_t index = 0; index < delivery.states.size(); ++index)
    {
        Array& state = (*call.nextState)[index];
        if (state.umat().u || !delivery.states[index].isOf(state))
            state = Array(allocate(delivery.states[index]));
        results.push_back(state.hostTarget());
    }
    if (delivery.report)
        results.push_back(allocate(*delivery.report));

    planned.plan->run(inputs, results, call.profile);

    for (size_t index = 0; index < arrays.size(); ++index)
        arrays[index].store(results[index]);
    if (delivery.isDirect())
        return;
    const std::vector<Array> targets =
        createOutputs(outputs, delivery.settle(delivery.report ? results.back() : Mat()));
    for (size_t index = 0; index < targets.size(); ++index)
        deliver(results[index], targets[index]);
}

std::vector<Mat> CpuRunner::inputTensors(const Call& call)
{
    std::vector<Mat> arrays, frames;
    arrays.reserve(call.inputs.size());
    for (const Array& input : call.inputs)
        arrays.push_back(asPlansTakeIt(input.onHost()));
    if (call.frames.empty())
        return arrays;
    frames.reserve(call.frames.size());
    for (const Array& frame : call.frames)
        frames.push_back(frame.onHost());
    blob_.create(call.blobShape(), CV_32F);
    image::fillBlob(frames, blob_, *call.frameParams, call.frameFormats);
    arrays[*call.request.frameInput] = blob_;
    return arrays;
}

} // namespace cv::oclnet::net
