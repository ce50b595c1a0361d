#include "base/error.hpp"
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

namespace {

/// How many cells of fill a table puts before and after an axis of `size`, if it does nothing else.
std::optional<std::pair<int, int>> marginsOf(const prim::ResampleAxis& table, int size)
{
    const std::vector<int>& positions = table.positions;
    const int length = static_cast<int>(positions.size());
    const int before = static_cast<int>(std::find(positions.begin(), positions.end(), 0) - positions.begin());
    if (table.taps != 1 || size > length - before)
        return std::nullopt;
    for (int i = 0; i < length; ++i)
        if (positions[i] != (i >= before && i < before + size ? i - before : -1))
            return std::nullopt;
    return std::pair{before, length - before - size};
}

void absorbPadding(Rewriter& rewriter, Step& step, prim::Conv& conv)
{
    const Step* feeder = rewriter.feeder(step.inputs[0]);
    const auto* padding = feeder ? std::get_if<prim::Resample>(&feeder->op) : nullptr;
    if (!padding || padding->fill != 0)
        return;
    const Shape& shape = rewriter.shape(feeder->inputs[0]);
    const auto rows = marginsOf(padding->rows, shape[2]), columns = marginsOf(padding->columns, shape[3]);
    if (!rows || !columns)
        return;
    Pads& pads = conv.window.pads;
    pads = {pads.top + rows->first, pads.left + columns->first, pads.bottom + rows->second,
            pads.right + columns->second};
    step.inputs[0] = feeder->inputs[0];
}

/// y * scale + shift for each channel. A run of these is gathered first, so that the weights are copied once.
struct Rescaling
{
    std::vector<double> scale, shift;
    std::string recipe;
    std::vector<Tensor> sources;

    void then(size_t channel, double factor, double offset)
    {
        scale[channel] *= factor;
        shift[channel] = shift[channel] * factor + offset;
    }
};

Tensor scaledFilters(const Tensor& weights, const std::vector<double>& scale)
{
    std::vector<float> values = weights.floats();
    const size_t length = values.size() / scale.size();
    for (size_t channel = 0; channel < scale.size(); ++channel)
    {
        const auto factor = static_cast<float>(scale[channel]);
        for (size_t i = channel * length; i < (channel + 1) * length; ++i)
            values[i] *= factor;
    }
    return Tensor::ofFloats(weights.shape(), std::move(values));
}

void rescale(prim::Conv& conv, const Rescaling& by, Constants& constants)
{
    const auto replace = [&](Tensor& tensor, const char* part, const std::function<Tensor()>& make) {
        std::vector<Tensor> sources = by.sources;
        sources.push_back(tensor);
        tensor = constants.derive({part + by.recipe, std::move(sources), tensor.size(), make});
    };
    if (std::any_of(by.scale.begin(), by.scale.end(), [](double factor) { return factor != 1; }))
        replace(conv.weights, "weights", [&] { return scaledFilters(conv.weights, by.scale); });
    replace(conv.bias, "bias", [&] {
        std::vector<float> values = conv.bias.floats();
        for (size_t channel = 0; channel < values.size(); ++channel)
            values[channel] = static_cast<float>(values[channel] * by.scale[channel] + by.shift[channel]);
        return Tensor::ofFloats(conv.bias.shape(), std::move(values));
    });
}

/// A convolution, and the views through which its result reaches the step in hand.
struct Source
{
    const Step* step = nullptr;
    std::vector<const Step*> views; ///< from the convolution on
    bool keepsOrder = true;         ///< the views are all reshapes
};

std::optional<Source> sourceOf(const Rewriter& rewriter, ValueId value)
{
    constexpr size_t maxViews = 3; // as behind a transposed convolution
    Source source;
    while ((source.step = rewriter.feeder(value)))
    {
        if (source.step->is<prim::Conv>())
            return source;
        if (source.views.size() == maxViews || !source.step->isView())
            break;
        source.keepsOrder = source.keepsOrder && source.step->is<prim::Reshape>();
        source.views.insert(source.views.begin(), source.step);
        value = source.step->inputs[0];
    }
    return std::nullopt;
}

/// The call's other argument, if it is a constant that varies along the convolution's channels alone.
Tensor perChannel(const Rewriter& rewriter, const Source& source, const Call& call)
{
    const Tensor& known = call.term.unary() ? Tensor() : rewriter.constant(call.other);
    // One that changes with the input's size would make new weights for each size.
    if (!known || !rewriter.constants().isLasting(known))
        return {};
    const Shape& map = rewriter.shape(source.step->outputs[0]);
    const bool alongChannels =
        source.keepsOrder && reshapedOperand(known.shape(), rewriter.shape(call.x), map) == Shape{1, map[1], 1, 1};
    return alongChannels || known.size() == 1 ? known : Tensor();
}

/// The factor and the offset that a call applies to a channel.
std::pair<double, double> lineOf(const Call& call, const Tensor& operand, int channel)
{
    if (const Unary* affine = call.term.unary())
        return {affine->alpha, affine->beta};
    const double value = operand.floats()[operand.floats().size() == 1 ? 0 : channel];
    if (call.is(BinaryKind::Sub))
        return call.swapped ? std::pair{-1., value} : std::pair{1., -value};
    return call.is(BinaryKind::Add) ? std::pair{1., value}
                                    : std::pair{call.is(BinaryKind::Div) ? 1 / value : value, 0.};
}

class WeightFolder
{
public:
    void rewrite(Rewriter& rewriter, Step& step)
    {
        if (auto* conv = std::get_if<prim::Conv>(&step.op))
            return absorbPadding(rewriter, step, *conv);
        const std::optional<Call> call = callOn(&step);
        if (!call || rewriter.type(step.outputs[0]) != DataType::Float ||
            rewriter.shape(call->x) != rewriter.shape(step.outputs[0]))
            return;
        const std::optional<Source> source = sourceOf(rewriter, call->x);
        if (!source || !absorb(rewriter, *source, *call))
            return;
        // The values on the way are new, as they no longer hold what their names say.
        auto rescaling = pending_.extract(source->step->outputs[0]);
        const ValueId result = rescaling.key() = rewriter.repeat(*source->step);
        pending_.insert(std::move(rescaling));
        rewriter.enter(source->step->name, source->step->precision);
        rewriter.replace(step.outputs[0], rewriter.view(result, source->views));
    }

    void finish(Schedule& schedule, Constants& constants)
    {
        for (Step& step : schedule.steps)
            if (const auto found = pending_.find(step.outputs[0]); found != pending_.end())
                rescale(std::get<prim::Conv>(step.op), found->second, constants);
    }

private:
    bool absorb(const Rewriter& rewriter, const Source& source, const Call& call)
    {
        const Tensor operand = perChannel(rewriter, source, call);
        const bool linear = call.is(UnaryKind::Affine) ||
                            (operand && (call.is(BinaryKind::Mul) || call.is(BinaryKind::Add) ||
                                         call.is(BinaryKind::Sub) || (call.is(BinaryKind::Div) && !call.swapped)));
        const auto& conv = std::get<prim::Conv>(source.step->op);
        const int channels = conv.bias.size();
        if (!linear || !rewriter.constants().affords(int64_t{channels} + conv.weights.size()))
            return false;
        rewriter.constants().spend(channels);

        double largest = 0;
        for (int channel = 0; channel < channels; ++channel)
        {
            const double factor = lineOf(call, operand, channel).first;
            if (!std::isfinite(factor))
                return false;
            largest = std::max(largest, std::abs(factor));
        }
        // A layer scale of 1e-6 would sink the weights below what half precision holds. It stays in the epilogue.
        constexpr double smallestFactor = 1. / 512;
        if (largest < smallestFactor)
            return false;

        Rescaling& rescaling = pending_[source.step->outputs[0]];
        rescaling.scale.resize(channels, 1);
        rescaling.shift.resize(channels, 0);
        for (int channel = 0; channel < channels; ++channel)
        {
            const auto [factor, offset] = lineOf(call, operand, channel);
            rescaling.then(channel, factor, offset);
        }
        rescaling.recipe += text(' ', call.term.row().name, call.swapped);
        if (const Unary* affine = call.term.unary())
            rescaling.recipe += text(std::hexfloat, ' ', affine->alpha, ' ', affine->beta);
        else
            rescaling.sources.push_back(operand);
        return true;
    }

    std::unordered_map<ValueId, Rescaling> pending_; ///< by the convolution's output
};

} // namespace

void foldIntoWeights(Schedule& schedule, Constants& constants)
{
    WeightFolder folder;
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) { folder.rewrite(rewriter, step); });
    folder.finish(schedule, constants);
}

} // namespace cv::oclnet::graph
