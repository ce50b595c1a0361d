#pragma once

#include "graph/baked_sizes.hpp"
#include "graph/counts/counts.hpp"
#include "graph/outputs.hpp"

#include <exception>

namespace cv::oclnet::graph {

/// One pass over the nodes of a graph, for one set of input shapes.
class Traversal
{
public:
    /// `values` are those of the inputs that are read.
    Traversal(const Graph& graph, ConstantCache& cache, const std::vector<Shape>& inputs,
              const std::vector<Tensor>& values, bool fuse);

    /// Lets an input take frames of `nchw`, which are made up to `batch`.
    void takeFrames(size_t index, const Shape& nchw, int batch);
    /// `declared`, if there, is a pass at the model's own size.
    void visit(const std::vector<const Node*>& nodes, const std::vector<Output>& wanted, const Traversal* declared);
    /// See graph::hidesChange().
    bool hidesChange() const { return hidesChange_; }
    /// Without `reports`, there is a schedule as Lowering::lower() gives it, and nothing else.
    LoweredNet finish(const std::vector<Output>& wanted, size_t stateOutputs, bool reports);

private:
    const Lowered& lowered(ValueId value);
    std::optional<NodeShapes> shapesOf(const Node& node) const;
    std::exception_ptr inheritedFailure(const Node& node);
    bool followsInputSize(ValueId value) const;
    void visit(const Node& node, const Traversal* declared);
    std::vector<Lowered> lowerPlainly(const Node& node, const std::vector<Lowered>& inputs, const Traversal* declared);
    ValueId outputValue(const Output& output, bool isState);
    void addOutputs(const std::vector<Output>& wanted, size_t stateOutputs, bool reports, LoweredNet& net);

    const Graph& graph_;
    Constants constants_;
    ScheduleBuilder builder_;
    bool fuse_, hidesChange_ = false;
    Shape picture_;
    int givenFrames_ = 0, batch_ = 0;
    std::vector<Lowered> lowered_; ///< for each value of the graph
    std::vector<ValueId> inputs_;
    std::vector<Fault> faults_;
    /// For values of the graph. With a Choose in it, a failure counts only once it reaches an output.
    std::unordered_map<ValueId, std::exception_ptr> failures_;
};

} // namespace cv::oclnet::graph
