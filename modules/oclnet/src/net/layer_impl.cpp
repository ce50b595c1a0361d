#include "net/layer_impl.hpp"

#include "base/error.hpp"
#include "net/net_impl.hpp"

namespace cv::oclnet::net {

graph::ValueId LayerNodes::add(graph::Op op, Values operands, const std::vector<graph::Tensor>& constants) const
{
    for (const graph::Tensor& constant : constants)
        operands.push_back(constant ? graph.addConstant(constant) : graph::noValue);
    return graph.addNode(name, kind, std::move(op), std::move(operands));
}

void Recipe::checkInputCount(size_t count) const
{
    if (inputCount != anyCount && count != inputCount)
        fail(kind, " reads ", inputCount, " tensor(s), not ", count);
}

std::vector<std::string> Recipe::resultNames(const std::string& layer) const
{
    std::vector<std::string> names(resultCount, layer);
    if (resultCount > 1)
        for (size_t index = 0; index < resultCount; ++index)
            names[index] += text(":", index);
    return names;
}

void Recipe::appendTo(graph::Graph& graph, const std::string& layer, const Values& operands) const
{
    const Values results = write({graph, layer, kind}, operands);
    const auto isRead = [&](const graph::Output& output) {
        return std::find(operands.begin(), operands.end(), output.value) != operands.end();
    };
    graph.outputs.erase(std::remove_if(graph.outputs.begin(), graph.outputs.end(), isRead), graph.outputs.end());
    const std::vector<std::string> names = resultNames(layer);
    for (size_t index = 0; index < results.size(); ++index)
        graph.addOutput(names[index], results[index]);
}

void LayerImpl::forward(InputArrayOfArrays src, OutputArrayOfArrays dst)
{
    const size_t count = unpack(src, "src").size();
    recipe_.checkInputCount(count);

    const std::lock_guard lock(mutex_);
    if (count != netInputs_)
    {
        graph::Graph graph;
        Values operands;
        for (size_t index = 0; index < count; ++index)
            operands.push_back(graph.addInput(count > 1 ? text("src[", index, "]") : "src", std::nullopt));
        recipe_.appendTo(graph, recipe_.kind, operands);
        net_ = makePtr<NetImpl>(graph);
        netInputs_ = count;
    }
    net_->setBackend(src.isUMat() || src.isUMatVector() ? BACKEND_AUTO : BACKEND_CPU);
    net_->forward(src, dst);
}

void LayerImpl::write(FileStorage& /*storage*/) const
{
    fail("a Layer cannot be saved alone; add it to a Net, and save that");
}

} // namespace cv::oclnet::net
