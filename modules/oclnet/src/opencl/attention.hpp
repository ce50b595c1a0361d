// The host's side of kernels/include/attention.cl, for the families of attention.
#pragma once

#include "opencl/family.hpp"

namespace cv::oclnet::opencl {

/// All that the speed of attention depends on.
struct AttentionProblem
{
    AttentionProblem(const Step& step, const Network& network);

    int heads, queries, keys, depth, valueDepth;
    bool half, biased;

    /// The larger of the two depths, padded.
    int paddedDepth(int multiple) const;
};

/// How a kernel of attention is launched.
struct AttentionKernel
{
    std::string name;
    runtime::ProgramSpec program; ///< without BIAS
    int queriesAGroup = 1;
    int items = 1, slices = 1; ///< of a work-group
    bool needsVectors = true;  ///< along the depth, of the problem's type; or else it takes any layout
};

class AttentionFamily : public Family
{
public:
    std::optional<Fusion> match(const Step& first, const Network& network) const final;

protected:
    static Candidate candidateOf(const AttentionKernel& kernel, double microseconds);
};

} // namespace cv::oclnet::opencl
