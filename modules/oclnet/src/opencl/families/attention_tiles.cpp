// Attention on any GPU: kernels/attention/tiles.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/attention.hpp"

#include <cmath>

namespace cv::oclnet::opencl {
namespace {

class TiledAttention final : public AttentionFamily
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const AttentionProblem problem(*fusion.steps[0], network);
        const Target& target = network.target;
        std::vector<Candidate> all;
        if (target.cpu || (problem.half && target.tensorCores.localBytes > 0))
            return all;
        constexpr int keysABlock = 32; // as in the kernel
        const int depth = problem.paddedDepth(32);
        for (const int rows : {64, 32, 16})
        {
            const size_t localBytes = sizeof(float) * ((rows + keysABlock) * (depth + 4) + rows * (keysABlock + 4 + 8));
            const int items = 2 * rows;
            // The smallest was never the fastest, so it is only for devices that hold no other. PoCL 3.1 miscompiles
            // it.
            if (items > target.maxGroupSize || localBytes > target.localBytes || (rows == 16 && !all.empty()))
                continue;
            // Each work-group brings all the keys. A compute unit runs four warps side by side.
            const double warpsAUnit =
                std::ceil(1. * problem.heads * blocksOf(problem.queries, rows) / target.computeUnits) * rows / 16;
            const double aBlock = depth / 64. * (1 + 12. / rows) * std::max(1.7, 0.33 * warpsAUnit);
            auto program = target.program("attention/tiles.cl", 4).define("HALF", problem.half);
            program.define("DEPTH", depth).define("ROWS", rows);
            all.push_back(candidateOf({text("attention-tiles ", rows), program, rows, items},
                                      5 + aBlock * blocksOf(problem.keys, keysABlock)));
        }
        return all;
    }
};

} // namespace

OCLNET_FAMILY(attention_tiles, TiledAttention())

} // namespace cv::oclnet::opencl
