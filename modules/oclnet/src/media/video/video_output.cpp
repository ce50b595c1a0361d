#include "media/video/video_output.hpp"

#include "base/error.hpp"

#include <utility>

namespace cv::oclnet::media {
namespace {

AVRational timeBaseFor(const Container& container, const VideoInput* video, AVRational frameRate)
{
    // An AVI has a frame or a gap for each tick.
    const bool hasRate = !video || video->contents()->frameRate.num > 0;
    if (container.is("avi"))
        return hasRate ? av_inv_q(frameRate) : AVRational{1, 100};
    // An MP4 counts a frame's ticks in 31 bits.
    constexpr AVRational usual = {1, 90000};
    if (!video || video->contents()->isLive || av_cmp_q(video->contents()->videoTrack().timeBase, usual) < 0)
        return usual;
    return video->contents()->videoTrack().timeBase;
}

/// What a user would miss, or null.
const char* nameOfKind(const Track& track)
{
    switch (track.codec->codec_type)
    {
    case AVMEDIA_TYPE_AUDIO: return "sound";
    case AVMEDIA_TYPE_SUBTITLE: return "subtitles";
    case AVMEDIA_TYPE_ATTACHMENT: return "an attachment";
    case AVMEDIA_TYPE_VIDEO: return (track.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 ? "a cover" : "more video";
    default: return nullptr;
    }
}

/// Whether a track of a later connection goes on where one of the first ended.
bool continues(const AVCodecParameters& later, const AVCodecParameters& first)
{
    return later.codec_id == first.codec_id && later.sample_rate == first.sample_rate &&
           later.ch_layout.nb_channels == first.ch_layout.nb_channels;
}

} // namespace

VideoOutput::VideoOutput(const std::string& name, const Description& input, VideoInput* video,
                         const MediaWriterParams& params, Note note)
    : path_(name), name_(name == "-" ? "standard output" : name), input_(input), video_(video),
      keepsAudio_(params.audio), note_(std::move(note))
{
    const Container* container = findContainer(path_);
    if (!container)
        fail(name_,
             ": the input has many frames, so name the output .mp4, .mov, .mkv, .webm or .avi, or end a folder's "
             "name with /");
    if (params.skipExisting)
        fail(name_, ": a video cannot be resumed; only pictures that exist can be skipped");
    OutputFile::check(path_);

    constexpr int finestRate = 1001000;
    const AVRational rate = av_d2q(input.frameRate, finestRate);
    encoding_ = {withPlace(name_, [&] { return &findVideoEncoder(params.codec, *container); }),
                 container,
                 params.quality,
                 video ? video->colours() : Colours(),
                 timeBaseFor(*container, video, rate),
                 rate,
                 input.kind == MEDIA_LIVE};
    // An encoder may be listed and yet not run here, as one for a GPU.
    withPlace(name_, [&] { Encoder(encoding_, Size(352, 288)); });
    noteLossOfColours();
    if (video)
        sidePackets_ = video->subscribe();
}

void VideoOutput::noteLossOfColours() const
{
    const bool isDeep = av_pix_fmt_desc_get(encoding_.pixelFormat())->comp[0].depth > 8;
    const bool wasDeep = CV_MAT_DEPTH(encoding_.colours.type) != CV_8U;
    if (encoding_.colours.isHdr() && !encoding_.hasColourTags())
        note_(text(name_, ": cannot say that it is HDR, and will look washed out; write .mp4 or .mkv"));
    if (wasDeep && !isDeep)
        note_(text(name_, ": gets 8 bits of the input's 10 or more, since ", encoding_.codec->name, " takes no more"));
    else if (wasDeep && encoding_.codec->id == AV_CODEC_ID_H264)
        note_(text(name_, ": keeps the input's 10 bits, which more browsers play in the codec vp9 than in H.264"));
}

void VideoOutput::checkSize(Size2d scale) const
{
    if (!input_.size.empty())
        withPlace(name_, [&] { Encoder(encoding_, scaled(input_.size, scale)); });
}

void VideoOutput::open(Size size)
{
    withPlace(name_, [&] { encoder_.emplace(encoding_, size); });
    firstSize_ = size;
    if (encoder_->size() != size)
        note_(text(name_, ": the frames are ", size.width, "x", size.height,
                   ", and the codec needs even sides; the last ", "row or column is repeated"));

    // A recording has its name from the start, where a user will look for it if the process is killed.
    file_.emplace(path_, encoding_.isLive);
    if (encoding_.isLive && !file_->isAtTarget())
        note_(text(name_, ": exists, so the recording goes to ", file_->path().string()));
    muxer_.emplace(*encoding_.container, *file_, name_, encoding_.isLive);
    const Contents none;
    const Contents& contents = video_ ? *video_->contents() : none;
    stream_ = &muxer_->addTrack(encoder_->codec(), video_ ? contents.videoTrack().tags : Tags());
    stream_->avg_frame_rate = encoding_.container->is("avi") ? av_inv_q(encoding_.timeBase) : encoding_.frameRate;
    stream_->sample_aspect_ratio = encoder_->codec().sample_aspect_ratio;
    stream_->disposition = AV_DISPOSITION_DEFAULT;
    addSideData(*stream_, encoding_.colours.lightLevels);
    if (video_)
        addSideTracks();
    if (!contents.chapters.empty() && encoding_.container->is("avi"))
        note_(text(name_, ": cannot hold chapters, which are left behind"));
    muxer_->start(contents.tags, encoding_.isLive ? none.chapters : contents.chapters);
    isStarted_ = true;
}

void VideoOutput::addSideTracks()
{
    const Contents& contents = *video_->contents();
    for (int index = 0; index < static_cast<int>(contents.tracks.size()); ++index)
    {
        const Track& track = contents.tracks[index];
        const char* kind = nameOfKind(track);
        if (index == contents.video || !kind || (track.codec->codec_type == AVMEDIA_TYPE_AUDIO && !keepsAudio_))
            continue;
        if (std::unique_ptr<SideTrack> side = SideTrack::create(track, *muxer_))
            sideTracks_[index] = std::move(side);
        else
            note_(text(name_, ": track ", index, " of the input, ", kind, " in ",
                       avcodec_get_name(track.codec->codec_id), ", is left behind"));
    }
}

void VideoOutput::write(const Mat& picture, const FrameInfo& info, const Metadata& metadata)
{
    if (isFlushed_)
        fail(name_, ": has failed, and takes no more frames");
    if (!isStarted_)
    {
        origin_ = encoding_.isLive ? info.time : 0;
        open(picture.size());
    }
    if (picture.size() != firstSize_ && !std::exchange(hasNotedSize_, true))
        note_(text(name_, ": frame ", info.number, " is ", picture.cols, "x", picture.rows, ", and is fitted into the ",
                   firstSize_.width, "x", firstSize_.height, " of the first, as are any others"));
    writeSidePackets(info.time);
    const Mat plain = metadata.inSrgb(picture);
    const auto packets = withPlace(name_, [&] { return encoder_->encode(plain, info.time - origin_, info.duration); });
    last_ = info;
    last_.origin.reset();
    writeFrames(packets);
}

void VideoOutput::writeFrames(const std::vector<Av<AVPacket>>& packets)
{
    // The frames after one that is missing would be garbled.
    const bool wasFlushed = std::exchange(isFlushed_, true);
    for (const Av<AVPacket>& packet : packets)
    {
        muxer_->write(*stream_, *packet, encoder_->codec().time_base);
        ++written_;
    }
    isFlushed_ = wasFlushed;
}

void VideoOutput::writeSidePackets(double untilTime)
{
    if (!sidePackets_)
        return;
    for (const Packet& packet : sidePackets_->takeUntil(untilTime))
    {
        const auto side = sideTracks_.find(packet.data->stream_index);
        if (side == sideTracks_.end() || packet.data->size == 0)
            continue;
        const Track& first = video_->contents()->tracks[side->first];
        if (!continues(*packet.track().codec, *first.codec) || (encoding_.isLive && packet.time() < origin_))
            continue;
        av_packet_rescale_ts(packet.data.get(), packet.track().timeBase, first.timeBase);
        for (int64_t* ticks : {&packet.data->pts, &packet.data->dts})
            if (*ticks != AV_NOPTS_VALUE)
                *ticks -= std::llround(origin_ / av_q2d(first.timeBase));
        side->second->write(*packet.data);
    }
}

void VideoOutput::flush(bool mayReadOn)
{
    if (std::exchange(isFlushed_, true))
        return;
    writeFrames(withPlace(name_, [&] { return encoder_->finish(); }));
    // Sound may go on after the input's last frame.
    if (video_ && mayReadOn && video_->finishAt(last_.number, last_.time + last_.duration))
        last_.duration = HUGE_VAL;
    writeSidePackets(last_.time + last_.duration);
    for (const auto& [index, side] : sideTracks_)
        side->finish();
}

void VideoOutput::finishFile()
{
    if (!std::exchange(isFinished_, true))
        muxer_->finish(last_.time + last_.duration - origin_);
}

void VideoOutput::close(bool isComplete)
{
    if (!isStarted_)
        return;
    flush(true);
    finishFile();
    if (isComplete)
        return file_->replaceTarget();
    file_->keepAtTargetIfFree();
    if (file_->isRegular())
        note_(text(file_->isAtTarget() ? "" : name_ + " is as it was; ", "what was finished is in ",
                   file_->path().string()));
}

void VideoOutput::abandon()
{
    if (!isStarted_)
        return;
    bool plays = !isFinished_;
    try
    {
        flush(false);
    }
    catch (const Exception&) // the index has room, even if the last packets had none
    {
        isFlushed_ = true;
    }
    try
    {
        finishFile();
    }
    catch (const Exception&)
    {
        plays = false;
    }
    if (written_ == 0 || !file_->isRegular())
        return;
    note_(text("what was finished is in ", file_->path().string(), plays ? "" : ", but its end may be missing"));
    file_->keep();
}

void noteWhatPicturesLack(const VideoInput& video, const std::string& folder, bool wantsAudio, const Note& note)
{
    const std::vector<Track>& tracks = video.contents()->tracks;
    const auto isSound = [](const Track& track) { return track.codec->codec_type == AVMEDIA_TYPE_AUDIO; };
    if (wantsAudio && std::any_of(tracks.begin(), tracks.end(), isSound))
        note(text(video.description.name, ": its audio is left behind; ", folder, " gets the pictures alone"));
    if (video.colours().isHdr())
        note(text(folder, ": pictures cannot say that they are HDR, and will look washed out"));
}

} // namespace cv::oclnet::media
