// The primitives that look along a whole axis. Long sums are kept in double precision.
#include "base/arithmetic.hpp"
#include "cpu/host.hpp"
#include "cpu/routine.hpp"
#include "cpu/row_loops.hpp"
#include "cpu/rows.hpp"
#include "cpu/transpose.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::cpu {
namespace {

using graph::BinaryKind;
using graph::ReduceKind;
using graph::UnaryKind;

constexpr int linesAtOnce = 256;

/// `width` neighbouring lines along an axis: `size` rows that are `pitch` apart.
struct Lines
{
    int size, pitch, width;
};

/// Calls body(offset of the lines, their offset once the axis is reduced, lines) on parts that cover the tensor.
template <class Body>
void parallelLines(const AxisSplit& split, const Body& body)
{
    parallelChunks(split.outer, split.inner, linesAtOnce, split.size, [&](int outer, Span inner) {
        body(split.offset(outer) + inner.first, outer * split.inner + inner.first,
             Lines{split.size, split.inner, inner.count});
    });
}

/// The largest or smallest value of each line. `results` has room for linesAtOnce values.
void extremesOf(BinaryKind kind, const float* values, const Lines& lines, float* results)
{
    if (lines.pitch > 1)
    {
        std::copy_n(values, lines.width, results);
        for (int i = 1; i < lines.size; ++i)
            combineRows(kind, results, values + i * lines.pitch, results, lines.width);
        return;
    }
    // A single dense line is folded onto its start.
    const int folded = std::min(lines.size, 4 * maxLanes);
    std::copy_n(values, folded, results);
    for (int done = folded, count = 0; done < lines.size; done += count)
    {
        count = std::min(folded, lines.size - done);
        combineRows(kind, results, values + done, results, count);
    }
    for (int i = 1; i < folded; ++i)
        results[0] = kind == BinaryKind::Max ? larger(results[0], results[i]) : smaller(results[0], results[i]);
}

struct SumLines
{
    template <class V>
    OCLNET_INLINE static void run(const float* values, Lines lines, bool squared, double* sums)
    {
        for (int line = 0; line < lines.width; line += lanes<V>)
        {
            const int count = std::min(lanes<V>, lines.width - line);
            double totals[lanes<V>] = {};
            for (int i = 0; i < lines.size; ++i)
            {
                const float* at = values + i * lines.pitch + line;
                float row[lanes<V>];
                store(row, count == lanes<V> ? load<V>(at) : loadFirst<V>(at, count));
                if (squared)
                    for (int lane = 0; lane < lanes<V>; ++lane)
                        totals[lane] += double{row[lane]} * row[lane];
                else
                    for (int lane = 0; lane < lanes<V>; ++lane)
                        totals[lane] += row[lane];
            }
            std::copy_n(totals, count, sums + line);
        }
    }
};

void sumsOf(const float* values, const Lines& lines, bool squared, double* sums)
{
    if (lines.pitch > 1)
        return vectorized<SumLines>(values, lines, squared, sums);
    const auto addSquare = [](double sum, double x) { return sum + x * x; };
    sums[0] = squared ? std::accumulate(values, values + lines.size, 0., addSquare) : sumOfRow(values, lines.size);
}

void reduceLines(ReduceKind kind, const float* values, const Lines& lines, float* results)
{
    if (kind == ReduceKind::Max || kind == ReduceKind::Min)
    {
        float extremes[linesAtOnce];
        extremesOf(kind == ReduceKind::Max ? BinaryKind::Max : BinaryKind::Min, values, lines, extremes);
        std::copy_n(extremes, lines.width, results);
        return;
    }
    double sums[linesAtOnce];
    sumsOf(values, lines, kind == ReduceKind::L2, sums);
    const double divisor = kind == ReduceKind::Mean ? lines.size : 1;
    for (int line = 0; line < lines.width; ++line)
        results[line] = static_cast<float>(kind == ReduceKind::L2 ? std::sqrt(sums[line]) : sums[line] / divisor);
}

/// results = values - operands or values * operands, with an operand for each line.
void combineLines(BinaryKind kind, const float* values, const float* operands, const Lines& lines, float* results)
{
    if (lines.pitch == 1)
    {
        const bool scales = kind == BinaryKind::Mul;
        return mapRow({UnaryKind::Affine, scales ? operands[0] : 1, scales ? 0 : -operands[0]}, values, results,
                      lines.size);
    }
    for (int i = 0; i < lines.size; ++i)
        combineRows(kind, values + i * lines.pitch, operands, results + i * lines.pitch, lines.width);
}

void softmaxOfLines(bool log, const float* values, const Lines& lines, float* results)
{
    float largest[linesAtOnce], operands[linesAtOnce];
    extremesOf(BinaryKind::Max, values, lines, largest);
    combineLines(BinaryKind::Sub, values, largest, lines, results);
    const int rows = lines.pitch == lines.width ? 1 : lines.size;
    for (int i = 0; i < rows; ++i)
        mapRow({UnaryKind::Exp}, results + i * lines.pitch, results + i * lines.pitch, lines.size / rows * lines.width);

    double sums[linesAtOnce];
    sumsOf(results, lines, false, sums);
    for (int line = 0; line < lines.width; ++line)
        operands[line] = static_cast<float>(log ? std::log(sums[line]) : 1 / sums[line]);
    if (log)
        combineLines(BinaryKind::Sub, values, largest, lines, results);
    combineLines(log ? BinaryKind::Sub : BinaryKind::Mul, results, operands, lines, results);
}

/// Rows that are too short for vectors are turned on their side, a chunk at a time.
void softmaxOfShortRows(bool log, const AxisSplit& split, const Operands& operands)
{
    parallelChunks(1, split.outer, linesAtOnce, 4. * split.size, [&](int, Span rows) {
        const float* values = operands.inputs[0] + split.offset(rows.first);
        float* results = operands.outputs[0] + split.offset(rows.first);
        const int count = rows.count * split.size;
        float *turned = threadScratch(2 * count), *turnedResults = turned + count;
        transpose(values, split.size, rows.count, split.size, turned, rows.count);
        softmaxOfLines(log, turned, {split.size, rows.count, rows.count}, turnedResults);
        transpose(turnedResults, rows.count, split.size, rows.count, results, split.size);
    });
}

/// Dense rows.
struct NormalizeRows
{
    template <class V>
    OCLNET_INLINE static void run(const graph::prim::Normalize& norm, const float* values, int rows, int size,
                                  float* results)
    {
        const double share = 1. / size;
        for (int row = 0; row < rows; ++row, values += size, results += size)
        {
            const auto mean = static_cast<float>(norm.centred ? sumOf<V>(values, size, OF_X(x)) * share : 0);
            // What rounding left of the mean matters where the mean is large against the spread.
            const double rest = norm.centred ? sumOf<V>(values, size, OF_X(x - mean)) * share : 0;
            const double squares = sumOf<V>(values, size, OF_X((x - mean) * (x - mean)));
            const double scale = 1 / std::sqrt(std::max(squares * share - rest * rest, 0.) + norm.epsilon);
            const auto factor = static_cast<float>(scale), shift = static_cast<float>(-rest * scale);
            mapVectors<V>(OF_X((x - mean) * factor + shift), results, size, values);
        }
    }
};

Routine normalizeRows(const graph::prim::Normalize& norm, const AxisSplit& split, const Epilogue& epilogue)
{
    const auto run = [=](const Operands& operands) {
        parallelChunks(1, split.outer, blocksOf(rowChunk, split.size), split.size, [&](int, Span rows) {
            const int first = split.offset(rows.first);
            vectorized<NormalizeRows>(norm, operands.inputs[0] + first, rows.count, split.size,
                                      operands.outputs[0] + first);
            epilogue.apply(operands, {first, rows.count * split.size});
        });
    };
    return {"normalize", run, 0, true};
}

void normalizeLines(const graph::prim::Normalize& norm, const float* values, const Lines& lines, float* results)
{
    float operands[linesAtOnce] = {};
    if (norm.centred)
        reduceLines(ReduceKind::Mean, values, lines, operands);
    combineLines(BinaryKind::Sub, values, operands, lines, results);
    double squares[linesAtOnce];
    sumsOf(results, lines, true, squares);
    for (int line = 0; line < lines.width; ++line)
        operands[line] = static_cast<float>(1 / std::sqrt(squares[line] / lines.size + norm.epsilon));
    combineLines(BinaryKind::Mul, results, operands, lines, results);
}

} // namespace

Routine prepare(const graph::prim::Reduce& reduce, const StepContext& step)
{
    const auto run = [reduce, split = AxisSplit(step.inputs[0], reduce.first, reduce.last)](const Operands& operands) {
        parallelLines(split, [&](int offset, int reducedOffset, const Lines& lines) {
            reduceLines(reduce.kind, operands.inputs[0] + offset, lines, operands.outputs[0] + reducedOffset);
        });
    };
    return {"reduce", run};
}

Routine prepare(const graph::prim::Softmax& softmax, const StepContext& step)
{
    const auto run = [softmax,
                      split = AxisSplit(step.inputs[0], softmax.axis, softmax.axis + 1)](const Operands& operands) {
        if (split.inner == 1 && split.size < 4 * maxLanes)
            return softmaxOfShortRows(softmax.log, split, operands);
        parallelLines(split, [&](int offset, int, const Lines& lines) {
            softmaxOfLines(softmax.log, operands.inputs[0] + offset, lines, operands.outputs[0] + offset);
        });
    };
    return {"softmax", run};
}

Routine prepare(const graph::prim::Normalize& normalize, const StepContext& step)
{
    const AxisSplit split(step.inputs[0], normalize.first, normalize.last);
    if (split.inner == 1)
        return normalizeRows(normalize, split, step.epilogue);
    const auto run = [normalize, split](const Operands& operands) {
        parallelLines(split, [&](int offset, int, const Lines& lines) {
            normalizeLines(normalize, operands.inputs[0] + offset, lines, operands.outputs[0] + offset);
        });
    };
    return {"normalize", run};
}

} // namespace cv::oclnet::cpu
