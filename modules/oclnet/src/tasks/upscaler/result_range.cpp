#include "tasks/upscaler/result_range.hpp"

#include "tasks/upscaler/tiling.hpp"

namespace cv::oclnet::upscaler {
namespace {

constexpr double dark = 0.25, bright = 0.75;

double inputFor(double grey, const InputParams& params, int channel)
{
    return (grey * 255 - params.mean[channel]) * params.scale[channel];
}

double meanResultFor(double grey, const tasks::TaskNet& net, const Geometry& geometry, Size size,
                     const InputParams& params)
{
    Mat blob(geometry.inputShape(size), CV_32F), result;
    for (int channel = 0; channel < geometry.channels; ++channel)
        std::fill_n(blob.ptr<float>(0, channel), size.area(), static_cast<float>(inputFor(grey, params, channel)));
    net.access().applyToBlob(blob, result, geometry.outputNames);
    return mean(result)[0];
}

} // namespace

std::optional<Vec2d> findResultRange(const tasks::TaskNet& net, const Geometry& geometry, const InputParams& params)
{
    // For a few pixels the host is done before a device has its plan. A net of one size needs that plan anyway.
    const tasks::TaskNet runner = geometry.fixedSize ? net : tasks::TaskNet(net.net()->clone());
    if (!geometry.fixedSize)
        runner.net()->setBackend(BACKEND_CPU);
    const Size size = smallestInput(runner, geometry);
    const double ofDark = meanResultFor(dark, runner, geometry, size, params);
    const double ofBright = meanResultFor(bright, runner, geometry, size, params);

    const auto fits = [&](const Vec2d& range) {
        constexpr double tolerance = 0.06;
        const double span = range[1] - range[0];
        return std::abs((ofDark - range[0]) / span - dark) < tolerance &&
               std::abs((ofBright - range[0]) / span - bright) < tolerance;
    };
    Vec2d taken;
    for (int channel = 0; channel < geometry.channels; ++channel)
        taken += Vec2d(inputFor(0, params, channel), inputFor(1, params, channel)) / geometry.channels;
    if (fits(taken))
        return std::nullopt;
    for (const Vec2d& range : {Vec2d(0, 1), Vec2d(0, 255), Vec2d(-1, 1)})
        if (fits(range))
            return range;
    return std::nullopt;
}

} // namespace cv::oclnet::upscaler
