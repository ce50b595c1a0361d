#include "opencl/engine.hpp"

#include "base/error.hpp"
#include "opencl/conv/conv.hpp"
#include "opencl/conv/selection.hpp"
#include "opencl/device_plan.hpp"
#include "opencl/ops/ops.hpp"
#include "opencl/tuning/tuning_file.hpp"

#include <set>

namespace cv::oclnet::opencl {
namespace {

std::vector<ConvProblem> problemsOf(const std::vector<FusedConv>& convs)
{
    std::vector<ConvProblem> problems(convs.size());
    std::transform(convs.begin(), convs.end(), problems.begin(), [](const FusedConv& conv) { return conv.problem; });
    return problems;
}

/// Plans the steps in order, each convolution together with what is fused into it.
Blueprint draw(Builder builder, const std::vector<FusedConv>& convs, const std::vector<ConvChoice>& choices)
{
    std::set<const Step*> absorbed;
    for (const FusedConv& conv : convs)
        absorbed.insert({conv.depthwise, conv.pool});

    size_t nextConv = 0;
    for (const Step& step : builder.schedule().steps)
    {
        if (absorbed.count(&step))
            continue;
        const auto planStep = [&](const auto& op) {
            if constexpr (std::is_same_v<decltype(op), const prim::Conv&>)
            {
                planConv(builder, convs[nextConv], choices[nextConv]);
                ++nextConv;
            }
            else
            {
                plan(builder, step, op);
                builder.creditFlops(graph::flopCount(builder.schedule(), step));
            }
        };
        builder.setLayer(step.name);
        withPlace(text("layer \"", step.name, '"'), [&] { std::visit(planStep, step.op); });
    }
    return builder.finish();
}

} // namespace

struct Engine::Impl
{
    explicit Impl(std::shared_ptr<runtime::Device> on) : device(std::move(on)) {}
    ~Impl() { device->programs().storePrepared(); }

    std::shared_ptr<runtime::Device> device;
    std::shared_ptr<ConstantStore> constants = std::make_shared<ConstantStore>();
    std::shared_ptr<Arena> arena = std::make_shared<Arena>();
    HalfRanges halfRanges;

    std::vector<ValuePlan> valuesFor(const graph::Schedule& schedule, const PlanOptions& options)
    {
        return planValues(schedule, options.half ? &halfRanges : nullptr);
    }

    Blueprint blueprintFor(const graph::Schedule& schedule, const PlanOptions& options, const Target& target)
    {
        const std::vector<ValuePlan> values = valuesFor(schedule, options);
        const std::vector<FusedConv> convs = fuseConvs(schedule, values, target);
        std::vector<ConvChoice> choices;
        if (options.chooseConv)
            for (const FusedConv& conv : convs)
                choices.push_back(options.chooseConv(conv.problem, target));
        else
            choices = selectConvs(problemsOf(convs), target, loadTuning(device->facts()));
        return draw(Builder(schedule, target, values), convs, choices);
    }
};

Engine::Engine(std::shared_ptr<runtime::Device> device) : impl_(std::make_shared<Impl>(std::move(device))) {}

Engine Engine::fork() const
{
    Engine other(impl_->device);
    other.impl_->constants = impl_->constants;
    return other;
}

runtime::Device& Engine::device() const
{
    return *impl_->device;
}

std::unique_ptr<Plan> Engine::compile(const graph::Schedule& schedule, const PlanOptions& options)
{
    for (Target target = targetFor(device(), options);;)
    {
        try
        {
            return realize(impl_->blueprintFor(schedule, options, target), target, impl_->device, *impl_->constants,
                           impl_->arena);
        }
        catch (const GroupTooLarge& group)
        {
            // A kernel that was chosen from outside keeps its size, whatever the target says.
            if (group.wanted > target.maxGroupSize)
                fail("kernel ", group.kernel, " needs work-groups of ", group.wanted, ", and ", device().facts().name,
                     " runs it in groups of at most ", group.limit);
            target.maxGroupSize = group.limit;
        }
    }
}

std::vector<ConvProblem> Engine::convProblems(const graph::Schedule& schedule, const PlanOptions& options)
{
    return problemsOf(fuseConvs(schedule, impl_->valuesFor(schedule, options), targetFor(device(), options)));
}

std::vector<runtime::ProgramSpec> Engine::programsFor(const graph::Schedule& schedule, const PlanOptions& options)
{
    return programsOf(impl_->blueprintFor(schedule, options, targetFor(device(), options)));
}

} // namespace cv::oclnet::opencl
