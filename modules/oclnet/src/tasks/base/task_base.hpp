#pragma once

#include "base/error.hpp"
#include "runtime/queue.hpp"
#include "tasks/base/input_settings.hpp"
#include "tasks/base/pass.hpp"
#include "tasks/pipeline/channel.hpp"
#include "tasks/pipeline/pipeline.hpp"

namespace cv::oclnet::tasks {

/// What every task stands on. `Interface` is its public class.
///
/// A task works in two halves. The first runs the net and enqueues whatever makes its tensors small or gives them the
/// frame's size, without waiting. The second turns that result into the answer, on the host.
template <class Interface>
class TaskBase : public Interface
{
public:
    Ptr<Net> getNet() const final { return net_.net(); }

    void setInputParams(const InputParams& params, int settings) final
    {
        const std::lock_guard lock(mutex_);
        settings_.setByUser(params, settings);
    }

    InputParams getInputParams(Size frame) const final { return checkedInput(frame).params; }
    std::vector<TaskSetting> getSettings(Size frame) const override { return checkedInput(frame).listed(); }

protected:
    /// One frame of a pass.
    struct Picture
    {
        std::shared_ptr<const Pass> pass;
        int index = 0;
    };

    TaskBase(const Ptr<Net>& net, bool wholeFrame) : net_(net), settings_(net_, wholeFrame) {}

    // The callers of these four hold the mutex.

    /// What the layout of the net's outputs usually takes.
    virtual InputWishes usualInput() const { return {}; }
    /// Before the net runs: may refuse the input, and names the tensors that are wanted. None stands for the outputs.
    virtual std::vector<String> prepare(const SettledInput& input) = 0;

    SettledInput settle(Size frame, const InputWishes& usual) const { return settings_.settle(frame, usual); }

    std::shared_ptr<const Pass> runNet(InputArrayOfArrays frames, const std::shared_ptr<runtime::Device>& device)
    {
        const SettledInput input = settle(frames.isUMatVector() ? frames.size(0) : frames.size(), usualInput());
        const std::vector<String> names = prepare(input);
        if (device)
            order_.moveTo(device->queue());
        return passes_.run(net_, device, frames, input.params, names);
    }

    /// Runs the first half, `enqueue(picture, frame, UMat& result)`, on the pipeline's thread for work and with the
    /// mutex held. `finish(index, frame, Mat& result, picture)` is the sink, and does not hold it.
    template <class Enqueue, class Finish>
    PipelineStats runHalves(const FrameSource& source, bool hasSink, const PipelineParams& params,
                            const Enqueue& enqueue, const Finish& finish)
    {
        const std::shared_ptr<runtime::Device> device = net_.device();
        Channel<Picture> pictures;
        const BatchWork work = [&](const std::vector<UMat>& frames, std::vector<UMat>& results) {
            const std::lock_guard lock(mutex_);
            for (Picture picture{runNet(frames, device)}; picture.index < static_cast<int>(frames.size());
                 ++picture.index)
            {
                enqueue(picture, frames[picture.index], results[picture.index]);
                pictures.push(picture);
            }
        };
        const FrameSink sink = [&](int64 index, Mat& frame, Mat& result) {
            return finish(index, frame, result, pictures.pop().value_or(Picture()));
        };
        return runPipelineOn(device, source, work, hasSink ? sink : FrameSink(), params);
    }

    const TaskNet& taskNet() const { return net_; }
    std::mutex& mutex() const { return mutex_; }

private:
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
