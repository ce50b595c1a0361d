// The host's side of kernels/conv/matrix_units.cl. Each unit is a family, made of a few lines of data.
#pragma once

#include "opencl/product/estimate.hpp"

namespace cv::oclnet::opencl {

/// One instruction multiplies the weights of `channels` output channels by the inputs of `pixels` pixels, 16 deep.
struct MatrixInstruction
{
    MatrixUnit unit;
    const char* name;  ///< tuning files hold it, so it must not change
    const char* macro; ///< in kernels/include/matrix_units.cl
    int lanes = 1, pixels = 1, channels = 1;
    double gain = 1; ///< its nominal rate over that of floats
    /// Where a weight lies among those of one instruction: the sum of a part for its channel and one for its depth.
    int (*ofChannel)(int channel) = nullptr;
    int (*ofDepth)(int depth) = nullptr;
    /// The tiles, by the instructions that a subgroup has across its pixels and across its channels.
    std::vector<std::pair<int, int>> parts;
};

class MatrixUnitFamily final : public ProductFamily
{
public:
    explicit MatrixUnitFamily(MatrixInstruction instruction) : instruction_(std::move(instruction)) {}

    const char* name() const override { return instruction_.name; }
    int chunk() const override { return 8; }
    int groupsAUnit() const override { return 8; }

    std::vector<TileShape> tiles(const ConvProblem& inner, Route route, const Target& target) const override;
    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override;
    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override;
    std::pair<Launch&, View> launch(const ProductJob& job) const override;

private:
    MatrixInstruction instruction_;
};

} // namespace cv::oclnet::opencl
