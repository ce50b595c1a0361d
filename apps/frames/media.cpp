#include "frames/media.hpp"

#include "base/error.hpp"
#include "reports/printing.hpp"

#include <iostream>

namespace cv::oclnet::app {

MediaPixels pixelsToDrawOn(const MediaOptions& options)
{
    return options.output.empty() && !options.show ? PIXELS_YUV : PIXELS_BGR8;
}

Media::Media(const MediaOptions& options, MediaPixels pixels, const std::vector<std::string>& otherInputs)
    : picturesGoToStandardOutput_(options.output == "-")
{
    MediaReaderParams reading;
    reading.pixels = pixels;
    reading.maxFrames = options.frames;
    reading.maxPixels = options.maxPixels.value_or(reading.maxPixels);
    reading.reconnectSeconds = options.reconnectSeconds;
    reading.cameraSize = {options.cameraSize.width, options.cameraSize.height};
    reading.cameraRate = options.cameraRate;
    reading.interrupted = [this] { return isStopped_ || wasInterrupted(); };
    reading.onNote = [this](const String& words) { note(words); };
    reader_ = MediaReader::open(options.input, reading);

    if (options.show)
        window_.emplace();
    if (options.output.empty())
        return;
    MediaWriterParams writing;
    writing.codec = options.codec;
    writing.quality = options.quality;
    writing.audio = !options.noAudio;
    writing.skipExisting = options.skipExisting;
    writing.otherInputs = otherInputs;
    writer_ = MediaWriter::create(options.output, reader_, writing);
}

// The writer of a run that has failed says what it keeps.
Media::~Media()
{
    writer_.reset();
}

void Media::checkOutputSize(Size2d scale) const
{
    if (writer_)
        writer_->checkSize(scale);
}

bool Media::isVideo() const
{
    return reader_->getKind() == MEDIA_VIDEO || reader_->getKind() == MEDIA_LIVE;
}

PipelineParams Media::pipelineParams() const
{
    PipelineParams params = reader_->pipelineParams();
    // As the reader does for PIXELS_BGR8, so that results do not depend on whether pictures are written.
    params.yuv.chroma = CHROMA_REPEATED;
    return params;
}

FrameSource Media::source()
{
    catchInterrupts();
    progress_.emplace(reader_->getFrameCount());
    return reader_->source();
}

bool Media::deliver(const FrameInfo& info, const Mat& picture)
{
    try
    {
        if (writer_)
            writer_->write(picture, info);
    }
    catch (...)
    {
        isStopped_ = true;
        throw;
    }
    {
        const std::lock_guard lock(terminalMutex_);
        progress_->advance();
    }
    const double seconds = reader_->getKind() == MEDIA_LIVE ? 0 : isVideo() ? info.duration : HUGE_VAL;
    // A key that closes the last picture's window ends no run early.
    const bool isLast = info.number + 1 == reader_->getFrameCount() && !isVideo();
    if ((window_ && !window_->show(picture, seconds) && !isLast) || !std::cout)
        isStopped_ = true;
    return !isStopped_ && !wasInterrupted();
}

std::string Media::nameOf(const FrameInfo& info) const
{
    if (info.file.empty())
        return text("frame ", info.number);
    return printable(info.file) + (info.page > 0 ? text(", page ", info.page) : "");
}

void Media::note(const std::string& words)
{
    const std::lock_guard lock(terminalMutex_);
    if (progress_)
        progress_->clear();
    say(words);
}

void Media::print(const std::string& lines)
{
    const std::lock_guard lock(terminalMutex_);
    if (progress_ && !lines.empty())
        progress_->clear();
    (picturesGoToStandardOutput_ ? std::cerr : std::cout) << lines << std::flush;
}

void Media::printJson(const FrameInfo& info, const Json& members)
{
    Json line = {{"frame", info.number}};
    if (isVideo())
        line["time"] = rounded(info.time, 6);
    if (!info.file.empty())
        line["file"] = info.file;
    if (!info.file.empty() && info.page > 0)
        line["page"] = info.page;
    for (const auto& [name, value] : members.items())
        line[name] = value;
    print(jsonLine(line));
}

void Media::finish(const PipelineStats& stats)
{
    progress_.reset();
    isStopped_ = isStopped_ || !std::cout;
    if (wasInterrupted())
        say("interrupted");
    if (writer_)
        writer_->close();
    if (reader_->getKind() != MEDIA_PICTURE)
        say(text(stats.frames, " frames, ", fixed(static_cast<double>(stats.frames) / stats.seconds, 1), " a second",
                 reader_->getKind() == MEDIA_LIVE ? text("; ", stats.dropped, " stale ones dropped") : ""));
    if (const int64 lost = reader_->getLostCount(); lost > 0)
        fail(reader_->getName(), ": ", lost, isVideo() ? " frame" : " picture", lost == 1 ? " was" : "s were",
             isVideo() ? " damaged or missing" : " not read");
}

} // namespace cv::oclnet::app
