#pragma once

#include "opencl/product/family.hpp"

namespace cv::oclnet::opencl {

/// The input as a map. The left matrices of a product, and the rows that a linear layer picks from, are seen as one.
View inputOf(Builder& builder, const ProductSteps& steps);

/// Takes a product along its route: the family's launch, and those before and after it.
void launchProduct(Builder& builder, const ProductSteps& steps, const ConvChoice& choice);

/// A convolution by its definition. With `onlyNaN`, just the results that are NaN are computed again.
void launchByDefinition(Builder& builder, const ProductSteps& steps, const ProductOutput& output, bool onlyNaN);

} // namespace cv::oclnet::opencl
