// The host's side of kernels/include/epilogue.cl.
#pragma once

#include "opencl/product/match.hpp"

namespace cv::oclnet::opencl {

/// Where a product's sums go, and what is done to them on the way. All views are NCHW: a matrix is one row of pixels.
struct ProductOutput
{
    View dst;
    graph::Tensor bias; ///< if any
    graph::Expression epilogue;
    std::vector<View> operands;
    std::vector<Access> accesses;
    bool pooled = false;
    bool alwaysCompiled = false; ///< as its launch has other epilogues that are

    /// Adds an operand, converted if the kernels cannot read it as it lies.
    void addOperand(Builder& builder, View operand);
};

/// The strides of a map whose pixels lie evenly in each picture.
std::optional<kernel::Rows> rowsOf(const View& map);

/// Matrices (..., rows, columns) as a map whose channels are the columns. Copies them if strides cannot say that.
View asMap(Builder& builder, const View& matrices);

/// Creates the result, and prepares the operands. The step's result is an NCHW map, or else matrices.
ProductOutput outputOf(Builder& builder, const Step& step, bool isMap, const Step* pool = nullptr);
ProductOutput outputOf(Builder& builder, const ProductSteps& steps);

/// A program that ends in include/part.cl.
runtime::ProgramSpec partProgram(const Target& target, const char* file, int width, bool half, bool pooled);

/// Ends the arguments of a launch of such a program, whose `src` is that view. `half` is as it was built.
void appendOutput(Builder& builder, Launch& launch, const View& src, const ProductOutput& output, bool half);

} // namespace cv::oclnet::opencl
