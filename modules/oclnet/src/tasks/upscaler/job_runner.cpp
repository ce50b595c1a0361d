#include "tasks/upscaler/job_runner.hpp"

#include "image/arrays.hpp"
#include "net/staging.hpp"
#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"
#include "runtime/submission.hpp"

namespace cv::oclnet::upscaler {
namespace {

/// If the net runs on a device, it takes each tile there and back.
class HostRunner final : public JobRunner
{
public:
    explicit HostRunner(Passes<image::HostPixels> passes) : passes_(std::move(passes)) {}

    bool run(const net::Array& picture, const net::Array& result) override
    {
        const Mat output = result.hostTarget(), input = picture.onHost();
        passes_.run(image::overlap(input, output) ? input.clone() : input, output);
        result.store(output);
        return true;
    }

private:
    Passes<image::HostPixels> passes_;
};

class DeviceRunner final : public JobRunner
{
public:
    DeviceRunner(Passes<image::DevicePixels> passes, RunnerOptions options)
        : passes_(std::move(passes)), options_(std::move(options))
    {
    }

    bool run(const net::Array& picture, const net::Array& result) override
    {
        const runtime::Device& device = *options_.device;
        order_.moveTo(device.queue());
        runtime::submit(device, [&] {
            const UMat input = options_.copiesPicture ? copyOf(picture) : picture.umat();
            passes_.run(input,
                        options_.copiesResult ? result_.reserve(device, result.shape(), result.type()) : result.umat());
        });
        if (options_.copiesResult)
            result_.download(device, result);
        return options_.copiesResult;
    }

private:
    UMat copyOf(const net::Array& picture)
    {
        const runtime::Device& device = *options_.device;
        if (!runtime::livesOn(device, picture.umat()))
            return picture_.onDevice(device, picture);
        const UMat& copy = picture_.reserve(device, picture.shape(), picture.type());
        runtime::copyOnDevice(device, picture.umat(), copy);
        return copy;
    }

    Passes<image::DevicePixels> passes_;
    RunnerOptions options_;
    net::Staging picture_, result_;
    runtime::QueueOrder order_;
};

TileLimits limitsFor(const Geometry& geometry, const Job& job, const RunnerOptions& options)
{
    TileLimits limits{options.memoryBudget, SIZE_MAX, options.tileSize, options.blendsTiles};
    const runtime::DeviceFacts* facts = options.device ? &options.device->facts() : nullptr;
    if (facts)
    {
        limits.bytes = std::min(limits.bytes, facts->globalMemoryBytes / 2);
        limits.bufferBytes = facts->maxBufferBytes;
    }
    // A GPU is fastest on the largest tiles.
    if (limits.side == 0 && (job.skipUnchanged || !facts || !facts->isGpu))
        limits.side = smallTileSide(geometry);
    return limits;
}

} // namespace

std::unique_ptr<JobRunner> planRunner(const tasks::TaskNet& net, const Geometry& geometry, const Job& job,
                                      const RunnerOptions& options, runtime::FaultFlag& faults)
{
    TileLimits limits = limitsFor(geometry, job, options);
    const double pictures = job.keptBytes() + (options.copiesPicture ? job.bytesOf(job.sizes.front()) : 0) +
                            (options.copiesResult ? job.bytesOf(job.resultSize) : 0);
    if (!options.device || pictures > std::min(limits.bytes / 2, limits.bufferBytes))
        return std::make_unique<HostRunner>(Passes(image::HostPixels(faults), net, geometry, job, limits));
    limits.bytes -= static_cast<size_t>(pictures);
    return std::make_unique<DeviceRunner>(
        Passes(image::DevicePixels(options.device, faults), net, geometry, job, limits), options);
}

} // namespace cv::oclnet::upscaler
