#include "graph/lower/rules.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::graph {

void Operands::expect(size_t required, size_t optional) const
{
    if (values_.size() > required + optional)
        fail("has ", values_.size(), " inputs, but takes at most ", required + optional);
    for (size_t index = 0; index < required; ++index)
        if (!has(index))
            fail("input ", index, " is missing");
}

ValueId Operands::real(size_t index) const
{
    if (builder_.type(values_[index]) != DataType::Float)
        fail("input ", index, " holds integers, but must hold floats");
    return values_[index];
}

const Tensor& Operands::known(size_t index, const char* role) const
{
    const Tensor& tensor = builder_.constant(values_[index]);
    if (!tensor)
        fail("the ", role, " must be constant, or follow from constants and shapes",
             builder_.constants().hasDeclined() ? " within the limit on computed constants" : "");
    return tensor;
}

const Tensor& Operands::weights(size_t index, const char* role) const
{
    const Tensor& tensor = known(index, role);
    if (tensor.type() != DataType::Float)
        fail("the ", role, " must be floats, not integers");
    if (tensor.size() == 0)
        fail("the ", role, " must not be empty");
    return tensor;
}

const std::vector<int64_t>& Operands::integers(size_t index, const char* role) const
{
    const Tensor& tensor = known(index, role);
    if (tensor.type() != DataType::Int)
        fail("the ", role, " must be integers, not floats");
    return tensor.ints();
}

Extent Operands::picture() const
{
    if (picture_.size() != 4)
        fail("needs a picture (NCHW) as the model's first input");
    return {picture_[2], picture_[3]};
}

int checkedAxis(int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        fail("axis ", axis, " is out of range for a tensor of rank ", rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> checkedAxes(const std::vector<int64_t>& axes, int rank)
{
    std::vector<int> result;
    for (const int64_t given : axes)
    {
        const int axis = checkedAxis(given, rank);
        if (std::count(result.begin(), result.end(), axis) != 0)
            fail("axis ", axis, " is listed twice");
        result.push_back(axis);
    }
    return result;
}

std::vector<int> firstAxes(int count)
{
    std::vector<int> axes(count);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

} // namespace cv::oclnet::graph
