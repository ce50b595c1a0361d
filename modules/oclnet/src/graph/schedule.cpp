#include "graph/schedule.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

const char* nameOf(ReduceKind kind)
{
    switch (kind)
    {
    case ReduceKind::Sum: return "ReduceSum";
    case ReduceKind::Mean: return "ReduceMean";
    case ReduceKind::Max: return "ReduceMax";
    case ReduceKind::Min: return "ReduceMin";
    case ReduceKind::L2: return "ReduceL2";
    }
    return "?";
}

/// "3x3", with "/2" for a stride and " d2" for a dilation.
std::string describe(const Window& window)
{
    const auto part = [](const char* mark, Extent extent) {
        if (extent.y != extent.x)
            return text(mark, extent.y, "x", extent.x);
        return extent.y == 1 ? std::string() : text(mark, extent.y);
    };
    return text(window.kernel.y, "x", window.kernel.x, part("/", window.stride), part(" d", window.dilation));
}

struct Describer
{
    std::string operator()(const prim::Conv& conv) const
    {
        std::string result = "Conv " + describe(conv.window);
        if (conv.groups > 1)
            result += conv.weights.shape()[1] == 1 ? " depthwise" : text(" g", conv.groups);
        return result;
    }

    std::string operator()(const prim::Pool& pool) const
    {
        return (pool.kind == PoolKind::Max ? "MaxPool " : "AveragePool ") + describe(pool.window);
    }

    std::string operator()(const prim::Lrn& lrn) const { return text("Lrn ", lrn.size); }
    std::string operator()(const prim::MatMul&) const { return "MatMul"; }
    std::string operator()(const prim::Attention&) const { return "Attention"; }
    std::string operator()(const prim::Elementwise&) const { return ""; }
    std::string operator()(const prim::Softmax& softmax) const { return softmax.log ? "LogSoftmax" : "Softmax"; }
    std::string operator()(const prim::Normalize& norm) const { return norm.centred ? "Normalize" : "RmsNormalize"; }
    std::string operator()(const prim::Reduce& reduce) const { return nameOf(reduce.kind); }
    std::string operator()(const prim::TopK&) const { return "TopK"; }
    std::string operator()(const prim::Resample&) const { return "Resample"; }
    std::string operator()(const prim::Concat&) const { return "Concat"; }
    std::string operator()(const prim::Gather&) const { return "Gather"; }
    std::string operator()(const prim::GatherElements&) const { return "GatherElements"; }
    std::string operator()(const prim::Scatter&) const { return "Scatter"; }
    std::string operator()(const prim::CumSum&) const { return "CumSum"; }
    std::string operator()(const prim::GridSample&) const { return "GridSample"; }
    std::string operator()(const prim::RoiAlign&) const { return "RoiAlign"; }
    std::string operator()(const prim::Suppress&) const { return "Suppress"; }
    std::string operator()(const prim::Integer& op) const { return op.flagsFaults ? "Integer check" : "Integer"; }
    std::string operator()(const prim::Strided&) const { return "Strided"; }
    std::string operator()(const prim::Reshape&) const { return "Reshape"; }
    std::string operator()(const prim::YoloHead&) const { return "YoloHead"; }
    std::string operator()(const prim::DetectionOutput&) const { return "DetectionOutput on the host"; }
};

/// Counts a comparison or a function such as exp as one operation.
struct FlopCounter
{
    const Schedule& schedule;
    const Step& step;
    double inputs, outputs; ///< elements of the first of each

    double operator()(const prim::Conv& conv) const { return 2 * outputs * elementCount(conv.weights.shape(), 1); }
    double operator()(const prim::Pool& pool) const { return outputs * pool.window.kernel.y * pool.window.kernel.x; }

    double operator()(const prim::Lrn& lrn) const
    {
        const double size = lrn.size;
        return outputs * (2 * (lrn.region == LrnRegion::WithinChannel ? size * size : size) + 4);
    }

    double operator()(const prim::Resample& resample) const
    {
        const double taps = 1. * resample.rows.taps * resample.columns.taps;
        return taps == 1 ? 0 : 2 * outputs * taps;
    }

    double operator()(const prim::Attention&) const
    {
        return 2 * (inputs + outputs) * schedule.shape(step.inputs[1]).end()[-2];
    }

    double operator()(const prim::MatMul&) const { return 2 * outputs * schedule.shape(step.inputs[0]).back(); }
    double operator()(const prim::Softmax&) const { return 5 * inputs; }
    double operator()(const prim::Normalize&) const { return 5 * inputs; }
    double operator()(const prim::Reduce&) const { return inputs; }
    double operator()(const prim::TopK&) const { return inputs; }
    double operator()(const prim::Elementwise&) const { return outputs * step.epilogue.size(); }
    double operator()(const prim::Concat&) const { return 0; }
    double operator()(const prim::Gather&) const { return 0; }
    double operator()(const prim::GatherElements&) const { return 0; }
    double operator()(const prim::Scatter&) const { return 0; }
    double operator()(const prim::CumSum&) const { return inputs; }
    double operator()(const prim::GridSample&) const { return 8 * outputs; }
    double operator()(const prim::RoiAlign&) const { return 32 * outputs; }
    double operator()(const prim::Suppress&) const { return 4 * inputs; }
    double operator()(const prim::Integer&) const { return outputs; }
    double operator()(const prim::Strided&) const { return 0; }
    double operator()(const prim::Reshape&) const { return 0; }
    double operator()(const prim::YoloHead&) const { return 4 * outputs; }
    double operator()(const prim::DetectionOutput&) const { return 4 * inputs; }
};

} // namespace

bool prim::Strided::keepsOrder(const Shape& shape) const
{
    for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis)
        if (shape[axis] != 1 && (axes[axis].source != axis || axes[axis].step != 1))
            return false;
    return true;
}

std::optional<std::vector<int>> prim::Strided::asTransposition(const Shape& from, const Shape& to) const
{
    std::vector<int> order;
    for (size_t axis = 0; axis < to.size(); ++axis)
    {
        const auto [source, step] = axes[axis];
        if (to[axis] != from[source] || (to[axis] != 1 && step != 1) || std::count(order.begin(), order.end(), source))
            return std::nullopt;
        order.push_back(source);
    }
    return from.size() == to.size() ? std::optional(order) : std::nullopt;
}

bool takesEpilogue(const Primitive& op)
{
    const auto isOneOf = [&](auto... kinds) { return (std::holds_alternative<decltype(kinds)>(op) || ...); };
    return isOneOf(prim::Conv(), prim::MatMul(), prim::Softmax(), prim::Normalize(), prim::Reduce(), prim::Resample(),
                   prim::Elementwise());
}

std::vector<int> readerCounts(const Schedule& schedule)
{
    std::vector<int> counts(schedule.values.size());
    for (const Step& step : schedule.steps)
        for (const ValueId input : step.inputs)
            ++counts[input];
    for (const ValueId output : schedule.outputs)
        ++counts[output];
    return counts;
}

std::string describe(const Step& step)
{
    std::string result = std::visit(Describer{}, step.op);
    for (const Term& term : step.epilogue.terms)
        result.append(result.empty() ? "" : " +").append(term.row().title);
    return result;
}

double flopCount(const Schedule& schedule, const Step& step)
{
    const auto count = [&](ValueId value) { return 1. * elementCount(schedule.shape(value)); };
    return std::visit(FlopCounter{schedule, step, count(step.inputs[0]), count(step.outputs[0])}, step.op);
}

} // namespace cv::oclnet::graph
