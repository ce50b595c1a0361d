#include "tasks/upscaler/pre_enlargement.hpp"

#include "base/text.hpp"
#include "graph/metadata.hpp"
#include "tasks/upscaler/tiling.hpp"

#include <filesystem>

namespace cv::oclnet::upscaler {
namespace {

namespace metadata = graph::metadata;

/// Whether it is from waifu2x or, in another format, has the seven unpadded layers of its vgg_7.
bool mayBeWaifu2x(const graph::Graph& graph, const Geometry& geometry)
{
    constexpr int vgg7Shrink = 14;
    return metadata::find(graph, metadata::scaleFactor) ||
           (!graph.format.empty() && geometry.x.shrink == vgg7Shrink && geometry.y.shrink == vgg7Shrink);
}

double waveAt(double column)
{
    return 0.5 + 0.4 * std::sin(column);
}

/// The same wave, halved and then doubled by nearest neighbour.
double stairsAt(int column)
{
    return waveAt(column - column % 2 + 0.5);
}

/// A scale model turns the stairs back into the wave, and a noise model keeps them as edges. The stairs are upright
/// because strong noise models smooth slanted ones too.
bool undoesDoubling(const tasks::TaskNet& net, const Geometry& geometry)
{
    const tasks::TaskNet onHost(net.net()->clone());
    onHost.net()->setBackend(BACKEND_CPU);
    const Size size = smallestInput(onHost, geometry);
    Mat blob(geometry.inputShape(size), CV_32F), result;
    for (int index = 0; index < geometry.channels * size.area(); ++index)
        blob.ptr<float>()[index] = static_cast<float>(stairsAt(index % size.width));
    onHost.access().applyToBlob(blob, result, geometry.outputNames);
    if (result.type() != CV_32F)
        return false;

    const size_t pixelStep = geometry.resultHasChannelsLast ? geometry.channels : 1;
    double needed = 0, made = 0;
    for (int x = 0; x < geometry.resultSize(size).width; ++x)
    {
        const int column = x + geometry.x.shrink / 2;
        const double gap = waveAt(column) - stairsAt(column);
        needed += gap * gap;
        made += gap * (result.ptr<float>()[x * pixelStep] - stairsAt(column));
    }
    // Trained scale models go 0.8 to 1.2 of the way, and noise models 0.01 at most.
    return made > 0.4 * needed;
}

} // namespace

int expectedEnlargement(const tasks::TaskNet& net, const Geometry& geometry)
{
    const graph::Graph& graph = net.graph();
    if (metadata::find(graph, metadata::enlargedInput).value_or(0) != 0)
        return cvRound(std::clamp<double>(metadata::find(graph, metadata::scaleFactor).value_or(1), 1, maxEnlargement));
    if (geometry.scale != 1)
        return 1;
    // Scale and noise models have the same layers, and their files say the same of themselves.
    const std::string name = std::filesystem::path(graph.source).filename().string();
    if (name.find("scale2.0x") != std::string::npos)
        return 2;
    const bool isNamedNoise = startsWith(name, "noise");
    return !isNamedNoise && mayBeWaifu2x(graph, geometry) && undoesDoubling(net, geometry) ? 2 : 1;
}

} // namespace cv::oclnet::upscaler
