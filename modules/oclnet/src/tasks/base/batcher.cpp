#include "tasks/base/batcher.hpp"

#include "base/error.hpp"
#include "image/yuv.hpp"

namespace cv::oclnet::tasks {
namespace {

constexpr int largestChosenBatch = 8;
/// A pipeline holds about three batches of frames, in pinned memory and again on the device.
constexpr size_t mostBytesInChosenBatch = size_t{64} << 20;

bool isRealGpu(const runtime::DeviceFacts& device)
{
    return device.isGpu && !device.isCpu;
}

} // namespace

int batchThatPays(const runtime::DeviceFacts& device, const graph::Schedule& single, bool half)
{
    if (!isRealGpu(device))
        return 1;
    double flops = 0, launches = 0;
    for (const graph::Step& step : single.steps)
        if (!step.isView())
        {
            flops += graph::flopCount(single, step);
            ++launches;
        }
    // Roughly what a compute unit does in the time of a few launches. Past that a batch saves little, and one that is
    // not full wastes much. Integrated GPUs have small units.
    const double enough = device.sharesHostMemory ? 1e5 : half ? 1e7 : 3e6;
    int size = largestChosenBatch;
    while (size > 1 && size * flops > enough * launches * device.computeUnits)
        size /= 2;
    return size;
}

Batcher::Batcher(TaskNet net, const std::vector<FrameStream>& streams, const Batching& asked, JobFor jobFor,
                 RunNet runNet)
    : net_(std::move(net)), device_(net_.device()), streams_(streams), asked_(asked.size), size_(asked.size),
      waits_(asked.waits), jobFor_(std::move(jobFor)), runNet_(std::move(runNet))
{
    if (streams.size() > 1 && net_.access().hasState())
        fail(net_.name(),
             ": has state, which is one stream's; run each stream with a task and a Net::clone of its own");
    if (asked.size > 1 && net_.access().hasState())
        fail(net_.name(), ": has state, so each frame needs the one before, and it takes no batches");
}

const YuvFormat& Batcher::formatOf(int stream, const YuvFormat& own) const
{
    const YuvFormat& format = streams_[stream].params.yuv;
    return format.layout != YUV_NONE ? format : own;
}

int Batcher::chooseSize(int stream, const UMat& frame, const YuvFormat& own)
{
    const YuvFormat& format = formatOf(stream, own);
    const NetJob job = jobFor_(image::pictureSize(frame.size(), frame.type(), format));
    size_t size = formOf(job, image::pictureChannels(frame.type(), format)).most;
    size = std::min(size, std::max<size_t>(mostBytesInChosenBatch / (frame.total() * frame.elemSize()), 1));
    if (std::all_of(streams_.begin(), streams_.end(), [](const FrameStream& each) { return each.params.live; }))
        size = std::min(size, streams_.size());
    return size_ = static_cast<int>(size);
}

Batcher::Form Batcher::formOf(const NetJob& job, int channels)
{
    if (asked_ == 1 || (asked_ == 0 && !(device_ && isRealGpu(device_->facts()))))
        return {};
    const int declared = net_.access().frameFormat().channels;
    const graph::Shape blob = {1, declared < 0 ? channels : declared, job.input.size.height, job.input.size.width};
    const auto known = forms_.find(blob);
    return known != forms_.end() ? known->second : forms_[blob] = findForm(job, blob);
}

Batcher::Form Batcher::findForm(const NetJob& job, const graph::Shape& blob) const
{
    // A model that is fixed to a larger batch would run a whole one for each frame of a stack.
    const bool prefersOwn = asked_ > 0 && net_.access().frameFormat().batch > 1;
    const std::optional<graph::Schedule> single =
        job.mayStack && !prefersOwn ? net_.access().lowerForStacking(blob, job.names) : std::nullopt;
    if (asked_ > 0)
        return {asked_, single.has_value()};
    if (!single)
        return {};
    return {batchThatPays(device_->facts(), *single, net_.net()->getPrecision() != PRECISION_FP32), true};
}

/// On a device, each size has a plan that takes seconds to build, and kernels that may round otherwise. So where the
/// number of frames is left to chance, the last one is repeated to fill the pass.
int Batcher::passSize(int frames, int most, bool isWholeBatch) const
{
    if (waits_ || !device_)
        return frames;
    int size = isWholeBatch ? most : 1;
    while (size < frames)
        size *= 2;
    return std::min(size, most);
}

std::vector<PassPicture> Batcher::run(const std::vector<int>& streams, const std::vector<UMat>& frames,
                                      const YuvFormat& own)
{
    std::vector<PassPicture> pictures(frames.size());
    std::vector<Group> groups;
    NetJob job;
    for (size_t index = 0; index < frames.size(); ++index)
    {
        const YuvFormat& format = formatOf(streams[index], own);
        pictures[index].size = image::pictureSize(frames[index].size(), frames[index].type(), format);
        if (index == 0 || pictures[index].size != pictures[index - 1].size)
            job = jobFor_(pictures[index].size);
        const int channels = image::pictureChannels(frames[index].type(), format);
        const auto found = std::find_if(groups.begin(), groups.end(), [&](const Group& group) {
            return group.channels == channels && group.job.input.size == job.input.size &&
                   group.job.input.fitSize == job.input.fitSize;
        });
        (found == groups.end() ? groups.emplace_back(Group{job, channels}) : *found).members.push_back(index);
    }

    for (const Group& group : groups)
    {
        const Form form = formOf(group.job, group.channels);
        const int most = std::min(form.most, size_), members = static_cast<int>(group.members.size());
        for (int first = 0; first < members; first += most)
        {
            const int count = std::min(most, members - first);
            FrameFeed feed{group.job.input, {}, form.stacked};
            std::vector<UMat> taken;
            for (int place = 0; place < passSize(count, most, groups.size() == 1); ++place)
            {
                const size_t index = group.members[first + std::min(place, count - 1)];
                taken.push_back(frames[index]);
                feed.formats.push_back(formatOf(streams[index], own));
            }
            const std::shared_ptr<const Pass> pass = runNet_(taken, feed, group.job.names);
            for (int place = 0; place < count; ++place)
            {
                PassPicture& picture = pictures[group.members[first + place]];
                picture.pass = pass;
                picture.index = place;
            }
        }
    }
    return pictures;
}

} // namespace cv::oclnet::tasks
