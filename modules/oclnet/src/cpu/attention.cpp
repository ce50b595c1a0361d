// Attention, a panel of queries at a time. All is transposed, so that each query is one lane of the vectors, and the
// softmax needs no sums across them: scores = k q^T, and result^T = v^T softmax(scores).
#include "cpu/gemm.hpp"
#include "cpu/routine.hpp"
#include "cpu/vector_math.hpp"

namespace cv::oclnet::cpu {
namespace {

struct AttentionLayer : graph::prim::Attention
{
    int heads, queries, keys, depth, valueDepth;
    std::optional<StridedReader> bias; ///< of one head
    std::vector<int> biasStarts;

    size_t packedKeys() const { return packedRowsSize(keys, depth); }
    size_t packedHead() const { return packedKeys() + packedRowsSize(valueDepth, keys); }
};

/// Turns a panel of scores into e^(score - the largest), and gives each column's sum.
struct Exponentiate
{
    template <class V>
    OCLNET_INLINE static void run(float* scores, int keys, float* sums)
    {
        for (int column = 0; column < panelColumns; column += lanes<V>)
        {
            V largest = broadcast<V>(-infinity), sum = {}, lost = {};
            for (ptrdiff_t key = 0; key < keys; ++key)
                largest = larger(largest, load<V>(scores + key * panelColumns + column));
            for (ptrdiff_t key = 0; key < keys; ++key)
            {
                float* at = scores + key * panelColumns + column;
                const V weight = exponential(load<V>(at) - largest), term = weight + lost, total = sum + term;
                store(at, weight);
                lost = term - (total - sum);
                sum = total;
            }
            store(sums + column, sum);
        }
    }
};

void packHead(const AttentionLayer& layer, const Operands& operands, ptrdiff_t head)
{
    float* packed = operands.workspace + head * layer.packedHead();
    packRows(operands.inputs[1] + head * layer.keys * layer.depth, layer.keys, layer.depth, packed);
    packed += layer.packedKeys();
    const float* values = operands.inputs[2] + head * layer.keys * layer.valueDepth;
    for (int first = 0; first < layer.valueDepth; first += panelRows)
        for (int key = 0; key < layer.keys; ++key)
            for (int row = first; row < first + panelRows; ++row)
                *packed++ = row < layer.valueDepth ? values[key * layer.valueDepth + row] : 0;
}

void attend(const AttentionLayer& layer, const Operands& operands, ptrdiff_t head, Span queries)
{
    float panel[graph::prim::Attention::maxDepth * panelColumns], sums[panelColumns];
    const size_t scoreCount = size_t(layer.keys) * panelColumns;
    float *scores = threadScratch(scoreCount + layer.keys), *biasBuffer = scores + scoreCount;
    const float* packed = operands.workspace + head * layer.packedHead();
    const ptrdiff_t firstRow = head * layer.queries + queries.first;

    packTransposed(operands.inputs[0] + firstRow * layer.depth, queries.count, layer.depth, panel);
    for (int i = 0; i < layer.depth * panelColumns; ++i)
        panel[i] *= layer.scale;
    multiplyPanel(packed, layer.keys, layer.depth, panel, panelColumns, scores);
    for (int query = 0; layer.bias && query < queries.count; ++query)
    {
        const float* bias = layer.bias->read(operands.inputs[3] + layer.biasStarts[head],
                                             {(queries.first + query) * layer.keys, layer.keys}, biasBuffer);
        for (ptrdiff_t key = 0; key < layer.keys; ++key)
            scores[key * panelColumns + query] += bias[key];
    }
    vectorized<Exponentiate>(scores, layer.keys, &sums[0]);
    multiplyPanel(packed + layer.packedKeys(), layer.valueDepth, layer.keys, scores, panelColumns, panel);

    float* results = operands.outputs[0] + firstRow * layer.valueDepth;
    for (int query = 0; query < queries.count; ++query)
        for (int i = 0; i < layer.valueDepth; ++i)
            *results++ = layer.zeroesNaN && std::isnan(sums[query]) ? 0 : panel[i * panelColumns + query] / sums[query];
}

/// Where each head's bias starts.
std::vector<int> startsOf(const graph::Shape& bias, const graph::Shape& q)
{
    const std::vector<int> strides = graph::denseStrides(bias);
    std::vector<int> starts(graph::elementCount(q, 0, q.size() - 2));
    for (size_t head = 0; head < starts.size(); ++head)
        for (size_t axis = q.size() - 2, rest = head; axis-- > 0; rest /= q[axis])
            starts[head] += static_cast<int>(rest % q[axis] % bias[axis]) * strides[axis];
    return starts;
}

} // namespace

Routine prepare(const graph::prim::Attention& attention, const StepContext& step)
{
    const graph::Shape &q = step.inputs[0], &v = step.inputs[2];
    AttentionLayer layer{attention, graph::elementCount(q, 0, q.size() - 2), q.end()[-2], v.end()[-2], q.back(),
                         v.back()};
    if (step.inputs.size() > 3)
    {
        const graph::Shape& bias = step.inputs[3];
        layer.bias = broadcastReader({bias.end() - 2, bias.end()}, {layer.queries, layer.keys});
        layer.biasStarts = startsOf(bias, q);
    }
    const auto run = [layer](const Operands& operands) {
        const auto headSize = static_cast<double>(layer.packedHead());
        parallelTasks(layer.heads, headSize, [&](int head) { packHead(layer, operands, head); });
        parallelChunks(layer.heads, layer.queries, panelColumns, headSize / maxLanes,
                       [&](int head, Span queries) { attend(layer, operands, head, queries); });
    };
    return {"attention", run, layer.heads * layer.packedHead()};
}

} // namespace cv::oclnet::cpu
