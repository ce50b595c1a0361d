// Attention in pairs of halves, on GPUs that have no matrix unit: kernels/attention/half_pairs.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/attention.hpp"

#include <cmath>

namespace cv::oclnet::opencl {
namespace {

class AttentionInHalfPairs final : public AttentionFamily
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const AttentionProblem problem(*fusion.steps[0], network);
        const Target& target = network.target;
        constexpr int keysABlock = 64; // as in the kernel
        const int depth = problem.paddedDepth(32);
        std::vector<Candidate> all;
        if (target.matrixUnit != MatrixUnit::HalfPairs || !problem.half || depth > 64)
            return all;
        for (const auto& [rows, myRows] : {std::pair{64, 2}, {16, 1}})
        {
            const size_t localBytes = 2 * depth * (rows + 2 * keysABlock + 9) + (rows + 2) * (2 * keysABlock + 40);
            const int items = 8 * rows / myRows;
            const bool spills = target.hasFewRegisters() && depth > 32 && (myRows > 1 || problem.biased);
            if (spills || items > target.maxGroupSize || localBytes > target.localBytes)
                continue;
            const double warpsAUnit =
                std::ceil(1. * problem.heads * blocksOf(problem.queries, rows) / target.computeUnits) * items / 32;
            const double aBlock = (0.3 + depth / 92.) * (myRows + 1.5) * (0.3 + 0.077 * warpsAUnit);
            auto program = target.program("attention/half_pairs.cl", 8).define("EMULATED", target.emulatedMatrixUnit);
            program.define("DEPTH", depth).define("ROWS", rows).define("MY_ROWS", myRows);
            all.push_back(candidateOf({text("attention-half-pairs ", rows), program, rows, items},
                                      5 + aBlock * blocksOf(problem.keys, keysABlock)));
        }
        return all;
    }
};

} // namespace

OCLNET_FAMILY(attention_half_pairs, AttentionInHalfPairs())

} // namespace cv::oclnet::opencl
