// Products of computed matrices that are too small for a tile: kernels/ops/matmul.cl.
#include "opencl/any_epilogue.hpp"
#include "opencl/product/match.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchSmallMatrices(Builder& builder, const Fusion& fusion)
{
    const Step& step = *fusion.steps[0];
    const Target& target = builder.target();
    const AnyEpilogue epilogue = anyEpilogueOf(builder, step);
    const View left = builder.read(step.inputs[0]), right = builder.read(step.inputs[1]);
    const Shape& shape = builder.shape(step.outputs[0]);
    const int columns = static_cast<int>(shape.size()) - 1, rows = columns - 1;

    Walk walk = walkVectors(
        epilogue.with({right.sliced(rows, 0, 1).broadcast(shape), left.sliced(columns, 0, 1).broadcast(shape)}),
        columns, target, false);
    kernel::Layout &leftLayout = walk.layouts.back(), &rightLayout = walk.layouts.end()[-2];
    leftLayout.advance = left.strides[columns];
    rightLayout.advance = right.strides[rows];
    Launch& launch =
        builder.launch(walk.program("ops/matmul.cl", target), "matmul", target.items(walk.nest.count), walk.nest,
                       walk.length, left.shape[columns], left, leftLayout, Builder::Beside{right, left}, rightLayout);
    appendEpilogue(builder, launch, left, epilogue, walk);
}

class SmallMatrices final : public ProductMatcher
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const ConvProblem problem = problemOf(stepsOf(fusion), network);
        if (problem.matrices == 0)
            return {};
        // Each multiplication has a load of its own, and on a GPU each turn waits for its loads.
        const Target& target = network.target;
        const double microseconds = target.cpu
                                        ? 5 + problem.flops() / 8e3
                                        : 4 + 0.1 * problem.inChannels + problem.flops() / (20e3 * target.computeUnits);
        return {{"small-matrices", microseconds, launchSmallMatrices, {"small-matrices"}}};
    }
};

} // namespace

OCLNET_FAMILY(small_matrices, SmallMatrices())

} // namespace cv::oclnet::opencl
