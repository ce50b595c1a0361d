// For tests of Net on operations that the public layers do not offer.
#pragma once

#include "net/net_impl.hpp"
#include "net/tensors.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {

/// Its parameter is the back end.
class GraphFixture : public testing::TestWithParam<int>
{
public:
    static std::string nameOf(const testing::TestParamInfo<int>& info)
    {
        return info.param == BACKEND_CPU ? "Cpu" : "OpenCl";
    }

protected:
    graph::ValueId add(graph::Op op, std::vector<graph::ValueId> operands)
    {
        return graph.addNode("node " + std::to_string(graph.nodes.size()), "test", std::move(op), std::move(operands));
    }
    graph::ValueId list(std::vector<int64_t> values)
    {
        return graph.addConstant(graph::Tensor::ofInts(std::move(values)));
    }
    graph::ValueId real(float value) { return graph.addConstant(graph::Tensor::ofFloats({}, {value})); }

    Ptr<net::NetImpl> build() const
    {
        const auto net = makePtr<net::NetImpl>(graph);
        net->setBackend(GetParam());
        return net;
    }

    graph::Graph graph;
};

} // namespace cv::oclnet::test
