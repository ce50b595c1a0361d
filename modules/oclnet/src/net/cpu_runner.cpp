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
    planned.plan->run(inputs, results, call.profile);
    for (size_t index = 0; index < results.size(); ++index)
        arrays[index].store(results[index]);
}

std::vector<Mat> CpuRunner::inputTensors(const Call& call)
{
    std::vector<Mat> arrays;
    for (const Array& input : call.inputs)
    {
        const Mat host = input.onHost();
        arrays.push_back(call.frameParams ? host : continuous(host));
    }
    if (!call.frameParams)
        return arrays;
    blob_.create(call.request.inputs.front(), CV_32F);
    image::fillBlob(arrays, blob_, *call.frameParams);
    return {blob_};
}

} // namespace cv::oclnet::net
