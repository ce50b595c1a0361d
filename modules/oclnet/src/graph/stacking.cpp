#include "graph/stacking.hpp"

#include "base/error.hpp"
#include "graph/builder.hpp"

#include <algorithm>

namespace cv::oclnet::graph {
namespace {

Shape withFront(int size, Shape shape)
{
    shape.insert(shape.begin(), size);
    return shape;
}

/// Values keep their numbers. One that depends on the frame is `count` times as long on its first axis.
class Stacker
{
public:
    Stacker(const Schedule& single, size_t input, int count)
        : single_(single), count_(count), result_{single.values, {}, single.inputs, {}}, perFrame_(single.values.size())
    {
        lengthen(single.inputs.at(input));
    }

    Schedule finish()
    {
        for (const Step& step : single_.steps)
        {
            step_ = &step;
            if (std::none_of(step.inputs.begin(), step.inputs.end(), [&](ValueId input) { return perFrame_[input]; }))
            {
                result_.steps.push_back(step);
                continue;
            }
            for (const ValueId output : step.outputs)
                lengthen(output);
            std::visit([&](const auto& op) { add(op); }, step.op);
        }
        const Step last{"(stacking)", prim::Reshape()};
        step_ = &last;
        for (const ValueId output : single_.outputs)
            result_.outputs.push_back(spread(output, shape(output)[0]));
        return std::move(result_);
    }

private:
    // These treat each position of the first axis on its own.
    void add(const prim::Conv&) { addLonger(); }
    void add(const prim::Pool&) { addLonger(); }
    void add(const prim::Lrn&) { addLonger(); }
    void add(const prim::Resample&) { addLonger(); }
    void add(const prim::YoloHead&) { addLonger(); }
    void add(const prim::CumSum&) { addLonger(); }
    void add(const prim::GridSample&) { addLonger(); }
    void add(const prim::Suppress&) { addLonger(); }
    void add(const prim::GatherElements&) { addLonger(); }
    void add(const prim::Elementwise&) { addLonger(0); }
    void add(const prim::Integer&) { addLonger(0); }
    void add(const prim::Reshape&) { result_.steps.push_back(*step_); }

    void add(const prim::Scatter&)
    {
        const int outer = shape(step_->inputs[0])[0];
        const std::vector<ValueId>& in = step_->inputs;
        append(step_->op, {spread(in[0], outer), broadcasting(in[1], outer), spread(in[2], outer)}, step_->outputs);
    }

    // These do so unless they work along it.
    void add(const prim::MatMul& op) { rank() > 2 ? addLonger() : addWithAxisOfFrames(op); }
    void add(const prim::Attention& op) { rank() > 2 ? addLonger(3) : addWithAxisOfFrames(op, 3); }
    void add(const prim::Softmax& op) { addAlong(op, {&prim::Softmax::axis}); }
    void add(const prim::TopK& op) { addAlong(op, {&prim::TopK::axis}); }
    void add(const prim::Concat& op) { addAlong(op, {&prim::Concat::axis}); }
    void add(const prim::Normalize& op) { addAlong(op, {&prim::Normalize::first, &prim::Normalize::last}); }
    void add(const prim::Reduce& op) { addAlong(op, {&prim::Reduce::first, &prim::Reduce::last}); }

    // These number the pictures of a batch in their data.
    void add(const prim::RoiAlign&) { addForEachFrame(); }
    void add(const prim::DetectionOutput&) { addForEachFrame(); }

    void add(prim::Strided op)
    {
        const Shape &from = shape(step_->inputs[0]), &to = shape(step_->outputs[0]);
        // Which axis one of size 1 goes along is arbitrary.
        if (from[0] == 1 && to[0] == 1)
        {
            for (prim::Strided::Axis& axis : op.axes)
                if (&axis != &op.axes.front() && axis.source == 0)
                    axis = {op.axes.front().source, 0};
            op.axes.front() = {0, 1};
        }
        const auto movesAlongFirst = [](const prim::Strided::Axis& axis) { return axis.source == 0 && axis.step != 0; };
        if (from[0] == to[0] && op.axes.front() == prim::Strided::Axis{0, 1} &&
            std::count_if(op.axes.begin(), op.axes.end(), movesAlongFirst) == 1)
            return append(op, step_->inputs, step_->outputs);

        for (prim::Strided::Axis& axis : op.axes)
            ++axis.source;
        op.axes.insert(op.axes.begin(), {0, 1});
        op.start.insert(op.start.begin(), 0);
        addWithAxisOfFrames(op);
    }

    void add(const prim::Gather& op)
    {
        const ValueId table = step_->inputs[0], indices = step_->inputs[1], output = step_->outputs[0];
        const int outer = shape(table)[0], rows = shape(indices)[0];
        if (!perFrame_[indices])
            return append(op, step_->inputs, step_->outputs);
        if (!perFrame_[table] && outer == 1)
        {
            const ValueId found = valueLike(output, {1, count_ * rows, shape(table)[2]});
            append(op, step_->inputs, {found});
            return addPlain(prim::Reshape(), {found}, output);
        }
        const ValueId lists = repeated(indices, count_, {1, rows, 1}, outer);
        append(prim::GatherElements(), {spread(table, outer), lists}, step_->outputs);
    }

    /// The first of `axes` is the first that the step works along.
    template <class Op>
    void addAlong(Op op, std::initializer_list<int Op::*> axes)
    {
        if (op.**axes.begin() > 0)
            return addLonger();
        for (int Op::*axis : axes)
            ++(op.*axis);
        addWithAxisOfFrames(op);
    }

    /// The step as it is, on longer tensors. Its inputs from `firstBroadcast` on broadcast, as an epilogue's do.
    void addLonger(size_t firstBroadcast = SIZE_MAX)
    {
        std::vector<ValueId> inputs = step_->inputs;
        for (size_t index = 0; index < inputs.size(); ++index)
            inputs[index] = index < std::min(firstBroadcast, step_->ownInputs())
                                ? spread(inputs[index], shape(inputs[index])[0])
                                : broadcasting(inputs[index], shape(step_->outputs[0])[0]);
        append(step_->op, inputs, step_->outputs);
    }

    /// `op` is the step's, for tensors that have one more axis in front.
    void addWithAxisOfFrames(const Primitive& op, size_t firstBroadcast = SIZE_MAX)
    {
        if (std::max(rank(), shape(step_->inputs[0]).size()) >= maxRank)
            return addForEachFrame();
        std::vector<ValueId> inputs, outputs;
        for (const ValueId input : step_->inputs)
        {
            const bool staysShared = !perFrame_[input] && inputs.size() >= std::min(firstBroadcast, step_->ownInputs());
            inputs.push_back(staysShared ? reshaped(input, withFront(1, shape(input)))
                                         : reshaped(spread(input, shape(input)[0]), withFront(count_, shape(input))));
        }
        for (const ValueId output : step_->outputs)
            outputs.push_back(valueLike(output, withFront(count_, shape(output))));
        append(op, inputs, outputs);
        for (size_t index = 0; index < outputs.size(); ++index)
            addPlain(prim::Reshape(), {outputs[index]}, step_->outputs[index]);
    }

    void addForEachFrame()
    {
        std::vector<std::vector<ValueId>> parts(step_->outputs.size());
        for (int frame = 0; frame < count_; ++frame)
        {
            std::vector<ValueId> inputs, outputs;
            for (const ValueId input : step_->inputs)
                inputs.push_back(perFrame_[input] ? partOf(input, frame) : input);
            for (const ValueId output : step_->outputs)
                outputs.push_back(parts[outputs.size()].emplace_back(valueLike(output, shape(output))));
            append(step_->op, inputs, outputs);
        }
        for (size_t index = 0; index < parts.size(); ++index)
            addPlain(prim::Concat{0}, parts[index], step_->outputs[index]);
    }

    ValueId partOf(ValueId value, int frame)
    {
        prim::Strided view = identityView(static_cast<int>(shape(value).size()));
        view.start[0] = frame * shape(value)[0];
        const ValueId part = valueLike(value, shape(value));
        addPlain(view, {value}, part);
        return part;
    }

    /// The value as one that broadcasts against `rows` for each frame.
    ValueId broadcasting(ValueId value, int rows)
    {
        return !perFrame_[value] && shape(value)[0] == 1 ? value : spread(value, rows);
    }

    /// The value with `rows` for each frame on its first axis, where it has that many or one.
    ValueId spread(ValueId value, int rows)
    {
        if (perFrame_[value] && shape(value)[0] == rows)
            return value;
        return repeated(value, perFrame_[value] ? count_ : 1, shape(value), rows);
    }

    /// As spread(), for a value that holds `tensors` of the shape `each`: one, or one for each frame.
    ValueId repeated(ValueId value, int tensors, Shape each, int rows)
    {
        const int own = each[0], rest = elementCount(each, 1);
        each[0] = longer(rows);
        if (tensors == count_ && own == rows)
            return reshaped(value, each);
        const prim::Strided view{{0, 0, 0}, {{0, tensors == count_}, {1, own == rows}, {2, 1}}};
        const ValueId source = reshaped(value, {tensors, own, rest}), all = valueLike(value, {count_, rows, rest});
        addPlain(view, {source}, all);
        return reshaped(all, each);
    }

    ValueId reshaped(ValueId value, const Shape& to)
    {
        const ValueId result = valueLike(value, to);
        if (const Tensor& constant = result_.values[value].constant)
            result_.values[result].constant = constant.reshaped(to);
        else
            addPlain(prim::Reshape(), {value}, result);
        return result;
    }

    ValueId valueLike(ValueId other, const Shape& sizes)
    {
        elementCount(sizes); // refuses too many
        const DataType type = result_.values[other].type;
        result_.values.push_back({sizes, type});
        return static_cast<ValueId>(result_.values.size()) - 1;
    }

    int longer(int size) const { return elementCount({count_, size}); }

    void lengthen(ValueId value)
    {
        perFrame_[value] = true;
        Shape& sizes = result_.values[value].shape;
        sizes[0] = longer(sizes[0]);
        elementCount(sizes); // refuses too many
    }

    /// With the current step's epilogue.
    void append(Primitive op, std::vector<ValueId> inputs, std::vector<ValueId> outputs)
    {
        result_.steps.push_back(
            {step_->name, std::move(op), std::move(inputs), std::move(outputs), step_->precision, step_->epilogue});
    }

    void addPlain(Primitive op, std::vector<ValueId> inputs, ValueId output)
    {
        result_.steps.push_back({step_->name, std::move(op), std::move(inputs), {output}, step_->precision});
    }

    /// For one frame.
    const Shape& shape(ValueId value) const { return single_.shape(value); }
    size_t rank() const { return shape(step_->outputs[0]).size(); }

    const Schedule& single_;
    int count_;
    Schedule result_;
    std::vector<bool> perFrame_; ///< for each value of `single_`
    const Step* step_ = nullptr;
};

} // namespace

Schedule stacked(const Schedule& single, size_t input, int count)
{
    return count == 1 ? single : Stacker(single, input, count).finish();
}

bool canStack(const LoweredNet& single)
{
    const auto hasOnePicture = [](const OutputForm& form) {
        return form.shape.size() > 1 && form.shape[0] == 1 && elementCount(form.shape) > 0;
    };
    return single.schedule.outputs.size() == single.forms.size() &&
           std::all_of(single.forms.begin(), single.forms.end(), hasOnePicture);
}

LoweredNet stacked(const LoweredNet& single, size_t input, int count)
{
    if (!canStack(single))
        fail("the net has changed during the run, and no longer takes a batch");
    LoweredNet net = single;
    net.schedule = stacked(single.schedule, input, count);
    for (OutputForm& form : net.forms)
        form.shape[0] = count;
    return net;
}

} // namespace cv::oclnet::graph
