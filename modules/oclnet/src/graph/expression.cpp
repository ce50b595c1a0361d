#include "graph/expression.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

const Function& Term::row() const
{
    return std::visit([](const auto& which) -> const Function& { return functionOf(which.kind); }, function);
}

bool Term::operator==(const Term& other) const
{
    if (&row() != &other.row() || a != other.a)
        return false;
    return unary() ? unary()->alpha == other.unary()->alpha && unary()->beta == other.unary()->beta : b == other.b;
}

bool Expression::has(unsigned wanted) const
{
    return std::any_of(terms.begin(), terms.end(), [&](const Term& one) {
        const bool squares = one.is(BinaryKind::Mul) && one.a == one.b;
        return one.row().has(wanted) || (squares && (wanted & trait::Large) != 0);
    });
}

} // namespace cv::oclnet::graph
