#include "opencl/tuning/test_bench.hpp"

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "opencl/device_plan.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

constexpr const char* timedLayer = "timed";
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

/// The same loads and stores, with functions that neither leave their domain nor jump, whatever the input.
Expression harmless(Expression epilogue)
{
    for (Term& term : epilogue.terms)
    {
        const Unary* unary = term.unary();
        const bool isActivation = unary && (unary->kind == UnaryKind::Relu || unary->kind == UnaryKind::Swish ||
                                            unary->kind == UnaryKind::Gelu);
        if (unary && !isActivation)
            term.function = Unary{UnaryKind::LeakyRelu, 0.5f};
        else if (!unary && !term.is(BinaryKind::Mul))
            term.function = Binary{BinaryKind::Add};
    }
    return epilogue;
}

Schedule differenceSchedule(int count)
{
    const Graph nothing;
    ConstantCache cache(nothing);
    Constants constants(cache);
    graph::ScheduleBuilder builder(constants, true);
    const ValueId a = builder.addValue({count}, DataType::Float), b = builder.addValue({count}, DataType::Float);
    const ValueId distance = builder.elementwise({{Binary{BinaryKind::Sub}, Expression::result, Expression::operand(0)},
                                                  {Unary{UnaryKind::Abs}, Expression::term(0)}},
                                                 {a, b}, {count}, DataType::Float);
    return builder.finish({a, b}, {builder.reduce(ReduceKind::Max, distance, 0, 1)});
}

} // namespace

TestBench::TestBench(Engine engine, const Planner& planner, const Fusion& fusion, const Candidate& trusted)
    : engine_(std::move(engine)), planner_(planner), fusion_(fusion)
{
    const Network& network = planner.network();
    std::vector<ValueId> known;
    steps_.reserve(fusion.steps.size());
    for (const Step*& original : fusion_.steps)
    {
        Step& step = steps_.emplace_back(*original);
        original = &step;
        step.epilogue = harmless(step.epilogue);
        for (const ValueId input : step.inputs)
            if (!network.constant(input) && std::count(known.begin(), known.end(), input) == 0)
                given_.push_back(known.emplace_back(input));
        known.push_back(step.outputs[0]);
    }
    for (const ValueId input : given_)
        Mat(noise(elementCount(network.shape(input)), 1, inputs_.size())).copyTo(inputs_.emplace_back());

    const int count = elementCount(network.shape(steps_.back().outputs[0]));
    expected_.create(count, 1, CV_32F);
    result_ = UMat::zeros(count, 1, CV_32F);
    comparison_ = engine_.compile(differenceSchedule(count), {});
    engine_.realize(draw(trusted), planner_)->run(inputs_, {expected_});
    // Half rounds results, and weights, to 11 bits.
    bound_ = (network.target.half ? 3e-3f : 6e-5f) * largestDifference(expected_, result_);
}

Blueprint TestBench::draw(const Candidate& candidate) const
{
    Builder builder = planner_.builder();
    for (const ValueId input : given_)
    {
        const View array = builder.addInput(input, ElementType::Float);
        builder.copy(array, builder.create(input));
    }
    builder.setLayer(timedLayer);
    candidate.launch(builder, fusion_);
    builder.setLayer("");
    const ValueId result = steps_.back().outputs[0];
    builder.copy(builder.read(result), builder.addOutput(result, ElementType::Float));
    return builder.finish();
}

std::vector<runtime::ProgramSpec> TestBench::programsFor(const Candidate& candidate) const
{
    return programsOf(draw(candidate));
}

float TestBench::largestDifference(const UMat& a, const UMat& b)
{
    const UMat largest(1, 1, CV_32F);
    comparison_->run({a, b}, {largest});
    Mat onHost;
    largest.copyTo(onHost);
    return onHost.at<float>(0);
}

double TestBench::measure(const Candidate& candidate)
{
    Plan& plan = *tried_.emplace_back(engine_.realize(draw(candidate), planner_));
    // The arena still holds the last candidate's result, which a kernel that writes nothing would pass off as its own.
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
            if (launch.layer == timedLayer && launch.kernel != "copy")
                total += launch.milliseconds * 1e3 + launchMicroseconds;
    }
    std::sort(times.begin(), times.end());
    return times[(times.size() - 1) / 2];
}

} // namespace cv::oclnet::opencl
