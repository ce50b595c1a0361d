#include "base/error.hpp"
#include "opencl/tuning/tuner.hpp"
#include "opencl/tuning/tuning_file.hpp"
#include "reports/printing.hpp"
#include "reports/reports.hpp"

#include <iomanip>

namespace cv::oclnet::app {
namespace {

void printLine(std::ostream& out, const std::string& left, const std::string& right, const std::string& rest)
{
    out << std::setw(11) << left << std::setw(11) << right << "  " << printable(rest) << std::endl;
}

void printLayer(std::ostream& out, const opencl::TunedLayer& layer, bool everyTrial)
{
    const auto timeOf = [](const opencl::Trial& trial) {
        return trial.rejection.empty() ? fixed(trial.microseconds, 1) : "rejected";
    };
    const opencl::Trial& winner = layer.trials[layer.winner];
    printLine(out, timeOf(layer.trials.front()), timeOf(winner), layer.problem + " = " + winner.choice);
    for (const opencl::Trial& trial : layer.trials)
        if (!trial.rejection.empty())
            printLine(out, "", timeOf(trial), text("  ", trial.choice, ": ", trial.rejection));
        else if (everyTrial)
            printLine(out, "", timeOf(trial),
                      text("  ", trial.choice, ", estimated ", fixed(trial.estimatedMicroseconds, 1)));
}

} // namespace

void tune(net::NetImpl& net, const SizeOptions& size, bool exhaustive, std::ostream& out)
{
    const std::string file = opencl::tuningFilePath(runtime::Device::current()->facts());
    if (file.empty())
        fail("the cache is off, so the findings would be lost; set OCLNET_CACHE_DIR to a folder");

    int count = 0, improved = 0;
    const auto onLayer = [&](const opencl::TunedLayer& layer) {
        if (count++ == 0)
            printLine(out, "built-in us", "best us", "layer = winner");
        improved += layer.winner != 0;
        printLayer(out, layer, exhaustive);
    };
    net.tune(inputShapes(net, size), {exhaustive, onLayer});
    if (count == 0)
        out << "the model has no layer with a choice of kernels, outside of chains\n";
    else
        out << improved << " of " << count << " layers have a better kernel than the built-in choice; stored in "
            << printable(file) << "\n";
}

} // namespace cv::oclnet::app
