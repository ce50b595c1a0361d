#include "media/video/connection.hpp"

#include "base/error.hpp"

#include <thread>
#include <utility>

namespace cv::oclnet::media {
namespace {

bool isOneOf(const AVFormatContext& format, std::initializer_list<std::string_view> names)
{
    return std::find(names.begin(), names.end(), format.iformat->name) != names.end();
}

/// A row of frames and no more. FFmpeg gives those 25 a second.
bool isBare(const AVFormatContext& format)
{
    return (format.iformat->flags & AVFMT_NOTIMESTAMPS) != 0 || isOneOf(format, {"mpjpeg", "image2pipe"}) ||
           std::string_view(format.iformat->name).find("_pipe") != std::string_view::npos;
}

const char* demuxerByContent(const std::string& url)
{
    AVIOContext* file = nullptr;
    const AVInputFormat* format = nullptr;
    if (avio_open(&file, url.c_str(), AVIO_FLAG_READ) >= 0)
        av_probe_input_buffer(file, &format, "", nullptr, 0, 0);
    avio_closep(&file);
    return format ? format->name : nullptr;
}

bool isMultipart(AVIOContext* http)
{
    uint8_t* type = nullptr;
    av_opt_get(http, "mime_type", AV_OPT_SEARCH_CHILDREN, &type);
    const std::unique_ptr<void, void (*)(void*)> owner(type, av_free);
    return type && std::string_view(reinterpret_cast<char*>(type)).rfind("multipart/x-mixed-replace", 0) == 0;
}

} // namespace

Connection::Connection(const ConnectionParams& params, std::function<bool()> stop)
    : stop_(std::move(stop)), pipe_(params.pipe)
{
    if (params.address.kind == Address::Kind::Camera)
        openCamera(params);
    else if (params.address.kind == Address::Kind::Url)
        openUrl(params);
    else
        openLocal(params);
}

int Connection::open(const std::string& url, const char* demuxer, const Tags& options, int flags)
{
    const AVInputFormat* forced = demuxer ? av_find_input_format(demuxer) : nullptr;
    if (demuxer && !forced)
        fail("this FFmpeg was built without ", demuxer);
    AVFormatContext* format = own(avformat_alloc_context()).release(); // which a failure frees
    format->opaque = this;
    format->pb = pipeIo_.get();
    format->flags |= flags;
    format->interrupt_callback.opaque = this;
    format->interrupt_callback.callback = [](void* self) -> int {
        return static_cast<Connection*>(self)->stop_() || static_cast<Connection*>(self)->hasStalled();
    };
    // To find the format out, FFmpeg would hold a camera's first frames back, and their times would be lost.
    usualOpen_ = std::exchange(format->io_open, [](AVFormatContext* opened, AVIOContext** io, const char* name,
                                                   int access, AVDictionary** settings) {
        const int code = static_cast<Connection*>(opened->opaque)->usualOpen_(opened, io, name, access, settings);
        if (code >= 0 && !opened->iformat && isMultipart(*io))
            opened->iformat = av_find_input_format("mpjpeg");
        return code;
    });

    waitingSince_ = Clock::now();
    const int code = avformat_open_input(&format, url.c_str(), forced, Options(options).get());
    format_.reset(format);
    start_ = Clock::now();
    return code < 0 && hasStalled() ? AVERROR(ETIMEDOUT) : code;
}

void Connection::openLocal(const ConnectionParams& params)
{
    if (pipe_)
    {
        constexpr int bufferBytes = 1 << 16;
        const auto read = [](void* self, uint8_t* bytes, int most) {
            const Connection& connection = *static_cast<Connection*>(self);
            const int count = connection.pipe_->read(reinterpret_cast<char*>(bytes), most, connection.stop_);
            return count == 0 ? AVERROR_EOF : count;
        };
        pipeIo_ = own(avio_alloc_context(static_cast<uint8_t*>(av_malloc(bufferBytes)), bufferBytes, 0, this, read,
                                         nullptr, nullptr));
    }
    // Without "file:", what comes before a colon would be a protocol.
    const Complaint complaint;
    const std::string url = pipe_ ? "" : "file:" + params.address.location;
    int code = open(url, nullptr, {{"pattern_type", "none"}});
    // By a name such as .jpg, FFmpeg takes the file for one picture.
    if (const char* demuxer = code >= 0 && isOneOf(*format_, {"image2"}) ? demuxerByContent(url) : nullptr)
        code = open(url, demuxer, {});
    // FFmpeg would draw any text as a film of a terminal.
    if (code < 0 || isOneOf(*format_, {"tty", "bin"}))
        fail("is no picture or video that can be read", code < 0 ? " (" + complaint.explain(code) + ")" : "");
    findStreams(params);
}

void Connection::openCamera(const ConnectionParams& params)
{
    Tags options;
    if (!params.cameraSize.empty())
        options["video_size"] = text(params.cameraSize.width, "x", params.cameraSize.height);
    if (params.cameraRate > 0)
        options["framerate"] = text(params.cameraRate);

    // Most cameras reach their larger sizes and higher rates only in Motion JPEG.
    Tags compressed = options;
    compressed["input_format"] = "mjpeg";
    const bool isChosen = !params.cameraSize.empty() || params.cameraRate > 0;
    patience_ = stallSeconds;
    isLive_ = true;
    int code = isChosen ? open(params.address.location, "video4linux2", compressed, AVFMT_FLAG_NONBLOCK) : -1;
    if (code < 0)
        code = open(params.address.location, "video4linux2", options, AVFMT_FLAG_NONBLOCK);
    if (code < 0)
        fail("gives no frames (", errorText(code), "); is it plugged in, and free?");
}

void Connection::openUrl(const ConnectionParams& params)
{
    // HTTP itself takes up a file of known length where it broke off.
    const int longestPause = static_cast<int>(std::min(params.reconnectSeconds / 2, 3600.));
    const Tags options = {{"rw_timeout", text(static_cast<int64_t>(stallSeconds * AV_TIME_BASE))},
                          {"reconnect", params.reconnectSeconds > 0 ? "1" : "0"},
                          {"reconnect_delay_max", text(longestPause)},
                          {"rtsp_flags", "prefer_tcp"}};
    patience_ = stallSeconds;
    check(open(params.address.location, nullptr, options), "the stream cannot be opened");

    const bool hasSegments = isOneOf(*format_, {"hls", "dash"});
    const bool hasSize = !hasSegments && format_->pb && avio_size(format_->pb) > 0;
    needsClock_ = !hasSize && isBare(*format_);
    // A playlist is silent for as long as a segment lasts. Its requests have their own time limit, as a file's have.
    constexpr double longestSegment = 30;
    patience_ = hasSize ? 0 : hasSegments ? longestSegment : stallSeconds;
    if (!hasSize)
        format_->max_analyze_duration = AV_TIME_BASE;
    if (!needsClock_)
        findStreams(params);
    isLive_ = !hasSize && format_->duration <= 0;
}

void Connection::findStreams(const ConnectionParams& params)
{
    // It decodes a frame of each.
    std::vector<AVDictionary*> options(format_->nb_streams);
    for (AVDictionary*& dictionary : options)
        av_dict_set_int(&dictionary, "max_pixels", std::min<int64>(params.maxPixels, INT_MAX), 0);
    waitingSince_ = Clock::now();
    // What it cannot find out, the decoder will, or it gives no frame.
    avformat_find_stream_info(format_.get(), options.empty() ? nullptr : options.data());
    for (AVDictionary*& dictionary : options)
        av_dict_free(&dictionary);
}

int Connection::read(AVPacket& packet)
{
    waitingSince_ = Clock::now();
    int code = av_read_frame(format_.get(), &packet);
    for (; code == AVERROR(EAGAIN) && !stop_() && !hasStalled(); code = av_read_frame(format_.get(), &packet))
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (code < 0 && hasStalled())
        return AVERROR(ETIMEDOUT);
    // Demuxers take a failure to read for the end.
    return code < 0 && format_->pb && format_->pb->error < 0 ? format_->pb->error : code;
}

} // namespace cv::oclnet::media
