// What a graph expects of the pictures that Net::apply gives it.
#pragma once

#include "net/wiring.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::net {

/// The convention of the graph's format.
InputParams defaultInputParams(const graph::Graph& graph);

/// The width and height that the graph declares for its pictures; empty if it leaves one of them free.
Size declaredSize(const Wiring& wiring);

/// The input that takes the frames. Refuses a graph that has none, or that lacks a tensor for another input.
size_t checkedFrameInput(const graph::Graph& graph, const Wiring& wiring);

/// The shape of the tensor that the frames become, for a Wiring::picture.
graph::Shape blobShape(graph::Shape shape, const std::vector<Array>& frames, const std::vector<YuvFormat>& formats,
                       const InputParams& params);

} // namespace cv::oclnet::net
