#include "base/error.hpp"
#include "npy.hpp"
#include "printing.hpp"
#include "setup.hpp"

#include <filesystem>

namespace cv::oclnet::app {

void run(const ModelOptions& model, const RunOptions& options)
{
    const auto net = loadNet(model, MissingWeights::Refuse).net;
    const Inputs inputs = readInputs(net->graph(), options.inputs, {});
    const std::vector<graph::Shape> shapes = net->getOutputShapes(inputs.shapes, options.outputs);

    const auto directory = std::filesystem::u8path(options.outputDirectory);
    std::error_code error;
    std::filesystem::create_directories(directory, error);
    if (error)
        fail(options.outputDirectory, ": cannot make the folder: ", error.message());

    openDevice(model);
    announceTarget(*net);
    std::vector<Mat> outputs;
    net->forward(inputs.blobs, outputs, options.outputs);

    const std::vector<String> names = options.outputs.empty() ? net->getOutputNames() : options.outputs;
    std::vector<std::vector<std::string>> written;
    for (size_t index = 0; index < outputs.size(); ++index)
    {
        const std::string path = (directory / text("output_", index, ".npy")).u8string();
        writeNpy(path, {shapes[index], outputs[index]});
        written.push_back({path, names[index], graph::toString(shapes[index])});
    }
    printTable("lll", written);
}

} // namespace cv::oclnet::app
