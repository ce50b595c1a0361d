// The subcommands that only load a net for a report.
#include "reports/reports.hpp"
#include "setup.hpp"

namespace cv::oclnet::app {

void inspect(const ModelOptions& model, const SizeOptions& size)
{
    inspect(loadNet(model, MissingWeights::Invent).net, size, std::cout);
}

void verify(const ModelOptions& model, const SizeOptions& size, const std::vector<std::string>& inputFiles)
{
    const auto net = loadOnOpenCl(model);
    verify(*net, readInputs(*net, inputFiles, size).blobs, std::cout);
}

void tune(const ModelOptions& model, const SizeOptions& size, bool exhaustive)
{
    tune(*loadOnOpenCl(model), size, exhaustive, std::cout);
}

} // namespace cv::oclnet::app
