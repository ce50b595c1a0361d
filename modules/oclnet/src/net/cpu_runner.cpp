#include "net/cpu_runner.hpp"

#include "image/blob.hpp"

namespace cv::oclnet::net {

void CpuRunner::run(const Call& call, OutputArrayOfArrays outputs)
{
    const auto& planned = plans_.get(call, model_->lowering(),
                                     [&](const graph::Schedule& schedule) { return engine_.compile(schedule); });
    const std::vector<Mat> inputs = inputTensors(call);

    const std::vector<Array> arrays = createOutputs(outputs, planned.outputs);
    std::vector<Mat> results;
    results.reserve(arrays.size());
    for (const Array& array : arrays)
        results.push_back(array.hostTarget());
    for (size_t index = 0; index < planned.states.size(); ++index)
    {
        Array& state = (*call.nextState)[index];
        if (const Layout& layout = planned.states[index]; state.umat().u || !layout.isOf(state))
            state = Array(Mat(layout.shape, layout.type));
        results.push_back(state.hostTarget());
    }
    planned.plan->run(inputs, results, call.profile);
    for (size_t index = 0; index < arrays.size(); ++index)
        arrays[index].store(results[index]);
}

std::vector<Mat> CpuRunner::inputTensors(const Call& call)
{
    std::vector<Mat> arrays, frames;
    arrays.reserve(call.inputs.size());
    for (const Array& input : call.inputs)
        arrays.push_back(continuous(input.onHost()));
    if (!call.request.frameInput)
        return arrays;
    frames.reserve(call.frames.size());
    for (const Array& frame : call.frames)
        frames.push_back(frame.onHost());
    blob_.create(call.request.inputs[*call.request.frameInput], CV_32F);
    image::fillBlob(frames, blob_, *call.frameParams);
    arrays[*call.request.frameInput] = blob_;
    return arrays;
}

} // namespace cv::oclnet::net
