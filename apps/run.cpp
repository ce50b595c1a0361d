#include "base/error.hpp"
#include "media/output_file.hpp"
#include "npy.hpp"
#include "reports/printing.hpp"
#include "setup.hpp"

#include <deque>

namespace cv::oclnet::app {

void run(const ModelOptions& model, const RunOptions& options)
{
    const auto net = loadNet(model, MissingWeights::Refuse).net;
    const Inputs inputs = readInputs(*net, options.inputs, {});
    openDevice(model);
    const graph::LoweringRequest request = net->callFor(inputs.blobs, options.outputs).request;
    std::vector<graph::Shape> shapes = net->outputShapesOf(request);

    const auto directory = std::filesystem::u8path(options.outputDirectory);
    std::error_code error;
    std::filesystem::create_directories(directory, error);
    if (error)
        fail(options.outputDirectory, ": cannot make the folder: ", error.message());

    std::vector<std::filesystem::path> paths, read(options.inputs.begin(), options.inputs.end());
    read.insert(read.end(), {model.path, model.weights});
    for (size_t index = 0; index < shapes.size(); ++index)
        media::OutputFile::check(paths.emplace_back(directory / text("output_", index, ".npy")));
    media::OverwriteGuard(read).checkAll(paths);

    announceTarget(*net);
    std::vector<Mat> outputs;
    net->forward(inputs.blobs, outputs, options.outputs);

    const std::vector<String> names = request.outputs.empty() ? net->getOutputNames() : request.outputs;
    std::vector<std::vector<std::string>> written;
    std::deque<media::OutputFile> files;
    for (size_t index = 0; index < outputs.size(); ++index)
    {
        for (size_t axis = 0; axis < shapes[index].size(); ++axis)
            shapes[index][axis] = outputs[index].size[static_cast<int>(axis)];
        writeNpy(files.emplace_back(paths[index]), {shapes[index], outputs[index]});
        written.push_back({paths[index].string(), names[index], graph::toString(shapes[index])});
    }
    // The results of two runs must not end up side by side.
    for (media::OutputFile& file : files)
        file.replaceTarget();
    printTable("lll", written);
}

} // namespace cv::oclnet::app
