// FFmpeg's objects with owners, its errors as exceptions, and what differs between its versions.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

struct AVFilterGraph;
struct SwsContext;

namespace cv::oclnet::media {

/// Call it before anything else of FFmpeg's. Nothing calls it before media are opened.
void startFFmpeg();

struct AvFree
{
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
    void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
    void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
    void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
    void operator()(AVFormatContext* format) const;
    void operator()(AVIOContext* ownIo) const;
    void operator()(AVFilterGraph* graph) const;
    void operator()(SwsContext* scaler) const;
};

template <class Object>
using Av = std::unique_ptr<Object, AvFree>;

/// Owns what an allocation returned.
template <class Object>
Av<Object> own(Object* object)
{
    if (!object)
        throw std::bad_alloc();
    return Av<Object>(object);
}

std::string errorText(int code);

/// Returns `code`, unless it is an error: that fails as "`what`: its text".
int check(int code, std::string_view what);

using Tags = std::map<std::string, std::string>;
Tags tagsOf(const AVDictionary* dictionary);
void addTags(AVDictionary*& dictionary, const Tags& tags);

/// For a call that opens something. It takes those that it knows.
class Options
{
public:
    explicit Options(const Tags& options) { addTags(dictionary_, options); }
    Options(const Options&) = delete;
    Options& operator=(const Options&) = delete;
    ~Options() { av_dict_free(&dictionary_); }

    AVDictionary** get() { return &dictionary_; }

private:
    AVDictionary* dictionary_ = nullptr;
};

/// While one lives, it keeps the first error that FFmpeg logs on this thread, which says more than a code does.
/// That of a connection may hold its URL.
class Complaint
{
public:
    /// With `from`, only that object's errors count.
    explicit Complaint(const void* from = nullptr);
    Complaint(const Complaint&) = delete;
    Complaint& operator=(const Complaint&) = delete;
    ~Complaint();

    /// The complaint, or else the code's text.
    std::string explain(int code) const { return text.empty() ? errorText(code) : text; }

    const void* const from;
    std::string text;

private:
    Complaint* outer_;
};

/// Counts the frames in which a decoder has covered up damage. One with several threads tells that only in the log.
/// Its address goes into AVCodecContext::opaque.
struct Concealments
{
    Concealments();
    Concealments(const Concealments&) = delete;
    Concealments& operator=(const Concealments&) = delete;
    ~Concealments();

    std::atomic<int> count = 0;
};

bool isInterlaced(const AVFrame& frame);
int64_t durationOf(const AVFrame& frame);

/// The formats that an encoder takes, up to AV_PIX_FMT_NONE, or null for any.
const AVPixelFormat* pixelFormatsOf(const AVCodec& encoder);

using SideData = std::map<AVPacketSideDataType, std::string>;
SideData sideDataOf(const AVStream& stream);
void addSideData(AVStream& stream, const SideData& sideData);

} // namespace cv::oclnet::media
