#include "tasks/upscaler/reach_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cv::oclnet::upscaler {
namespace {

using namespace graph;
using Index = ReachTable::Index;
using Line = ReachTable::Line;

constexpr Reach padding{INT_MAX, INT_MIN, 1};

ReachTable tableOf(const Tensor& constant, const Shape& shape)
{
    auto value = constant.floats().begin();
    const auto cell = [&](const Index&) { return Reach{INT_MAX, INT_MIN, std::hash<float>()(*value++)}; };
    return ReachTable(shape, cell).compacted();
}

/// For an operation in which each cell reads the same cell of each operand.
ReachTable combined(std::vector<ReachTable> operands)
{
    const auto broadcast = [&](bool withConstants) {
        Shape shape(operands.front().shape().size(), 1);
        for (const ReachTable& operand : operands)
            if (withConstants || operand.readsPicture())
                std::transform(shape.begin(), shape.end(), operand.shape().begin(), shape.begin(),
                               [](int a, int b) { return std::max(a, b); });
        return shape;
    };
    // A constant's changes matter only where the picture's position changes too, which those of a bias do not.
    const bool onlyConstants = std::none_of(operands.begin(), operands.end(), std::mem_fn(&ReachTable::readsPicture));
    const Shape shape = broadcast(onlyConstants);
    for (ReachTable& operand : operands)
        for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis)
            if (shape[axis] == 1 && operand.varies(axis))
                operand = operand.merged(axis, axis + 1);
    return {shape, [&](const Index& index) {
                Blend blend;
                for (const ReachTable& operand : operands)
                    blend.add(operand.at(index));
                return blend.result();
            }};
}

ReachTable slid(const ReachTable& x, const Window& window, const Shape& result)
{
    const auto along = [&](const ReachTable& table, int axis, int Extent::*part, int pad) {
        return table.mapped(axis, result[axis], [&](int position, const Line& line) {
            Blend blend;
            for (int tap = 0; tap < window.kernel.*part; ++tap)
            {
                const int source = position * window.stride.*part + tap * window.dilation.*part - pad;
                blend.add(source >= 0 && source < table.shape()[axis] ? line(source) : padding);
            }
            return blend.result();
        });
    };
    return along(along(x, 2, &Extent::y, window.pads.top), 3, &Extent::x, window.pads.left);
}

ReachTable resampled(const ReachTable& x, int axis, const prim::ResampleAxis& table)
{
    const int length = static_cast<int>(table.positions.size()) / table.taps;
    return x.mapped(axis, length, [&](int position, const Line& line) {
        Blend blend;
        for (int tap = position * table.taps; tap < (position + 1) * table.taps; ++tap)
        {
            // Weights that repeat may differ in their last bits.
            const long weight = std::lround(table.weights[tap] * 65536);
            if (weight != 0)
                blend.add(table.positions[tap] < 0 ? padding : line(table.positions[tap]), weight);
        }
        return blend.result();
    });
}

/// The table of one step's outputs.
class StepTracer
{
public:
    StepTracer(const Schedule& schedule, const Step& step, const std::vector<ReachTable>& tables)
        : schedule_(schedule), step_(step), tables_(tables), result_(schedule.shape(step.outputs.front())),
          rank_(static_cast<int>(result_.size()))
    {
    }

    ReachTable trace() const
    {
        std::vector<ReachTable> tables = {std::visit(*this, step_.op)};
        for (size_t index = step_.ownInputs(); index < step_.inputs.size(); ++index)
            tables.push_back(input(index));
        return tables.size() == 1 ? tables[0] : combined(tables);
    }

    ReachTable operator()(const prim::Conv& op) const { return slid(input(0).merged(1, 2), op.window, result_); }
    ReachTable operator()(const prim::Pool& op) const { return slid(input(0), op.window, result_); }

    ReachTable operator()(const prim::Lrn& op) const
    {
        if (op.region == LrnRegion::AcrossChannels)
            return input(0).merged(1, 2);
        const int radius = op.size / 2, side = 2 * radius + 1;
        return slid(input(0), Window{{side, side}, {}, {}, {radius, radius}}, result_);
    }

    ReachTable operator()(const prim::MatMul&) const
    {
        return combined({input(0).merged(rank_ - 1, rank_), input(1).merged(rank_ - 2, rank_ - 1)});
    }

    ReachTable operator()(const prim::Attention&) const
    {
        std::vector<ReachTable> tables = inputs();
        for (size_t index = 0; index < tables.size(); ++index)
        {
            const bool isKeysOrValues = index == 1 || index == 2;
            tables[index] = tables[index].merged(rank_ - (isKeysOrValues ? 2 : 1), rank_);
        }
        return combined(tables);
    }

    ReachTable operator()(const prim::Softmax& op) const { return input(0).merged(op.axis, op.axis + 1); }
    ReachTable operator()(const prim::Normalize& op) const { return input(0).merged(op.first, op.last); }
    ReachTable operator()(const prim::Reduce& op) const { return input(0).merged(op.first, op.last); }
    ReachTable operator()(const prim::TopK& op) const { return input(0).merged(op.axis, op.axis + 1); }
    ReachTable operator()(const prim::Elementwise&) const { return input(0); }
    ReachTable operator()(const prim::YoloHead&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::DetectionOutput&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::GatherElements&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::Scatter&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::CumSum&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::GridSample&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::RoiAlign&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::Integer&) const { return ReachTable::everything(rank_); }
    ReachTable operator()(const prim::Suppress&) const { return ReachTable::everything(rank_); }

    ReachTable operator()(const prim::Resample& op) const
    {
        return resampled(resampled(input(0), 2, op.rows), 3, op.columns);
    }

    ReachTable operator()(const prim::Concat& op) const
    {
        const std::vector<ReachTable> parts = inputs();
        if (std::none_of(parts.begin(), parts.end(), [&](const ReachTable& part) { return part.varies(op.axis); }))
            return combined(parts);
        Shape shape(rank_, 1);
        for (int axis = 0; axis < rank_; ++axis)
            for (const ReachTable& part : parts)
                if (part.varies(axis))
                    shape[axis] = result_[axis];
        return {shape, [&](Index index) {
                    size_t part = 0;
                    for (; index[op.axis] >= inputShape(part)[op.axis]; ++part)
                        index[op.axis] -= inputShape(part)[op.axis];
                    return parts[part].at(index);
                }};
    }

    ReachTable operator()(const prim::Gather&) const
    {
        const Tensor& indices = schedule_.values[step_.inputs[1]].constant;
        if (!indices)
            return ReachTable::everything(rank_);
        return input(0).mapped(1, result_[1], [&](int position, const Line& line) {
            const int index = static_cast<int>(indices.floats()[position]);
            return line(index < 0 ? index + inputShape(0)[1] : index);
        });
    }

    ReachTable operator()(const prim::Strided& op) const
    {
        const ReachTable x = input(0);
        Shape shape(rank_, 1);
        for (int axis = 0; axis < rank_; ++axis)
            if (op.axes[axis].step != 0 && x.varies(op.axes[axis].source))
                shape[axis] = result_[axis];
        Index source;
        return {shape, [&](const Index& index) {
                    source = op.start;
                    for (int axis = 0; axis < rank_; ++axis)
                        source[op.axes[axis].source] += index[axis] * op.axes[axis].step;
                    return x.at(source);
                }};
    }

    ReachTable operator()(const prim::Reshape&) const
    {
        const ReachTable x = input(0);
        const Shape& before = inputShape(0);
        const std::vector<int> oldSteps = denseStrides(before), newSteps = denseStrides(result_);
        Shape shape(rank_, 1);
        for (int old = 0; old < static_cast<int>(before.size()); ++old)
            for (int axis = 0; axis < rank_; ++axis)
            {
                const bool outside = newSteps[axis] % (oldSteps[old] * before[old]) == 0;
                const bool inside = oldSteps[old] % (newSteps[axis] * result_[axis]) == 0;
                if (x.varies(old) && !outside && !inside)
                    shape[axis] = result_[axis];
            }
        Index source(before.size());
        return {shape, [&](const Index& index) {
                    const int offset = std::inner_product(index.begin(), index.end(), newSteps.begin(), 0);
                    for (size_t old = 0; old < before.size(); ++old)
                        source[old] = offset / oldSteps[old] % before[old];
                    return x.at(source);
                }};
    }

private:
    const Shape& inputShape(size_t index) const { return schedule_.shape(step_.inputs[index]); }

    ReachTable input(size_t index) const
    {
        const SizedValue& value = schedule_.values[step_.inputs[index]];
        return value.constant ? tableOf(value.constant, value.shape) : tables_[step_.inputs[index]];
    }

    std::vector<ReachTable> inputs() const
    {
        std::vector<ReachTable> tables;
        for (size_t index = 0; index < step_.inputs.size(); ++index)
            tables.push_back(input(index));
        return tables;
    }

    const Schedule& schedule_;
    const Step& step_;
    const std::vector<ReachTable>& tables_;
    const Shape& result_;
    int rank_;
};

} // namespace

std::vector<Reach> traceDependence(const Schedule& schedule, int axis, int resultAxis)
{
    const ValueId input = schedule.inputs.front(), output = schedule.outputs.front();
    std::vector<ReachTable> tables(schedule.values.size());
    tables[output] = ReachTable::everything(4); // stays so if the output is a constant
    Shape line(4, 1);
    line[axis] = schedule.shape(input)[axis];
    tables[input] = ReachTable(line, [&](const Index& index) { return Reach{index[axis], index[axis]}; });

    for (const Step& step : schedule.steps)
    {
        const ReachTable table = StepTracer(schedule, step, tables).trace().compacted();
        for (const ValueId value : step.outputs)
            tables[value] = table;
    }

    const ReachTable table = tables[output].merged(0, resultAxis).merged(resultAxis + 1, 4);
    std::vector<Reach> reaches;
    for (Index index(4); index[resultAxis] < schedule.shape(output)[resultAxis]; ++index[resultAxis])
        reaches.push_back(table.at(index));
    return reaches;
}

} // namespace cv::oclnet::upscaler
