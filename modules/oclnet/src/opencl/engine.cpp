#include "opencl/engine.hpp"

#include "base/error.hpp"
#include "opencl/device_plan.hpp"
#include "opencl/planner.hpp"
#include "opencl/tuning/tuning_file.hpp"

namespace cv::oclnet::opencl {

struct Engine::Impl
{
    explicit Impl(std::shared_ptr<runtime::Device> on) : device(std::move(on)) {}
    ~Impl() { device->programs().storePrepared(); }

    std::shared_ptr<runtime::Device> device;
    std::shared_ptr<ConstantStore> constants = std::make_shared<ConstantStore>();
    std::shared_ptr<Arena> arena = std::make_shared<Arena>();
    HalfRanges halfRanges;

    Blueprint blueprintFor(const Planner& planner, const PlanOptions& options) const
    {
        return planner.draw(options.choose ? options.choose
                                           : selectCandidates(planner.fusions(), planner.candidates(),
                                                              planner.network().target, loadTuning(device->facts())));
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
            const Planner planner(schedule, target, impl_->halfRanges);
            return realize(impl_->blueprintFor(planner, options), planner);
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

Planner Engine::plannerFor(const graph::Schedule& schedule, const PlanOptions& options)
{
    return {schedule, targetFor(device(), options), impl_->halfRanges};
}

std::unique_ptr<Plan> Engine::realize(Blueprint blueprint, const Planner& planner)
{
    return opencl::realize(std::move(blueprint), planner.network().target, impl_->device, *impl_->constants,
                           impl_->arena);
}

std::vector<runtime::ProgramSpec> Engine::programsFor(const graph::Schedule& schedule, const PlanOptions& options)
{
    return programsOf(impl_->blueprintFor(plannerFor(schedule, options), options));
}

} // namespace cv::oclnet::opencl
