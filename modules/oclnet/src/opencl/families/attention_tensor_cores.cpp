// Attention on NVIDIA's tensor cores: kernels/attention/tensor_cores.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/attention.hpp"
#include "opencl/hopper.hpp"

#include <cmath>

namespace cv::oclnet::opencl {
namespace {

class TensorCoreAttention final : public AttentionFamily
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const AttentionProblem problem(*fusion.steps[0], network);
        const Target& target = network.target;
        constexpr int block = 64, items = 128; // as in the kernel
        const int depth = problem.paddedDepth(16), blocks = blocksOf(problem.keys, block);
        const size_t blockBytes = bytesOf(ElementType::Half) * block * padTo(depth, 64);
        std::vector<Candidate> all;
        for (const int slices : {1, 2})
        {
            const bool fits =
                items * slices <= target.maxGroupSize && blockBytes * (1 + 4 * slices) <= target.tensorCores.localBytes;
            if (!problem.half || !fits || slices > blocks)
                continue;
            // One warp leaves its quarter of a compute unit idle while it waits.
            const double warps =
                std::ceil(1. * problem.heads * blocksOf(problem.queries, block) / target.computeUnits) * slices;
            const double aBlock = (0.5 + depth / 128.) * std::max(0.45 + 0.35 * warps, 0.45 * warps);
            auto program =
                target.program("attention/tensor_cores.cl", 8).define("EMULATED", target.emulatedTensorCores);
            program.define("DEPTH", depth).define("SLICES", slices);
            const auto add = [&](const char* name, const runtime::ProgramSpec& spec, double perBlock) {
                all.push_back(candidateOf({text(name, " slices ", slices), spec, block, items, slices},
                                          5 + 0.2 * slices + perBlock * blocksOf(blocks, slices)));
            };
            add("attention-tensor-cores", runtime::ProgramSpec(program).define("WARPGROUPS", 0), aBlock);
            program.define("WARPGROUPS", 1);
            if (target.tensorCores.warpgroups && depth % 64 == 0)
                add("attention-warpgroups", target.emulatedTensorCores ? program : forHopper(program), 0.8 * aBlock);
        }
        return all;
    }
};

} // namespace

OCLNET_FAMILY(attention_tensor_cores, TensorCoreAttention())

} // namespace cv::oclnet::opencl
