#include "opencl/product/output.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using graph::BinaryKind;
using graph::Expression;

std::optional<View> tryAsMap(const View& matrices)
{
    const Shape& shape = matrices.shape;
    const auto three =
        matrices.reshaped({graph::elementCount(shape, 0, shape.size() - 2), 1, shape.end()[-2], shape.back()});
    return three ? std::optional(three->transposed({0, 3, 1, 2})) : std::nullopt;
}

MemoryArgument packBias(Builder& builder, const graph::Tensor& bias)
{
    return builder.constant(text("biases ", bias.id()), [bias] {
        std::vector<float> padded = bias.floats();
        padded.resize(padTo(padded.size(), channelAlignment));
        return Mat(padded, true);
    });
}

/// Whether the epilogue starts by adding its first operand, which may then as well come before the products.
bool startsWithResidual(const ProductOutput& output, Access element)
{
    const std::vector<graph::Term>& terms = output.epilogue.terms;
    const auto readsResult = [](const graph::Term& term) { return term.reads(Expression::result); };
    return !output.pooled && !output.accesses.empty() && output.accesses[0] == element &&
           terms[0].is(BinaryKind::Add) && terms[0].reads(Expression::operand(0)) && readsResult(terms[0]) &&
           std::none_of(terms.begin() + 1, terms.end(), readsResult);
}

/// Makes one run of all rows where each matrix allows it, so that kernels for CPU devices go through them in one loop.
void joinRuns(kernel::Epilogue& epilogue, int runs)
{
    const int run = epilogue.run.value;
    kernel::Epilogue joined = epilogue;
    bool even = true;
    const auto join = [&](kernel::Rows& rows) {
        rows.rowStride = run == 1 ? rows.runStride : rows.rowStride;
        even = even && rows.runStride == int64_t{rows.rowStride} * run;
    };
    join(joined.dst);
    std::for_each(std::begin(joined.operands), std::end(joined.operands), join);
    joined.run = divisor(run * runs);
    if (even)
        epilogue = joined;
}

/// With these, most networks and sizes share one program.
void addCommonCases(StageCases& cases)
{
    cases.compile({});
    for (const auto kind : {graph::UnaryKind::Relu, graph::UnaryKind::LeakyRelu, graph::UnaryKind::Clip})
        cases.compile({{{graph::Unary{kind}}}});
}

} // namespace

std::optional<kernel::Rows> rowsOf(const View& map)
{
    const Shape& size = map.shape;
    const View pixels{map.storage, map.type, 0, {size[2], size[3]}, {map.strides[2], map.strides[3]}};
    const auto run = pixels.reshaped({size[2] * size[3]});
    return run ? std::optional(kernel::Rows{size[0] > 1 ? map.strides[0] : 0, run->strides[0]}) : std::nullopt;
}

View asMap(Builder& builder, const View& matrices)
{
    if (const auto map = tryAsMap(matrices))
        return *map;
    const View tidy = builder.allocate(matrices.shape, matrices.type, static_cast<int>(matrices.shape.size()) - 1);
    builder.copy(matrices, tidy);
    return *tryAsMap(tidy);
}

void ProductOutput::addOperand(Builder& builder, View operand)
{
    const Shape varies = operand.withoutRepeats().shape;
    const bool byRow = varies[1] == 1;
    if (byRow)
        operand.shape[1] = 1;
    else
        operand = builder.asVectors(operand, 1, operand.type);
    if (!rowsOf(operand) || (byRow && operand.type != ElementType::Float))
    {
        const View even = byRow ? builder.dense(operand.shape, ElementType::Float)
                                : builder.channelsLast(operand.shape, operand.type);
        builder.copy(operand, even);
        operand = even;
    }
    const bool byChannel = graph::elementCount(varies) == varies[1];
    accesses.push_back(byRow                               ? Access::Row
                       : operand.type == ElementType::Half ? Access::Half
                       : byChannel                         ? Access::Channel
                                                           : Access::Float);
    operands.push_back(std::move(operand));
}

ProductOutput outputOf(Builder& builder, const Step& step, bool isMap, const Step* pool)
{
    const auto* conv = std::get_if<prim::Conv>(&step.op);
    const ValueId result = (pool ? *pool : step).outputs[0];
    const auto suits = [&](const View& view) {
        return (!pool || view.type == builder.type(result)) &&
               (isMap ? rowsOf(view).has_value() : tryAsMap(view).has_value());
    };
    const View dst = builder.createVectors(result, isMap ? 1 : builder.network().rank(result) - 1, suits);
    ProductOutput output{isMap ? dst : asMap(builder, dst), conv ? conv->bias : graph::Tensor(), step.epilogue};
    output.pooled = pool != nullptr;
    for (int index = 0; index < step.epilogue.operands; ++index)
    {
        const View operand = builder.read(step.operand(index)).broadcast(builder.shape(step.outputs[0]));
        output.addOperand(builder, isMap ? operand : asMap(builder, operand));
    }
    return output;
}

ProductOutput outputOf(Builder& builder, const ProductSteps& steps)
{
    return outputOf(builder, *steps.main, steps.main->is<prim::Conv>(), steps.pool);
}

runtime::ProgramSpec partProgram(const Target& target, const char* file, int width, bool half, bool pooled)
{
    return target.program(file, width).define("HALF", half).define("POOLED", pooled);
}

void appendOutput(Builder& builder, Launch& launch, const View& src, const ProductOutput& output, bool half)
{
    const View& dst = output.dst;
    kernel::Epilogue epilogue{dst.shape[1], dst.type == ElementType::Float && (!output.pooled || !output.bias),
                              startsWithResidual(output, half ? Access::Half : Access::Float),
                              divisor(dst.shape[2] * dst.shape[3]), *rowsOf(dst)};
    Expression rest = output.epilogue;
    if (epilogue.addsFirst)
        rest.terms[0] = {graph::Unary{graph::UnaryKind::Identity}, Expression::result};

    const Target& target = builder.target();
    StageCases& cases = builder.casesOf(launch);
    if (target.buildsSlowly)
        addCommonCases(cases);
    // An emulated chain is slow whatever its epilogues, and its layers need the same program.
    const bool emulatedChain = launch.chained && target.emulatedTensorCores;
    if (output.alwaysCompiled || (!emulatedChain && cases.shouldCompile(rest, output.accesses, builder.network())))
        epilogue.stages = cases.compile(rest, output.accesses);
    else
    {
        launch.program.define("INTERPRETED", 1);
        epilogue.stages = builder.casesOf(launch).interpret(rest, Tier::Common);
    }

    builder.append(launch, Builder::Beside{dst, src});
    for (size_t index = 0; index < kernel::MAX_OPERANDS; ++index)
    {
        const bool there = index < output.operands.size();
        builder.append(launch, Builder::Beside{there ? output.operands[index] : src, src});
        epilogue.operands[index] = there ? *rowsOf(output.operands[index]) : kernel::Rows{};
        epilogue.accesses[index] = there ? static_cast<int>(output.accesses[index]) : kernel::ACCESS_NONE;
    }
    if (target.cpu)
        joinRuns(epilogue, dst.shape[0]);
    builder.append(launch, output.bias ? packBias(builder, output.bias) : MemoryArgument(), epilogue);
}

} // namespace cv::oclnet::opencl
