// What detect, classify and upscale share: frames from wherever the user says, and pictures to a file and a window.
#pragma once

#include "commands.hpp"
#include "frames/terminal.hpp"
#include "frames/window.hpp"
#include "json.hpp"

#include <atomic>
#include <mutex>
#include <opencv2/oclnet/media.hpp>
#include <utility>

namespace cv::oclnet::app {

/// For a subcommand that draws on its frames if they are written or shown. Otherwise only the net sees them.
MediaPixels pixelsToDrawOn(const MediaOptions& options);

/// The two ends of a frame pipeline:
///
///     Media media(options, PIXELS_BGR8, {model.path});
///     const FrameSink sink = [&](int64 index, Mat&, Mat& result) { return media.deliver(media.take(index), result); };
///     media.finish(runPipeline(media.source(), work, sink, media.pipelineParams()));
class Media
{
public:
    /// Refuses at once an input that has no frame, an output that cannot be written or is an input, and --show without
    /// a display. `otherInputs` are the files beside the frames that the run reads.
    Media(const MediaOptions& options, MediaPixels pixels, const std::vector<std::string>& otherInputs);
    Media(const Media&) = delete;
    Media& operator=(const Media&) = delete;
    ~Media();

    /// Refuses an output that cannot hold pictures of so many times the frames' size.
    void checkOutputSize(Size2d scale = {1, 1}) const;

    /// A video, a camera or a stream, and not pictures.
    bool isVideo() const;
    /// Of a video, until the source is first called. Warm up with it, so that building kernels does not count for the
    /// frame rate.
    Mat firstFrame() const { return reader_->getFirstFrame(); }
    PipelineParams pipelineParams() const;

    /// Runs a task on all the frames. For a video it first builds the kernels, which should not count for the frame
    /// rate or make a camera's frames stale.
    template <class Task, class Sink>
    void run(Task& task, const Sink& sink)
    {
        if (isVideo())
        {
            bool isGiven = false;
            const FrameSource first = [&](Mat& frame) {
                frame = firstFrame();
                return !std::exchange(isGiven, true);
            };
            task.run(
                first, [](int64, Mat&, const auto&) { return true; }, pipelineParams());
            task.getNet()->resetState();
        }
        finish(task.run(source(), sink, pipelineParams()));
    }

    /// All the frames, the first included. From here on, Ctrl-C ends them as if the input were over.
    FrameSource source();
    /// For the sink, once for each frame.
    FrameInfo take(int64 index) { return reader_->takeInfo(index); }

    /// Whether deliver() has a use for its picture: there is -o or --show.
    bool wantsPictures() const { return writer_ || window_; }
    /// Writes and shows the picture that came of a frame, and advances the progress bar. False if the user has
    /// closed the window or pressed Ctrl-C.
    bool deliver(const FrameInfo& info, const Mat& picture);

    /// "frame 7", or in a folder the picture's name.
    std::string nameOf(const FrameInfo& info) const;
    /// Prints lines clear of the progress bar: on standard output, unless the pictures go there.
    void print(const std::string& lines);
    /// Prints a line with "frame" and the `members` of an object. A video's has "time" too, and a folder's "file".
    void printJson(const FrameInfo& info, const Json& members);

    /// Closes the output, and says how many frames there were, how fast, and how many were dropped. Fails if any were
    /// lost.
    void finish(const PipelineStats& stats);

private:
    void note(const std::string& words);

    bool picturesGoToStandardOutput_;
    std::atomic<bool> isStopped_ = false; ///< by the sink, while the source may be waiting for a camera
    std::mutex terminalMutex_;            ///< the source's thread has notes too
    std::optional<ProgressBar> progress_;
    Ptr<MediaReader> reader_;
    Ptr<MediaWriter> writer_;
    std::optional<Window> window_;
};

} // namespace cv::oclnet::app
