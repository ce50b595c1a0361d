#include "net/frames.hpp"

#include "base/error.hpp"
#include "image/placement.hpp"

namespace cv::oclnet::net {
namespace {

/// NCHW, with -1 for what is free.
graph::Shape pictureInput(const graph::Graph& graph)
{
    if (graph.inputs.size() != 1)
        fail("apply() is for a net with one input, and this one has ", graph.inputs.size(), "; use forward()");
    const graph::Input& input = graph.inputs.front();
    graph::Shape shape = input.shape.value_or(graph::Shape(4, -1));
    if (input.type != graph::DataType::Float || shape.size() != 4 || shape[1] == 2 || shape[1] > 4)
        fail("apply() is for a net that takes pictures as NCHW floats with 1, 3 or 4 channels, and input \"",
             input.name, "\" is ", graph::toString(shape), "; use forward()");
    return shape;
}

Size frameSize(const Array& frame)
{
    const graph::Shape shape = frame.shape();
    if (shape.size() != 2)
        fail("a frame has two axes, and this one is ", graph::toString(shape), "; forward() takes tensors");
    return {shape[1], shape[0]};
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

Size declaredSize(const graph::Graph& graph)
{
    if (graph.inputs.empty())
        return {};
    const std::optional<graph::Shape>& shape = graph.inputs.front().shape;
    const Size size = shape && shape->size() == 4 ? Size(shape->at(3), shape->at(2)) : Size();
    return size.empty() ? Size() : size;
}

graph::Shape blobShape(const graph::Graph& graph, const std::vector<Array>& frames, const InputParams& params)
{
    graph::Shape shape = pictureInput(graph);
    shape[0] = static_cast<int>(frames.size());
    if (shape[1] < 0)
        shape[1] = CV_MAT_CN(frames.front().type());
    const Size first = frameSize(frames.front()), size = image::inputSize(first, params);
    const bool followsFrame = params.size.empty() && (shape[2] < 0 || shape[3] < 0);
    for (const Array& frame : frames)
        if (frameSize(frame) != first && followsFrame)
            fail("the frames differ in size, and the model has none of its own; set InputParams::size");
    if (!params.size.empty() || shape[2] < 0)
        shape[2] = size.height;
    if (!params.size.empty() || shape[3] < 0)
        shape[3] = size.width;
    return shape;
}

} // namespace cv::oclnet::net
