#pragma once

#include "media/ffmpeg.hpp"

struct AVFilterContext;

namespace cv::oclnet::media {

/// A row of FFmpeg's filters, for frames like one that it was shown.
class FilterChain
{
public:
    /// `filters` is written as for ffmpeg's -vf or -af. With `samples`, sound comes out in frames of that many.
    FilterChain(const AVFrame& model, AVRational timeBase, const std::string& filters, int samples = 0);

    /// Whether the frame has the size and the format that the chain was made for.
    bool takes(const AVFrame& frame) const;
    /// What comes out for it. Null gives the rest, and ends the chain.
    std::vector<Av<AVFrame>> run(Av<AVFrame> frame);
    /// Of the frames that come out.
    AVRational timeBase() const;

private:
    std::string format_;
    Av<AVFilterGraph> graph_;
    AVFilterContext *source_ = nullptr, *sink_ = nullptr;
};

} // namespace cv::oclnet::media
