#include "support/targets.hpp"

#include "base/error.hpp"
#include "cpu/engine.hpp"
#include "cpu/simd.hpp"
#include "graph/lowering.hpp"
#include "graph/stacking.hpp"
#include "runtime/counters.hpp"
#include "support/device.hpp"
#include "support/guarded_array.hpp"

#include <deque>

namespace cv::oclnet::test {
namespace {

using graph::Schedule;
using graph::Tensor;
using graph::ValueId;
using opencl::KernelStyle;

/// Runs the plan on guarded arrays, which `place` turns into the kind of matrix that it takes.
template <class Plan, class Place>
std::vector<Tensor> runPlan(Plan& plan, const Schedule& schedule, const std::vector<Tensor>& tensors,
                            const Place& place)
{
    std::deque<GuardedArray> inputs, outputs;
    std::vector<std::invoke_result_t<Place, GuardedArray&>> placedInputs(tensors.size()),
        placedOutputs(schedule.outputs.size());
    for (size_t i = 0; i < placedInputs.size(); ++i)
        placedInputs[i] = place(inputs.emplace_back(schedule.values[schedule.inputs[i]], tensors[i]));
    for (size_t i = 0; i < placedOutputs.size(); ++i)
        placedOutputs[i] = place(outputs.emplace_back(schedule.values[schedule.outputs[i]]));

    plan.poison();
    plan.run(placedInputs, placedOutputs);

    for (size_t i = 0; i < inputs.size(); ++i)
    {
        inputs[i].read();
        EXPECT_TRUE(inputs[i].isUnchanged()) << "input " << i << " changed";
    }
    std::vector<Tensor> results(outputs.size());
    std::transform(outputs.begin(), outputs.end(), results.begin(), [](GuardedArray& output) { return output.read(); });
    return results;
}

/// The copies at the ends of a plan belong to the layers "(input)" and "(output)", and compute nothing.
void expectKernelsRan(const Schedule& schedule, const opencl::PlanSummary& plan, int64_t launches)
{
    const auto computes = [&](const graph::Step& step) { return graph::flopCount(schedule, step) > 0; };
    const auto isOfStep = [](const graph::StepProfile& launch) {
        return launch.layer != "(input)" && launch.layer != "(output)";
    };
    EXPECT_LE(launches, static_cast<int64_t>(plan.launches.size())) << "an array went through a copy, past its guards";
    EXPECT_TRUE(launches > 0 || schedule.steps.empty()) << "no kernel ran";
    EXPECT_TRUE(std::any_of(plan.launches.begin(), plan.launches.end(), isOfStep) ||
                std::none_of(schedule.steps.begin(), schedule.steps.end(), computes))
        << "only copies ran";
}

/// Sets cv::useOptimized() for a while. That also switches OpenCL, which is put back as it was.
class OptimizedScope
{
public:
    explicit OptimizedScope(const TestTarget& target)
    {
        setUseOptimized(target.optimized);
        cpu::limitLanes(target.lanes);
    }
    ~OptimizedScope()
    {
        setUseOptimized(true);
        cpu::limitLanes(cpu::maxLanes);
        ocl::setUseOpenCL(usedOpenCL_);
    }

private:
    bool usedOpenCL_ = ocl::useOpenCL();
};

const char* nameOf(KernelStyle style)
{
    switch (style)
    {
    case KernelStyle::Native: return "Native";
    case KernelStyle::Cpu: return "Cpu";
    case KernelStyle::Gpu: return "Gpu";
    case KernelStyle::TensorCores: return "TensorCores";
    }
    return "";
}

} // namespace

std::vector<TestTarget> cpuTargets()
{
    std::vector<TestTarget> targets = {{"CPU"}, {"CPU baseline", std::nullopt, false}};
    if (cpu::widestLanes() > 8)
        targets.push_back({"CPU AVX2", std::nullopt, true, 8});
    return targets;
}

TestTarget openclTarget(const opencl::PlanOptions& options)
{
    return {text("OpenCL ", options.half ? "fp16" : "fp32", ", style ", nameOf(options.style),
                 options.allChained ? ", chained" : "",
                 options.architecture ? text(", for ", options.architecture->name) : ""),
            options};
}

opencl::PlanOptions halfPairs()
{
    return {true, KernelStyle::Gpu, {}, &opencl::referenceArchitecture()};
}

TestTarget chainedTarget()
{
    opencl::PlanOptions options{true, KernelStyle::TensorCores};
    options.allChained = true;
    return openclTarget(options);
}

std::vector<TestTarget> allTargets()
{
    if (!testsOpenCl())
        return cpuTargets();
    if (onSimulatedPhone()) // what such a device gets by itself
        return {openclTarget({false, KernelStyle::Native}), openclTarget({true, KernelStyle::Native})};
    std::vector<TestTarget> targets = onSimulator() ? std::vector<TestTarget>() : cpuTargets();
    targets.push_back(openclTarget({false, KernelStyle::Cpu}));
    targets.push_back(openclTarget({false, KernelStyle::Gpu}));
    if (!onSimulator())
        targets.push_back(openclTarget({true, KernelStyle::Native}));
    targets.push_back(openclTarget({true, KernelStyle::TensorCores}));
    if (!onSimulator())
        targets.push_back(chainedTarget());
    if (runtime::Device::current()->facts().computesInHalf)
        targets.push_back(openclTarget(halfPairs()));
    return targets;
}

std::vector<Tensor> run(const Schedule& schedule, const std::vector<Tensor>& inputs, const TestTarget& target)
{
    if (!target.opencl)
    {
        const OptimizedScope scope(target);
        return runPlan(*cpu::Engine().compile(schedule), schedule, inputs,
                       [](GuardedArray& array) { return array.onHost(); });
    }
    opencl::Engine engine(runtime::Device::current());
    const std::unique_ptr<opencl::Plan> plan = engine.compile(schedule, *target.opencl);
    plan->guard();
    const runtime::Counters before = runtime::counters();
    std::vector<Tensor> results =
        runPlan(*plan, schedule, inputs, [&](GuardedArray& array) { return array.onDevice(engine.device()); });
    expectKernelsRan(schedule, plan->summary(), (runtime::counters() - before).launches);
    return results;
}

std::vector<Tensor> runStacked(const Schedule& schedule, std::vector<Tensor> inputs, const TestTarget& target,
                               int place)
{
    constexpr int frames = 3;
    const auto amongOthers = [&](const auto& own) {
        std::decay_t<decltype(own)> all;
        for (int frame = 0; frame < frames; ++frame)
            if (frame == place)
                all.insert(all.end(), own.begin(), own.end());
            else
                all.insert(all.end(), own.rbegin(), own.rend());
        return all;
    };
    const auto ownPart = [&](const auto& all) {
        const auto length = static_cast<ptrdiff_t>(all.size() / frames);
        return std::vector(all.begin() + place * length, all.begin() + (place + 1) * length);
    };
    const Schedule stack = graph::stacked(schedule, 0, frames);
    const graph::Shape& shape = stack.shape(stack.inputs[0]);
    inputs[0] = inputs[0].type() == graph::DataType::Float ? Tensor::ofFloats(shape, amongOthers(inputs[0].floats()))
                                                           : Tensor::ofInts(shape, amongOthers(inputs[0].ints()));
    std::vector<Tensor> results = run(stack, inputs, target);
    for (size_t index = 0; index < results.size(); ++index)
    {
        const graph::Shape& part = schedule.shape(schedule.outputs[index]);
        const Tensor all = results[index];
        results[index] = all.type() == graph::DataType::Float ? Tensor::ofFloats(part, ownPart(all.floats()))
                                                              : Tensor::ofInts(part, ownPart(all.ints()));
    }
    return results;
}

Schedule lower(const graph::Graph& graph, const std::vector<Tensor>& inputs, bool fuse)
{
    graph::LoweringRequest request;
    request.fuse = fuse;
    for (const Tensor& input : inputs)
        request.inputs.push_back(input.shape());
    return graph::Lowering(std::make_shared<graph::Graph>(graph)).lower(request);
}

ValueId Case::input(const Tensor& tensor)
{
    inputs.push_back(tensor);
    description += text(" [", graph::toString(tensor.shape()), "]");
    return graph.addInput(text("input", inputs.size()), tensor.shape(), tensor.type());
}

ValueId Case::list(const std::vector<int>& values)
{
    return constant(Tensor::ofInts(std::vector<int64_t>(values.begin(), values.end())));
}

ValueId Case::node(graph::Op op, std::vector<ValueId> operands)
{
    return graph.addNode(text("node", graph.nodes.size()), "test", std::move(op), std::move(operands));
}

std::vector<ValueId> Case::node(graph::Op op, std::vector<ValueId> operands, int outputs)
{
    node(std::move(op), std::move(operands));
    for (int i = 1; i < outputs; ++i)
        graph.nodes.back().outputs.push_back(graph.addValue());
    return graph.nodes.back().outputs;
}

void Case::expect(ValueId value, Array answer)
{
    graph.addOutput(text("output", expected.size()), value);
    expected.push_back(std::move(answer));
}

void check(const Case& testCase, const std::vector<TestTarget>& targets)
{
    std::string trace = testCase.description;
    const Schedule schedule = withPlace(trace, [&] { return lower(testCase.graph, testCase.inputs); });
    for (const graph::Step& step : schedule.steps)
        trace += " | " + describe(step);
    for (const TestTarget& target : targets)
    {
        if (target.opencl) // such a test names its targets, and puts those of the CPU first
        {
            SKIP_WITHOUT_OPENCL();
        }
        const std::string place = target.name + ": " + trace;
        SCOPED_TRACE(place);
        const std::vector<Tensor> results = withPlace(place, [&] { return run(schedule, testCase.inputs, target); });
        ASSERT_EQ(results.size(), testCase.expected.size());
        for (size_t i = 0; i < results.size(); ++i)
            EXPECT_TRUE(matches(results[i], testCase.expected[i], testCase.tolerances.on(target))) << "output " << i;
        if (target.opencl || &target != &targets.front() || testCase.inputs.empty())
            continue;
        const std::vector<Tensor> parts =
            withPlace(place, [&] { return runStacked(schedule, testCase.inputs, target, 1); });
        for (size_t i = 0; i < parts.size(); ++i)
            EXPECT_TRUE(matches(parts[i], testCase.expected[i], testCase.tolerances.on(target)))
                << "stacked output " << i;
    }
}

} // namespace cv::oclnet::test
