#include "opencl/taps.hpp"

#include <climits>

namespace cv::oclnet::opencl {
namespace {

struct Tap
{
    int offset;
    float weight;
};

void appendTaps(std::vector<Tap>& table, const prim::ResampleAxis& axis, int stride)
{
    for (size_t tap = 0; tap < axis.positions.size(); ++tap)
        table.push_back({axis.positions[tap] < 0 ? INT_MIN : axis.positions[tap] * stride, axis.weights[tap]});
}

} // namespace

MemoryArgument packTaps(Builder& builder, const prim::Resample& op, const View& src)
{
    std::vector<Tap> table;
    appendTaps(table, op.rows, src.strides[2]);
    appendTaps(table, op.columns, src.strides[3]);
    return builder.table(table);
}

} // namespace cv::oclnet::opencl
