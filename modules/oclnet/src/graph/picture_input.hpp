// Between frames, which become NCHW floats, and whatever form of picture a model takes.
#pragma once

#include "graph/builder.hpp"

namespace cv::oclnet::graph {

/// The shape that an input has when it takes pictures of `nchw`.
Shape shapeForPictures(const Graph& graph, const Input& input, const Shape& nchw);

/// `pictures` in the input's layout and type. The last one is repeated to make `batch` of them.
ValueId adaptPictures(ScheduleBuilder& builder, const Graph& graph, const Input& input, ValueId pictures, int batch);

} // namespace cv::oclnet::graph
