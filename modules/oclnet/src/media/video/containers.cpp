#include "media/video/containers.hpp"

#include "media/output_file.hpp"

#include <algorithm>

namespace cv::oclnet::media {

bool Container::takes(AVCodecID codec) const
{
    // FFmpeg cannot say that of WebM.
    if (is("webm"))
        return codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9 || codec == AV_CODEC_ID_AV1 ||
               codec == AV_CODEC_ID_OPUS || codec == AV_CODEC_ID_VORBIS || codec == AV_CODEC_ID_WEBVTT;
    const AVOutputFormat* format = av_guess_format(muxer, nullptr, nullptr);
    return format && avformat_query_codec(format, codec, FF_COMPLIANCE_NORMAL) == 1;
}

bool Container::copies(const AVCodecParameters& track) const
{
    if (track.codec_type == AVMEDIA_TYPE_SUBTITLE)
        return subtitles != AV_CODEC_ID_NONE && takes(track.codec_id);
    if (track.codec_type == AVMEDIA_TYPE_ATTACHMENT)
        return is("matroska");
    return track.codec_type == AVMEDIA_TYPE_AUDIO && takes(track.codec_id) &&
           (copiedAudio.empty() || std::count(copiedAudio.begin(), copiedAudio.end(), track.codec_id) > 0);
}

const Container* findContainer(const std::filesystem::path& path)
{
    // An MP4 gets only sound that browsers play.
    static const Container containers[] = {
        {".mp4", "mp4", AV_CODEC_ID_H264, AV_CODEC_ID_AAC, AV_CODEC_ID_MOV_TEXT, {AV_CODEC_ID_AAC, AV_CODEC_ID_MP3}},
        {".mov",
         "mov",
         AV_CODEC_ID_H264,
         AV_CODEC_ID_AAC,
         AV_CODEC_ID_MOV_TEXT,
         {AV_CODEC_ID_AAC, AV_CODEC_ID_MP3, AV_CODEC_ID_ALAC, AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S16BE,
          AV_CODEC_ID_PCM_S24LE, AV_CODEC_ID_PCM_S24BE}},
        {".mkv", "matroska", AV_CODEC_ID_H264, AV_CODEC_ID_AAC, AV_CODEC_ID_ASS, {}},
        {".webm", "webm", AV_CODEC_ID_VP9, AV_CODEC_ID_OPUS, AV_CODEC_ID_WEBVTT, {}},
        {".avi",
         "avi",
         AV_CODEC_ID_MJPEG,
         AV_CODEC_ID_PCM_S16LE,
         AV_CODEC_ID_NONE,
         {AV_CODEC_ID_MP3, AV_CODEC_ID_AC3, AV_CODEC_ID_PCM_S16LE}}};
    const std::string extension = path == "-" ? ".mkv" : extensionOf(path);
    for (const Container& container : containers)
        if (extension == container.extension)
            return &container;
    return nullptr;
}

} // namespace cv::oclnet::media
