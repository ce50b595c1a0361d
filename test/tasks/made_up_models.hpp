// Models whose outputs are known, for what the tasks make of them.
#pragma once

#include "graph/metadata.hpp"
#include "net/net_impl.hpp"
#include "support/device.hpp"

#include <map>
#include <opencv2/oclnet/tasks.hpp>

namespace cv::oclnet::test {

/// Zeros of this shape, or another filling, with some values from each of some flat positions on.
inline Mat tensorWith(const std::vector<int>& shape, const std::map<int, std::vector<float>>& runs, float filling = 0)
{
    Mat tensor(shape, CV_32F, Scalar(filling));
    for (const auto& [start, values] : runs)
        std::copy(values.begin(), values.end(), tensor.ptr<float>() + start);
    return tensor;
}

inline float logit(float probability)
{
    return std::log(probability / (1 - probability));
}

/// A graph as an exporter leaves it, with a name for every tensor. What it gives does not depend on the picture.
class MadeUpModel
{
public:
    explicit MadeUpModel(Size input = {64, 32})
    {
        graph.format = "ONNX";
        x = graph.addInput("x", graph::Shape{1, 3, input.height, input.width});
        zero_ = add(graph::Unary{graph::UnaryKind::Affine}, {add(graph::Reduce{graph::ReduceKind::Max, false}, {x})});
    }

    graph::ValueId add(graph::Op op, std::vector<graph::ValueId> inputs)
    {
        const std::string name = "n" + std::to_string(graph.nodes.size());
        return graph.names[name] = graph.addNode(name, "layer", std::move(op), std::move(inputs));
    }

    /// These values, as if from a linear layer, or from the last step of a decoding.
    graph::ValueId linear(const Mat& values)
    {
        return add(graph::Binary{graph::BinaryKind::Add}, {constant(values), zero_});
    }
    graph::ValueId decoded(const Mat& values)
    {
        return add(graph::Binary{graph::BinaryKind::Sub}, {constant(values), zero_});
    }

    /// These values, from a sigmoid.
    graph::ValueId squashed(const Mat& probabilities)
    {
        Mat logits = probabilities.clone();
        std::for_each(logits.ptr<float>(), logits.ptr<float>() + logits.total(),
                      [](float& value) { value = logit(std::clamp(value, 1e-6f, 1 - 1e-6f)); });
        return add(graph::Unary{graph::UnaryKind::Sigmoid}, {linear(logits)});
    }

    graph::ValueId joined(int axis, std::vector<graph::ValueId> parts)
    {
        return add(graph::Concat{axis}, std::move(parts));
    }
    graph::ValueId integers(const Mat& values) { return add(graph::Cast{graph::DataType::Int}, {decoded(values)}); }

    MadeUpModel& gives(const std::string& name, graph::ValueId value)
    {
        graph.addOutput(name, value);
        return *this;
    }

    /// As the tasks that give maps need it.
    MadeUpModel& statesItsPixels()
    {
        const graph::metadata::Writer writer(graph, graph::metadata::ownFile);
        writer.set(graph::metadata::rgb, 0);
        writer.setList(graph::metadata::scale, {1});
        return *this;
    }

    Ptr<Net> on(int backend) const
    {
        const auto net = makePtr<net::NetImpl>(graph);
        net->setBackend(backend);
        return net;
    }

    graph::Graph graph;
    graph::ValueId x;

private:
    graph::ValueId constant(const Mat& values)
    {
        const auto* first = values.ptr<float>();
        return graph.addConstant(
            graph::Tensor::ofFloats({values.size.p, values.size.p + values.dims}, {first, first + values.total()}));
    }

    graph::ValueId zero_;
};

/// The parameter is the back end.
#define ON_EACH_BACKEND(Suite)                                                                                         \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(backends()),                                                   \
                             [](const auto& backend) { return backend.param == BACKEND_CPU ? "Cpu" : "OpenCL"; })

} // namespace cv::oclnet::test
