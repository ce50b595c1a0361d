#include "net/frames.hpp"

#include "base/error.hpp"
#include "image/placement.hpp"
#include "image/yuv.hpp"

namespace cv::oclnet::net {
namespace {

Size frameSize(const Array& frame, const YuvFormat& format)
{
    const graph::Shape shape = frame.shape();
    if (shape.size() != 2)
        fail("a frame has two axes, and this one is ", graph::toString(shape), "; forward() takes tensors");
    return image::pictureSize({shape[1], shape[0]}, frame.type(), format);
}

} // namespace

InputParams defaultInputParams(const graph::Graph& graph)
{
    InputParams params;
    std::copy_n(graph.convention.mean.begin(), 4, params.mean.val);
    std::copy_n(graph.convention.scale.begin(), 4, params.scale.val);
    params.swapRB = graph.convention.swapRB;
    params.transpose = graph.convention.transpose;
    return params;
}

Size declaredSize(const Wiring& wiring)
{
    const Size size = wiring.frameInput ? Size(wiring.picture[3], wiring.picture[2]) : Size();
    return size.empty() ? Size() : size;
}

size_t checkedFrameInput(const graph::Graph& graph, const Wiring& wiring)
{
    if (wiring.open.empty())
        fail("no input is left for the frame: each has a value or is state");
    if (!wiring.frameInput)
    {
        const graph::Input& input = graph.inputs[wiring.open.front()];
        fail("apply() is for a net that takes pictures with 1, 3 or 4 channels, first or last, and input \"",
             input.name, "\" is ", graph::toString(input.shape.value_or(graph::Shape())), "; use forward()");
    }
    for (const size_t index : wiring.open)
        if (const std::string& name = graph.inputs[index].name; index != wiring.frameInput)
            fail("input \"", name, "\" has no value; give it one with Net::setInputValue or --set ", name,
                 "=..., or make it state with Net::setState or --state");
    return *wiring.frameInput;
}

graph::Shape blobShape(graph::Shape shape, const std::vector<Array>& frames, const std::vector<YuvFormat>& formats,
                       const InputParams& params)
{
    shape[0] = static_cast<int>(frames.size());
    if (shape[1] < 0)
        shape[1] = image::pictureChannels(frames.front().type(), formats.front());
    const Size first = frameSize(frames.front(), formats.front()), size = image::inputSize(first, params);
    const bool followsFrame = params.size.empty() && (shape[2] < 0 || shape[3] < 0);
    for (size_t index = 0; index < frames.size(); ++index)
        if (frameSize(frames[index], formats[index]) != first && followsFrame)
            fail("the frames differ in size, and the model has none of its own; set InputParams::size");
    if (!params.size.empty() || shape[2] < 0)
        shape[2] = size.height;
    if (!params.size.empty() || shape[3] < 0)
        shape[3] = size.width;
    return shape;
}

} // namespace cv::oclnet::net
