#include "media/media.hpp"

#include "base/error.hpp"
#include "media/audio.hpp"
#include "media/output.hpp"
#include "media/terminal.hpp"
#include "media/window.hpp"
#include "printing.hpp"

#include <iostream>

namespace cv::oclnet::app {

struct Media::Impl
{
    Input input;
    std::optional<Output> output;
    std::optional<Window> window;
    std::optional<ProgressBar> progress;
    bool stoppedEarly = false;

    Impl(const MediaOptions& options, Pixels pixels) : input(options, pixels) {}
};

Media::Media(const MediaOptions& options, Pixels pixels) : impl_(std::make_unique<Impl>(options, pixels))
{
    const Input& input = impl_->input;
    if (options.show)
        impl_->window.emplace(input);
    if (options.output.empty())
        return;
    impl_->output.emplace(options.output, input);
    const std::optional<bool> audio = input.isVideo() && !input.isCamera() ? hasAudio(input.name()) : false;
    if (audio.value_or(true))
        say(text(input.name(), audio ? ": its audio" : ": any audio", " is left behind; ", options.output,
                 " gets the pictures alone"));
}

Media::~Media() = default;

bool Media::isVideo() const
{
    return impl_->input.isVideo();
}

const Mat& Media::firstFrame() const
{
    return impl_->input.firstFrame();
}

PipelineParams Media::pipelineParams() const
{
    PipelineParams params;
    params.live = impl_->input.isLive();
    return params;
}

FrameSource Media::source()
{
    catchInterrupts();
    impl_->progress.emplace(impl_->input.frameCount());
    return [this](Mat& frame) { return !wasInterrupted() && impl_->input.read(frame); };
}

bool Media::wantsPictures() const
{
    return impl_->output || impl_->window;
}

bool Media::deliver(int64 index, const Mat& picture)
{
    if (impl_->output)
        impl_->output->write(index, picture);
    if (impl_->progress)
        impl_->progress->advance();
    impl_->stoppedEarly = (impl_->window && !impl_->window->show(picture)) || wasInterrupted() || !std::cout;
    return !impl_->stoppedEarly;
}

std::string Media::nameOf(int64 index) const
{
    return impl_->input.isFolder() ? printable(impl_->input.pictures()[index].filename().u8string())
                                   : text("frame ", index);
}

void Media::print(const std::string& lines)
{
    if (impl_->progress && !lines.empty())
        impl_->progress->clear();
    std::cout << lines << std::flush;
}

void Media::printJson(int64 index, const std::string& members)
{
    const Input& input = impl_->input;
    const std::string file =
        input.isFolder() ? ", \"file\": " + jsonString(input.pictures()[index].filename().u8string()) : "";
    print(text("{\"frame\": ", index, file, members.empty() ? "" : ", ", members, "}\n"));
}

void Media::finish(const PipelineStats& stats)
{
    const Input& input = impl_->input;
    impl_->progress.reset();
    if (impl_->output)
        impl_->output->close();
    // Some containers count their frames from a rounded duration.
    if (wasInterrupted())
        say("interrupted");
    else if (!impl_->stoppedEarly &&
             static_cast<double>(stats.frames) < 0.98 * static_cast<double>(input.frameCount()) - 1)
        say(text(input.name(), ": ended after ", stats.frames, " frames, though it states ", input.frameCount()));
    if (input.isVideo() || input.isFolder())
        say(text(stats.frames, " frames, ", fixed(static_cast<double>(stats.frames) / stats.seconds, 1), " a second",
                 input.isLive() ? text("; ", stats.dropped, " stale ones dropped") : ""));
}

} // namespace cv::oclnet::app
