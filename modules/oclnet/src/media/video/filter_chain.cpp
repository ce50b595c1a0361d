#include "media/video/filter_chain.hpp"

#include "base/error.hpp"

#include <array>

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace cv::oclnet::media {
namespace {

/// As the filter that takes frames in wants it.
std::string formatOf(const AVFrame& frame)
{
    if (frame.nb_samples == 0)
        return text("video_size=", frame.width, "x", frame.height, ":pix_fmt=", frame.format);
    std::array<char, 256> layout{};
    av_channel_layout_describe(&frame.ch_layout, layout.data(), layout.size());
    return text("sample_rate=", frame.sample_rate, ":sample_fmt=", frame.format,
                frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC ? text(":channels=", frame.ch_layout.nb_channels)
                                                                 : text(":channel_layout='", layout.data(), "'"));
}

} // namespace

FilterChain::FilterChain(const AVFrame& model, AVRational timeBase, const std::string& filters, int samples)
    : format_(formatOf(model)), graph_(own(avfilter_graph_alloc()))
{
    const char* kind = model.nb_samples > 0 ? "abuffer" : "buffer";
    const std::string all = text(kind, "@in=", format_, ":time_base=", timeBase.num, "/", timeBase.den, ",", filters,
                                 ",", kind, "sink@out");
    const Complaint complaint;
    int code = avfilter_graph_parse_ptr(graph_.get(), all.c_str(), nullptr, nullptr, nullptr);
    if (code >= 0)
        code = avfilter_graph_config(graph_.get(), nullptr);
    if (code < 0)
        fail("FFmpeg cannot run the filter ", filters, ": ", complaint.explain(code));
    source_ = avfilter_graph_get_filter(graph_.get(), text(kind, "@in").c_str());
    sink_ = avfilter_graph_get_filter(graph_.get(), text(kind, "sink@out").c_str());
    if (samples > 0)
        av_buffersink_set_frame_size(sink_, samples);
}

bool FilterChain::takes(const AVFrame& frame) const
{
    return formatOf(frame) == format_;
}

std::vector<Av<AVFrame>> FilterChain::run(Av<AVFrame> frame)
{
    check(av_buffersrc_add_frame(source_, frame.get()), "a filter refuses a frame");
    for (std::vector<Av<AVFrame>> results;;)
    {
        Av<AVFrame> result = own(av_frame_alloc());
        const int code = av_buffersink_get_frame(sink_, result.get());
        if (code == AVERROR(EAGAIN) || code == AVERROR_EOF)
            return results;
        check(code, "a filter fails");
        results.push_back(std::move(result));
    }
}

AVRational FilterChain::timeBase() const
{
    return av_buffersink_get_time_base(sink_);
}

} // namespace cv::oclnet::media
