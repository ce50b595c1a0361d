// Two checks. Each step runs alone on the CPU path's inputs, so that an error shows in the layer that makes it and only
// the live tensors are held. Then the plan runs whole, with its shared arena and whatever the device fuses.
#include "base/error.hpp"
#include "deviation.hpp"
#include "printing.hpp"
#include "setup.hpp"

#include <iomanip>
#include <iostream>
#include <set>

namespace cv::oclnet::app {
namespace {

using graph::Schedule;
using graph::Step;
using graph::ValueId;

/// The most that a tensor may differ from the CPU path's, as a part of that one's largest magnitude.
struct Bounds
{
    double oneLayer, wholeNet;
    double leastRange; ///< below this, numbers lose digits to underflow
};

constexpr Bounds singleBounds{1e-4, 1e-3, 1e-30}, halfBounds{1e-2, 5e-2, 1e-4};
constexpr double largestHalf = 65504;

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

/// The first `count` steps, with the results of the last as the outputs.
Schedule firstSteps(Schedule schedule, size_t count)
{
    schedule.steps.resize(count);
    schedule.outputs = schedule.steps.back().outputs;
    return schedule;
}

template <class Matrix>
std::vector<Matrix> makeOutputs(const Schedule& schedule)
{
    std::vector<Matrix> outputs(schedule.outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index)
    {
        const graph::SizedValue& value = schedule.values[schedule.outputs[index]];
        const net::Layout layout(value.shape, value.type);
        outputs[index].create(layout.shape, layout.type);
    }
    return outputs;
}

std::string nameOf(const Step& step)
{
    return text("layer \"", step.name, "\" (", graph::describe(step), ")");
}

/// How many steps and outputs read each value.
std::vector<int> countReaders(const Schedule& schedule)
{
    std::vector<int> readers(schedule.values.size());
    for (const Step& step : schedule.steps)
        for (const ValueId input : step.inputs)
            ++readers[input];
    for (const ValueId output : schedule.outputs)
        ++readers[output];
    return readers;
}

class Verifier
{
public:
    Verifier(Schedule schedule, std::vector<Mat> inputs, bool half)
        : schedule_(std::move(schedule)), inputs_(std::move(inputs)), options_{half},
          bounds_(half ? halfBounds : singleBounds), tensors_(schedule_.values.size()), overflows_(tensors_.size())
    {
    }

    void run()
    {
        buildPrograms();
        checkLayers();
        const double error = worstOf(onDevice(schedule_, inputs_), cpuOutputs());
        std::cout << "whole net: " << brief(error) << " (bound " << bounds_.wholeNet << ")" << std::endl;
        if (error > bounds_.wholeNet)
        {
            const Step* start = whereItStarts();
            if (start)
                failIfOverflowing(*start);
            fail("each layer is right alone, but the whole net strays", start ? " from " + nameOf(*start) + " on" : "");
        }
        std::cout << "OpenCL agrees with the CPU path\n";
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
            tensors_[schedule_.inputs[index]] = inputs_[index];
        std::vector<int> readers = countReaders(schedule_);
        std::cout << "   error     range  layer (bound " << bounds_.oneLayer << ")\n";
        for (const Step& step : schedule_.steps)
        {
            checkLayer(step);
            for (const ValueId input : step.inputs)
                if (--readers[input] == 0)
                    tensors_[input].release();
        }
    }

    void checkLayer(const Step& step)
    {
        std::vector<Mat> inputs;
        std::set<ValueId> seen;
        for (const ValueId input : step.inputs)
            if (!schedule_.values[input].constant && seen.insert(input).second)
                inputs.push_back(tensors_[input]);
        const Schedule alone = stepAlone(schedule_, step);
        const std::vector<Mat> references = onCpu(alone, inputs);
        double range = 0;
        const double error = worstOf(onDevice(alone, inputs), references, &range);
        std::cout << std::setw(8) << brief(error) << std::setw(10) << brief(range) << "  "
                  << printable(text(step.name, ": ", graph::describe(step))) << std::endl;

        const Overflow inherited = overflowBefore(step);
        for (size_t index = 0; index < references.size(); ++index)
        {
            tensors_[step.outputs[index]] = references[index];
            if (options_.half && range > largestHalf)
                overflows_[step.outputs[index]] = inherited.origin ? inherited : Overflow{&step, range};
        }
        if (error > bounds_.oneLayer)
        {
            failIfOverflowing(step);
            fail(nameOf(step), " is the first that strays: by ", brief(error), " of its range, and the bound is ",
                 bounds_.oneLayer);
        }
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
            if (!tensors_[output].empty())
            {
                ends.inputs.push_back(output);
                known.push_back(tensors_[output]);
            }
        return onCpu(ends, known);
    }

    /// Bisects for a step whose result strays in a run from the start, while that of the step before does not.
    const Step* whereItStarts()
    {
        size_t right = 0, wrong = schedule_.steps.size() + 1;
        while (wrong - right > 1)
        {
            const size_t middle = (right + wrong) / 2;
            const Schedule start = firstSteps(schedule_, middle);
            (worstOf(onDevice(start, inputs_), onCpu(start, inputs_)) > bounds_.wholeNet ? wrong : right) = middle;
        }
        return wrong > schedule_.steps.size() ? nullptr : &schedule_.steps[wrong - 1];
    }

    double worstOf(const std::vector<UMat>& results, const std::vector<Mat>& references, double* range = nullptr) const
    {
        double worst = 0;
        for (size_t index = 0; index < results.size(); ++index)
        {
            const Deviation found = deviation(results[index].getMat(ACCESS_READ), references[index]);
            worst = std::max(worst, found.relative(bounds_.leastRange));
            if (range)
                *range = std::max(*range, found.range);
        }
        return worst;
    }

    std::vector<Mat> onCpu(const Schedule& schedule, const std::vector<Mat>& inputs)
    {
        std::vector<Mat> outputs = makeOutputs<Mat>(schedule);
        cpu_.compile(schedule)->run(inputs, outputs);
        return outputs;
    }

    std::vector<UMat> onDevice(const Schedule& schedule, const std::vector<Mat>& inputs)
    {
        std::vector<UMat> uploaded(inputs.size()), outputs = makeOutputs<UMat>(schedule);
        for (size_t index = 0; index < inputs.size(); ++index)
            inputs[index].copyTo(uploaded[index]);
        const auto plan = openCl_.compile(schedule, options_);
        plan->poison();
        plan->run(uploaded, outputs);
        runtime::check(clFinish(openCl_.device().queue()), "clFinish");
        return outputs;
    }

    const Schedule schedule_;
    const std::vector<Mat> inputs_;
    const opencl::PlanOptions options_;
    const Bounds bounds_;
    std::vector<Mat> tensors_;        ///< the CPU path's, for each value while it is needed
    std::vector<Overflow> overflows_; ///< for each value
    cpu::Engine cpu_;
    opencl::Engine openCl_{runtime::Device::current()};
};

} // namespace

void verify(const ModelOptions& model, const SizeOptions& size, const std::vector<std::string>& inputFiles)
{
    const auto net = loadOnOpenCl(model);
    Inputs inputs = readInputs(net->graph(), inputFiles, size);
    Verifier(net->lower({inputs.shapes}), std::move(inputs.blobs), net->getPrecision() == PRECISION_FP16).run();
}

} // namespace cv::oclnet::app
