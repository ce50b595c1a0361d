// Three checks. Each step runs alone on the CPU path's inputs, so that an error shows in the layer that makes it and
// only the live tensors are held. Then the CPU path's outputs are held against those of the graph without any rewrite.
// Last, the plan runs whole, with its shared arena and whatever the device fuses, and is held against those too.
#include "reports/reports.hpp"

#include "base/error.hpp"
#include "reports/deviation.hpp"
#include "reports/printing.hpp"

#include <iomanip>
#include <numeric>
#include <set>

namespace cv::oclnet::app {
namespace {

using graph::Schedule;
using graph::Step;
using graph::ValueId;

/// The most that a tensor may differ from the CPU path's, as a part of its channel's scale.
struct Bounds
{
    double oneLayer, wholeNet;
    double leastScale; ///< below this, numbers lose digits to underflow
};

constexpr Bounds singleBounds{1e-4, 1e-3, 1e-30}, halfBounds{1e-2, 5e-2, 1e-4};
/// Half precision rounds twice for each product. Pairs of halves add the variance of 9.5 more roundings, or of 18 on
/// Winograd's route, which makes the error up to three times as large.
constexpr Bounds halfSumBounds{3 * halfBounds.oneLayer, 3 * halfBounds.wholeNet, halfBounds.leastScale};
constexpr double largestHalf = 65504;

/// For Scales::widen(): by how much the inputs are shaken of a layer that runs alone, and of every layer in the net.
constexpr float shakeOfOneLayer = 1.f / 4, shakeInTheNet = 1.f / 32;

/// What the CPU path has made of a value.
struct Reference
{
    Mat tensor;                   ///< while it is needed
    std::array<Mat, 2> shaken;    ///< the same, with every layer before it shaken one way and the other
    std::optional<Scales> scales; ///< in the whole net
};

/// Of a value that is too large for half: the step at which the numbers grew so large.
struct Overflow
{
    const Step* origin = nullptr;
    double range = 0;
};

std::string brief(double value)
{
    return text(std::setprecision(2), value);
}

/// The step as a schedule of its own.
Schedule stepAlone(const Schedule& schedule, Step step)
{
    Schedule alone;
    std::map<ValueId, ValueId> renamed;
    const auto adopt = [&](ValueId& value, std::vector<ValueId>& ends) {
        const auto [place, isNew] = renamed.try_emplace(value, static_cast<ValueId>(alone.values.size()));
        if (isNew)
            alone.values.push_back(schedule.values[value]);
        if (isNew && !schedule.values[value].constant)
            ends.push_back(place->second);
        value = place->second;
    };
    for (ValueId& input : step.inputs)
        adopt(input, alone.inputs);
    for (ValueId& output : step.outputs)
        adopt(output, alone.outputs);
    alone.steps = {std::move(step)};
    return alone;
}

/// The steps up to the one that makes a value, with that as the output.
Schedule stepsUpTo(Schedule schedule, ValueId value)
{
    const auto makesIt = [&](const Step& step) {
        return std::count(step.outputs.begin(), step.outputs.end(), value) > 0;
    };
    schedule.steps.erase(std::find_if(schedule.steps.rbegin(), schedule.steps.rend(), makesIt).base(),
                         schedule.steps.end());
    schedule.outputs = {value};
    return schedule;
}

/// Bisects for a step that strays while the one before it does not. Null if none does.
template <class Strays>
const Step* whereItStarts(const std::vector<const Step*>& steps, const Strays& strays)
{
    size_t right = 0, wrong = steps.size() + 1;
    while (wrong - right > 1)
    {
        const size_t middle = (right + wrong) / 2;
        (strays(*steps[middle - 1]) ? wrong : right) = middle;
    }
    return wrong > steps.size() ? nullptr : steps[wrong - 1];
}

template <class Matrix>
std::vector<Matrix> makeOutputs(const Schedule& schedule)
{
    std::vector<Matrix> outputs(schedule.outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index)
    {
        const graph::SizedValue& value = schedule.values[schedule.outputs[index]];
        const net::ArrayFormat format(value.shape, value.type);
        outputs[index].create(format.shape, format.type);
    }
    return outputs;
}

std::string nameOf(const Step& step)
{
    return text("layer \"", step.name, "\" (", graph::describe(step), ")");
}

std::string fromOn(const Step* start)
{
    return start ? " from " + nameOf(*start) + " on" : "";
}

class Verifier
{
public:
    Verifier(Schedule fused, Schedule unfused, std::vector<Mat> inputs, int precision, std::ostream& log)
        : log_(log), schedule_(std::move(fused)), unfused_(std::move(unfused)), inputs_(std::move(inputs)),
          options_(net::planOptionsFor(precision)), bounds_(options_.halfSums ? halfSumBounds
                                                            : options_.half   ? halfBounds
                                                                              : singleBounds),
          references_(schedule_.values.size()), overflows_(references_.size())
    {
    }

    double run()
    {
        buildPrograms();
        checkLayers();
        const std::vector<Mat> answers = onCpu(unfused_, inputs_);
        checkRewrites(answers);
        const double error = checkWholeNet(answers);
        log_ << "OpenCL agrees with the CPU path\n";
        return error;
    }

private:
    /// Side by side, which step after step would not be.
    void buildPrograms()
    {
        std::vector<runtime::ProgramSpec> programs = openCl_.programsFor(schedule_, options_);
        for (const Step& step : schedule_.steps)
            for (runtime::ProgramSpec& program : openCl_.programsFor(stepAlone(schedule_, step), options_))
                programs.push_back(std::move(program));
        openCl_.device().programs().prepare(programs);
    }

    void checkLayers()
    {
        for (size_t index = 0; index < inputs_.size(); ++index)
            references_[schedule_.inputs[index]] = {inputs_[index], {inputs_[index], inputs_[index]}};
        std::vector<int> readers = graph::readerCounts(schedule_);
        log_ << "   error     range  layer (bound " << bounds_.oneLayer << ")\n";
        for (const Step& step : schedule_.steps)
        {
            checkLayer(step);
            for (const ValueId input : step.inputs)
                if (--readers[input] == 0)
                    references_[input] = {{}, {}, references_[input].scales};
        }
    }

    void checkLayer(const Step& step)
    {
        const Schedule alone = stepAlone(schedule_, step);
        const std::vector<Scales> scales = followOnCpu(step, alone);
        const std::vector<Mat> results =
            onDevice(alone, inputsOf(step, [&](ValueId input) { return references_[input].tensor; }));
        double error = 0, range = 0;
        for (size_t index = 0; index < results.size(); ++index)
        {
            const Mat& reference = references_[step.outputs[index]].tensor;
            error = std::max(error, scales[index].errorOf(results[index], reference, bounds_.leastScale));
            range = std::max(range, scales[index].range());
        }
        log_ << std::setw(8) << brief(error) << std::setw(10) << brief(range) << "  "
             << printable(text(step.name, ": ", graph::describe(step))) << std::endl;

        const Overflow inherited = overflowBefore(step);
        if (options_.half && range > largestHalf)
            for (const ValueId output : step.outputs)
                overflows_[output] = inherited.origin ? inherited : Overflow{&step, range};
        if (error > bounds_.oneLayer)
        {
            failIfOverflowing(step);
            fail(nameOf(step), " is the first that strays: by ", brief(error),
                 " of a channel's scale, and the bound is ", bounds_.oneLayer);
        }
    }

    /// The inputs of stepAlone().
    std::vector<Mat> inputsOf(const Step& step, const std::function<Mat(ValueId)>& tensorOf) const
    {
        std::vector<Mat> inputs;
        std::set<ValueId> seen;
        for (const ValueId input : step.inputs)
            if (!schedule_.values[input].constant && seen.insert(input).second)
                inputs.push_back(tensorOf(input));
        return inputs;
    }

    /// Enters the references of a step's results, and returns their scales for when it runs alone.
    std::vector<Scales> followOnCpu(const Step& step, const Schedule& alone)
    {
        const auto plan = cpu_.compile(alone);
        const auto runOn = [&](const std::function<Mat(ValueId)>& tensorOf) {
            std::vector<Mat> outputs = makeOutputs<Mat>(alone);
            plan->run(inputsOf(step, tensorOf), outputs);
            return outputs;
        };
        const std::vector<Mat> results = runOn([&](ValueId input) { return references_[input].tensor; });
        std::vector<Scales> scales(results.begin(), results.end());
        for (size_t index = 0; index < results.size(); ++index)
            references_[step.outputs[index]] = {results[index], {}, scales[index]};

        for (const int way : {0, 1})
        {
            const float sign = way == 0 ? 1 : -1;
            const std::vector<Mat> byItself =
                runOn([&](ValueId input) { return shaken(references_[input].tensor, sign * shakeOfOneLayer, input); });
            const std::vector<Mat> inTheNet = runOn(
                [&](ValueId input) { return shaken(references_[input].shaken[way], sign * shakeInTheNet, input); });
            for (size_t index = 0; index < results.size(); ++index)
            {
                Reference& reference = references_[step.outputs[index]];
                scales[index].widen(byItself[index], results[index]);
                reference.scales->widen(inTheNet[index], results[index]);
                reference.shaken[way] = inTheNet[index];
            }
        }
        return scales;
    }

    /// Both sides are the CPU path's, and so in single precision.
    void checkRewrites(const std::vector<Mat>& answers)
    {
        const double error = worstOf(schedule_.outputs, cpuOutputs(), answers, singleBounds);
        log_ << "rewrites: " << brief(error) << " (bound " << singleBounds.wholeNet << ")" << std::endl;
        if (error <= singleBounds.wholeNet)
            return;

        // A tensor that both schedules have is known by its name.
        std::map<std::string, ValueId> named;
        for (const Step& step : unfused_.steps)
            for (const ValueId output : step.outputs)
                named.emplace(unfused_.values[output].name, output);
        named.erase("");
        std::vector<const Step*> steps;
        for (const Step& step : schedule_.steps)
            if (const auto twin = named.find(schedule_.values[step.outputs.front()].name);
                twin != named.end() && unfused_.shape(twin->second) == schedule_.shape(step.outputs.front()))
                steps.push_back(&step);
        const Step* start = whereItStarts(steps, [&](const Step& step) {
            const ValueId value = step.outputs.front(), twin = named.at(schedule_.values[value].name);
            return worstOf({value}, onCpu(stepsUpTo(schedule_, value), inputs_),
                           onCpu(stepsUpTo(unfused_, twin), inputs_), singleBounds) > singleBounds.wholeNet;
        });
        fail("fusion changes what the net computes", fromOn(start), ", on the CPU path too");
    }

    double checkWholeNet(const std::vector<Mat>& answers)
    {
        const double error = worstOf(schedule_.outputs, onDevice(schedule_, inputs_), answers, bounds_);
        log_ << "whole net: " << brief(error) << " (bound " << bounds_.wholeNet << ")" << std::endl;
        if (error <= bounds_.wholeNet)
            return error;

        std::vector<const Step*> steps(schedule_.steps.size());
        std::iota(steps.begin(), steps.end(), schedule_.steps.data());
        const Step* start = whereItStarts(steps, [&](const Step& step) {
            Schedule first = stepsUpTo(schedule_, step.outputs.front());
            first.outputs = step.outputs;
            return worstOf(first.outputs, onDevice(first, inputs_), onCpu(first, inputs_), bounds_) > bounds_.wholeNet;
        });
        if (start)
            failIfOverflowing(*start);
        fail("each layer is right alone, but the whole net strays", fromOn(start));
    }

    Overflow overflowBefore(const Step& step) const
    {
        for (const ValueId input : step.inputs)
            if (overflows_[input].origin)
                return overflows_[input];
        return {};
    }

    /// For a step that strays. A value beyond half does no harm until it is stored, which may be left to its reader.
    void failIfOverflowing(const Step& step) const
    {
        const Overflow own = overflows_[step.outputs.front()], found = own.origin ? own : overflowBefore(step);
        if (found.origin)
            fail(nameOf(*found.origin), " overflows fp16: it reaches ", brief(found.range), ", and half ends at ",
                 largestHalf, "; keep ",
                 nameOf(found.origin->precision == graph::PrecisionHint::Single ? step : *found.origin),
                 " in fp32, with --keep-fp32 or Net::setLayerPrecision");
    }

    /// An output that no step makes is an input or a constant, which a schedule without steps hands over.
    std::vector<Mat> cpuOutputs()
    {
        Schedule ends{schedule_.values, {}, {}, schedule_.outputs};
        std::vector<Mat> known;
        for (const ValueId output : std::set(schedule_.outputs.begin(), schedule_.outputs.end()))
            if (!references_[output].tensor.empty())
            {
                ends.inputs.push_back(output);
                known.push_back(references_[output].tensor);
            }
        return onCpu(ends, known);
    }

    /// The largest error of some values of the whole net.
    double worstOf(const std::vector<ValueId>& values, const std::vector<Mat>& results, const std::vector<Mat>& answers,
                   const Bounds& bounds) const
    {
        double worst = 0;
        for (size_t index = 0; index < values.size(); ++index)
        {
            if (results[index].size != answers[index].size)
                return INFINITY;
            const Scales scales = references_[values[index]].scales.value_or(Scales(answers[index]));
            worst = std::max(worst, scales.errorOf(results[index], answers[index], bounds.leastScale));
        }
        return worst;
    }

    std::vector<Mat> onCpu(const Schedule& schedule, const std::vector<Mat>& inputs)
    {
        std::vector<Mat> outputs = makeOutputs<Mat>(schedule);
        cpu_.compile(schedule)->run(inputs, outputs);
        return outputs;
    }

    std::vector<Mat> onDevice(const Schedule& schedule, const std::vector<Mat>& inputs)
    {
        std::vector<UMat> uploaded(inputs.size()), outputs = makeOutputs<UMat>(schedule);
        for (size_t index = 0; index < inputs.size(); ++index)
            inputs[index].copyTo(uploaded[index]);
        const auto plan = openCl_.compile(schedule, options_);
        if (schedule.steps.size() == 1) // a whole net keeps the arena that it has in use
            plan->guard();
        plan->poison();
        plan->run(uploaded, outputs);
        runtime::check(clFinish(openCl_.device().queue()), "clFinish");
        std::vector<Mat> results(outputs.size());
        for (size_t index = 0; index < outputs.size(); ++index)
            outputs[index].copyTo(results[index]);
        return results;
    }

    std::ostream& log_;
    const Schedule schedule_, unfused_;
    const std::vector<Mat> inputs_;
    const opencl::PlanOptions options_;
    const Bounds bounds_;
    std::vector<Reference> references_; ///< for each value
    std::vector<Overflow> overflows_;   ///< for each value
    cpu::Engine cpu_;
    opencl::Engine openCl_{runtime::Device::current()};
};

} // namespace

double verify(Schedule fused, Schedule unfused, std::vector<Mat> inputs, int precision, std::ostream& log)
{
    return Verifier(std::move(fused), std::move(unfused), std::move(inputs), precision, log).run();
}

double verify(net::NetImpl& net, const std::vector<Mat>& blobs, std::ostream& log)
{
    const net::Call call = net.callFor(blobs);
    std::vector<Mat> inputs;
    inputs.reserve(call.inputs.size());
    for (const net::Array& input : call.inputs)
        inputs.push_back(input.onHost());
    graph::LoweringRequest withoutFusion = call.request;
    withoutFusion.fuse = false;
    return verify(net.lower(call.request), net.lower(withoutFusion), std::move(inputs), net.getPrecision(), log);
}

} // namespace cv::oclnet::app
