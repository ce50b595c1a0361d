#include "import/common/node_writer.hpp"

#include "base/error.hpp"

namespace cv::oclnet::importers {

using namespace graph;

NodeWriter::NodeWriter(Graph& graph, std::string name, std::string kind)
    : graph_(graph), name_(std::move(name)), kind_(std::move(kind))
{
}

ValueId NodeWriter::add(Op op, std::vector<ValueId> operands)
{
    if (graph_.nodes.size() == maxNodes)
        fail("takes the model over the limit of ", maxNodes, " nodes");
    const ValueId result = graph_.addNode(name_, kind_, std::move(op), std::move(operands));
    graph_.nodes.back().precision = precision_;
    return result;
}

ValueId NodeWriter::unary(ValueId x, UnaryKind kind, float alpha, float beta)
{
    return kind == UnaryKind::Identity ? x : add(Unary{kind, alpha, beta}, {x});
}

ValueId NodeWriter::binary(BinaryKind kind, ValueId a, ValueId b)
{
    return add(Binary{kind}, {a, b});
}

ValueId NodeWriter::affine(ValueId x, float scale, float shift)
{
    return scale == 1 && shift == 0 ? x : unary(x, UnaryKind::Affine, scale, shift);
}

ValueId NodeWriter::reshape(ValueId x, std::vector<int64_t> shape)
{
    return add(Reshape{}, {x, integers(std::move(shape))});
}

ValueId NodeWriter::slice(ValueId x, int axis, int start, int end, int step)
{
    return add(Slice{}, {x, integers({start}), integers({end}), integers({axis}), integers({step})});
}

std::vector<ValueId> NodeWriter::split(ValueId x, int axis, size_t parts)
{
    add(Split{axis}, {x});
    std::vector<ValueId>& outputs = graph_.nodes.back().outputs;
    while (outputs.size() < parts)
        outputs.push_back(graph_.addValue());
    return outputs;
}

ValueId NodeWriter::constant(Tensor tensor)
{
    return graph_.addConstant(std::move(tensor));
}

ValueId NodeWriter::integers(std::vector<int64_t> values)
{
    return constant(Tensor::ofInts(std::move(values)));
}

Shape shapeAfter(const Window& window, const Shape& input, int channels)
{
    const auto cells = [&](int64_t size, int pads, int kernel, int stride, int dilation) {
        const int64_t room = size + pads - (int64_t{kernel - 1} * dilation + 1);
        if (room < 0)
            fail("a window of ", window.kernel.y, "x", window.kernel.x, " does not fit the input, ", toString(input));
        return checkedSize(room / stride + 1);
    };
    const auto& [kernel, stride, dilation, pads] = window;
    return {input[0], channels, cells(input[2], pads.top + pads.bottom, kernel.y, stride.y, dilation.y),
            cells(input[3], pads.left + pads.right, kernel.x, stride.x, dilation.x)};
}

int checkedSize(int64_t size)
{
    if (size < 1 || size > maxElements)
        fail("the result would have a size of ", size, "; the limits are 1 and ", maxElements);
    return static_cast<int>(size);
}

} // namespace cv::oclnet::importers
