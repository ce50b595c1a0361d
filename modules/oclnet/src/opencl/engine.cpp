#include "opencl/engine.hpp"

#include "base/error.hpp"
#include "opencl/chain/choice.hpp"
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

    std::set<std::string> spilling; ///< names of programs

    Blueprint blueprintFor(const Planner& planner, const PlanOptions& options) const
    {
        if (options.choose)
            return planner.draw(options.choose);
        const std::shared_ptr<const TuningTable> tuned = currentTuning(device->facts());
        return planner.draw(selectCandidates(planner.fusions(), planner.candidates(), planner.network().target, *tuned,
                                             spilling, chooseChained(planner, *tuned)));
    }

    /// Builds the programs, and returns whether one that the planner chose is new among those that spill.
    bool findsSpills(const Blueprint& blueprint)
    {
        constexpr size_t harmlessBytes = 512; // they cost less than a smaller tile
        device->programs().prepare(programsOf(blueprint));
        const size_t known = spilling.size();
        std::set<std::string> asked;
        for (const Launch& launch : blueprint.launches)
            if (!launch.programName.empty() && asked.insert(launch.program.key()).second &&
                runtime::Kernel(device->programs().get(launch.program), launch.kernel).spilledBytes(*device) >
                    harmlessBytes)
                spilling.insert(launch.programName);
        return spilling.size() > known;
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
    for (Target target = targetFor(impl_->device, options);;)
    {
        try
        {
            const Planner planner(schedule, target, impl_->halfRanges);
            Blueprint blueprint = impl_->blueprintFor(planner, options);
            // The estimates were fitted with whatever spills on the reference.
            while (&architectureOf(device().facts()) != &referenceArchitecture() && impl_->findsSpills(blueprint))
                blueprint = impl_->blueprintFor(planner, options);
            return realize(std::move(blueprint), planner);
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
    return {schedule, targetFor(impl_->device, options), impl_->halfRanges};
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
