#include "opencl/stages.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using graph::Expression;
using graph::Term;

static_assert(Expression::slots <= kernel::SLOT_LATEST);

std::string definitionOf(const Term& term)
{
    return text("INLINE floatv apply", term.row().title,
                term.unary() ? "(floatv x, float alpha, float beta)" : "(floatv a, floatv b)", " { return ",
                term.row().opencl, "; }\n");
}

/// `stage` names the Stage that has its numbers.
std::string callOf(const Term& term, const std::string& a, const std::string& b, const std::string& stage)
{
    return text("apply", term.row().title, '(', a, ", ", term.unary() ? text(stage, ".alpha, ", stage, ".beta") : b,
                ')');
}

/// Different for each function.
int numberOf(const Term& term)
{
    const graph::Unary* unary = term.unary();
    return unary ? 2 * static_cast<int>(unary->kind)
                 : 2 * static_cast<int>(std::get<graph::Binary>(term.function).kind) + 1;
}

kernel::Stage stageOf(const Term& term, int code)
{
    const graph::Unary numbers = term.unary() ? *term.unary() : graph::Unary();
    return {code, numbers.alpha, numbers.beta};
}

bool isIdentity(const Term& term)
{
    return term.unary() && term.unary()->kind == graph::UnaryKind::Identity;
}

/// An expression as statements on VALUE.
struct Statements
{
    std::string body;
    kernel::Stages numbers{};
};

Statements statementsOf(const Expression& expression, const std::vector<Access>& operands)
{
    std::vector<std::string> slots = {"VALUE"};
    for (size_t index = 0; index < Expression::maxOperands; ++index)
        slots.push_back(
            text("OPERAND(", index, ", ", index < operands.size() ? static_cast<int>(operands[index]) : 0, ')'));
    Statements result;
    for (const Term& term : expression.terms)
    {
        if (isIdentity(term))
        {
            slots.push_back(slots[term.a]);
            continue;
        }
        const int index = result.numbers.count++;
        result.numbers.stage[index] = stageOf(term, 0);
        const std::string call = callOf(term, slots[term.a], slots[term.b], text("stages->stage[", index, ']'));
        result.body += text("const floatv t", index, " = ", call, "; ");
        slots.push_back(text('t', index));
    }
    result.body = text("FOR_EACH_VALUE { ", result.body, "VALUE = ", slots[expression.last()], "; }");
    return result;
}

} // namespace

bool StageCases::shouldCompile(const Expression& expression, const std::vector<Access>& operands,
                               const Network& network) const
{
    // Each case lengthens the build. A program of its own takes a CPU device seconds, which a small net never earns
    // back. A larger one needs such a program in any case, and so is spared the other.
    constexpr int mostCases = 24, small = 1 << 13;
    return cases_.count(statementsOf(expression, operands).body) > 0 ||
           (cases_.size() < mostCases && (!network.target.buildsSlowly || network.largestResult > small));
}

kernel::Stages StageCases::compile(const Expression& expression, const std::vector<Access>& operands)
{
    for (const Term& term : expression.terms)
        if (!isIdentity(term))
            functions_.insert(definitionOf(term));
    Statements statements = statementsOf(expression, operands);
    statements.numbers.compiledCase = cases_.emplace(statements.body, cases_.size()).first->second;
    return statements.numbers;
}

int StageCases::interpretedCase(const Term& term)
{
    if (cases_.emplace("value = " + callOf(term, "a", "b", "stage"), numberOf(term)).second)
        functions_.insert(definitionOf(term));
    return numberOf(term);
}

kernel::Stages StageCases::interpret(const Expression& expression, Tier least)
{
    int tier = static_cast<int>(least);
    kernel::Stages stages{};
    for (int index = 0; index < expression.size(); ++index)
    {
        const Term& term = expression.terms[index];
        if (term.row().cost > tier)
            tier = static_cast<int>(Tier::Common);
        const int before = index == 0 ? Expression::result : Expression::term(index - 1);
        const auto field = [&](int slot) { return slot == before ? kernel::SLOT_LATEST : slot; };
        const bool keeps = std::any_of(expression.terms.begin() + index + 1, expression.terms.end(),
                                       [&](const Term& later) { return later.reads(before); });
        stages.stage[stages.count++] = stageOf(
            term, interpretedCase(term) << kernel::STAGE_FUNCTION | field(term.a) << kernel::STAGE_A |
                      field(term.unary() ? before : term.b) << kernel::STAGE_B | (keeps ? kernel::STAGE_KEEPS : 0));
    }
    if (tier <= highestCost_)
        return stages;

    highestCost_ = tier;
    for (size_t kind = 0; kind < graph::unaryFunctions().size(); ++kind)
        if (graph::unaryFunctions()[kind].cost <= tier)
            interpretedCase({graph::Unary{static_cast<graph::UnaryKind>(kind)}});
    for (size_t kind = 0; kind < graph::binaryFunctions().size(); ++kind)
        if (graph::binaryFunctions()[kind].cost <= tier)
            interpretedCase({graph::Binary{static_cast<graph::BinaryKind>(kind)}});
    return stages;
}

std::string StageCases::source() const
{
    std::string source;
    for (const std::string& function : functions_)
        source += function;
    source += "#define STAGE_CASES";
    for (const auto& [body, number] : cases_)
        source += text(" \\\n    case ", number, ": ", body, "; break;");
    return source + '\n';
}

} // namespace cv::oclnet::opencl
