#ifndef OPENCV_OCLNET_PIPELINE_HPP
#define OPENCV_OCLNET_PIPELINE_HPP

#include "opencv2/oclnet/image.hpp"

#include <functional>

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief Gives the next frame, or returns false at the end.

`frame` comes in as pinned memory of an earlier frame's size and type, or empty. Writing into it, as VideoCapture::read
does, saves a copy. Any other array may be assigned to it, and is copied before the next call. Frames have two axes, and
may change in size and type.
*/
typedef std::function<bool(Mat& frame)> FrameSource;

/** @brief Enqueues the work for a frame, and should not wait for it.

`result` comes in as an earlier result, or empty. The memory of both is used again, so copy what a later frame needs.
*/
typedef std::function<void(const UMat& frame, UMat& result)> FrameWork;

/** @brief As #FrameWork, for up to PipelineParams::batchSize frames. `results` has an array for each. */
typedef std::function<void(const std::vector<UMat>& frames, std::vector<UMat>& results)> BatchWork;

/** @brief Takes a frame and its result, and returns false to stop the pipeline.

`index` counts the source's frames from 0, dropped ones too. The sink may draw on the arrays. They are pinned memory,
which is scarce and slow to replace, so clone those that you keep.
*/
typedef std::function<bool(int64 index, Mat& frame, Mat& result)> FrameSink;

/** @brief How #runPipeline treats its source. */
struct CV_EXPORTS PipelineParams
{
    PipelineParams();

    /** The source does not wait, like a camera: it is read all the time, and a frame is dropped when a newer one comes
    before its turn. The default is false: every frame comes out. */
    bool live;

    /** The frames that are worked on together. A small network on a large GPU is bound by its launches, which a batch
    shares. Each batch but the last is full, so a live source takes none.

    With the default, 0, a task batches where that pays, and only frames that have been read already: it never waits for
    one. For #runPipeline and #runBatchPipeline, which do not know the work, 0 is 1. */
    int batchSize;

    /** With a layout, a task takes this for the source's frames, in place of its InputParams::yuv. The sink gets them
    as they came. */
    YuvFormat yuv;

    /** If set, it gets the index of each frame that is dropped, on the source's thread. What a program keeps of a frame
    for its sink, such as the frame's time, can go then. */
    std::function<void(int64 index)> onDrop;

    /** If set, it is called on the caller's thread when the run ends, before a call of the source that is under way is
    waited for. A source that may wait long can be woken here. It must not throw. */
    std::function<void()> onStop;
};

/** @brief What #runPipeline did. */
struct CV_EXPORTS PipelineStats
{
    PipelineStats();

    int64 frames;   //!< that the sink took
    int64 dropped;  //!< stale frames of a live source
    double seconds; //!< from start to end
};

/** @brief Runs frames through the device, with reading, upload, work, download and writing all at the same time.

@code
runPipeline([&](Mat& frame) { return video.read(frame); },
            [&](const UMat& frame, UMat& result) { gaussianBlur(frame, result, Size(9, 9), 0); },
            [&](int64, Mat&, Mat& result) { writer.write(result); return true; });
@endcode

The sink runs on the calling thread, and gets the frames in order. The source and the work each have a thread of their
own, and the work's is bound to the caller's OpenCL device and queue. With no device, its UMats are host memory. At most
`3 * batchSize + 2` frames are on their way at a time, each with its result, on the host and on the device.

It returns when the source has ended and its last frame is out, or when the sink says so. If a callback throws, the
frames before that one, or before its batch if the work threw, still come out, and then the exception passes to the
caller.
No callback runs after the return, so a call of the source that is under way is waited for.
*/
CV_EXPORTS PipelineStats runPipeline(const FrameSource& source, const FrameWork& work, const FrameSink& sink,
                                     const PipelineParams& params = PipelineParams());

/** @brief As #runPipeline, for work that takes several frames at once. */
CV_EXPORTS PipelineStats runBatchPipeline(const FrameSource& source, const BatchWork& work, const FrameSink& sink,
                                          const PipelineParams& params);

/** @brief One of the sources of #runStreams, such as a camera or a file. */
struct FrameStream
{
    /** @brief Of the parameters, `batchSize` must be 0 or 1: the batches are those of the whole run. */
    FrameStream(const FrameSource& frames, const PipelineParams& parameters = PipelineParams())
        : source(frames), params(parameters)
    {
    }

    FrameSource source;    //!< it gets a thread of its own
    PipelineParams params; //!< whether it is live, and so on
};

/** @brief As #BatchWork. `streams` has the number of each frame's stream: its place in the list, from 0. */
typedef std::function<void(const std::vector<int>& streams, const std::vector<UMat>& frames,
                           std::vector<UMat>& results)>
    StreamWork;

/** @brief As #FrameSink, with the number of the frame's stream. `index` counts that stream's frames. */
typedef std::function<bool(int stream, int64 index, Mat& frame, Mat& result)> StreamSink;

/** @brief As #runBatchPipeline, for several sources whose frames share the batches.

A batch has the frames that are waiting when the device has room for it, oldest first. Nothing waits for a batch to
fill, so a source that stalls or ends does not hold up the others. The frames of each stream come out in order.

It returns when all the sources have ended, or when the sink says so. If one of them throws, all stop: the frames that
had been read come out, and then the exception passes to the caller.

@param streams Each may be live or not, and has its own size and type of frame.
@param work As for #runBatchPipeline.
@param sink It runs on the calling thread.
@param batchSize The most frames in a batch. 0: as many as there are streams.
@returns What was done, for each stream.
*/
CV_EXPORTS std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams, const StreamWork& work,
                                                 const StreamSink& sink, int batchSize = 0);

//! @}

} // namespace oclnet
} // namespace cv

#endif
