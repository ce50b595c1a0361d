#include "opencl/layout.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using graph::elementCount;

/// The axis of `to` that has the innermost part of `axis` of `from`, which is a reshape of it.
int axisAfterReshape(const Shape& from, int axis, const Shape& to)
{
    if (axis == noAxis || from[axis] == 1)
        return noAxis;
    const int inner = elementCount(from, axis + 1);
    int found = static_cast<int>(to.size()) - 1;
    while (elementCount(to, found) <= inner)
        --found;
    return found;
}

/// The axis of a view's result that goes along `axis` of its input, element by element.
int axisAfter(const Network& network, const Step& view, int axis)
{
    const Shape& result = network.shape(view.outputs[0]);
    const auto* order = std::get_if<prim::Strided>(&view.op);
    if (!order)
        return axisAfterReshape(network.shape(view.inputs[0]), axis, result);
    for (size_t at = 0; at < result.size(); ++at)
        if (result[at] > 1 && order->axes[at] == prim::Strided::Axis{axis, 1})
            return static_cast<int>(at);
    return noAxis;
}

int axisBefore(const Network& network, const Step& view, int axis)
{
    const Shape &input = network.shape(view.inputs[0]), &result = network.shape(view.outputs[0]);
    if (axis == noAxis || result[axis] == 1)
        return noAxis;
    if (const auto* order = std::get_if<prim::Strided>(&view.op))
        return order->axes[axis].step == 1 ? order->axes[axis].source : noAxis;
    // Padding after each piece of a line would keep the pieces from being that line.
    const int source = axisAfterReshape(result, axis, input);
    return input[source] < result[axis] && input[source] % channelAlignment != 0 ? noAxis : source;
}

/// The axis along which a step's inputs lie, if that suits its result.
int inheritedAxis(const Network& network, const Step& step, const std::vector<int>& axes)
{
    if (step.isView())
        return axisAfter(network, step, axes[step.inputs[0]]);
    const Shape& result = network.shape(step.outputs[0]);
    for (const ValueId input : step.inputs)
        if (const int axis = axes[input];
            axis != noAxis && network.shape(input).size() == result.size() && result[axis] > 1)
            return axis;
    return noAxis;
}

/// What is better: to save a copy for certain, or only perhaps.
enum class Gain
{
    None,
    View,
    Copy
};

class DestinationChooser
{
public:
    DestinationChooser(Builder& builder, const Layouts& layouts)
        : builder_(builder), network_(builder.network()), layouts_(layouts), best_(layouts.axes.size()),
          gains_(layouts.axes.size())
    {
    }

    void offer(ValueId value, const Destination& destination, Gain gain)
    {
        const graph::SizedValue& sized = network_.schedule.values[value];
        const View& view = destination.view;
        // Floats are as good as halves for what no product will read.
        const bool typeSuits = view.type == builder_.type(value) ||
                               (view.type == ElementType::Float && !network_.values[value].feedsProduct);
        const int axis = layouts_.axes[value];
        const bool layoutSuits =
            !layouts_.needed[value] ||
            (view.hasVectorsAlong(axis) && (sized.shape[axis] % channelAlignment == 0 || destination.paddedLine != 0));
        if (gain > gains_[value] && typeSuits && layoutSuits)
        {
            best_[value] = destination;
            gains_[value] = gain;
        }
    }

    /// Hands the destination of a step's result on to its inputs. All its readers have been here.
    void visit(const Step& step)
    {
        const ValueId result = step.outputs[0];
        std::optional<Destination>& destination = best_[result];
        if (!destination && (step.isView() || step.is<prim::Concat>()))
        {
            const int axis = layouts_.axes[result];
            const Shape& shape = network_.shape(result);
            destination = {builder_.allocate(shape, builder_.type(result), axis), axis == noAxis ? 0 : shape[axis]};
        }
        for (const ValueId output : step.outputs)
            if (best_[output])
                builder_.setDestination(output, *best_[output]);
        if (!destination)
            return;

        const View& view = destination->view;
        const Shape& input = network_.shape(step.inputs[0]);
        const Gain gain = std::max(gains_[result], Gain::View);
        if (const auto* concat = std::get_if<prim::Concat>(&step.op))
            offerParts(step, concat->axis, *destination);
        else if (const auto same = step.is<prim::Reshape>() ? view.reshaped(input) : std::nullopt)
            offer(step.inputs[0], {*same, destination->paddedLine}, gain);
        else if (const auto* strided = std::get_if<prim::Strided>(&step.op))
            if (const auto order = strided->asTransposition(input, view.shape))
                offer(step.inputs[0], {view.transposed(graph::inverseOrder(*order)), destination->paddedLine}, gain);
    }

private:
    void offerParts(const Step& step, int axis, const Destination& whole)
    {
        int first = 0;
        for (const ValueId part : step.inputs)
        {
            const int size = network_.shape(part)[axis];
            Destination place{whole.view.sliced(axis, first, size), whole.paddedLine};
            first += size;
            if (whole.view.strides[axis] == 1)
                place.paddedLine = first == whole.view.shape[axis] && first == whole.paddedLine ? size : 0;
            offer(part, place, Gain::Copy);
        }
    }

    Builder& builder_;
    const Network& network_;
    const Layouts& layouts_;
    std::vector<std::optional<Destination>> best_;
    std::vector<Gain> gains_;
};

} // namespace

Layouts chooseLayouts(const Network& network, const std::vector<Fusion>& fusions)
{
    const std::vector<Step>& steps = network.schedule.steps;
    std::vector<int> needs(network.values.size(), noAxis);
    for (const Fusion& fusion : fusions)
        for (const auto& [value, axis] : fusion.vectorInputs)
            if (axis != noAxis)
                needs[value] = axis;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step)
        if (step->isView() && needs[step->inputs[0]] == noAxis)
            needs[step->inputs[0]] = axisBefore(network, *step, needs[step->outputs[0]]);

    Layouts layouts{std::vector<int>(needs.size(), noAxis), std::vector<bool>(needs.size())};
    for (const Fusion& fusion : fusions)
    {
        const Step& last = *fusion.steps.back();
        const ValueId result = last.outputs[0];
        const int natural =
            fusion.resultAxis != noAxis ? fusion.resultAxis : inheritedAxis(network, last, layouts.axes);
        // Padding would be most of a short line.
        const bool worthPadding = natural != noAxis && network.shape(result)[natural] >= channelAlignment;
        layouts.needed[result] = needs[result] != noAxis;
        layouts.axes[result] = layouts.needed[result] ? needs[result] : worthPadding ? natural : noAxis;
    }
    return layouts;
}

void chooseDestinations(Builder& builder, const Layouts& layouts, const std::vector<View>& outputs)
{
    const graph::Schedule& schedule = builder.network().schedule;
    DestinationChooser chooser(builder, layouts);
    for (size_t index = 0; index < outputs.size(); ++index)
        chooser.offer(schedule.outputs[index], {outputs[index]}, Gain::Copy);
    for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step)
        chooser.visit(*step);
}

} // namespace cv::oclnet::opencl
