#include "opencl/tuning/test_bench.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

constexpr const char* convName = "conv";
/// What one more launch costs a network, beyond the time between its own events.
constexpr double launchMicroseconds = 1.5;

/// In (-range, range). A prime period keeps it quick to make and free of any pattern that a kernel could follow.
std::vector<float> noise(int count, float range, uint64_t seed)
{
    constexpr int period = 65521;
    std::vector<float> values(count);
    RNG(seed).fill(Mat(1, std::min(count, period), CV_32F, values.data()), RNG::UNIFORM, -range, range);
    for (int at = period; at < count; ++at)
        values[at] = values[at - period];
    return values;
}

ValueId addValue(Schedule& schedule, Shape shape)
{
    schedule.values.push_back({std::move(shape)});
    return static_cast<ValueId>(schedule.values.size()) - 1;
}

ValueId addStep(Schedule& schedule, const char* name, Primitive op, std::vector<ValueId> inputs, Shape shape)
{
    const ValueId result = addValue(schedule, std::move(shape));
    schedule.steps.push_back({name, std::move(op), std::move(inputs), {result}});
    return result;
}

/// The arrays are channels last, so that the convolution meets its data as it does inside a network.
ValueId addChannelsLastInput(Schedule& schedule, const Shape& shape)
{
    const ValueId input = schedule.inputs.emplace_back(addValue(schedule, {shape[0], shape[2], shape[3], shape[1]}));
    return addStep(schedule, "", prim::Strided{{0, 0, 0, 0}, {{0}, {3}, {1}, {2}}}, {input}, shape);
}

/// Its outputs are of the same size as its inputs.
prim::Conv randomConv(const Window& window, int groups, int outChannels, int groupIn)
{
    const Shape weights = {outChannels, groupIn, window.kernel.y, window.kernel.x};
    const float range = std::sqrt(3.f / static_cast<float>(elementCount(weights, 1)));
    return {window,
            groups,
            Tensor::ofFloats(weights, noise(elementCount(weights), range, 1)),
            Tensor::ofFloats({outChannels}, noise(outChannels, 1, 2)),
            {UnaryKind::LeakyRelu, 0.5f}};
}

Schedule convSchedule(const ConvProblem& problem)
{
    prim::Conv conv = randomConv(problem.afterDepthwise ? Window() : problem.window, problem.groups(),
                                 problem.outChannels, problem.groupIn);
    Schedule schedule;
    Shape shape = {problem.batch, problem.outChannels, problem.output.y, problem.output.x};
    std::vector<ValueId> inputs = {
        addChannelsLastInput(schedule, {problem.batch, problem.inChannels, problem.input.y, problem.input.x})};
    if (problem.afterDepthwise)
        inputs[0] = addStep(schedule, convName, randomConv(problem.window, problem.inChannels, problem.inChannels, 1),
                            inputs, {problem.batch, problem.inChannels, problem.output.y, problem.output.x});
    if (problem.residual)
    {
        conv.residual = prim::Residual::BeforeActivation;
        inputs.push_back(addChannelsLastInput(schedule, shape));
    }
    ValueId result = addStep(schedule, convName, conv, inputs, shape);
    if (problem.pooled)
    {
        shape = {shape[0], shape[1], shape[2] / 2, shape[3] / 2};
        result = addStep(schedule, "", prim::Pool{PoolKind::Max, {{2, 2}, {2, 2}}}, {result}, shape);
    }
    schedule.outputs = {addStep(schedule, "", prim::Strided{{0, 0, 0, 0}, {{0}, {2}, {3}, {1}}}, {result},
                                {shape[0], shape[2], shape[3], shape[1]})};
    return schedule;
}

Schedule differenceSchedule(const Shape& shape)
{
    Schedule schedule;
    const Shape rows = {shape[0] * shape[1], shape[2] * shape[3]};
    schedule.inputs = {addValue(schedule, rows), addValue(schedule, rows)};
    const prim::Elementwise distance{{{Binary{BinaryKind::Sub}, 1}, {Unary{UnaryKind::Abs}}}};
    const ValueId all = addStep(schedule, "", distance, schedule.inputs, rows);
    const ValueId byRow = addStep(schedule, "", prim::Reduce{ReduceKind::Max, 1, 2}, {all}, {rows[0], 1});
    schedule.outputs = {addStep(schedule, "", prim::Reduce{ReduceKind::Max, 0, 1}, {byRow}, {1, 1})};
    return schedule;
}

UMat arrayOf(const Shape& shape)
{
    return UMat(elementCount(shape), 1, CV_32F);
}

} // namespace

TestBench::TestBench(Engine engine, const ConvProblem& problem, PlanOptions options)
    : engine_(std::move(engine)), options_(std::move(options)), schedule_(convSchedule(problem))
{
    options_.half = problem.half;
    // Outputs are about 1 in size; half rounds them, and the weights, to 11 bits.
    bound_ = problem.half ? 1e-2f : 2e-4f;
    for (const ValueId input : schedule_.inputs)
        Mat(noise(elementCount(schedule_.shape(input)), 1, 3 + input)).copyTo(inputs_.emplace_back());

    const Shape& shape = schedule_.shape(schedule_.outputs[0]);
    expected_ = arrayOf(shape);
    result_ = arrayOf(shape);
    comparison_ = engine_.compile(differenceSchedule(shape), {false, options_.style});
    engine_.compile(schedule_, optionsFor({}))->run(inputs_, {expected_});
}

PlanOptions TestBench::optionsFor(const ConvChoice& choice) const
{
    return {options_.half, options_.style, [choice](const ConvProblem&, const Target&) { return choice; }};
}

std::vector<runtime::ProgramSpec> TestBench::programsFor(const ConvChoice& choice)
{
    return engine_.programsFor(schedule_, optionsFor(choice));
}

float TestBench::largestDifference(const UMat& a, const UMat& b)
{
    const UMat largest(1, 1, CV_32F);
    comparison_->run({a, b}, {largest});
    Mat onHost;
    largest.copyTo(onHost);
    return onHost.at<float>(0);
}

double TestBench::measure(const ConvChoice& choice)
{
    Plan& plan = *tried_.emplace_back(engine_.compile(schedule_, optionsFor(choice)));
    // The arena still holds the last choice's result, which a kernel that writes nothing would pass off as its own.
    plan.poison();
    plan.run(inputs_, {result_});
    if (const float difference = largestDifference(result_, expected_); !(difference <= bound_))
        fail("its result is off by ", difference);

    std::vector<double> times;
    for (double spent = 0; times.size() < 2 || (times.size() < 5 && spent < 2000); spent += times.back())
    {
        std::vector<StepProfile> launches;
        plan.run(inputs_, {result_}, &launches);
        double& total = times.emplace_back(0);
        for (const StepProfile& launch : launches)
            if (launch.layer == convName && launch.kernel != "copy")
                total += launch.milliseconds * 1e3 + launchMicroseconds;
    }
    std::sort(times.begin(), times.end());
    return times[(times.size() - 1) / 2];
}

} // namespace cv::oclnet::opencl
