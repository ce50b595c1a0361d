#pragma once

#include "graph/counts/counts.hpp"

namespace cv::oclnet::graph {

/// A node whose inputs depend on counts, with what the rules for each kind are written in.
class CountedNode
{
public:
    using Outputs = std::vector<Lowered>;

    CountedNode(const Node& node, ScheduleBuilder& builder, std::vector<Lowered> inputs, std::vector<Fault>& faults)
        : builder(builder), in(std::move(inputs)), node_(node), faults_(faults)
    {
    }

    ScheduleBuilder& builder;
    std::vector<Lowered> in;

    const Op& op() const { return node_.op; }
    bool has(size_t index) const { return index < in.size() && in[index].value != noValue; }
    const Shape& shape(size_t index) const { return builder.shape(in[index].value); }
    int rank(size_t index) const { return builder.rank(in[index].value); }
    /// The inputs as lowering takes them: each setting has the value that it has at capacity.
    NodeInputs operands() const;
    /// The node's own rule, on those.
    Results atCapacity() const;
    /// The results of shape arithmetic, or nothing if the node is none.
    std::optional<Outputs> asArithmetic() const;

    /// Refuses the node unless the condition holds.
    void require(bool condition) const;
    /// Refuses counted inputs other than those listed, and likewise settings that vary.
    void allowOnly(std::initializer_list<size_t> counted, std::initializer_list<size_t> varying = {}) const;
    /// At run time, `truth` must hold everywhere.
    void check(ValueId truth, const std::string& complaint);
    void checkEqual(const Count& a, const Count& b);

    Count fixed(int64_t number) const { return {number, number, integerList(builder, {number})}; }
    Count combine(BinaryKind kind, const Count& a, const Count& b) const;
    /// The entries of a setting, of which those that seem fixed are checked.
    std::vector<Count> entries(size_t index);
    Count sizeOf(size_t index, int axis) const;

    /// Puts `filler` in the rows of an input that are not there.
    void fillWith(size_t index, ValueId filler);
    void fill(size_t index, double filler);
    /// Makes negative indices into a counted axis count from its last row.
    void resolveIndices(size_t index, const Count& rows);

    Outputs counted(const Results& results, int axis, const Count& count);
    static Outputs plain(const Results& results);

private:
    Results lowerOn(const std::vector<ValueId>& values) const;
    std::vector<ValueId> valuesAtCapacity() const;

    const Node& node_;
    std::vector<Fault>& faults_;
    Shape noPicture_;
};

} // namespace cv::oclnet::graph
