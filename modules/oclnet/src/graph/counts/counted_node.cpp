#include "graph/counts/counted_node.hpp"

#include "base/error.hpp"
#include "graph/inputs.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cv::oclnet::graph {

std::vector<ValueId> CountedNode::valuesAtCapacity() const
{
    std::vector<ValueId> values;
    values.reserve(in.size());
    for (const Lowered& input : in)
        values.push_back(input.isVariable() && needOf(node_.op, values.size()) == Need::Setting ? input.most
                                                                                                : input.value);
    return values;
}

NodeInputs CountedNode::operands() const
{
    return {builder, valuesAtCapacity(), node_.outputs.size(), noPicture_};
}

Results CountedNode::lowerOn(const std::vector<ValueId>& values) const
{
    const NodeInputs operands(builder, values, node_.outputs.size(), noPicture_);
    return std::visit([&](const auto& op) { return lower(op, builder, operands); }, node_.op);
}

Results CountedNode::atCapacity() const
{
    return lowerOn(valuesAtCapacity());
}

std::optional<CountedNode::Outputs> CountedNode::asArithmetic() const
{
    std::vector<ValueId> most, least;
    bool allKnown = true;
    for (const Lowered& input : in)
    {
        if (input.isCounted() || (input.isVariable() && needOf(node_.op, most.size()) == Need::Setting))
            return std::nullopt;
        most.push_back(input.isVariable() ? input.most : input.value);
        least.push_back(input.isVariable() ? input.least : input.value);
        allKnown = allKnown && (most.back() == noValue || builder.constant(most.back()));
    }
    Outputs outputs = plain(atCapacity());
    if (!allKnown)
        return outputs;
    builder.constants().setSizeDependent(true);
    try
    {
        const Results atMost = lowerOn(most), atLeast = lowerOn(least);
        for (size_t index = 0; index < outputs.size(); ++index)
            if (!builder.constant(outputs[index].value) && builder.constant(atMost[index]) &&
                builder.constant(atLeast[index]))
                outputs[index] = {outputs[index].value, -1, {}, atMost[index], atLeast[index]};
    }
    catch (const Exception&) // NOLINT(bugprone-empty-catch): as when dividing by a count. It is then plain data.
    {
    }
    return outputs;
}

void CountedNode::require(bool condition) const
{
    if (!condition)
        fail("is not supported in this form on a number of rows that NonZero or NonMaxSuppression finds");
}

void CountedNode::allowOnly(std::initializer_list<size_t> counted, std::initializer_list<size_t> varying) const
{
    for (size_t index = 0; index < in.size(); ++index)
    {
        require(!in[index].isCounted() || std::count(counted.begin(), counted.end(), index) != 0);
        require(!in[index].isVariable() || needOf(node_.op, index) != Need::Setting ||
                std::count(varying.begin(), varying.end(), index) != 0);
    }
}

void CountedNode::check(ValueId truth, const std::string& complaint)
{
    const ValueId broken = builder.anyOf(builder.binary(BinaryKind::Equal, truth, builder.integer(0)));
    if (!builder.constant(broken) || builder.constant(broken).floats()[0] != 0)
        faults_.push_back({broken, describe(node_) + ": " + complaint});
}

void CountedNode::checkEqual(const Count& a, const Count& b)
{
    if (a.value != b.value)
        check(builder.binary(BinaryKind::Equal, a.value, b.value), "its sizes do not suit the rows that were found");
}

Count CountedNode::combine(BinaryKind kind, const Count& a, const Count& b) const
{
    const auto compute = functionOf(kind).computeIntegers;
    return {compute(a.most, b.most), compute(a.least, b.least), builder.binary(kind, a.value, b.value)};
}

std::vector<Count> CountedNode::entries(size_t index)
{
    const std::vector<int64_t>& most = operands().integers(index, "sizes");
    require(most.size() <= 2 * size_t{maxRank});
    const Lowered& setting = in[index];
    std::vector<Count> counts;
    std::vector<int64_t> isFree;
    const ValueId list = builder.reshape(setting.value, {static_cast<int>(most.size())});
    for (size_t at = 0; at < most.size(); ++at)
    {
        const int64_t least = setting.isVariable() ? builder.constant(setting.least).ints()[at] : most[at];
        counts.push_back(least == most[at] ? fixed(least)
                                           : Count{most[at], least, builder.slice(list, 0, static_cast<int>(at), 1)});
        isFree.push_back(counts.back().varies());
    }
    if (setting.isVariable() && std::count(isFree.begin(), isFree.end(), 0) != 0)
        check(builder.binary(BinaryKind::Or, builder.binary(BinaryKind::Equal, list, integerList(builder, most)),
                             integerList(builder, isFree)),
              "one of its sizes changes with the number of rows in a way that is not supported");
    return counts;
}

Count CountedNode::sizeOf(size_t index, int axis) const
{
    return in[index].axis == axis ? in[index].count : fixed(shape(index)[axis]);
}

void CountedNode::fillWith(size_t index, ValueId filler)
{
    Lowered& x = in[index];
    if (!x.isCounted())
        return;
    Shape line(rank(index), 1);
    line[x.axis] = shape(index)[x.axis];
    x.value =
        builder.select(builder.binary(BinaryKind::Less, ramp(builder, 0, 1, line), x.count.value), x.value, filler);
}

void CountedNode::fill(size_t index, double filler)
{
    fillWith(index, builder.type(in[index].value) == DataType::Float
                        ? builder.scalar(static_cast<float>(filler))
                        : builder.integer(toInteger(std::clamp<double>(filler, INT32_MIN, INT32_MAX))));
}

void CountedNode::resolveIndices(size_t index, const Count& rows)
{
    const ValueId indices = operands().indices(index), zero = builder.integer(0),
                  count = builder.reshape(rows.value, {});
    const ValueId fromEnd = builder.binary(BinaryKind::KeepIf, count, builder.binary(BinaryKind::Less, indices, zero));
    const ValueId resolved = in[index].value = builder.binary(BinaryKind::Add, indices, fromEnd);
    if (builder.constant(indices) && !in[index].isCounted() && builder.size(indices) > 0)
        check(builder.binary(BinaryKind::And, builder.binary(BinaryKind::LessOrEqual, zero, resolved),
                             builder.binary(BinaryKind::Less, resolved, count)),
              "an index is beyond the rows that were found");
}

CountedNode::Outputs CountedNode::counted(const Results& results, int axis, const Count& count)
{
    Outputs outputs = plain(results);
    const int capacity = builder.shape(results[0])[axis];
    const bool isKnown =
        std::any_of(in.begin(), in.end(), [&](const Lowered& x) { return x.count.value == count.value; });
    if (!count.varies())
        checkEqual(count, fixed(capacity));
    else if (!isKnown && std::any_of(in.begin(), in.end(), [](const Lowered& x) { return x.isVariable(); }))
        check(builder.binary(BinaryKind::And, builder.binary(BinaryKind::LessOrEqual, builder.integer(0), count.value),
                             builder.binary(BinaryKind::LessOrEqual, count.value, builder.integer(capacity))),
              "its size grows when fewer rows are found, which is not supported");
    for (Lowered& output : outputs)
    {
        if (!count.varies() || builder.size(output.value) == 0)
            continue;
        // An axis of 1 would be broadcast and squeezed, whatever its count.
        Shape roomy = builder.shape(output.value);
        roomy[axis] = std::max(capacity, 2);
        output = {builder.broadcast(output.value, roomy), axis, {roomy[axis], count.least, count.value}};
    }
    return outputs;
}

CountedNode::Outputs CountedNode::plain(const Results& results)
{
    Outputs outputs;
    outputs.reserve(results.size());
    for (const ValueId result : results)
        outputs.push_back({result});
    return outputs;
}

} // namespace cv::oclnet::graph
