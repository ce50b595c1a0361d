// Plans one step: picks its kernel, and adds its launches to the builder. Convolutions are in conv/.
#pragma once

#include "graph/ssd.hpp"
#include "opencl/builder.hpp"

namespace cv::oclnet::opencl {

namespace prim = graph::prim;
using graph::Step;

// movement.cpp
void plan(Builder& builder, const Step& step, const prim::Strided& op);
void plan(Builder& builder, const Step& step, const prim::Reshape& op);
void plan(Builder& builder, const Step& step, const prim::Concat& op);
void plan(Builder& builder, const Step& step, const prim::Gather& op);

// arithmetic.cpp
void plan(Builder& builder, const Step& step, const prim::Elementwise& op);
void plan(Builder& builder, const Step& step, const prim::MatMul& op);

// spatial.cpp
void plan(Builder& builder, const Step& step, const prim::Pool& op);
void plan(Builder& builder, const Step& step, const prim::Lrn& op);
void plan(Builder& builder, const Step& step, const prim::Resample& op);

// lines.cpp
void plan(Builder& builder, const Step& step, const prim::Softmax& op);
void plan(Builder& builder, const Step& step, const prim::Normalize& op);
void plan(Builder& builder, const Step& step, const prim::Reduce& op);

// top_k.cpp
void plan(Builder& builder, const Step& step, const prim::TopK& op);

// indexing.cpp
void plan(Builder& builder, const Step& step, const prim::GatherElements& op);
void plan(Builder& builder, const Step& step, const prim::Scatter& op);
void plan(Builder& builder, const Step& step, const prim::CumSum& op);
void plan(Builder& builder, const Step& step, const prim::Suppress& op);

// sampling.cpp
void plan(Builder& builder, const Step& step, const prim::GridSample& op);
void plan(Builder& builder, const Step& step, const prim::RoiAlign& op);

// detection.cpp
void plan(Builder& builder, const Step& step, const prim::YoloHead& op);
void plan(Builder& builder, const Step& step, const graph::DetectionOutput& op);

} // namespace cv::oclnet::opencl
