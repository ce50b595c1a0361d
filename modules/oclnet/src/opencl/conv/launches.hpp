// Launches the kernel families.
#pragma once

#include "opencl/conv/filter.hpp"

namespace cv::oclnet::opencl {

/// Where a convolution's sums go, and what is done to them on the way.
struct ConvOutput
{
    View dst;
    const graph::prim::Conv* op = nullptr; ///< gives bias and activation; null to store the bare sums as floats
    std::optional<View> residual;
    bool pooled = false;
};

/// The last arguments of a kernel that ends in include/part.cl.
struct EpilogueArguments
{
    View residual;
    MemoryArgument biases;
    kernel::Epilogue epilogue;
};

/// Also adds the epilogue's macros to `program`.
EpilogueArguments prepareEpilogue(Builder& builder, const ConvOutput& output, runtime::ProgramSpec& program);

template <class... Arguments>
Launch& launchWithEpilogue(Builder& builder, const ConvOutput& output, runtime::ProgramSpec program, std::string kernel,
                           runtime::WorkSize size, const View& src, const Arguments&... arguments)
{
    const EpilogueArguments last = prepareEpilogue(builder, output, program);
    return builder.launch(std::move(program), std::move(kernel), size, src, arguments...,
                          Builder::Beside{output.dst, src}, Builder::Beside{last.residual, src}, last.biases,
                          last.epilogue);
}

/// Computes `inner`, which is what the choice's route leaves to its family. `src` has the family's type, and a pixel
/// pitch unless the family is Vector. `depthwise` is the layer in front, for ConvProblem::afterDepthwise.
void launchFamily(Builder& builder, const ConvProblem& inner, const ConvChoice& choice, const Filter& filter,
                  const View& src, const ConvOutput& output, const graph::prim::Conv* depthwise = nullptr);

} // namespace cv::oclnet::opencl
