// Which steps make up a product, beyond its epilogue.
#pragma once

#include "opencl/family.hpp"
#include "opencl/product/problem.hpp"

namespace cv::oclnet::opencl {

/// The parts of a fusion that matchProduct() has made.
struct ProductSteps
{
    const Step* before = nullptr; ///< a depthwise convolution or a Gather, if any
    const Step* main = nullptr;   ///< a Conv or a MatMul
    const Step* pool = nullptr;   ///< after it, if any

    ValueId input() const { return (before ? before : main)->inputs[0]; }
    ValueId result() const { return (pool ? pool : main)->outputs[0]; }
};

std::optional<Fusion> matchProduct(const Step& first, const Network& network);
ProductSteps stepsOf(const Fusion& fusion);
ConvProblem problemOf(const ProductSteps& steps, const Network& network);

/// A family that offers candidates for some of the fusions of matchProduct().
class ProductMatcher : public Family
{
public:
    std::optional<Fusion> match(const Step& first, const Network& network) const final
    {
        return matchProduct(first, network);
    }
};

} // namespace cv::oclnet::opencl
