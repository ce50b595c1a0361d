#include "base/arithmetic.hpp"
#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "image/placement.hpp"
#include "image/traits.hpp"
#include "image/yuv.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

namespace cv::oclnet::image {
namespace {

/// The argument of the kernels in blob.cl. Offsets and steps are in bytes.
struct alignas(16) Job
{
    std::array<float, 4> mean, scale, padValue;
    int64_t frameOffset, frameStep, blobOffset, planeStep, rowStep;
    Axis across, down;
    int width, height, frameChannels, blobChannels, interpolation, swapRB, transpose;
    float opaque;
    YuvCoding yuv;
};

Job jobFor(const UMat& frame, const UMat& blob, size_t index, const InputParams& params)
{
    Job job{};
    std::copy_n(params.mean.val, 4, job.mean.begin());
    std::copy_n(params.scale.val, 4, job.scale.begin());
    std::copy_n(params.padValue.val, 4, job.padValue.begin());
    job.frameOffset = frame.offset;
    job.frameStep = frame.step[0];
    job.blobOffset = blob.offset + index * blob.step[0];
    job.planeStep = blob.step[1];
    job.rowStep = blob.step[2];
    job.width = blob.size[3];
    job.height = blob.size[2];
    job.frameChannels = frame.channels();
    job.blobChannels = blob.size[1];
    job.swapRB = params.swapRB;
    job.transpose = params.transpose;
    job.opaque = opaqueAlpha(frame.depth());
    return job;
}

void launch(runtime::Device& device, const char* name, int depth, bool fromYuv, cl_mem frame, cl_mem blob,
            const Job& job)
{
    const bool workGroups = traitsOf(device.facts()).usesWorkGroups();
    const int run = workGroups ? 1 : 256;
    const auto program = runtime::ProgramSpec("image/blob.cl")
                             .define("PIXEL", kernelType(depth))
                             .define("RUN", run)
                             .define("YUV", int{fromYuv});
    runtime::Kernel::shared(device, program, name)
        .set(frame, blob, job)
        .enqueueInAnyGroups(device,
                            {{blocksOf(job.width, run), job.height}, {workGroups ? 32 : 1, workGroups ? 2 : 1}});
}

} // namespace

void fillBlob(runtime::Device& device, const std::vector<UMat>& frames, const UMat& blob, const InputParams& params,
              const std::vector<YuvFormat>& formats)
{
    for (size_t index = 0; index < frames.size(); ++index)
        checkFrame(frames[index], index);
    for (size_t index = 0; index < frames.size(); ++index)
    {
        const UMat& frame = frames[index];
        Job job = jobFor(frame, blob, index, params);
        const YuvFormat& format = formats.empty() ? params.yuv : formats[index];
        const Placement placement =
            place(pictureSize(frame.size(), frame.type(), format), {job.width, job.height}, params);
        job.frameChannels = pictureChannels(frame.type(), format);
        job.yuv = codingOf(format);
        job.across = placement.across;
        job.down = placement.down;
        job.interpolation = placement.interpolation;
        runtime::submit(device, [&] {
            launch(device, "frameToBlob", frame.depth(), isYuv(frame.type(), format),
                   bufferOf(device, frame, ACCESS_READ, "frames"), bufferOf(device, blob, ACCESS_RW, "blob"), job);
        });
    }
}

void fillFrames(runtime::Device& device, const UMat& blob, const std::vector<UMat>& frames, const InputParams& params)
{
    for (size_t index = 0; index < frames.size(); ++index)
    {
        const UMat& frame = frames[index];
        Job job = jobFor(frame, blob, index, params);
        for (int channel = 0; channel < job.blobChannels; ++channel)
            job.scale[channel] = static_cast<float>(1 / params.scale[channel]);
        runtime::submit(device, [&] {
            launch(device, "blobToFrame", frame.depth(), false, bufferOf(device, frame, ACCESS_RW, "frames"),
                   bufferOf(device, blob, ACCESS_READ, "blob"), job);
        });
    }
}

} // namespace cv::oclnet::image
