// Convolution by its definition: kernels/conv/reference.cl.
#include "opencl/product/routes.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchReference(Builder& builder, const Fusion& fusion)
{
    ProductSteps steps = stepsOf(fusion);
    if (steps.before && steps.before->is<prim::Conv>())
    {
        const ProductSteps depthwise{nullptr, std::exchange(steps.before, nullptr)};
        launchByDefinition(builder, depthwise, outputOf(builder, depthwise), false);
    }
    launchByDefinition(builder, steps, outputOf(builder, steps), false);
}

class ReferenceConvolution final : public ProductMatcher
{
public:
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const ConvProblem problem = problemOf(stepsOf(fusion), network);
        if (problem.matrices > 0)
            return {};
        return {{nameOf("reference", {}), problem.flops(), launchReference, {}, true}};
    }
};

} // namespace

OCLNET_FAMILY(reference, ReferenceConvolution())

} // namespace cv::oclnet::opencl
