#pragma once

#include "media/input.hpp"
#include "media/pixels.hpp"
#include "media/video/decoder.hpp"
#include "media/video/feed.hpp"
#include "media/video/scaler.hpp"

#include <mutex>

namespace cv::oclnet::media {

/// What a video's pixels mean. The defaults are those of a picture.
struct Colours
{
    AVColorSpace matrix = AVCOL_SPC_RGB;
    AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
    AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
    int type = CV_8UC3;   ///< of the frames as they are stored
    SideData lightLevels; ///< of HDR: those of the display that it was made on, and of the content

    bool isHdr() const { return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67; }
};

/// The packets of the other tracks, on their way from the reader's thread to a writer's.
class SidePackets
{
public:
    void push(Packet packet);
    /// Those up to a time, which may be infinite.
    std::vector<Packet> takeUntil(double time);

private:
    std::mutex mutex_;
    std::map<int, std::deque<Packet>> tracks_;
};

/// The frames of a video, a camera or a stream.
class VideoInput final : public Input
{
public:
    /// Waits for the first frame.
    VideoInput(const Address& address, std::shared_ptr<Pipe> pipe, MediaReaderParams params);

    bool read(Mat& pixels, FrameInfo& info, Metadata& metadata, const Wanted& wanted) override;
    Mat firstFrame() const override { return first_; }

    /// As they were at the first frame.
    const std::shared_ptr<const Contents>& contents() const { return contents_; }
    const Colours& colours() const { return colours_; }

    /// For a writer, before the first read(): gets all the packets of the other tracks for as long as it is held.
    std::shared_ptr<SidePackets> subscribe();
    /// Once the reading is over: makes sure that those up to `time` have been passed on, if they are at hand.
    /// Returns whether the frame of this number was the input's last.
    bool finishAt(int64 number, double time);

private:
    /// Takes an event from the feed. False at the end.
    bool advance();
    void passOn(const Packet& packet);
    void countLoss(int64 frames);
    /// Completes what the frame says of itself, and tells whether it is shown just as it is stored.
    bool examine(const DecodedFrame& frame);
    void convert(const DecodedFrame& frame, Mat& pixels);

    MediaReaderParams params_;
    bool isFile_;
    Feed feed_;
    std::optional<Decoder> decoder_;
    std::deque<DecodedFrame> ready_;
    bool isOver_ = false;

    std::shared_ptr<const Contents> contents_;
    Colours colours_;
    Scaler scaler_;
    Orientation orientation_;
    Mat first_, unturned_;
    int64 number_ = 0;
    double lastTime_ = 0;
    int lossNotes_ = 0;

    std::vector<Packet> early_; ///< of the other tracks, until the writers have had their chance to subscribe
    std::vector<std::weak_ptr<SidePackets>> subscribers_;
};

} // namespace cv::oclnet::media
