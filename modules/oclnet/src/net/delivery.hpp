// From the arrays that a plan writes to the caller's, where those are not the same.
#pragma once

#include "graph/outputs.hpp"
#include "net/arrays.hpp"

namespace cv::oclnet::net {

class Delivery
{
public:
    Delivery(const graph::LoweredNet& lowered, size_t stateOutputs);

    /// What the plan writes, in its order.
    std::vector<ArrayFormat> outputs, states;
    std::optional<ArrayFormat> report;

    /// Whether the plan can write the caller's arrays.
    bool isDirect() const { return direct_; }
    /// The formats of the caller's arrays, which may have no rows. Fails if the report tells of a fault.
    std::vector<ArrayFormat> settle(const Mat& reported) const;

private:
    std::vector<graph::OutputForm> forms_;
    std::vector<std::string> faults_;
    bool direct_ = true;
};

/// The first rows of a result, as many as `target` has.
template <class Matrix>
Matrix partFor(const Array& target, const Matrix& result)
{
    std::vector<Range> ranges;
    for (const int size : target.shape())
        ranges.emplace_back(0, size);
    return result(ranges);
}

/// Copies and converts that part on the host.
void deliver(const Mat& result, const Array& target);

} // namespace cv::oclnet::net
