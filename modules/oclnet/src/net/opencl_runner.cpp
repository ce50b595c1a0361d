#include "net/opencl_runner.hpp"

#include "image/blob.hpp"
#include "opencl/tuning/tuner.hpp"
#include "runtime/buffer.hpp"

namespace cv::oclnet::net {

void OpenClRunner::run(const Call& call, OutputArrayOfArrays outputs)
{
    const runtime::Device& device = engine_.device();
    stagingOrder_.moveTo(device.queue());
    const auto& planned = planFor(call);
    const std::vector<UMat> inputs = inputTensors(call);

    const std::vector<Array> arrays = createOutputs(outputs, planned.outputs, true);
    outputs_.resize(std::max(outputs_.size(), arrays.size()));
    std::vector<UMat> results;
    results.reserve(arrays.size());
    for (size_t index = 0; index < arrays.size(); ++index)
    {
        const UMat& own = arrays[index].umat();
        const Layout& layout = planned.outputs[index];
        results.push_back(runtime::livesOn(device, own) ? own
                                                        : outputs_[index].reserve(device, layout.shape, layout.type));
    }

    planned.plan->run(inputs, results, call.profile);

    for (size_t index = 0; index < arrays.size(); ++index)
        if (results[index].u != arrays[index].umat().u)
            outputs_[index].download(device, arrays[index]);
}

void OpenClRunner::tune(const graph::Schedule& schedule, bool half, const opencl::TuneOptions& options)
{
    plans_.clear();
    opencl::tune(engine_, schedule, {half}, options);
}

const PlanCache<opencl::Plan>::Entry& OpenClRunner::planFor(const Call& call)
{
    return plans_.get(call, model_->lowering(),
                      [&](const graph::Schedule& schedule) { return engine_.compile(schedule, {call.half}); });
}

std::vector<UMat> OpenClRunner::inputTensors(const Call& call)
{
    runtime::Device& device = engine_.device();
    inputs_.resize(std::max(inputs_.size(), call.inputs.size()));
    std::vector<UMat> arrays;
    arrays.reserve(call.inputs.size());
    for (size_t index = 0; index < call.inputs.size(); ++index)
    {
        const Array& input = call.inputs[index];
        arrays.push_back(runtime::livesOn(device, input.umat()) ? input.umat() : inputs_[index].upload(device, input));
    }
    if (!call.frameParams)
        return arrays;
    const UMat& blob = blob_.reserve(device, call.request.inputs.front(), CV_32F);
    image::fillBlob(device, arrays, blob, *call.frameParams);
    return {blob};
}

} // namespace cv::oclnet::net
