// The host's side of kernels/include/ring.cl, which both families of tensor-core kernels stand on.
#pragma once

#include "opencl/product/estimate.hpp"

namespace cv::oclnet::opencl {

/// The row of the weights for an output channel. On tensor cores a lane gets two neighbouring rows of each 8, and
/// should end up with 8 neighbouring channels.
constexpr size_t laneOrdered(size_t column)
{
    return column / 32 * 32 + column % 8 / 2 * 8 + column % 32 / 8 * 2 + column % 2;
}

class RingFamily : public ProductFamily
{
public:
    int chunk() const final { return 8; }
    int groupsAUnit() const final { return 2; }
    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const final;

protected:
    static Footprint footprintOf(const TileShape& tile);
    /// Those of `all` that fit.
    std::vector<TileShape> fitting(const std::vector<TileShape>& all, const ConvProblem& inner,
                                   const Target& target) const;
    static std::pair<Launch&, View> launchRing(const ProductJob& job, runtime::ProgramSpec program);
};

} // namespace cv::oclnet::opencl
