// Attention, a panel of queries at a time. All is transposed, so that each query is one lane of the vectors, and the
// softmax needs no sums across them: scores = k q^T, and result^T = v^T softmax(scores).
#include "base/arithmetic.hpp"
#include "cpu/gemm.hpp"
#include "cpu/routine.hpp"
#include "cpu/rows.hpp"
#include "cpu/transpose.hpp"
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
    /// Beyond that many, what rounding has lost is carried along.
    static constexpr int keysInPlainSum = 16;

    template <class V>
    OCLNET_INLINE static void run(float* scores, int keys, float* sums)
    {
        for (int column = 0; column < panelColumns; column += lanes<V>)
        {
            // A NaN that this passes over still reaches the sum.
            V largest = broadcast<V>(-infinity), sum = {}, lost = {};
            for (ptrdiff_t key = 0; key < keys; ++key)
            {
                const V score = load<V>(scores + key * panelColumns + column);
                largest = ifLess(largest, score, score, largest);
            }
            for (ptrdiff_t first = 0; first < keys; first += keysInPlainSum)
            {
                V term = lost;
                for (ptrdiff_t key = first; key < std::min<ptrdiff_t>(first + keysInPlainSum, keys); ++key)
                {
                    float* at = scores + key * panelColumns + column;
                    const V weight = decay(load<V>(at) - largest);
                    store(at, weight);
                    term += weight;
                }
                const V total = sum + term;
                lost = term - (total - sum);
                sum = total;
            }
            store(sums + column, sum);
        }
    }
};

/// Divides each column of a panel by its sum.
struct DivideColumns
{
    template <class V>
    OCLNET_INLINE static void run(float* panel, int rows, const float* sums, bool zeroesNaN)
    {
        for (int column = 0; column < panelColumns; column += lanes<V>)
        {
            const V sum = load<V>(sums + column), tested = zeroesNaN ? sum : V{};
            for (int at = column; at < rows * panelColumns; at += panelColumns)
                store(panel + at, ifEqual(tested, tested, load<V>(panel + at) / sum, V{}));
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
    {
        const int present = std::min(panelRows, layer.valueDepth - first);
        for (int key = 0; key < layer.keys; ++key, packed += panelRows)
        {
            const float* row = values + key * layer.valueDepth + first;
            if (present == panelRows)
                std::memcpy(packed, row, sizeof(float[panelRows]));
            else
                for (int i = 0; i < panelRows; ++i)
                    packed[i] = i < present ? row[i] : 0;
        }
    }
}

void attend(const AttentionLayer& layer, const Operands& operands, ptrdiff_t head, Span queries)
{
    float panel[padTo(graph::prim::Attention::maxDepth, panelRows) * panelColumns], sums[panelColumns];
    const size_t scoreCount = padTo<size_t>(layer.keys, panelRows) * panelColumns;
    float *scores = threadScratch(scoreCount + layer.keys), *biasBuffer = scores + scoreCount;
    const float* packed = operands.workspace + head * layer.packedHead();
    const ptrdiff_t firstRow = head * layer.queries + queries.first;

    packTransposed(operands.inputs[0] + firstRow * layer.depth, queries.count, layer.depth, panel);
    mapRow({graph::UnaryKind::Affine, layer.scale, 0}, panel, panel, layer.depth * panelColumns);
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
    vectorized<DivideColumns>(&panel[0], layer.valueDepth, &sums[0], layer.zeroesNaN);
    transpose(panel, panelColumns, layer.valueDepth, queries.count, operands.outputs[0] + firstRow * layer.valueDepth,
              layer.valueDepth);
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
