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
        const int width = target.vectorWidth(), queries = target.wideRegisters ? 2 * width : width;
        const auto program = target.program("attention/vector.cl", width)
                                 .define("DEPTH", prim::Attention::maxDepth)
                                 .define("QUERIES", queries);
        Candidate candidate = candidateOf({"attention-vector", program, queries, 1, 1, false},
                                          graph::flopCount(network.schedule, *fusion.steps[0]) / 50e3);
        candidate.plain = true;
        return {candidate};
    }
};

} // namespace

OCLNET_FAMILY(attention_vector, VectorAttention())

} // namespace cv::oclnet::opencl
