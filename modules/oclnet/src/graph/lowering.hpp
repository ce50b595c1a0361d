#pragma once

#include "graph/outputs.hpp"

namespace cv::oclnet::graph {

struct LoweringRequest
{
    std::vector<Shape> inputs;        ///< one for each input of the graph
    std::vector<std::string> outputs; ///< names; empty for the graph's own outputs
    bool fuse = true;                 ///< off, every node keeps steps of its own
    bool half = false;                ///< for a plan in half precision, where quantised activations are not rounded
    bool halfSums = false;            ///< for one that may also sum in half; the schedule is the same
    std::vector<Tensor> values;       ///< for each input, or empty. Those of Lowering::inputsToRead() must be there
    /// The input that takes frames. Its entry in `inputs` is then NCHW and the schedule takes floats, whatever the
    /// model's own layout, type and batch.
    std::optional<size_t> frameInput;
    size_t stateOutputs = 0; ///< how many of the last outputs go back in, and so keep the model's own batch
};

bool haveSameValues(const Tensor& a, const Tensor& b);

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
    /// For each input, whether schedules are made for its values, as for a Resize's scales.
    const std::vector<bool>& inputsToRead() const;
    /// Whether both get the same schedule.
    bool areAlike(const LoweringRequest& a, const LoweringRequest& b) const;
    /// A failure names the file, the node and the cause.
    LoweredNet lowerNet(const LoweringRequest& request) const;
    /// The schedule alone, with no report: its outputs are at capacity, none is bytes, and nothing is checked.
    Schedule lower(const LoweringRequest& request) const;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

} // namespace cv::oclnet::graph
