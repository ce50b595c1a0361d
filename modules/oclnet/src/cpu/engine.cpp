#include "cpu/engine.hpp"

#include "cpu/placement.hpp"
#include "cpu/routine.hpp"
#include "cpu/weight_cache.hpp"

#include <chrono>

namespace cv::oclnet::cpu {
namespace {

using graph::Schedule;
using graph::Step;
using graph::ValueId;

std::vector<graph::Shape> shapesOf(const Schedule& schedule, const std::vector<ValueId>& values)
{
    std::vector<graph::Shape> shapes;
    shapes.reserve(values.size());
    for (const ValueId value : values)
        shapes.push_back(schedule.shape(value));
    return shapes;
}

Routine routineFor(const Schedule& schedule, const Step& step, WeightCache& weights)
{
    const StepContext context{
        shapesOf(schedule, step.inputs), shapesOf(schedule, step.outputs), {schedule, step}, weights};
    Routine routine = std::visit([&](const auto& op) { return prepare(op, context); }, step.op);
    if (!routine.appliesEpilogue && !context.epilogue.empty())
        routine.run = [run = routine.run, epilogue = context.epilogue,
                       shape = context.outputs[0]](const Operands& operands) {
            run(operands);
            parallelElements(shape, [&](Span span) { epilogue.apply(operands, span); });
        };
    return routine;
}

double bytesMoved(const Schedule& schedule, const Step& step)
{
    if (std::holds_alternative<graph::prim::Reshape>(step.op))
        return 0;
    const auto* conv = std::get_if<graph::prim::Conv>(&step.op);
    double floats = conv ? conv->weights.size() : 0;
    for (const std::vector<ValueId>* values : {&step.inputs, &step.outputs})
        for (const ValueId value : *values)
            floats += graph::elementCount(schedule.shape(value));
    return floats * sizeof(float);
}

bool shareMemory(const Mat& a, const Mat& b)
{
    const auto startsBeforeEnd = [](const Mat& first, const Mat& second) {
        return std::less<>()(first.data, second.data + second.total() * second.elemSize());
    };
    return startsBeforeEnd(a, b) && startsBeforeEnd(b, a);
}

/// The inputs, with a copy in place of each that an output would overwrite.
std::vector<Mat> apartFrom(const std::vector<Mat>& outputs, std::vector<Mat> inputs)
{
    for (Mat& input : inputs)
        for (const Mat& output : outputs)
            if (shareMemory(input, output))
                input = input.clone();
    return inputs;
}

int toInteger(float value)
{
    return std::isnan(value) ? 0 : static_cast<int>(std::clamp<double>(value, INT_MIN, INT_MAX));
}

class HostPlan : public Plan
{
public:
    HostPlan(const Schedule& schedule, WeightCache& weights, std::shared_ptr<AlignedFloats> arena)
        : schedule_(schedule), arena_(std::move(arena))
    {
        std::vector<size_t> workspaceSizes;
        for (const Step& step : schedule.steps)
        {
            routines_.push_back(routineFor(schedule, step, weights));
            workspaceSizes.push_back(routines_.back().workspaceSize);
        }
        memory_ = placeValues(schedule, workspaceSizes);
        for (size_t step = 0; step < routines_.size(); ++step)
            if (memory_.isView[step])
                routines_[step] = {"view"};
    }

    void run(const std::vector<Mat>& inputs, const std::vector<Mat>& outputs,
             std::vector<graph::StepProfile>* profile) override
    {
        arena_->reserve(memory_.arenaSize);
        const Arrays arrays{apartFrom(outputs, inputs), outputs};
        takeInputs(arrays);
        runWithTeam(static_cast<int>(routines_.size()), [&](int step) {
            if (!profile)
                return runStep(step, arrays);
            const auto start = std::chrono::steady_clock::now();
            runStep(step, arrays);
            profile->push_back(profileOf(step, std::chrono::steady_clock::now() - start));
        });
        giveOutputs(arrays);
    }

    void poison() override
    {
        std::fill_n(arena_->reserve(memory_.arenaSize), memory_.arenaSize, std::numeric_limits<float>::quiet_NaN());
    }

private:
    struct Arrays
    {
        std::vector<Mat> inputs;
        const std::vector<Mat>& outputs;
    };

    float* destinationOf(ValueId value, const Arrays& arrays) const
    {
        const Place& place = memory_.values[value];
        return place.offset + (place.kind == Place::Kind::Output
                                   ? reinterpret_cast<float*>(arrays.outputs[place.index].data)
                                   : arena_->data() + place.index);
    }

    const float* sourceOf(ValueId value, const Arrays& arrays) const
    {
        const Place& place = memory_.values[value];
        if (place.kind == Place::Kind::Constant)
            return schedule_.values[place.index].constant.floats().data() + place.offset;
        return place.kind == Place::Kind::Input ? arrays.inputs[place.index].ptr<float>() + place.offset
                                                : destinationOf(value, arrays);
    }

    void takeInputs(const Arrays& arrays) const
    {
        for (size_t i = 0; i < schedule_.inputs.size(); ++i)
        {
            const ValueId value = schedule_.inputs[i];
            if (memory_.values[value].kind == Place::Kind::Arena)
                std::copy_n(arrays.inputs[i].ptr<int>(), graph::elementCount(schedule_.shape(value)),
                            destinationOf(value, arrays));
        }
    }

    void runStep(size_t index, const Arrays& arrays)
    {
        operands_.inputs.clear();
        operands_.outputs.clear();
        if (!routines_[index].run)
            return;
        for (const ValueId value : schedule_.steps[index].inputs)
            operands_.inputs.push_back(sourceOf(value, arrays));
        for (const ValueId value : schedule_.steps[index].outputs)
            operands_.outputs.push_back(destinationOf(value, arrays));
        operands_.workspace = arena_->data() + memory_.workspaces[index];
        routines_[index].run(operands_);
    }

    void giveOutputs(const Arrays& arrays) const
    {
        for (size_t i = 0; i < schedule_.outputs.size(); ++i)
        {
            const graph::SizedValue& value = schedule_.values[schedule_.outputs[i]];
            const float* source = sourceOf(schedule_.outputs[i], arrays);
            const int count = graph::elementCount(value.shape);
            Mat output = arrays.outputs[i];
            if (value.type == graph::DataType::Int)
                std::transform(source, source + count, output.ptr<int>(), toInteger);
            else if (source != output.ptr<float>())
                std::copy_n(source, count, output.ptr<float>());
        }
    }

    graph::StepProfile profileOf(size_t index, std::chrono::duration<double, std::milli> time) const
    {
        const Step& step = schedule_.steps[index];
        return {step.name, routines_[index].name, time.count(), graph::flopCount(schedule_, step),
                bytesMoved(schedule_, step)};
    }

    Schedule schedule_;
    std::vector<Routine> routines_;
    MemoryPlan memory_;
    std::shared_ptr<AlignedFloats> arena_;
    Operands operands_; ///< kept so that a run allocates little
};

} // namespace

struct Engine::Impl
{
    std::shared_ptr<WeightCache> weights = std::make_shared<WeightCache>();
    std::shared_ptr<AlignedFloats> arena = std::make_shared<AlignedFloats>();
};

Engine::Engine() : impl_(std::make_shared<Impl>()) {}

Engine Engine::fork() const
{
    Engine other;
    other.impl_->weights = impl_->weights;
    return other;
}

std::unique_ptr<Plan> Engine::compile(const Schedule& schedule)
{
    impl_->weights->prune();
    return std::make_unique<HostPlan>(schedule, *impl_->weights, impl_->arena);
}

} // namespace cv::oclnet::cpu
