#include "graph/conv_fusion.hpp"

#include "base/error.hpp"
#include "graph/rewriter.hpp"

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
    const Step* feeder = rewriter.feeder(step.inputs[0], step);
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

/// A convolution and the views through which its result reaches the step in hand, as copies.
struct Route
{
    Step step;
    std::vector<Step> views; ///< from the convolution on
    bool keepsOrder = true;  ///< the views are all reshapes

    prim::Conv& conv() { return std::get<prim::Conv>(step.op); }
};

std::optional<Route> routeTo(const Rewriter& rewriter, ValueId value, const Step& reader)
{
    constexpr size_t maxViews = 3; // as behind a transposed convolution
    Route route;
    while (const Step* feeder = rewriter.feeder(value, reader))
    {
        if (std::holds_alternative<prim::Conv>(feeder->op))
        {
            route.step = *feeder;
            return route;
        }
        const bool reshape = std::holds_alternative<prim::Reshape>(feeder->op);
        if (route.views.size() == maxViews || (!reshape && !std::holds_alternative<prim::Strided>(feeder->op)))
            break;
        route.keepsOrder = route.keepsOrder && reshape;
        route.views.insert(route.views.begin(), *feeder);
        value = feeder->inputs[0];
    }
    return std::nullopt;
}

class ConvFuser
{
public:
    explicit ConvFuser(Constants& constants) : constants_(constants) {}

    void rewrite(Rewriter& rewriter, Step& step)
    {
        if (auto* conv = std::get_if<prim::Conv>(&step.op))
            return absorbPadding(rewriter, step, *conv);
        if (rewriter.value(step.outputs[0]).type != DataType::Float)
            return;
        // Where two convolutions meet, the first input is usually the long branch, and the second its residual.
        for (size_t input = 0; input < 2; ++input)
        {
            const std::optional<Link> link = linkFrom(step, input);
            if (!link || rewriter.shape(step.inputs[input]) != rewriter.shape(step.outputs[0]))
                continue;
            std::optional<Route> route = routeTo(rewriter, step.inputs[input], step);
            if (route && absorb(rewriter, *route, *link, step))
                return replace(rewriter, step, *route);
        }
    }

    void finish(Schedule& schedule)
    {
        for (Step& step : schedule.steps)
            if (const auto found = pending_.find(step.outputs[0]); found != pending_.end())
                rescale(std::get<prim::Conv>(step.op), found->second, constants_);
    }

private:
    /// The link's other argument, if it is a constant that varies along the convolution's channels alone.
    Tensor perChannel(const Rewriter& rewriter, const Route& route, const Link& link, const Shape& shape) const
    {
        const Tensor& known = link.unary() ? Tensor() : rewriter.value(link.other).constant;
        // One that changes with the input's size would make new weights for each size.
        if (!known || !constants_.isLasting(known))
            return {};
        if (known.size() == 1)
            return known;
        const Shape& map = rewriter.shape(route.step.outputs[0]);
        const size_t axis = std::find(known.shape().begin(), known.shape().end(), map[1]) - known.shape().begin();
        const bool alongChannels = route.keepsOrder && known.size() == map[1] && axis < shape.size() &&
                                   elementCount(shape, axis + 1) == map[2] * map[3];
        return alongChannels ? known : Tensor();
    }

    bool absorbRescaling(Route& route, const Link& link, const Tensor& operand)
    {
        const Unary* unary = link.unary();
        const bool divides = link.is(BinaryKind::Div) && !link.stage.swapped;
        const bool linear = unary ? unary->kind == UnaryKind::Affine
                                  : operand && (divides || link.is(BinaryKind::Mul) || link.is(BinaryKind::Add) ||
                                                link.is(BinaryKind::Sub));
        const int channels = route.conv().bias.size();
        if (!linear || !constants_.affords(int64_t{channels} + route.conv().weights.size()))
            return false;
        constants_.spend(channels);

        const auto termsAt = [&](int channel) -> std::pair<double, double> {
            if (unary)
                return {unary->alpha, unary->beta};
            const double value = operand.floats()[operand.floats().size() == 1 ? 0 : channel];
            if (link.is(BinaryKind::Sub))
                return link.stage.swapped ? std::pair{-1., value} : std::pair{1., -value};
            return link.is(BinaryKind::Add) ? std::pair{1., value} : std::pair{divides ? 1 / value : value, 0.};
        };
        for (int channel = 0; channel < channels; ++channel)
            if (!std::isfinite(termsAt(channel).first))
                return false;

        Rescaling& rescaling = pending_[route.step.outputs[0]];
        rescaling.scale.resize(channels, 1);
        rescaling.shift.resize(channels, 0);
        for (int channel = 0; channel < channels; ++channel)
            rescaling.then(channel, termsAt(channel).first, termsAt(channel).second);
        rescaling.recipe += unary
                                ? text(" affine ", std::hexfloat, unary->alpha, " ", unary->beta)
                                : text(" binary ", int(std::get<Binary>(link.stage.function).kind), link.stage.swapped);
        if (!unary)
            rescaling.sources.push_back(operand);
        return true;
    }

    static bool absorbResidual(Rewriter& rewriter, Route& route, const Link& link, const Step& step)
    {
        prim::Conv& conv = route.conv();
        if (!link.is(BinaryKind::Add) || conv.residual != prim::Residual::None || !route.keepsOrder)
            return false;
        const SizedValue& other = rewriter.value(link.other);
        if (other.constant || other.type != DataType::Float || other.shape != rewriter.shape(step.outputs[0]))
            return false;
        const Shape map = rewriter.shape(route.step.outputs[0]);
        route.step.inputs.push_back(
            other.shape == map ? link.other
                               : rewriter.insert({step.name, prim::Reshape{}, {link.other}, {}, step.precision}, map));
        conv.residual = conv.activation.kind == UnaryKind::Identity ? prim::Residual::BeforeActivation
                                                                    : prim::Residual::AfterActivation;
        return true;
    }

    /// Changes the route's convolution so that it does the link's work too, if it can.
    bool absorb(Rewriter& rewriter, Route& route, const Link& link, const Step& step)
    {
        prim::Conv& conv = route.conv();
        const Tensor operand = perChannel(rewriter, route, link, rewriter.shape(step.outputs[0]));
        if (conv.activation.kind == UnaryKind::Identity)
        {
            if (conv.residual == prim::Residual::None && absorbRescaling(route, link, operand))
                return true;
            if (link.unary())
            {
                conv.activation = *link.unary();
                return true;
            }
            if (link.is(BinaryKind::PRelu) && !link.stage.swapped && operand && operand.size() == conv.bias.size())
            {
                conv.activation = {UnaryKind::LeakyRelu};
                conv.slopes = operand.reshaped(conv.bias.shape());
                return true;
            }
        }
        return absorbResidual(rewriter, route, link, step);
    }

    /// Lays the route anew in the place of `step`. The values on it are new too, as they no longer hold what their
    /// names say.
    void replace(Rewriter& rewriter, Step& step, Route& route)
    {
        auto rescaling = pending_.extract(route.step.outputs[0]);
        ValueId convResult = step.outputs[0];
        Step last = std::move(route.step);
        for (Step& view : route.views)
        {
            const bool isConv = &view == &route.views.front();
            const Shape shape = rewriter.shape(last.outputs[0]);
            view.inputs = {rewriter.insert(std::move(last), shape)};
            convResult = isConv ? view.inputs[0] : convResult;
            last = std::move(view);
        }
        last.outputs = step.outputs;
        step = std::move(last);
        if (rescaling)
            pending_[convResult] = std::move(rescaling.mapped());
    }

    Constants& constants_;
    std::unordered_map<ValueId, Rescaling> pending_; ///< by the convolution's output
};

} // namespace

void fuseConvolutions(Schedule& schedule, Constants& constants)
{
    ConvFuser fuser(constants);
    Rewriter::run(schedule, [&](Rewriter& rewriter, Step& step) { fuser.rewrite(rewriter, step); });
    fuser.finish(schedule);
}

} // namespace cv::oclnet::graph
