// What detect, classify and upscale share: frames from wherever the user says, and pictures to a file and a window.
#pragma once

#include "commands.hpp"

#include <memory>
#include <opencv2/oclnet/pipeline.hpp>

namespace cv::oclnet::app {

/// How pictures are decoded. Video is always 8-bit BGR.
enum class Pixels
{
    Bgr8,
    AsStored ///< grey, BGR or BGRA, of 8 or 16 bits; reduced on writing if the output's format needs that
};

/// The two ends of a frame pipeline:
///
///     Media media(options, Pixels::Bgr8);
///     media.finish(runPipeline(media.source(), work,
///                              [&](int64 index, Mat&, Mat& result) { return media.deliver(index, result); },
///                              media.pipelineParams()));
class Media
{
public:
    /// Reads the first frame, and refuses at once an input that has none, an output that cannot be written or is the
    /// input, and --show without a display. Says so if audio will be left behind.
    Media(const MediaOptions& options, Pixels pixels);
    ~Media();

    /// A video, a camera or a stream, and not a picture or a folder.
    bool isVideo() const;
    /// Until the source is first called. Warm up with it, so that building kernels does not count for the frame rate.
    const Mat& firstFrame() const;
    PipelineParams pipelineParams() const;

    /// All the frames, the first included. From here on, Ctrl-C ends them as if the input were over.
    FrameSource source();

    /// Whether deliver() has a use for its picture: there is -o or --show.
    bool wantsPictures() const;
    /// Writes and shows the picture that came of a frame, and advances the progress bar. False if the user has
    /// closed the window or pressed Ctrl-C.
    bool deliver(int64 index, const Mat& picture);

    /// "frame 7", or in a folder the picture's name.
    std::string nameOf(int64 index) const;
    /// Prints lines on standard output, clear of the progress bar.
    void print(const std::string& lines);
    /// Prints {"frame": 7, MEMBERS} as a line. In a folder, it has "file" too.
    void printJson(int64 index, const std::string& members);

    /// Closes the output, and says how many frames there were, how fast, and how many were dropped.
    void finish(const PipelineStats& stats);

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

} // namespace cv::oclnet::app
