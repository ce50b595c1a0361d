// blobFromFrames and framesFromBlob: their arguments, and where they run.
#include "image/blob.hpp"

#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "image/arrays.hpp"
#include "image/placement.hpp"
#include "image/yuv.hpp"

namespace cv::oclnet {
namespace image {
namespace {

bool isFrameChannels(int channels)
{
    return channels == 1 || channels == 3 || channels == 4;
}

template <class Array>
std::vector<Array> listOf(const _InputArray& arrays)
{
    if (!isVectorOfArrays(arrays))
        return {arrayOf<Array>(arrays)};
    std::vector<Array> list(arrays.total());
    for (size_t index = 0; index < list.size(); ++index)
        list[index] = arrayOf<Array>(arrays, static_cast<int>(index));
    return list;
}

/// Checks the frames, and makes the blob for them.
template <class Array>
Array createBlob(const std::vector<Array>& frames, const _OutputArray& blob, const InputParams& params, int channels)
{
    if (frames.empty())
        fail("frames: expected at least one");
    if (channels != 0 && !isFrameChannels(channels))
        fail("channels: expected 0, 1, 3 or 4, not ", channels);
    const auto sizeOf = [&](const Array& frame) { return pictureSize(frame.size(), frame.type(), params.yuv); };
    const auto channelsOf = [&](const Array& frame) { return pictureChannels(frame.type(), params.yuv); };
    for (size_t index = 0; index < frames.size(); ++index)
    {
        const Array& frame = frames[index];
        checkFrame(frame, index);
        place(sizeOf(frame), inputSize(sizeOf(frame), params), params);
        if (params.size.empty() && sizeOf(frame) != sizeOf(frames[0]))
            fail("frame ", index, ": expected ", sizeText(frames[0]), " like the first, not ", sizeText(frame),
                 "; or set params.size");
        if (channels == 0 && channelsOf(frame) != channelsOf(frames[0]))
            fail("frame ", index, ": expected ", channelsOf(frames[0]), " channels like the first, not ",
                 channelsOf(frame), "; or give the blob's channels");
    }
    const Size size = inputSize(sizeOf(frames[0]), params);
    const int shape[] = {static_cast<int>(frames.size()), channels ? channels : channelsOf(frames[0]), size.height,
                         size.width};
    return create<Array>(blob, 4, shape, CV_32F);
}

/// Checks the blob, and makes the frames for it.
template <class Array>
std::vector<Array> createFrames(const Array& blob, const _OutputArray& frames, int depth, const InputParams& params)
{
    if (blob.empty() || blob.dims != 4 || blob.type() != CV_32F || !isFrameChannels(blob.size[1]))
        fail("blob: expected an NCHW tensor of CV_32FC1 with 1, 3 or 4 channels, not ", sizeText(blob), " of ",
             typeToString(blob.type()));
    requirePixelDepth(depth, "ddepth");
    const int count = blob.size[0], channels = blob.size[1], type = CV_MAKETYPE(depth, channels);
    for (int channel = 0; channel < channels; ++channel)
        if (params.scale[channel] == 0)
            fail("params.scale: is 0 for channel ", channel, ", which cannot be undone");

    const Size size = params.transpose ? Size(blob.size[2], blob.size[3]) : Size(blob.size[3], blob.size[2]);
    if (isVectorOfArrays(frames))
        frames.create(count, 1, type);
    else if (count != 1)
        fail("frames: expected a vector for a batch of ", count);
    std::vector<Array> list(count);
    for (int index = 0; index < count; ++index)
        list[index] = create<Array>(frames, size, type, isVectorOfArrays(frames) ? index : -1);
    return list;
}

} // namespace

void checkFrame(const _InputArray& frame, size_t index)
{
    if (frame.empty())
        fail("frame ", index, ": is empty");
    if (frame.dims() > 2 || !isFrameChannels(frame.channels()))
        fail("frame ", index, ": expected an image with 1, 3 or 4 channels, not ", sizeText(frame), " of ",
             typeToString(frame.type()));
    requirePixelDepth(frame.depth(), "frame " + std::to_string(index));
}

InputParams withScaleSpread(InputParams params)
{
    if (params.scale == Scalar(params.scale[0]))
        params.scale = params.scale[0];
    return params;
}

float opaqueAlpha(int depth)
{
    return depth == CV_8U ? UCHAR_MAX : depth == CV_16U ? USHRT_MAX : depth == CV_16S ? SHRT_MAX : 1;
}

} // namespace image

void blobFromFrames(InputArrayOfArrays frames, OutputArray blob, const InputParams& params, int channels)
{
    using namespace image;
    requireTwoAxes(frames, "frames");
    if (const auto device = deviceFor(blob))
    {
        const auto list = listOf<UMat>(frames);
        for (const UMat& frame : list)
            if (!frame.empty())
                bufferOf(*device, frame, ACCESS_READ, "frames");
        fillBlob(*device, list, createBlob(list, blob, params, channels), withScaleSpread(params));
    }
    else
    {
        const auto owners = ownersOf(frames);
        const auto list = listOf<Mat>(frames);
        fillBlob(list, createBlob(list, blob, params, channels), withScaleSpread(params));
    }
}

void framesFromBlob(InputArray blob, OutputArrayOfArrays frames, int ddepth, const InputParams& params)
{
    using namespace image;
    const InputParams spread = withScaleSpread(params);
    if (const auto device = deviceFor(frames))
    {
        const UMat source = inputOn(*device, blob, "blob");
        fillFrames(*device, source, createFrames(source, frames, ddepth, spread), spread);
    }
    else
    {
        const auto owners = ownersOf(blob);
        const Mat source = arrayOf<Mat>(blob);
        fillFrames(source, createFrames(source, frames, ddepth, spread), spread);
    }
}

} // namespace cv::oclnet
