// A task's frame pipeline, between functions of Python's. None of those raises.
#pragma once

#include "handles.hpp"
#include "tasks/pipeline/pipeline.hpp"

namespace cv::oclnet::python {

struct Source
{
    nb::handle next; ///< gives a frame, or None at the end

    bool operator()(Mat& frame) const
    {
        const nb::gil_scoped_acquire withGil;
        const nb::object object = next();
        if (object.is_none())
            return false;
        const auto given = nb::cast<Picture>(object);
        const nb::gil_scoped_release withoutGil;
        given.copyTo(frame);
        return true;
    }
};

struct Sink
{
    nb::handle take; ///< takes a stream's number, an index, a frame and its result, and says whether to go on

    /// The pipeline's arrays are pinned and used again, so Python gets copies.
    template <class Result>
    bool operator()(int stream, int64 index, Mat& frame, const Result& result) const
    {
        const Mat ownFrame = frame.clone();
        Result ownResult = result;
        if constexpr (std::is_same_v<Result, Mat>)
            ownResult = result.clone();
        const nb::gil_scoped_acquire withGil;
        return nb::cast<bool>(take(stream, index, ownFrame, std::move(ownResult)));
    }

    template <class Result>
    bool operator()(int64 index, Mat& frame, const Result& result) const
    {
        return (*this)(0, index, frame, result);
    }
};

inline PipelineParams withBatchSize(PipelineParams params, int batch)
{
    params.batchSize = batch;
    return params;
}

template <class Task>
void run(Task& task, const std::vector<FrameStream>& streams, const Sink& sink, int batch)
{
    if (streams.size() == 1)
        task.run(streams[0].source, sink, withBatchSize(streams[0].params, batch));
    else
        task.runStreams(streams, sink, batch);
}

inline void run(Upscaler& upscaler, const std::vector<FrameStream>& streams, const Sink& sink, int batch)
{
    const StreamWork work = [&](const std::vector<int>&, const std::vector<UMat>& frames, std::vector<UMat>& results) {
        for (size_t index = 0; index < frames.size(); ++index)
            upscaler.upscale(frames[index], results[index]);
        upscaler.checkResults(false);
    };
    const StreamSink checked = [&](int stream, int64 index, Mat& frame, Mat& result) {
        upscaler.checkResults(false);
        return sink(stream, index, frame, result);
    };
    tasks::Batching batching = streams.size() == 1 ? tasks::batchingFor(withBatchSize(streams[0].params, batch))
                                                   : tasks::batchingFor(streams, batch);
    batching.size = std::max(batching.size, 1);
    const bool onDevice = upscaler.getNet()->getActiveBackend() == BACKEND_OPENCL;
    tasks::runStreamsOn(onDevice ? runtime::Device::current() : nullptr, streams, work, checked, batching);
    upscaler.checkResults();
}

/// Each of `sources` has `next_frame`, `end`, which wakes that, and `live`.
template <class Task>
void runFromPython(const Handle<Task>& task, const nb::list& sources, const nb::callable& sink, int batch)
{
    std::vector<nb::object> functions; // the pipeline copies its handles without the GIL, so those own nothing
    const auto keep = [&](nb::object function) { return nb::handle(functions.emplace_back(std::move(function))); };
    std::vector<FrameStream> streams;
    for (const nb::handle source : sources)
    {
        PipelineParams params;
        params.live = nb::cast<bool>(source.attr("live"));
        params.onStop = [end = keep(source.attr("end"))] {
            const nb::gil_scoped_acquire withGil;
            end();
        };
        streams.emplace_back(Source{keep(source.attr("next_frame"))}, params);
    }
    const nb::gil_scoped_release withoutGil;
    run(*task.object, streams, Sink{sink}, batch);
}

} // namespace cv::oclnet::python
