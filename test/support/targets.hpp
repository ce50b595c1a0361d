// Runs graphs on each of the ways that the library has to run them, and holds the results against right answers.
#pragma once

#include "opencl/engine.hpp"
#include "support/arrays.hpp"

namespace cv::oclnet::test {

struct TestTarget
{
    std::string name;
    std::optional<opencl::PlanOptions> opencl; ///< none for the CPU path
    bool optimized = true;                     ///< for cv::setUseOptimized()
    int lanes = 16;                            ///< the most that the CPU path may use

    bool half() const { return opencl && opencl->half; }
};

/// The CPU path with each width of vectors that the host has, the widest first.
std::vector<TestTarget> cpuTargets();
TestTarget openclTarget(const opencl::PlanOptions& options);
/// What a GPU without a matrix unit gets in half precision. It is emulated on a device that cannot compute in half.
opencl::PlanOptions halfPairs();
/// With every layer in a chain that can be.
TestTarget chainedTarget();
/// The CPU path, and OpenCL with each style of kernel in single and half precision. Under the simulator, only OpenCL.
std::vector<TestTarget> allTargets();

/// Each array, and on OpenCL each intermediate tensor, lies between guard zones of NaN, and all but the inputs start
/// so. The test fails if a guard or an input changes, or if a target that should launch kernels launches none.
std::vector<graph::Tensor> run(const graph::Schedule& schedule, const std::vector<graph::Tensor>& inputs,
                               const TestTarget& target);

graph::Schedule lower(const graph::Graph& graph, const std::vector<graph::Tensor>& inputs, bool fuse = true);

/// Tolerances for a Bound. Half precision rounds to 5e-4, and does so to operands, weights and results.
struct Tolerances
{
    double single = 1e-5, half = 3e-3;
    double scale = 1;

    Bound on(const TestTarget& target) const { return {target.half() ? half : single, scale}; }
};

/// For operations that only choose among values: nothing but storage in half precision may change one.
constexpr Tolerances exact = {0, 5e-4, 1e-4};

/// A graph with its inputs and the right answers.
struct Case
{
    std::string description;
    graph::Graph graph;
    std::vector<graph::Tensor> inputs;
    std::vector<Array> expected;
    Tolerances tolerances;

    graph::ValueId input(const graph::Tensor& tensor);
    graph::ValueId constant(const graph::Tensor& tensor) { return graph.addConstant(tensor); }
    /// A constant list of integers.
    graph::ValueId list(const std::vector<int>& values);
    graph::ValueId node(graph::Op op, std::vector<graph::ValueId> operands);
    std::vector<graph::ValueId> node(graph::Op op, std::vector<graph::ValueId> operands, int outputs);
    /// Makes the value an output.
    void expect(graph::ValueId value, Array answer);
};

/// As run(), with the schedule stacked for three frames: the first input is the one at `place`, among two others.
std::vector<graph::Tensor> runStacked(const graph::Schedule& schedule, std::vector<graph::Tensor> inputs,
                                      const TestTarget& target, int place);

/// Fails the test unless each target gives the right answers. If the first is the CPU path, it runs stacked too.
void check(const Case& testCase, const std::vector<TestTarget>& targets = allTargets());

} // namespace cv::oclnet::test
