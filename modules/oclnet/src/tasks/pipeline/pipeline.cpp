// A fixed number of slots go round five threads: read, upload, work, download, and the caller's for the sink.
// Each thread but the work's waits for the device on its own, so the queues need no events between them.
#include "tasks/pipeline/pipeline.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"
#include "tasks/pipeline/channel.hpp"
#include "tasks/pipeline/crew.hpp"
#include "tasks/pipeline/link.hpp"

#include <utility>

namespace cv::oclnet {
namespace tasks {
namespace {

constexpr int largestBatch = 256;
/// From upload to sink. Two let the device and the sink work side by side, and each more would only add to the delay.
constexpr int liveFramesUnderWay = 2;

struct Slot
{
    int64 index = 0;
    Mat frame, result;
    UMat deviceFrame, deviceResult;
    UMat snapshot;                  ///< of a result that cannot be downloaded from where it is
    const UMat* outgoing = nullptr; ///< the result or the snapshot
    runtime::Owned<cl_event> done;  ///< on the first slot of a batch: the end of its work
};

/// One thread does not reach the speed of memory.
void copyInStripes(const Mat& source, Mat& destination)
{
    constexpr double bytesInStripe = 1 << 18, mostStripes = 16;
    const double bytes = static_cast<double>(source.total() * source.elemSize());
    if (bytes < 2 * bytesInStripe)
        return source.copyTo(destination);
    parallel_for_(
        Range(0, source.rows), [&](const Range& rows) { source.rowRange(rows).copyTo(destination.rowRange(rows)); },
        std::min(bytes / bytesInStripe, mostStripes));
}

bool isShared(const UMat& array)
{
    return array.u && (runtime::addToCount(array.u->urefcount, 0) > 1 || array.u->tempUMat());
}

class Pipeline
{
public:
    Pipeline(const std::shared_ptr<runtime::Device>& device, const PipelineParams& params)
        : device_(device), params_(params), up_(device), down_(device), slots_(3 * params.batchSize + 2)
    {
        for (Slot& slot : slots_)
            free_.push(&slot);
        for (int count = 0; count < (params.live ? liveFramesUnderWay : static_cast<int>(slots_.size())); ++count)
            tickets_.push({});
    }

    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline() { stop(); }

    PipelineStats run(const FrameSource& source, const BatchWork& work, const FrameSink& sink);

private:
    using Slots = Channel<Slot*>;
    struct Ticket
    {
    };

    void start(Slots& output, std::function<void()> stage);
    void stop();

    void readAll(const FrameSource& source);
    bool read(const FrameSource& source, Slot& slot);
    void uploadAll();
    void workOnAll(const BatchWork& work);
    std::vector<Slot*> nextBatch();
    void secureResult(Slot& slot) const;
    void downloadAll();

    std::shared_ptr<runtime::Device> device_;
    PipelineParams params_;
    Link up_, down_;
    std::vector<Slot> slots_;
    Slots free_, read_, uploaded_, enqueued_, downloaded_;
    Channel<Ticket> tickets_; ///< a frame holds one from its upload on; until then a newer one may replace it
    Crew crew_;
    std::vector<std::future<void>> stages_;
    // These belong to the thread that reads.
    Size lastSize_;
    int lastType_ = 0;
    int64 dropped_ = 0;
};

/// However a stage ends, it closes its output, so the frames that it has passed on still come out.
void Pipeline::start(Slots& output, std::function<void()> stage)
{
    const auto execution = device_ ? device_->execution() : ocl::OpenCLExecutionContext();
    stages_.push_back(crew_.start(stages_.size(), [&output, execution, stage = std::move(stage)] {
        const std::unique_ptr<Slots, void (*)(Slots*)> closer(&output, [](Slots* slots) { slots->close(); });
        // The thread must not take a context into its next run, whose setUseOpenCL() would switch that one off.
        using Execution = ocl::OpenCLExecutionContext;
        const std::unique_ptr<Execution, void (*)(Execution*)> unbinder(&Execution::getCurrentRef(),
                                                                        [](Execution* own) { own->release(); });
        if (execution.empty())
            ocl::setUseOpenCL(false);
        else
            execution.bind();
        stage();
    }));
}

void Pipeline::stop()
{
    for (Slots* slots : {&free_, &read_, &uploaded_, &enqueued_})
        slots->cancel();
    tickets_.cancel();
    if (const std::function<void()> onStop = std::exchange(params_.onStop, nullptr))
        onStop();
    for (const std::future<void>& stage : stages_)
        if (stage.valid())
            stage.wait();
    if (device_)
        clFinish(device_->queue());
}

void Pipeline::readAll(const FrameSource& source)
{
    for (int64 index = 0; const std::optional<Slot*> slot = free_.pop(); ++index)
    {
        (*slot)->index = index;
        if (!read(source, **slot))
            return;
        if (!params_.live)
            read_.push(*slot);
        else if (const std::optional<Slot*> stale = read_.replace(*slot))
        {
            ++dropped_;
            if (params_.onDrop)
                params_.onDrop((*stale)->index);
            free_.push(*stale);
        }
    }
}

bool Pipeline::read(const FrameSource& source, Slot& slot)
{
    if (!lastSize_.empty())
        up_.createPinned(slot.frame, 2, std::array{lastSize_.height, lastSize_.width}.data(), lastType_);
    Mat given = slot.frame;
    if (!source(given))
        return false;
    if (given.empty() || given.dims != 2)
        fail("frame ", slot.index, " of the source ", given.empty() ? "is empty" : "has more than two axes");
    lastSize_ = given.size();
    lastType_ = given.type();
    if (given.data == slot.frame.data && given.size == slot.frame.size && given.type() == slot.frame.type())
        return true;

    up_.createPinned(slot.frame, 2, given.size.p, given.type());
    // OpenCV runs one parallel loop at a time, and with no device the work has more need of it.
    if (device_)
        copyInStripes(given, slot.frame);
    else
        given.copyTo(slot.frame);
    return true;
}

void Pipeline::uploadAll()
{
    while (const std::optional<Slot*> slot = tickets_.pop() ? read_.pop() : std::nullopt)
    {
        up_.upload((*slot)->frame, (*slot)->deviceFrame);
        uploaded_.push(*slot);
    }
}

std::vector<Slot*> Pipeline::nextBatch()
{
    std::vector<Slot*> batch;
    while (const std::optional<Slot*> slot = uploaded_.pop())
    {
        batch.push_back(*slot);
        if (static_cast<int>(batch.size()) == params_.batchSize)
            break;
    }
    return batch;
}

void Pipeline::workOnAll(const BatchWork& work)
{
    for (std::vector<Slot*> batch; !(batch = nextBatch()).empty();)
    {
        std::vector<UMat> frames, results;
        for (Slot* slot : batch)
        {
            frames.push_back(slot->deviceFrame);
            // The work must not get another's memory back as a place to write.
            if (isShared(slot->deviceResult))
                slot->deviceResult.release();
            results.push_back(std::move(slot->deviceResult));
        }
        work(frames, results);
        if (results.size() != batch.size())
            fail("the work gave ", results.size(), " results for ", batch.size(), " frames");
        for (size_t index = 0; index < batch.size(); ++index)
        {
            batch[index]->deviceResult = std::move(results[index]);
            secureResult(*batch[index]);
        }
        if (device_)
            batch.front()->done = runtime::markEnd(device_->queue());
        for (Slot* slot : batch)
            enqueued_.push(slot);
    }
}

/// A result that the work still refers to may change with the next frame, before it has been downloaded.
void Pipeline::secureResult(Slot& slot) const
{
    UMat& result = slot.deviceResult;
    slot.outgoing = &result;
    if (result.empty())
        return;
    if (isShared(result) || !result.isContinuous() || (device_ && !runtime::livesOn(*device_, result)))
    {
        result.copyTo(slot.snapshot);
        slot.outgoing = &slot.snapshot;
        // One from Mat::getUMat() must go before its Mat does.
        if (result.u->tempUMat())
            result.release();
    }
    // Uploads what the work wrote through getMat(), here where it is ordered with the rest.
    if (device_)
        runtime::bufferOf(*device_, *slot.outgoing, ACCESS_READ);
}

void Pipeline::downloadAll()
{
    while (const std::optional<Slot*> next = enqueued_.pop())
    {
        Slot& slot = **next;
        if (cl_event done = slot.done.get())
            await(done, "waiting for a frame's work");
        slot.done.reset();
        down_.download(*slot.outgoing, slot.result);
        downloaded_.push(&slot);
    }
}

PipelineStats Pipeline::run(const FrameSource& source, const BatchWork& work, const FrameSink& sink)
{
    const int64 startTicks = getTickCount();
    start(downloaded_, [&] { downloadAll(); });
    start(enqueued_, [&] { workOnAll(work); });
    start(uploaded_, [&] { uploadAll(); });
    start(read_, [&] { readAll(source); });

    PipelineStats stats;
    bool wanted = true;
    while (const std::optional<Slot*> slot = wanted ? downloaded_.pop() : std::nullopt)
    {
        // Headers of its own, so that the sink may assign to them.
        Mat frame = (*slot)->frame, result = (*slot)->result;
        wanted = sink((*slot)->index, frame, result);
        ++stats.frames;
        frame.release();
        result.release();
        free_.push(*slot);
        tickets_.push({});
    }
    stop();
    // The last stage comes first, since its failure is that of the earliest frame. Past the sink's stop, none counts.
    if (wanted)
        for (std::future<void>& stage : stages_)
            stage.get();
    stats.dropped = dropped_;
    stats.seconds = static_cast<double>(getTickCount() - startTicks) / getTickFrequency();
    return stats;
}

} // namespace

PipelineStats runPipelineOn(const std::shared_ptr<runtime::Device>& device, const FrameSource& source,
                            const BatchWork& work, const FrameSink& sink, const PipelineParams& params)
{
    if (!source || !work || !sink)
        fail("a pipeline needs a source, work and a sink");
    if (params.batchSize < 1 || params.batchSize > largestBatch)
        fail("params.batchSize: expected 1 to ", largestBatch, ", not ", params.batchSize);
    if (params.live && params.batchSize > 1)
        fail("params.batchSize: a live source takes no batches, whose frames would grow stale");
    return Pipeline(device, params).run(source, work, sink);
}

} // namespace tasks

PipelineParams::PipelineParams() : live(false), batchSize(1) {}

PipelineStats::PipelineStats() : frames(0), dropped(0), seconds(0) {}

PipelineStats runBatchPipeline(const FrameSource& source, const BatchWork& work, const FrameSink& sink,
                               const PipelineParams& params)
{
    return tasks::runPipelineOn(runtime::Device::current(), source, work, sink, params);
}

PipelineStats runPipeline(const FrameSource& source, const FrameWork& work, const FrameSink& sink,
                          const PipelineParams& params)
{
    const BatchWork oneByOne = [&](const std::vector<UMat>& frames, std::vector<UMat>& results) {
        for (size_t index = 0; index < frames.size(); ++index)
            work(frames[index], results[index]);
    };
    return runBatchPipeline(source, work ? oneByOne : BatchWork(), sink, params);
}

} // namespace cv::oclnet
