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

Blueprint draw(const graph::Schedule& schedule, const Target& target, HalfRanges* halfRanges, const ConvChooser& choose)
{
    Builder builder(schedule, target, planValues(schedule, halfRanges));
    const std::vector<const Step*> pools = findFusablePools(schedule);
    const std::set<const Step*> fused(pools.begin(), pools.end());
    for (size_t index = 0; index < schedule.steps.size(); ++index)
    {
        const Step& step = schedule.steps[index];
        if (fused.count(&step))
            continue;
        const auto planStep = [&](const auto& op) {
            if constexpr (std::is_same_v<decltype(op), const prim::Conv&>)
                planConv(builder, step, pools[index], choose);
            else
                plan(builder, step, op);
        };
        builder.setLayer(step.name);
        withPlace(text("layer \"", step.name, '"'), [&] { std::visit(planStep, step.op); });
        if (!std::holds_alternative<prim::Conv>(step.op))
            builder.creditFlops(graph::flopCount(schedule, step));
    }
    return builder.finish();
}

} // namespace

struct Engine::Impl
{
    std::shared_ptr<runtime::Device> device;
    std::shared_ptr<ConstantStore> constants = std::make_shared<ConstantStore>();
    std::shared_ptr<Arena> arena = std::make_shared<Arena>();
    HalfRanges halfRanges;

    Blueprint blueprintFor(const graph::Schedule& schedule, const PlanOptions& options, const Target& target)
    {
        const ConvChooser choose = options.chooseConv ? options.chooseConv : tunedChooser(device->facts());
        return draw(schedule, target, options.half ? &halfRanges : nullptr, choose);
    }
};

Engine::Engine(std::shared_ptr<runtime::Device> device) : impl_(std::make_shared<Impl>(Impl{std::move(device)})) {}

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
    const Target target = targetFor(device(), options);
    return realize(impl_->blueprintFor(schedule, options, target), target, impl_->device, *impl_->constants, impl_->arena);
}

std::vector<runtime::ProgramSpec> Engine::programsFor(const graph::Schedule& schedule, const PlanOptions& options)
{
    return programsOf(impl_->blueprintFor(schedule, options, targetFor(device(), options)));
}

} // namespace cv::oclnet::opencl
