#pragma once

#include "base/error.hpp"
#include "image/yuv.hpp"
#include "runtime/queue.hpp"
#include "tasks/base/batcher.hpp"
#include "tasks/pipeline/channel.hpp"

namespace cv::oclnet::tasks {

/// What every task stands on. `Interface` is its public class, and `Answer` what its sinks get.
///
/// A task works in two halves. The first runs the net and enqueues whatever makes its tensors small or gives them the
/// frame's size, without waiting. The second turns that result into the answer, on the host.
template <class Interface, class Answer>
class TaskBase : public Interface
{
public:
    using Sink = std::function<bool(int stream, int64 index, Mat& frame, Answer answer)>;

    PipelineStats run(const FrameSource& source, const std::function<bool(int64, Mat&, Answer)>& sink,
                      const PipelineParams& params) final
    {
        return runAll(onlyStream(source, params), forAnyStream<Sink>(sink), batchingFor(params)).front();
    }

    std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams, const Sink& sink,
                                          int batchSize) final
    {
        return runAll(streams, sink, batchingFor(streams, batchSize));
    }

    Ptr<Net> getNet() const final { return net_.net(); }

    void setInputParams(const InputParams& params, int settings) final
    {
        const std::lock_guard lock(mutex_);
        settings_.setByUser(params, settings);
    }

    InputParams getInputParams(Size frame) const final { return checkedInput(frame).params; }
    std::vector<TaskSetting> getSettings(Size frame) const override { return checkedInput(frame).listed(); }

protected:
    TaskBase(const Ptr<Net>& net, bool wholeFrame) : net_(net), settings_(net_, wholeFrame) {}

    /// Gives its two halves to runHalves().
    virtual std::vector<PipelineStats> runAll(const std::vector<FrameStream>& streams, const Sink& sink,
                                              const Batching& batching) = 0;

    // The callers of these six hold the mutex.

    /// What the layout of the net's outputs usually takes.
    virtual InputWishes usualInput() const { return {}; }
    /// Before the net runs: may refuse the input, and names the tensors that are wanted. None stands for the outputs.
    virtual std::vector<String> prepare(const SettledInput& input) = 0;
    /// See NetJob::mayStack.
    virtual bool mayStack() const { return true; }

    SettledInput settle(Size frame, const InputWishes& usual) const { return settings_.settle(frame, usual); }
    bool isYuv(InputArray frame) const { return image::isYuv(frame.type(), settings_.yuv()); }

    PassPicture runNet(InputArray frame, const std::shared_ptr<runtime::Device>& device)
    {
        const Size size = image::pictureSize(frame.size(), frame.type(), settings_.yuv());
        const NetJob job = jobFor(size);
        return {runPass(device, frame, {job.input}, job.names), 0, size};
    }

    /// Runs the first half, `enqueue(picture, UMat& result)`, on the pipeline's thread for work and with the mutex
    /// held. The second, `finish(picture, Mat& result)`, gives the sink its answer, and does not hold it.
    template <class Enqueue, class Finish>
    std::vector<PipelineStats> runHalves(const std::vector<FrameStream>& streams, const Sink& sink, Batching batching,
                                         const Enqueue& enqueue, const Finish& finish)
    {
        const std::shared_ptr<runtime::Device> device = net_.device();
        Batcher batcher(
            net_, streams, batching, [&](Size picture) { return jobFor(picture); },
            [&](const auto& frames, const auto& feed, const auto& names) {
                return runPass(device, frames, feed, names);
            });
        batching.choose = [&](int stream, const UMat& frame) {
            const std::lock_guard lock(mutex_);
            return batcher.chooseSize(stream, frame, settings_.yuv());
        };
        Channel<PassPicture> pictures;
        const StreamWork work = [&](const std::vector<int>& numbers, const std::vector<UMat>& frames,
                                    std::vector<UMat>& results) {
            const std::lock_guard lock(mutex_);
            auto result = results.begin();
            for (const PassPicture& picture : batcher.run(numbers, frames, settings_.yuv()))
            {
                enqueue(picture, *result++);
                pictures.push(picture);
            }
        };
        const StreamSink deliver = [&](int stream, int64 index, Mat& frame, Mat& result) {
            return sink(stream, index, frame, finish(pictures.pop().value_or(PassPicture()), result));
        };
        return runStreamsOn(device, streams, work, sink ? deliver : StreamSink(), batching);
    }

    const TaskNet& taskNet() const { return net_; }
    std::mutex& mutex() const { return mutex_; }

private:
    NetJob jobFor(Size picture)
    {
        const SettledInput input = settle(picture, usualInput());
        return {input.params, prepare(input), mayStack()};
    }

    std::shared_ptr<const Pass> runPass(const std::shared_ptr<runtime::Device>& device, InputArrayOfArrays frames,
                                        const FrameFeed& feed, const std::vector<String>& names)
    {
        if (device)
            order_.moveTo(device->queue());
        return passes_.run(net_, device, frames, feed, names);
    }

    SettledInput checkedInput(Size frame) const
    {
        if (frame.empty())
            fail("frame: expected a positive width and height, not ", frame.width, "x", frame.height);
        const std::lock_guard lock(mutex_);
        return settle(frame, usualInput());
    }

    TaskNet net_;
    mutable std::mutex mutex_;
    mutable InputSettings settings_;
    PassPool passes_;
    runtime::QueueOrder order_;
};

/// A value that threads read while another replaces it.
template <class Value>
class Replaceable
{
public:
    explicit Replaceable(Value value = {}) { set(std::move(value)); }

    std::shared_ptr<const Value> get() const
    {
        const std::lock_guard lock(mutex_);
        return value_;
    }

    void set(Value value)
    {
        const std::lock_guard lock(mutex_);
        value_ = std::make_shared<const Value>(std::move(value));
    }

private:
    mutable std::mutex mutex_;
    std::shared_ptr<const Value> value_;
};

} // namespace cv::oclnet::tasks
