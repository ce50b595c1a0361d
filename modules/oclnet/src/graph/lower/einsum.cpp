// An einsum, as matrix products from left to right.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>
#include <map>

namespace cv::oclnet::graph {

namespace {

/// The axes that "..." stands for get these labels, aligned from the right.
constexpr std::string_view unnamedAxes = "01234567";
static_assert(unnamedAxes.size() == maxRank);

/// A tensor with a label for each axis.
struct Factor
{
    ValueId value;
    std::string labels;
};

bool contains(std::string_view labels, char label)
{
    return labels.find(label) != std::string_view::npos;
}

/// The labels for which `wanted` holds, each once.
template <class Predicate>
std::string labelsWhere(std::string_view labels, Predicate wanted)
{
    std::string result;
    for (const char label : labels)
        if (wanted(label) && !contains(result, label))
            result += label;
    return result;
}

/// One operand's part of the equation, with `unnamed` axes in place of its "...".
std::string spelledOut(std::string part, int unnamed)
{
    const size_t dots = part.find("...");
    if (dots != std::string::npos)
        part.erase(dots, 3);
    if (!std::all_of(part.begin(), part.end(), [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }))
        fail("the equation must be letters, \"...\", commas and \"->\"");
    return dots == std::string::npos ? part
                                     : part.insert(dots, unnamedAxes.substr(maxRank - std::clamp(unnamed, 0, maxRank)));
}

class Contraction
{
public:
    explicit Contraction(ScheduleBuilder& builder) : builder_(builder) {}

    /// Takes the diagonal where a label repeats, and drops the axes of size 1, which is how they broadcast.
    Factor enter(ValueId x, const std::string& labels)
    {
        const Shape& shape = builder_.shape(x);
        if (labels.size() != shape.size())
            fail("the equation has ", labels.size(), " axes for an input of ", toString(shape));
        const std::vector<int> strides = denseStrides(shape);
        std::string kept;
        prim::Strided diagonal{{0}, {}};
        for (size_t axis = 0; axis < shape.size(); ++axis)
        {
            int& size = sizes_.try_emplace(labels[axis], 1).first->second;
            if (shape[axis] == 1)
                continue;
            if (size != 1 && size != shape[axis])
                fail("the equation gives one label to axes of ", size, " and ", shape[axis]);
            size = shape[axis];
            if (!contains(kept, labels[axis]))
            {
                kept += labels[axis];
                diagonal.axes.push_back({0, 0});
            }
            diagonal.axes[kept.find(labels[axis])].step += strides[axis];
        }
        if (elementCount(shapeOf(kept)) == builder_.size(x))
            return {builder_.reshape(x, shapeOf(kept)), kept};
        return {builder_.strided(builder_.reshape(x, {builder_.size(x)}), diagonal, shapeOf(kept)), kept};
    }

    /// Sums over each axis whose label is not `needed`.
    Factor summed(Factor factor, const std::string& needed)
    {
        for (int axis = 0; axis < static_cast<int>(factor.labels.size()); ++axis)
            if (!contains(needed, factor.labels[axis]))
                factor.value = builder_.reduce(ReduceKind::Sum, factor.value, axis, axis + 1);
        const std::string kept = labelsWhere(factor.labels, [&](char label) { return contains(needed, label); });
        return {builder_.reshape(factor.value, shapeOf(kept)), kept};
    }

    Factor product(Factor a, Factor b, const std::string& needed)
    {
        a = summed(a, needed + b.labels);
        b = summed(b, needed + a.labels);
        const std::string batch =
            labelsWhere(a.labels, [&](char label) { return contains(b.labels, label) && contains(needed, label); });
        const std::string depth = labelsWhere(a.labels, [&](char label) { return !contains(needed, label); });
        const std::string rows = labelsWhere(a.labels, [&](char label) { return !contains(b.labels, label); });
        const std::string columns = labelsWhere(b.labels, [&](char label) { return !contains(a.labels, label); });
        const auto matrices = [&](const Factor& factor, const std::string& down, const std::string& across) {
            Shape shape = shapeOf(batch);
            shape.insert(shape.end(), {elementCount(shapeOf(down)), elementCount(shapeOf(across))});
            return builder_.reshape(arranged(factor, batch + down + across), shape);
        };
        const ValueId left = matrices(a, rows, depth), right = matrices(b, depth, columns);
        const ValueId result =
            depth.empty() ? builder_.binary(BinaryKind::Mul, left, right) : lowerAs(MatMul{}, builder_, {left, right});
        const std::string labels = batch + rows + columns;
        return {builder_.reshape(result, shapeOf(labels)), labels};
    }

    /// With its axes in the order of `labels`, of which those that it lacks have size 1.
    ValueId arranged(const Factor& factor, const std::string& labels)
    {
        std::vector<int> order;
        for (const char label : labels)
            if (contains(factor.labels, label))
                order.push_back(static_cast<int>(factor.labels.find(label)));
        return builder_.reshape(builder_.transpose(factor.value, order), shapeOf(labels));
    }

private:
    Shape shapeOf(const std::string& labels) const
    {
        Shape shape;
        for (const char label : labels)
            shape.push_back(sizes_.at(label));
        return shape;
    }

    ScheduleBuilder& builder_;
    std::map<char, int> sizes_;
};

/// The labels of the result, from the equation's right side if it has one. `all` are those of the inputs.
std::string resultLabels(const std::optional<std::string>& rightSide, std::string all)
{
    std::sort(all.begin(), all.end());
    if (!rightSide)
        return labelsWhere(
            all, [&](char label) { return contains(unnamedAxes, label) || all.find(label) == all.rfind(label); });
    const size_t unnamed = labelsWhere(unnamedAxes, [&](char label) { return contains(all, label); }).size();
    std::string labels = spelledOut(*rightSide, static_cast<int>(unnamed));
    if (labelsWhere(labels, [&](char label) { return contains(all, label); }) != labels)
        fail("the equation's result has a label twice, or one that no input has");
    return labels;
}

} // namespace

Results lower(const Einsum& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    constexpr size_t longestEquation = 1024;
    if (op.equation.size() > longestEquation)
        fail("the equation is over the limit of ", longestEquation, " characters");
    std::string equation = op.equation;
    equation.erase(std::remove(equation.begin(), equation.end(), ' '), equation.end());
    const size_t arrow = equation.find("->");
    std::istringstream leftSide(equation.substr(0, arrow) + ",");
    in.expect(1 + std::count(equation.begin(), equation.end(), ','));

    Contraction contraction(builder);
    std::vector<Factor> factors;
    std::string all;
    for (std::string part; std::getline(leftSide, part, ',');)
    {
        const ValueId x = in[factors.size()];
        if (builder.size(x) == 0)
            fail("cannot multiply the empty tensor of ", toString(builder.shape(x)));
        const std::string labels = spelledOut(part, builder.rank(x) + 3 - static_cast<int>(part.size()));
        factors.push_back(contraction.enter(x, labels));
        all += labels;
    }
    const std::string wanted =
        resultLabels(arrow == std::string::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)), all);

    Factor result = factors[0];
    for (size_t index = 1; index < factors.size(); ++index)
    {
        std::string needed = wanted;
        for (size_t later = index + 1; later < factors.size(); ++later)
            needed += factors[later].labels;
        result = contraction.product(result, factors[index], needed);
    }
    return {contraction.arranged(contraction.summed(result, wanted), wanted)};
}

} // namespace cv::oclnet::graph
