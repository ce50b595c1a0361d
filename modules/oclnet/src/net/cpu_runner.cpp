#include "net/cpu_runner.hpp"

#include "image/blob.hpp"

namespace cv::oclnet::net {

void CpuRunner::run(const Call& call, OutputArrayOfArrays outputs)
{
    const auto& planned = plans_.get(call, model_->lowering(),
                                     [&](const graph::Schedule& schedule) { return engine_.compile(schedule); });
    const std::vector<Mat> inputs = inputTensors(call);

    const std::vector<Array> arrays = createOutputs(outputs, planned.outputs);
    std::vector<Mat> destinations, results;
    for (const Array& array : arrays)
    {
        destinations.push_back(array.onHost(ACCESS_RW));
        results.push_back(continuousTarget(destinations.back()));
    }
    planned.plan->run(inputs, results, call.profile);
    for (size_t index = 0; index < results.size(); ++index)
        if (results[index].data != destinations[index].data)
            results[index].copyTo(destinations[index]);
}

std::vector<Mat> CpuRunner::inputTensors(const Call& call)
{
    std::vector<Mat> arrays;
    for (const Array& input : call.inputs)
    {
        const Mat host = input.onHost(ACCESS_READ);
        arrays.push_back(call.frameParams ? host : continuous(host));
    }
    if (!call.frameParams)
        return arrays;
    blob_.create(call.request.inputs.front(), CV_32F);
    image::fillBlob(arrays, blob_, *call.frameParams);
    return {blob_};
}

} // namespace cv::oclnet::net
