#include "graph/schedule.hpp"

#include "base/error.hpp"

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
        if (conv.residual == prim::Residual::BeforeActivation)
            result += " +Add";
        if (conv.activation.kind != UnaryKind::Identity)
            result += text(" +", conv.slopes ? "PRelu" : functionOf(conv.activation.kind).title);
        if (conv.residual == prim::Residual::AfterActivation)
            result += " +Add";
        return result;
    }

    std::string operator()(const prim::Elementwise& chain) const
    {
        std::string result;
        for (const prim::Stage& stage : chain.stages)
            result +=
                text(result.empty() ? "" : " +",
                     std::visit([](const auto& function) { return functionOf(function.kind).title; }, stage.function));
        return result;
    }

    std::string operator()(const prim::Pool& pool) const
    {
        return (pool.kind == PoolKind::Max ? "MaxPool " : "AveragePool ") + describe(pool.window);
    }

    std::string operator()(const prim::Lrn& lrn) const { return text("Lrn ", lrn.size); }
    std::string operator()(const prim::MatMul&) const { return "MatMul"; }
    std::string operator()(const prim::Softmax& softmax) const { return softmax.log ? "LogSoftmax" : "Softmax"; }
    std::string operator()(const prim::Normalize&) const { return "Normalize"; }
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
    std::string operator()(const prim::Strided&) const { return "Strided"; }
    std::string operator()(const prim::Reshape&) const { return "Reshape"; }
    std::string operator()(const prim::YoloHead&) const { return "YoloHead"; }
    std::string operator()(const prim::DetectionOutput&) const { return "DetectionOutput on the host"; }
};

/// Counts a comparison or a function such as exp as one operation.
struct FlopCounter
{
    const Shape& input;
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

    double operator()(const prim::MatMul&) const { return 2 * outputs * input.back(); }
    double operator()(const prim::Softmax&) const { return 5 * inputs; }
    double operator()(const prim::Normalize&) const { return 5 * inputs; }
    double operator()(const prim::Reduce&) const { return inputs; }
    double operator()(const prim::TopK&) const { return inputs; }
    double operator()(const prim::Elementwise& chain) const { return outputs * static_cast<int>(chain.stages.size()); }
    double operator()(const prim::Concat&) const { return 0; }
    double operator()(const prim::Gather&) const { return 0; }
    double operator()(const prim::GatherElements&) const { return 0; }
    double operator()(const prim::Scatter&) const { return 0; }
    double operator()(const prim::CumSum&) const { return inputs; }
    double operator()(const prim::GridSample&) const { return 8 * outputs; }
    double operator()(const prim::RoiAlign&) const { return 32 * outputs; }
    double operator()(const prim::Suppress&) const { return 4 * inputs; }
    double operator()(const prim::Strided&) const { return 0; }
    double operator()(const prim::Reshape&) const { return 0; }
    double operator()(const prim::YoloHead&) const { return 4 * outputs; }
    double operator()(const prim::DetectionOutput&) const { return 4 * inputs; }
};

} // namespace

std::string describe(const Step& step)
{
    return std::visit(Describer{}, step.op);
}

double flopCount(const Schedule& schedule, const Step& step)
{
    const Shape& input = schedule.shape(step.inputs[0]);
    return std::visit(FlopCounter{input, 1. * elementCount(input), 1. * elementCount(schedule.shape(step.outputs[0]))},
                      step.op);
}

} // namespace cv::oclnet::graph
