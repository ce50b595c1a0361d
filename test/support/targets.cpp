#include "support/targets.hpp"

#include "base/error.hpp"
#include "cpu/engine.hpp"
#include "graph/lowering.hpp"
#include "runtime/counters.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

using graph::DataType;
using graph::Schedule;
using graph::Tensor;
using graph::ValueId;
using opencl::KernelStyle;

constexpr int guardSize = 64;
/// A NaN as a float, and no plausible result as an integer.
constexpr int poisonBits = 0x7fc0dead;

/// One row: a guard zone, the elements of a value, and another guard zone. All of it is poison.
Mat poisonedRow(const graph::SizedValue& value)
{
    Mat row(1, graph::elementCount(value.shape) + 2 * guardSize, value.type == DataType::Int ? CV_32S : CV_32F);
    Mat(row.size(), CV_32S, row.data).setTo(poisonBits);
    return row;
}

cv::Range betweenGuards(int rowLength)
{
    return {guardSize, rowLength - guardSize};
}

Mat guardedRow(const graph::SizedValue& value, const Tensor& tensor)
{
    Mat row = poisonedRow(value);
    CV_Assert(tensor.size() == betweenGuards(row.cols).size());
    if (value.type == DataType::Int)
        std::copy(tensor.ints().begin(), tensor.ints().end(), row.ptr<int>() + guardSize);
    else
        std::copy(tensor.floats().begin(), tensor.floats().end(), row.ptr<float>() + guardSize);
    return row;
}

Tensor tensorIn(const Mat& row, const graph::Shape& shape)
{
    const int *bits = row.ptr<int>(), end = row.cols - guardSize;
    EXPECT_EQ(std::count(bits, bits + guardSize, poisonBits), guardSize) << "written before an output";
    EXPECT_EQ(std::count(bits + end, bits + row.cols, poisonBits), guardSize) << "written after an output";
    if (row.depth() == CV_32S)
        return Tensor::ofInts(shape, std::vector<int64_t>(bits + guardSize, bits + end));
    return Tensor::ofFloats(shape, std::vector<float>(row.ptr<float>() + guardSize, row.ptr<float>() + end));
}

/// Runs the plan on copies of the rows as `Matrix`, and gives the output rows.
template <class Matrix, class Plan>
std::vector<Mat> runOnRows(Plan& plan, const std::vector<Mat>& inputRows, const std::vector<Mat>& outputRows)
{
    std::vector<Mat> rows = inputRows;
    rows.insert(rows.end(), outputRows.begin(), outputRows.end());
    std::vector<Matrix> parents(rows.size()), inputs, outputs;
    for (size_t i = 0; i < rows.size(); ++i)
    {
        rows[i].copyTo(parents[i]);
        (i < inputRows.size() ? inputs : outputs).push_back(parents[i].colRange(betweenGuards(rows[i].cols)));
    }
    plan.run(inputs, outputs);

    std::vector<Mat> results;
    for (size_t i = 0; i < rows.size(); ++i)
    {
        Mat after;
        parents[i].copyTo(after);
        if (i >= inputRows.size())
            results.push_back(after);
        else
            EXPECT_EQ(std::memcmp(after.data, rows[i].data, after.total() * after.elemSize()), 0)
                << "input " << i << " changed";
    }
    return results;
}

template <class Matrix, class Plan>
std::vector<Tensor> runPlan(Plan& plan, const Schedule& schedule, const std::vector<Tensor>& inputs)
{
    std::vector<Mat> inputRows, outputRows;
    inputRows.reserve(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
        inputRows.push_back(guardedRow(schedule.values[schedule.inputs[i]], inputs[i]));
    outputRows.reserve(schedule.outputs.size());
    for (const ValueId output : schedule.outputs)
        outputRows.push_back(poisonedRow(schedule.values[output]));

    plan.poison();
    std::vector<Tensor> results;
    for (const Mat& row : runOnRows<Matrix>(plan, inputRows, outputRows))
        results.push_back(tensorIn(row, schedule.shape(schedule.outputs[results.size()])));
    return results;
}

/// Sets cv::useOptimized() for a while. That also switches OpenCL, which is put back as it was.
class OptimizedScope
{
public:
    explicit OptimizedScope(bool optimized) { setUseOptimized(optimized); }
    ~OptimizedScope()
    {
        setUseOptimized(true);
        ocl::setUseOpenCL(usedOpenCL_);
    }

private:
    bool usedOpenCL_ = ocl::useOpenCL();
};

const char* nameOf(KernelStyle style)
{
    switch (style)
    {
    case KernelStyle::Native: return "Native";
    case KernelStyle::Cpu: return "Cpu";
    case KernelStyle::Gpu: return "Gpu";
    case KernelStyle::TensorCores: return "TensorCores";
    }
    return "";
}

} // namespace

std::vector<Target> cpuTargets()
{
    return {{"CPU"}, {"CPU baseline", std::nullopt, false}};
}

Target openclTarget(const opencl::PlanOptions& options)
{
    return {text("OpenCL ", options.half ? "fp16" : "fp32", ", style ", nameOf(options.style)), options};
}

std::vector<Target> allTargets()
{
    if (!openCvHasOpenCl())
        return cpuTargets();
    if (onSimulatedPhone()) // what such a device gets by itself
        return {openclTarget({false, KernelStyle::Native}), openclTarget({true, KernelStyle::Native})};
    std::vector<Target> targets = onSimulator() ? std::vector<Target>() : cpuTargets();
    targets.push_back(openclTarget({false, KernelStyle::Cpu}));
    targets.push_back(openclTarget({false, KernelStyle::Gpu}));
    if (!onSimulator())
        targets.push_back(openclTarget({true, KernelStyle::Native}));
    targets.push_back(openclTarget({true, KernelStyle::TensorCores}));
    return targets;
}

std::vector<Tensor> run(const Schedule& schedule, const std::vector<Tensor>& inputs, const Target& target)
{
    if (!target.opencl)
    {
        const OptimizedScope scope(target.optimized);
        return runPlan<Mat>(*cpu::Engine().compile(schedule), schedule, inputs);
    }
    opencl::Engine engine(runtime::Device::current());
    const std::unique_ptr<opencl::Plan> plan = engine.compile(schedule, *target.opencl);
    const runtime::Counters before = runtime::counters();
    std::vector<Tensor> results = runPlan<UMat>(*plan, schedule, inputs);
    EXPECT_TRUE(schedule.steps.empty() || (runtime::counters() - before).launches > 0) << "no kernel ran";
    return results;
}

Schedule lower(const graph::Graph& graph, const std::vector<Tensor>& inputs, bool fuse)
{
    graph::LoweringRequest request;
    request.fuse = fuse;
    for (const Tensor& input : inputs)
        request.inputs.push_back(input.shape());
    return graph::Lowering(std::make_shared<graph::Graph>(graph)).lower(request);
}

ValueId Case::input(const Tensor& tensor)
{
    inputs.push_back(tensor);
    description += text(" [", graph::toString(tensor.shape()), "]");
    return graph.addInput(text("input", inputs.size()), tensor.shape(), tensor.type());
}

ValueId Case::list(const std::vector<int>& values)
{
    return constant(Tensor::ofInts(std::vector<int64_t>(values.begin(), values.end())));
}

ValueId Case::node(graph::Op op, std::vector<ValueId> operands)
{
    return graph.addNode(text("node", graph.nodes.size()), "test", std::move(op), std::move(operands));
}

std::vector<ValueId> Case::node(graph::Op op, std::vector<ValueId> operands, int outputs)
{
    node(std::move(op), std::move(operands));
    for (int i = 1; i < outputs; ++i)
        graph.nodes.back().outputs.push_back(graph.addValue());
    return graph.nodes.back().outputs;
}

void Case::expect(ValueId value, Array answer)
{
    graph.addOutput(text("output", expected.size()), value);
    expected.push_back(std::move(answer));
}

void check(const Case& testCase, const std::vector<Target>& targets)
{
    std::string trace = testCase.description;
    const Schedule schedule = withPlace(trace, [&] { return lower(testCase.graph, testCase.inputs); });
    for (const graph::Step& step : schedule.steps)
        trace += " | " + describe(step);
    for (const Target& target : targets)
    {
        if (target.opencl) // such a test names its targets, and puts those of the CPU first
        {
            SKIP_WITHOUT_OPENCL();
        }
        const std::string place = target.name + ": " + trace;
        SCOPED_TRACE(place);
        const std::vector<Tensor> results = withPlace(place, [&] { return run(schedule, testCase.inputs, target); });
        ASSERT_EQ(results.size(), testCase.expected.size());
        for (size_t i = 0; i < results.size(); ++i)
            EXPECT_TRUE(matches(results[i], testCase.expected[i], testCase.tolerances.on(target))) << "output " << i;
    }
}

} // namespace cv::oclnet::test
