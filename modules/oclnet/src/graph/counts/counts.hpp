// NonZero and NonMaxSuppression find a number of rows that depends on the data. Such a tensor is planned at its
// capacity: the rows that were found come first, any values follow, and the count is a tensor of its own.
#pragma once

#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

/// A size that may depend on the data.
struct Count
{
    int64_t most = 0, least = 0; ///< what it is if all rows are found, and if none is
    ValueId value = noValue;     ///< a list of one integer

    bool varies() const { return most != least; }
};

/// A tensor of a graph while that is lowered.
struct Lowered
{
    ValueId value = noValue;
    int axis = -1; ///< along which only the first `count` rows are there
    Count count;
    /// For shape arithmetic on a count: the constants that it gives if all rows are found, and if none is.
    ValueId most = noValue, least = noValue;

    bool isCounted() const { return axis >= 0; }
    bool isVariable() const { return most != noValue; }
};

/// Whether the node makes a count, or reads something that depends on one.
bool dealsWithCounts(const Node& node, const std::vector<Lowered>& inputs);

/// Lowers such a node, or refuses it. What has to hold at run time goes into `faults`.
std::vector<Lowered> lowerWithCounts(const Node& node, ScheduleBuilder& builder, std::vector<Lowered> inputs,
                                     std::vector<Fault>& faults);

} // namespace cv::oclnet::graph
