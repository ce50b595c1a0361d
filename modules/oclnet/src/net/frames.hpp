// What a graph expects of the pictures that Net::apply gives it.
#pragma once

#include "net/arrays.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::net {

/// The convention of the graph's format.
InputParams defaultInputParams(const graph::Graph& graph);

/// The width and height that the graph declares for its first input; empty if it leaves one of them free.
Size declaredSize(const graph::Graph& graph);

/// The shape of the tensor that the frames become. Refuses a graph whose input is not a picture.
graph::Shape blobShape(const graph::Graph& graph, const std::vector<Array>& frames, const InputParams& params);

} // namespace cv::oclnet::net
