#pragma once

#include "graph/graph.hpp"

#include <functional>
#include <mutex>
#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::net {

using Values = std::vector<graph::ValueId>;

/// Appends the nodes of one layer to a graph, all under the layer's name.
struct LayerNodes
{
    graph::Graph& graph;
    const std::string &name, &kind;

    /// The node reads `operands`, and then `constants`.
    graph::ValueId add(graph::Op op, Values operands, const std::vector<graph::Tensor>& constants = {}) const;
};

/// How a layer becomes nodes.
struct Recipe
{
    static constexpr size_t anyCount = 0;

    std::string kind;
    size_t inputCount = 1, resultCount = 1;
    std::function<Values(const LayerNodes& nodes, const Values& inputs)> write;

    void checkInputCount(size_t count) const;
    std::vector<std::string> resultNames(const std::string& layer) const;
    /// The results take the place of the operands among the graph's outputs.
    void appendTo(graph::Graph& graph, const std::string& layer, const Values& operands) const;
};

/// A layer that runs alone is a net of one layer.
class LayerImpl final : public Layer
{
public:
    explicit LayerImpl(Recipe recipe) : recipe_(std::move(recipe)) {}

    const Recipe& recipe() const { return recipe_; }
    void forward(InputArrayOfArrays src, OutputArrayOfArrays dst) override;
    String getDefaultName() const override { return "oclnet_layer"; }
    void write(FileStorage& storage) const override;

private:
    Recipe recipe_;
    std::mutex mutex_;
    Ptr<Net> net_;
    size_t netInputs_ = 0;
};

} // namespace cv::oclnet::net
