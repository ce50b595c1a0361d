#pragma once

#include "graph/schedule.hpp"

namespace cv::oclnet::graph {

struct LoweringRequest
{
    std::vector<Shape> inputs;        ///< one for each input of the graph
    std::vector<std::string> outputs; ///< names; empty for the graph's own outputs
    bool fuse = true;                 ///< off, every node keeps steps of its own
};

/// Turns a graph into schedules: checks it, infers shapes, folds constants and shape arithmetic, fuses, and drops what
/// the outputs do not need. Any number of threads may share one.
///
/// Weights that it derives (a batch norm folded in, a transposed matrix) are kept, so that they have the same
/// Tensor::id() in every schedule and a back end packs them once.
class Lowering
{
public:
    explicit Lowering(std::shared_ptr<const Graph> graph);
    ~Lowering();

    const Graph& graph() const;
    /// A failure names the file, the node and the cause.
    Schedule lower(const LoweringRequest& request) const;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

} // namespace cv::oclnet::graph
