#include "media/ffmpeg.hpp"

#include "base/error.hpp"

#include <array>
#include <cstring>
#include <mutex>
#include <set>
#include <utility>

extern "C" {
#include <libavdevice/avdevice.h>
#include <libavfilter/avfilter.h>
#include <libswscale/swscale.h>
}

namespace cv::oclnet::media {
namespace {

thread_local Complaint* currentComplaint = nullptr;

/// The program may have decoders of its own, whose `opaque` is something else.
std::mutex countersMutex;
std::set<void*> counters;

void onLog(void* object, int level, const char* format, va_list arguments)
{
    if (level > AV_LOG_INFO)
        return;
    if (object && *static_cast<const AVClass**>(object) == avcodec_get_class() && std::strstr(format, "concealing"))
    {
        void* counter = static_cast<AVCodecContext*>(object)->opaque;
        const std::lock_guard lock(countersMutex);
        if (counters.count(counter))
            ++static_cast<Concealments*>(counter)->count;
    }

    Complaint* complaint = currentComplaint;
    if (level > AV_LOG_ERROR || !complaint || !complaint->text.empty() ||
        (complaint->from && complaint->from != object))
        return;
    std::array<char, 256> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    complaint->text = line.data();
    complaint->text.erase(complaint->text.find_last_not_of(".\n ") + 1);
}

} // namespace

void startFFmpeg()
{
    static std::once_flag once;
    std::call_once(once, [] {
        av_log_set_callback(onLog);
        avformat_network_init();
        avdevice_register_all();
    });
}

void AvFree::operator()(AVFormatContext* format) const
{
    if (format->iformat)
        return avformat_close_input(&format);
    if (format->oformat)
        avio_closep(&format->pb);
    avformat_free_context(format);
}

void AvFree::operator()(AVIOContext* ownIo) const
{
    av_free(ownIo->buffer);
    avio_context_free(&ownIo);
}

void AvFree::operator()(AVFilterGraph* graph) const
{
    avfilter_graph_free(&graph);
}

void AvFree::operator()(SwsContext* scaler) const
{
    sws_freeContext(scaler);
}

std::string errorText(int code)
{
    std::array<char, AV_ERROR_MAX_STRING_SIZE> words{};
    av_strerror(code, words.data(), words.size());
    return words.data();
}

int check(int code, std::string_view what)
{
    if (code < 0)
        fail(what, ": ", errorText(code));
    return code;
}

Tags tagsOf(const AVDictionary* dictionary)
{
    Tags tags;
    for (const AVDictionaryEntry* tag = nullptr; (tag = av_dict_get(dictionary, "", tag, AV_DICT_IGNORE_SUFFIX));)
        tags[tag->key] = tag->value;
    return tags;
}

void addTags(AVDictionary*& dictionary, const Tags& tags)
{
    for (const auto& [key, value] : tags)
        av_dict_set(&dictionary, key.c_str(), value.c_str(), 0);
}

Complaint::Complaint(const void* from) : from(from), outer_(std::exchange(currentComplaint, this)) {}

Complaint::~Complaint()
{
    currentComplaint = outer_;
}

Concealments::Concealments()
{
    const std::lock_guard lock(countersMutex);
    counters.insert(this);
}

Concealments::~Concealments()
{
    const std::lock_guard lock(countersMutex);
    counters.erase(this);
}

const AVPixelFormat* pixelFormatsOf(const AVCodec& encoder)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100) // FFmpeg 7.1
    const void* formats = nullptr;
    avcodec_get_supported_config(nullptr, &encoder, AV_CODEC_CONFIG_PIX_FORMAT, 0, &formats, nullptr);
    return static_cast<const AVPixelFormat*>(formats);
#else
    return encoder.pix_fmts;
#endif
}

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100) // FFmpeg 6.1

bool isInterlaced(const AVFrame& frame)
{
    return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
}

int64_t durationOf(const AVFrame& frame)
{
    return frame.duration;
}

static std::pair<const AVPacketSideData*, int> sideDataList(const AVStream& stream)
{
    return {stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data};
}

static uint8_t* newSideData(AVStream& stream, AVPacketSideDataType type, size_t size)
{
    AVCodecParameters& codec = *stream.codecpar;
    AVPacketSideData* entry = av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data, type, size, 0);
    return entry ? entry->data : nullptr;
}

#else

bool isInterlaced(const AVFrame& frame)
{
    return frame.interlaced_frame != 0;
}

int64_t durationOf(const AVFrame& frame)
{
    return frame.pkt_duration;
}

static std::pair<const AVPacketSideData*, int> sideDataList(const AVStream& stream)
{
    return {stream.side_data, stream.nb_side_data};
}

static uint8_t* newSideData(AVStream& stream, AVPacketSideDataType type, size_t size)
{
    return av_stream_new_side_data(&stream, type, size);
}

#endif

SideData sideDataOf(const AVStream& stream)
{
    SideData sideData;
    const auto [list, count] = sideDataList(stream);
    for (int index = 0; index < count; ++index)
        sideData[list[index].type].assign(reinterpret_cast<const char*>(list[index].data), list[index].size);
    return sideData;
}

void addSideData(AVStream& stream, const SideData& sideData)
{
    for (const auto& [type, bytes] : sideData)
    {
        uint8_t* place = newSideData(stream, type, bytes.size());
        if (!place)
            throw std::bad_alloc();
        std::copy(bytes.begin(), bytes.end(), place);
    }
}

} // namespace cv::oclnet::media
