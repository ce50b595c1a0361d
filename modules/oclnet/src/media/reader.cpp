#include "media/reader.hpp"

#include "base/error.hpp"
#include "media/pictures/picture_input.hpp"
#include "media/pixels.hpp"
#include "media/video/video_input.hpp"

namespace cv::oclnet {
namespace media {
namespace {

MediaReaderParams completed(MediaReaderParams params)
{
    if (params.pixels != PIXELS_BGR8 && params.pixels != PIXELS_AS_STORED && params.pixels != PIXELS_YUV)
        fail("params.pixels: expected PIXELS_BGR8, PIXELS_AS_STORED or PIXELS_YUV, not ", params.pixels);
    if (params.maxFrames < 0 || params.maxPixels < 1 || !(params.reconnectSeconds >= 0) || !(params.cameraRate >= 0))
        fail("params: maxPixels must be positive, and maxFrames, reconnectSeconds and cameraRate not negative");
    if (!params.interrupted)
        params.interrupted = [] { return false; };
    if (!params.onNote)
        params.onNote = warn;
    return params;
}

/// The picture that is all that the pipe holds, if it is that.
std::unique_ptr<PictureFile> pictureIn(Pipe& pipe, const MediaReaderParams& params)
{
    constexpr size_t leastBytes = 1024, bytesInPixel = 16;
    for (size_t count = leastBytes;; count *= 2)
    {
        const std::string_view head = pipe.peek(count, params.interrupted);
        auto file = std::make_unique<PictureFile>(PictureFile::Bytes{head}, params.maxPixels);
        if (!file->isPicture() || file->isMovie())
            return nullptr;
        if (head.size() < count)
            return file;
        if (count / bytesInPixel > std::max<size_t>(params.maxPixels, 1 << 20))
            fail("is longer than a picture within the limit of ", params.maxPixels, " pixels can be");
    }
}

std::unique_ptr<Input> openInput(const Address& address, const MediaReaderParams& params)
{
    if (address.kind != Address::Kind::Camera && (!params.cameraSize.empty() || params.cameraRate > 0))
        fail("is no camera on this machine, so its size and rate cannot be chosen");
    if (address.kind == Address::Kind::Folder)
        return openFolder(address, params);

    std::shared_ptr<Pipe> pipe;
    std::unique_ptr<PictureFile> picture;
    if (address.kind == Address::Kind::Pipe)
        picture = pictureIn(*(pipe = std::make_shared<Pipe>(address.location)), params);
    else if (address.kind == Address::Kind::File)
    {
        picture = std::make_unique<PictureFile>(address.location, params.maxPixels);
        if (!picture->isPicture() || picture->isMovie())
            picture.reset();
    }
    if (picture)
        return openPicture(address, std::move(picture), params);
    return std::make_unique<VideoInput>(address, pipe, params);
}

} // namespace

Reader::Reader(const std::string& input, MediaReaderParams params) : params_(completed(std::move(params)))
{
    const Address address(input);
    startFFmpeg();
    input_ = withPlace(address.name, [&] { return openInput(address, params_); });
    input_->description.name = address.name;
    if (address.kind != Address::Kind::Url)
        input_->description.files.emplace_back(address.location);
}

bool Reader::mustBeBgr8(const Mat& stored) const
{
    return params_.pixels != PIXELS_AS_STORED && (getYuvFormat().layout == YUV_NONE || stored.type() != CV_8UC1);
}

bool Reader::readInto(Mat& frame, FrameInfo& info)
{
    const auto isOver = [&] { return (params_.maxFrames > 0 && count_ >= params_.maxFrames) || params_.interrupted(); };
    // The first frame past the limit ends a search for one that is not done.
    bool isPastTheEnd = false;
    const Input::Wanted wanted = [&](const FrameInfo& next) {
        isPastTheEnd = isOver();
        ++count_;
        return isPastTheEnd || !isDone_ || !isDone_(next);
    };
    auto origin = std::make_shared<FrameInfo::Origin>();
    Mat stored = frame.type() == CV_8UC3 || !mustBeBgr8(frame) ? frame : Mat();
    if (isOver() || !withPlace(getName(), [&] { return input_->read(stored, info, origin->metadata, wanted); }) ||
        isPastTheEnd)
        return false;

    origin->isReduced = mustBeBgr8(stored) && (stored.type() != CV_8UC3 || origin->metadata.hasProfile());
    frame = origin->isReduced ? asBgr8(origin->metadata.inSrgb(stored)) : stored;
    if (origin->isReduced && hasWriter_)
        origin->stored = stored;
    info.origin = origin;
    return true;
}

bool Reader::read(OutputArray frame, FrameInfo& info)
{
    Mat pixels = frame.kind() == _InputArray::MAT ? frame.getMat() : Mat();
    if (!readInto(pixels, info))
        return false;
    if (frame.kind() == _InputArray::MAT && !frame.fixedType())
        frame.getMatRef() = pixels;
    else
        pixels.copyTo(frame);
    return true;
}

FrameSource Reader::source()
{
    return [this, index = std::make_shared<int64>(0)](Mat& frame) {
        constexpr size_t mostUnderWay = 1024; // more than a pipeline holds; for a sink that takes none
        FrameInfo info;
        if (!readInto(frame, info))
            return false;
        const std::lock_guard lock(mutex_);
        if (*index == 0)
            underWay_.clear();
        underWay_.emplace((*index)++, std::move(info));
        if (underWay_.size() > mostUnderWay)
            underWay_.erase(underWay_.begin());
        return true;
    };
}

PipelineParams Reader::pipelineParams()
{
    PipelineParams params;
    params.live = getKind() == MEDIA_LIVE;
    // Each size of picture may need a plan of its own, which a batch would only make larger.
    params.batchSize = getKind() == MEDIA_VIDEO || getKind() == MEDIA_LIVE ? 0 : 1;
    params.yuv = getYuvFormat();
    params.onDrop = [this](int64 index) {
        const std::lock_guard lock(mutex_);
        underWay_.erase(index);
    };
    return params;
}

FrameInfo Reader::takeInfo(int64 index)
{
    const std::lock_guard lock(mutex_);
    const auto found = underWay_.find(index);
    if (found == underWay_.end())
        fail("frame ", index, " is not under way: it did not come from source(), or its info was taken");
    FrameInfo info = std::move(found->second);
    underWay_.erase(underWay_.begin(), std::next(found));
    return info;
}

Mat Reader::getFirstFrame() const
{
    const Mat stored = input_->firstFrame();
    return mustBeBgr8(stored) && !stored.empty() ? asBgr8(stored) : stored;
}

int64 Reader::getFrameCount() const
{
    const int64 stated = input_->description.frameCount;
    return params_.maxFrames > 0 ? std::min(stated, params_.maxFrames) : stated;
}

void Reader::attachWriter(const Input::Wanted& isDone)
{
    if (count_ > 0)
        fail("a writer must be created before its reader's first frame is read");
    hasWriter_ = true;
    if (isDone)
        isDone_ = isDone;
}

} // namespace media

FrameInfo::FrameInfo() : number(0), time(0), duration(0), page(0) {}

MediaReaderParams::MediaReaderParams()
    : pixels(PIXELS_BGR8), maxFrames(0), maxPixels(int64{1} << 28), reconnectSeconds(30), cameraRate(0)
{
}

Ptr<MediaReader> MediaReader::open(const String& input, const MediaReaderParams& params)
{
    return makePtr<media::Reader>(input, params);
}

} // namespace cv::oclnet
