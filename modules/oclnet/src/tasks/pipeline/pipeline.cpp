// Slots go round the threads: one that reads for each stream, then upload, work, download, and the caller's for the
// sink. Each thread but the work's waits for the device on its own, so the queues need no events between them.
#include "tasks/pipeline/pipeline.hpp"

#include "base/error.hpp"
#include "image/yuv.hpp"
#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"
#include "runtime/thread_binding.hpp"
#include "tasks/pipeline/channel.hpp"
#include "tasks/pipeline/crew.hpp"
#include "tasks/pipeline/reader.hpp"

#include <utility>

namespace cv::oclnet {
namespace tasks {
namespace {

constexpr int largestBatch = 256;
/// With one alone, the bus would rest while the thread finds out that it is done.
constexpr size_t uploadsUnderWay = 3;
/// Of those that do not wait to be full: one runs, and one is enqueued behind it. More would be smaller, not faster.
constexpr int batchesUnderWay = 2;

bool isShared(const UMat& array)
{
    return array.u && (runtime::addToCount(array.u->urefcount, 0) > 1 || array.u->tempUMat());
}

void checkBatchSize(int size, const char* name)
{
    if (size < 0 || size > largestBatch)
        fail(name, ": expected 0 to ", largestBatch, ", not ", size);
}

class Pipeline
{
public:
    Pipeline(const std::shared_ptr<runtime::Device>& device, const std::vector<FrameStream>& streams, Batching batching)
        : device_(device), streams_(streams), batching_(std::move(batching)), up_(device), down_(device),
          intake_(streams), stats_(streams.size())
    {
        intake_.setBatchSize(std::max(batching_.size, 1));
        for (int count = 0; count < batchesUnderWay; ++count)
            turns_.push({});
    }

    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline() { stop(); }

    std::vector<PipelineStats> run(const StreamWork& work, const StreamSink& sink);

private:
    struct Turn
    {
    };

    struct Batch
    {
        std::vector<Slot*> slots;
        bool holdsTurn = false;
        runtime::Event done; ///< the end of its work
    };

    void start(std::function<void()> stage, std::function<void()> closeOutput);
    void stop();

    void read(int stream);
    void uploadAll();
    void workOnAll(const StreamWork& work);
    Batch nextBatch();
    void secureResult(Slot& slot) const;
    void downloadAll();

    std::shared_ptr<runtime::Device> device_;
    const std::vector<FrameStream>& streams_;
    Batching batching_; ///< belongs to the thread that works
    runtime::TransferQueue up_, down_;
    Intake intake_;
    Channel<Slot*> uploaded_, downloaded_;
    Channel<Batch> enqueued_;
    Channel<Turn> turns_;
    std::vector<PipelineStats> stats_;
    bool isStopped_ = false;
    Crew crew_;
    std::vector<std::future<void>> stages_;
};

/// However a stage ends, it closes its output, so the frames that it has passed on still come out.
void Pipeline::start(std::function<void()> stage, std::function<void()> closeOutput)
{
    const runtime::ThreadBinding binding(device_.get());
    stages_.push_back(crew_.start(stages_.size(), [binding, stage = std::move(stage), close = std::move(closeOutput)] {
        using Close = const std::function<void()>;
        const std::unique_ptr<Close, void (*)(Close*)> closer(&close, [](Close* function) { (*function)(); });
        binding.run(stage);
    }));
}

void Pipeline::stop()
{
    if (std::exchange(isStopped_, true))
        return;
    intake_.cancel();
    uploaded_.cancel();
    enqueued_.cancel();
    turns_.cancel();
    for (const FrameStream& stream : streams_)
        if (stream.params.onStop)
            stream.params.onStop();
    for (const std::future<void>& stage : stages_)
        stage.wait();
    up_.drain();
    down_.drain();
    if (device_)
        runtime::drain(*device_);
}

void Pipeline::read(int stream)
{
    // OpenCV runs one parallel loop at a time, and with no device the work has more need of it.
    const bool sharesCores = !device_;
    try
    {
        readStream(streams_[stream], stream, up_, sharesCores, intake_, stats_[stream].dropped);
    }
    catch (...)
    {
        // The failure reaches the caller only once the other streams have ended, and a camera never does.
        intake_.close();
        throw;
    }
}

void Pipeline::uploadAll()
{
    std::deque<std::pair<Slot*, runtime::Event>> started;
    for (;;)
    {
        const size_t most = device_ ? uploadsUnderWay : 1;
        if (Slot* slot = started.size() < most ? intake_.next(started.empty()) : nullptr)
        {
            started.emplace_back(slot, up_.upload(slot->frame, slot->deviceFrame));
            continue;
        }
        if (started.empty())
            return;
        runtime::await(started.front().second, "uploading a frame");
        uploaded_.push(started.front().first);
        started.pop_front();
    }
}

Pipeline::Batch Pipeline::nextBatch()
{
    Batch batch;
    const std::optional<Slot*> first = uploaded_.pop();
    if (!first)
        return batch;
    if (batching_.size == 0)
        intake_.setBatchSize(batching_.size = batching_.choose((*first)->stream, (*first)->deviceFrame));
    batch.holdsTurn = !batching_.waits && batching_.size > 1;
    if (batch.holdsTurn && !turns_.pop())
        return batch;
    for (std::optional<Slot*> slot = first; slot; slot = batching_.waits ? uploaded_.pop() : uploaded_.poll())
    {
        batch.slots.push_back(*slot);
        if (static_cast<int>(batch.slots.size()) == batching_.size)
            break;
    }
    return batch;
}

void Pipeline::workOnAll(const StreamWork& work)
{
    for (;;)
    {
        Batch batch = nextBatch();
        if (batch.slots.empty())
            return;
        std::vector<int> streams;
        std::vector<UMat> frames, results;
        for (Slot* slot : batch.slots)
        {
            streams.push_back(slot->stream);
            frames.push_back(slot->deviceFrame);
            // The work must not get another's memory back as a place to write.
            if (isShared(slot->deviceResult))
                slot->deviceResult.release();
            results.push_back(std::move(slot->deviceResult));
        }
        work(streams, frames, results);
        if (results.size() != frames.size())
            fail("the work gave ", results.size(), " results for ", frames.size(), " frames");
        for (size_t index = 0; index < frames.size(); ++index)
        {
            batch.slots[index]->deviceResult = std::move(results[index]);
            secureResult(*batch.slots[index]);
        }
        if (device_)
            batch.done = runtime::markEnd(device_->queue());
        enqueued_.push(std::move(batch));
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
    while (const std::optional<Batch> batch = enqueued_.pop())
    {
        runtime::await(batch->done, "waiting for a frame's work");
        if (batch->holdsTurn)
            turns_.push({});
        std::vector<runtime::Event> transfers;
        for (Slot* slot : batch->slots)
            transfers.push_back(down_.download(*slot->outgoing, slot->result));
        for (size_t index = 0; index < transfers.size(); ++index)
        {
            runtime::await(transfers[index], "downloading a result");
            transfers[index].reset();
            downloaded_.push(batch->slots[index]);
        }
    }
}

std::vector<PipelineStats> Pipeline::run(const StreamWork& work, const StreamSink& sink)
{
    const int64 startTicks = getTickCount();
    start([&] { downloadAll(); }, [&] { downloaded_.close(); });
    start([&] { workOnAll(work); }, [&] { enqueued_.close(); });
    start([&] { uploadAll(); }, [&] { uploaded_.close(); });
    for (int stream = 0; stream < static_cast<int>(streams_.size()); ++stream)
        start([this, stream] { read(stream); }, [&] { intake_.end(); });

    bool wanted = true;
    while (const std::optional<Slot*> next = wanted ? downloaded_.pop() : std::nullopt)
    {
        Slot& slot = **next;
        // Headers of its own, so that the sink may assign to them.
        Mat frame = slot.frame, result = slot.result;
        wanted = sink(slot.stream, slot.index, frame, result);
        ++stats_[slot.stream].frames;
        frame.release();
        result.release();
        intake_.recycle(slot);
    }
    stop();
    // The last stage comes first, since its failure is that of the earliest frame. Past the sink's stop, none counts.
    if (wanted)
        for (std::future<void>& stage : stages_)
            stage.get();
    for (PipelineStats& stats : stats_)
        stats.seconds = static_cast<double>(getTickCount() - startTicks) / getTickFrequency();
    return stats_;
}

} // namespace

Batching batchingFor(const PipelineParams& params)
{
    checkBatchSize(params.batchSize, "params.batchSize");
    if (params.live && params.batchSize > 1)
        fail("params.batchSize: a live source takes no batches, whose frames would grow stale");
    return {params.live ? 1 : params.batchSize, params.batchSize > 0};
}

Batching batchingFor(const std::vector<FrameStream>& streams, int batchSize)
{
    if (streams.empty())
        fail("streams: expected at least one");
    checkBatchSize(batchSize, "batchSize");
    for (size_t stream = 0; stream < streams.size(); ++stream)
        if (const int own = streams[stream].params.batchSize; own != 0 && own != 1)
            fail("stream ", stream, ": has a batchSize of ", own,
                 "; streams share their batches, so give it to runStreams");
    return {batchSize};
}

std::vector<PipelineStats> runStreamsOn(const std::shared_ptr<runtime::Device>& device,
                                        const std::vector<FrameStream>& streams, const StreamWork& work,
                                        const StreamSink& sink, const Batching& batching)
{
    for (const FrameStream& stream : streams)
    {
        if (!stream.source || !work || !sink)
            fail("a pipeline needs a source, work and a sink");
        image::checkYuvFormat(stream.params.yuv);
    }
    return Pipeline(device, streams, batching).run(work, sink);
}

PipelineStats runPipelineOn(const std::shared_ptr<runtime::Device>& device, const FrameSource& source,
                            const BatchWork& work, const FrameSink& sink, const PipelineParams& params)
{
    Batching batching = batchingFor(params);
    batching.size = std::max(batching.size, 1);
    return runStreamsOn(device, onlyStream(source, params), forAnyStream<StreamWork>(work),
                        forAnyStream<StreamSink>(sink), batching)
        .front();
}

std::vector<FrameStream> onlyStream(const FrameSource& source, const PipelineParams& params)
{
    // A copy of the source would have a copy of its state, such as its place in a video.
    return {FrameStream(source ? FrameSource(std::cref(source)) : FrameSource(), params)};
}

} // namespace tasks

PipelineParams::PipelineParams() : live(false), batchSize(0) {}

PipelineStats::PipelineStats() : frames(0), dropped(0), seconds(0) {}

PipelineStats runBatchPipeline(const FrameSource& source, const BatchWork& work, const FrameSink& sink,
                               const PipelineParams& params)
{
    return tasks::runPipelineOn(runtime::Device::current(), source, work, sink, params);
}

std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams, const StreamWork& work,
                                      const StreamSink& sink, int batchSize)
{
    tasks::Batching batching = tasks::batchingFor(streams, batchSize);
    if (batchSize == 0)
        batching.size = static_cast<int>(streams.size());
    return tasks::runStreamsOn(runtime::Device::current(), streams, work, sink, batching);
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
