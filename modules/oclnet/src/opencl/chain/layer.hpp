// One layer of a chain, as the kernels of kernels/chain take it.
#pragma once

#include "opencl/product/filter.hpp"

namespace cv::oclnet::opencl {

/// Each kind is described as the convolution that has its sizes and its window.
struct ChainLayer
{
    kernel::ChainedOp how{};
    ConvProblem sizes;
};

/// A layer that keeps the channels apart.
ChainLayer channelwise(int kind, const Shape& in, const Shape& out, const graph::Window& window = {});

/// How a norm is computed, if a warp can hold a row of so many channels.
std::optional<kernel::ChainedOp> normOver(int channels, const prim::Normalize& op);

ChainedWork workOf(const ChainLayer& layer);

MemoryArgument packFragments(Builder& builder, const Filter& filter, const ChainLayer& product);

/// `src` has vectors of halves, unless the layer unfolds it. `front` is as in kernels/include/product.cl.
void addLaunch(Builder& builder, const ChainLayer& layer, const View& src, const ProductOutput& output,
               const MemoryArgument& weights = {}, const MemoryArgument& front = {});

} // namespace cv::oclnet::opencl
