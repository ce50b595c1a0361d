// What a step computes of each element of its result before it stores it.
#pragma once

#include "graph/ops.hpp"

namespace cv::oclnet::graph {

/// A function of slots: see Expression.
struct Term
{
    std::variant<Unary, Binary> function;
    int a = 0, b = 0; ///< a unary function has no b

    const Unary* unary() const { return std::get_if<Unary>(&function); }
    bool is(BinaryKind kind) const { return !unary() && std::get<Binary>(function).kind == kind; }
    bool reads(int slot) const { return a == slot || (!unary() && b == slot); }
    const Function& row() const;
    bool operator==(const Term& other) const;
};

/// A small graph of element functions. Its values lie in numbered slots: the step's own result, then the operands,
/// then a slot for each term. A term reads lower slots, and the last one is the answer. x * sigmoid(x) is
///
///     {{Unary{UnaryKind::Sigmoid}, result}, {Binary{BinaryKind::Mul}, result, term(0)}}
struct Expression
{
    static constexpr int maxOperands = 3, maxTerms = 10;
    static constexpr int result = 0, slots = 1 + maxOperands + maxTerms;
    static constexpr int operand(int index) { return 1 + index; }
    static constexpr int term(int index) { return 1 + maxOperands + index; }
    static constexpr bool isOperand(int slot) { return slot > result && slot < term(0); }

    std::vector<Term> terms; ///< none leaves the result as it is
    int operands = 0;

    int size() const { return static_cast<int>(terms.size()); }
    /// The slot of the answer.
    int last() const { return terms.empty() ? result : term(size() - 1); }
    /// Whether any of its functions has that trait. A square counts as Large.
    bool has(unsigned wanted) const;
    bool operator==(const Expression& other) const { return terms == other.terms && operands == other.operands; }
};

} // namespace cv::oclnet::graph
