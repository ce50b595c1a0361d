#include "graph/lower/rules.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::graph {

void NodeInputs::expect(size_t required, size_t optional) const
{
    if (values_.size() > required + optional)
        fail("has ", values_.size(), " inputs, but takes at most ", required + optional);
    for (size_t index = 0; index < required; ++index)
        if (!has(index))
            fail("input ", index, " is missing");
}

ValueId NodeInputs::real(size_t index) const
{
    if (builder_.type(values_[index]) != DataType::Float)
        fail("input ", index, " holds integers, but must hold floats");
    return values_[index];
}

const Tensor& NodeInputs::known(size_t index, const char* role) const
{
    const Tensor& tensor = builder_.constant(values_[index]);
    if (!tensor)
        fail("the ", role, " must be constant, or follow from constants and shapes",
             builder_.constants().hasDeclined() ? " within the limit on computed constants" : "");
    return tensor;
}

const Tensor& NodeInputs::weights(size_t index, const char* role) const
{
    const Tensor& tensor = known(index, role);
    if (tensor.type() != DataType::Float)
        fail("the ", role, " must be floats, not integers");
    if (tensor.size() == 0)
        fail("the ", role, " must not be empty");
    return tensor;
}

const std::vector<int64_t>& NodeInputs::integers(size_t index, const char* role) const
{
    const Tensor& tensor = known(index, role);
    if (tensor.type() != DataType::Int)
        fail("the ", role, " must be integers, not floats");
    return tensor.ints();
}

ValueId NodeInputs::indices(size_t index) const
{
    if (builder_.type(values_[index]) != DataType::Int)
        fail("the indices must be integers, not floats");
    return values_[index];
}

double NodeInputs::number(size_t index, const char* role) const
{
    const Tensor& tensor = known(index, role);
    if (tensor.size() != 1)
        fail("the ", role, " must be one number, not a tensor of ", toString(tensor.shape()));
    return tensor.type() == DataType::Int ? static_cast<double>(tensor.ints()[0]) : tensor.floats()[0];
}

size_t NodeInputs::chosenBranch() const
{
    if (!builder_.constant(values_[0]))
        fail("an If on computed data is not supported; its condition must follow from constants and shapes");
    return number(0, "condition") != 0 ? 1 : 2;
}

Extent NodeInputs::picture() const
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

ValueId ramp(ScheduleBuilder& builder, int64_t first, int64_t step, const Shape& shape)
{
    const int count = elementCount(shape);
    builder.constants().spend(count);
    std::vector<int64_t> values(count);
    for (int i = 0; i < count; ++i)
        values[i] = first + step * i;
    return builder.addConstant(Tensor::ofInts(shape, std::move(values)));
}

ValueId integerList(ScheduleBuilder& builder, std::vector<int64_t> values)
{
    return builder.addConstant(Tensor::ofInts(std::move(values)));
}

} // namespace cv::oclnet::graph
