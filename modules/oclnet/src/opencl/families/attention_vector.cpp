// Attention on CPU devices, and on GPUs that hold no tile: kernels/attention/vector.cl.
#include "opencl/attention.hpp"

namespace cv::oclnet::opencl {
namespace {

class VectorAttention final : public AttentionFamily
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const Target& target = network.target;
        const int width = target.widestVector();
        // Where registers are wide, there are also twice as many.
        const int vectors = target.wideRegisters && AttentionProblem(*fusion.steps[0], network).queries > width ? 2 : 1;
        const auto program = target.program("attention/vector.cl", width)
                                 .define("DEPTH", prim::Attention::maxDepth)
                                 .define("VECTORS", vectors);
        Candidate candidate = candidateOf({"attention-vector", program, width * vectors, 1, 1, false},
                                          graph::flopCount(network.schedule, *fusion.steps[0]) / 50e3);
        candidate.plain = true;
        return {candidate};
    }
};

} // namespace

OCLNET_FAMILY(attention_vector, VectorAttention())

} // namespace cv::oclnet::opencl
