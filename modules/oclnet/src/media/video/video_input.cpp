#include "media/video/video_input.hpp"

#include "base/error.hpp"
#include "media/video/yuv_frames.hpp"

#include <cstring>
#include <iomanip>
#include <utility>

namespace cv::oclnet::media {
namespace {

std::string_view sideDataOf(const AVFrame& frame, AVFrameSideDataType type)
{
    const AVFrameSideData* found = av_frame_get_side_data(&frame, type);
    return found ? std::string_view(reinterpret_cast<const char*>(found->data), found->size) : std::string_view();
}

/// The frame's own, or else its track's.
std::string_view sideDataOf(const DecodedFrame& frame, AVFrameSideDataType own, AVPacketSideDataType ofTrack)
{
    const SideData& all = frame.contents->videoTrack().sideData;
    const auto found = all.find(ofTrack);
    const std::string_view bytes = sideDataOf(*frame.data, own);
    return !bytes.empty() || found == all.end() ? bytes : found->second;
}

/// To the nearest quarter turn. The matrix takes (x, y) to (a x + c y, b x + d y).
std::optional<Orientation> orientationOf(const DecodedFrame& frame)
{
    const std::string_view bytes = sideDataOf(frame, AV_FRAME_DATA_DISPLAYMATRIX, AV_PKT_DATA_DISPLAYMATRIX);
    std::array<int32_t, 9> matrix{};
    if (bytes.size() < sizeof(matrix))
        return std::nullopt;
    std::memcpy(matrix.data(), bytes.data(), sizeof(matrix));
    const double a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    if (std::abs(a) + std::abs(d) >= std::abs(b) + std::abs(c))
        return Orientation{false, a < 0, d < 0};
    return Orientation{true, c < 0, b < 0};
}

/// With square pixels. One side is stretched, so that no detail is lost.
Size shownSizeOf(const DecodedFrame& frame)
{
    const AVRational ofTrack = frame.contents->videoTrack().pixelAspect;
    const double aspect = av_q2d(ofTrack.num > 0 && ofTrack.den > 0 ? ofTrack : frame.data->sample_aspect_ratio);
    const auto stretched = [](int side, double factor) {
        constexpr double mostFactor = 8;
        return factor < mostFactor && side * (factor - 1) >= 1 ? 2 * cvRound(side * factor / 2) : side;
    };
    return {stretched(frame.data->width, aspect), stretched(frame.data->height, 1 / aspect)};
}

Colours coloursOf(const DecodedFrame& frame)
{
    const AVFrame& data = *frame.data;
    const auto flags = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(data.format))->flags;
    Colours colours{(flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0 ? AVCOL_SPC_RGB : data.colorspace,
                    data.color_primaries, data.color_trc, matTypeFor(data)};
    for (const auto& [own, ofTrack] :
         {std::pair(AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
          std::pair(AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)})
        if (const std::string_view bytes = sideDataOf(frame, own, ofTrack); !bytes.empty())
            colours.lightLevels[ofTrack] = bytes;
    return colours;
}

/// A decoder forgets what only the container says, if the codec could have said it too.
void completeColours(AVFrame& frame, const AVCodecParameters& track)
{
    if (frame.colorspace == AVCOL_SPC_UNSPECIFIED)
        frame.colorspace = track.color_space;
    if (frame.color_range == AVCOL_RANGE_UNSPECIFIED)
        frame.color_range = track.color_range;
    if (frame.color_primaries == AVCOL_PRI_UNSPECIFIED)
        frame.color_primaries = track.color_primaries;
    if (frame.color_trc == AVCOL_TRC_UNSPECIFIED)
        frame.color_trc = track.color_trc;
}

} // namespace

void SidePackets::push(Packet packet)
{
    const std::lock_guard lock(mutex_);
    std::deque<Packet>& track = tracks_[packet.data->stream_index];
    track.push_back(std::move(packet));
}

std::vector<Packet> SidePackets::takeUntil(double time)
{
    const std::lock_guard lock(mutex_);
    std::vector<Packet> taken;
    for (auto& [index, track] : tracks_)
        for (; !track.empty() && track.front().time().value_or(0) < time; track.pop_front())
            taken.push_back(std::move(track.front()));
    return taken;
}

VideoInput::VideoInput(const Address& address, std::shared_ptr<Pipe> pipe, MediaReaderParams params)
    : params_(std::move(params)), isFile_(address.kind == Address::Kind::File),
      feed_({address, std::move(pipe), params_.maxPixels, params_.reconnectSeconds, params_.cameraSize,
             params_.cameraRate}),
      scaler_(params_.pixels == PIXELS_AS_STORED ? Scaler::Care::Exact : Scaler::Care::Quick)
{
    description.name = address.name;
    while (ready_.empty())
        if (!advance())
            fail(params_.interrupted() ? "was interrupted before its first frame"
                 : address.kind == Address::Kind::Pipe
                     ? "gives no frames; an MP4 with its index at the end needs a file"
                 : isFile_ ? "is no picture or video that can be read: it gives no frames"
                           : "gives no frames");
    if (params_.pixels == PIXELS_YUV && examine(ready_.front()))
        description.yuv = yuvFormatOf(*ready_.front().data);
    convert(ready_.front(), first_);
    contents_ = ready_.front().contents;
    colours_ = coloursOf(ready_.front());
    description.kind = contents_->isLive ? MEDIA_LIVE : MEDIA_VIDEO;
    description.size = description.yuv.layout == YUV_NONE ? first_.size() : shownSizeOf(ready_.front());
    description.frameCount = contents_->frameCount;
    if (contents_->frameRate.num > 0)
        description.frameRate = av_q2d(contents_->frameRate);

    const Size given(ready_.front().data->width, ready_.front().data->height);
    if ((!params_.cameraSize.empty() && given != params_.cameraSize) ||
        (params_.cameraRate > 0 && std::abs(description.frameRate / params_.cameraRate - 1) > 0.01))
        params_.onNote(text(address.name, ": the nearest that it offers is ", given.width, "x", given.height, " at ",
                            description.frameRate, " frames a second"));
}

bool VideoInput::advance()
{
    const std::optional<Feed::Event> event = isOver_ ? std::nullopt : feed_.next(params_.interrupted);
    if (!event)
    {
        isOver_ = isOver_ || !params_.interrupted();
        return false;
    }
    countLoss(event->missing);
    if (!event->note.empty())
        params_.onNote(event->note);
    else if (event->endsConnection && decoder_)
    {
        countLoss(decoder_->decode(nullptr, ready_));
        decoder_.reset();
    }
    else if (event->packet && !event->packet->isVideo())
        passOn(*event->packet);
    else if (event->packet)
    {
        if (!decoder_)
            decoder_.emplace(event->packet->contents, params_.maxPixels);
        // An empty packet repeats the frame before, and a decoder would take it for the end.
        if (event->packet->data->size > 0)
            countLoss(decoder_->decode(event->packet->data.get(), ready_));
    }
    return true;
}

void VideoInput::passOn(const Packet& packet)
{
    const auto copy = [&] { return Packet{packet.contents, own(av_packet_clone(packet.data.get()))}; };
    if (number_ == 0)
        early_.push_back(copy());
    for (const std::weak_ptr<SidePackets>& subscriber : subscribers_)
        if (const std::shared_ptr<SidePackets> packets = subscriber.lock())
            packets->push(copy());
}

void VideoInput::countLoss(int64 frames)
{
    constexpr int mostNotes = 10;
    lost += frames;
    if (frames > 0 && ++lossNotes_ <= mostNotes)
        params_.onNote(text(description.name, ": is damaged near ", std::fixed, std::setprecision(2), lastTime_, " s",
                            lossNotes_ == mostNotes ? "; further places are only counted" : ""));
}

bool VideoInput::examine(const DecodedFrame& frame)
{
    completeColours(*frame.data, *frame.contents->videoTrack().codec);
    // A stream names its orientation once, for all the frames that follow.
    orientation_ = orientationOf(frame).value_or(orientation_);
    return orientation_.isUpright() && shownSizeOf(frame) == Size(frame.data->width, frame.data->height);
}

void VideoInput::convert(const DecodedFrame& frame, Mat& pixels)
{
    const bool isShownAsStored = examine(frame);
    const Size size = shownSizeOf(frame);
    checkPixelCount(size, params_.maxPixels);
    if (isShownAsStored && isIn(description.yuv, *frame.data))
        return copyPlanes(*frame.data, pixels);
    Mat& converted = orientation_.isUpright() ? pixels : unturned_;
    converted.create(size, matTypeFor(*frame.data));
    scaler_.toMat(*frame.data, converted);
    if (!orientation_.isUpright())
        orientation_.apply(converted, pixels);
}

bool VideoInput::read(Mat& pixels, FrameInfo& info, Metadata& /*metadata*/, const Wanted& wanted)
{
    early_.clear();
    for (;;)
    {
        while (ready_.empty())
            if (params_.interrupted() || !advance())
                return false;
        const DecodedFrame frame = std::move(ready_.front());
        ready_.pop_front();
        const Mat first = std::exchange(first_, Mat());

        info = FrameInfo();
        info.time = std::max(frame.time, lastTime_);
        const bool tellsPace = number_ > 0 && contents_->frameRate.num == 0;
        info.duration = frame.duration > 0 ? frame.duration
                        : tellsPace        ? std::clamp(info.time - lastTime_, 0.001, 1.)
                                           : 1 / description.frameRate;
        info.number = number_++;
        lastTime_ = info.time;
        if (!wanted(info))
            continue;
        if (first.empty())
            convert(frame, pixels);
        else
            pixels = first;
        return true;
    }
}

std::shared_ptr<SidePackets> VideoInput::subscribe()
{
    auto packets = std::make_shared<SidePackets>();
    for (const Packet& packet : early_)
        packets->push({packet.contents, own(av_packet_clone(packet.data.get()))});
    subscribers_.push_back(packets);
    return packets;
}

bool VideoInput::finishAt(int64 number, double time)
{
    if (isOver_)
        return ready_.empty() && number + 1 == number_;
    constexpr double widestInterleaving = 2; // seconds by which a file's sound may lag behind its frames
    while (isFile_)
    {
        const std::optional<Feed::Event> event = feed_.next([] { return false; });
        if (!event || (event->packet && event->packet->time() > time + widestInterleaving))
            break;
        if (event->packet && !event->packet->isVideo())
            passOn(*event->packet);
    }
    isOver_ = true;
    ready_.clear();
    number_ = INT64_MAX;
    return false;
}

} // namespace cv::oclnet::media
