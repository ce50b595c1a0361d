#include "net/arrays.hpp"

#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_copy.hpp"

namespace cv::oclnet::net {
namespace {

template <class Matrix>
graph::Shape shapeOf(const Matrix& array)
{
    return {array.size.p, array.size.p + array.dims};
}

Array viewOf(InputArrayOfArrays arrays, int index, OneAxisAs form)
{
    return arrays.isUMat() || arrays.isUMatVector() ? Array(withTwoAxes(arrays.getUMat(index), form))
                                                    : Array(withTwoAxes(arrays.getMat(index), form));
}

/// `index` is -1 for an array that is not in a vector.
Array createOutput(OutputArrayOfArrays outputs, const ArrayFormat& format, int index, bool onDevice)
{
    const graph::Shape& shape = format.shape;
    if (graph::elementCount(shape) == 0)
    {
        outputs.create(static_cast<int>(shape.size()), shape.data(), format.type, index);
        return {};
    }
    // OutputArray::create would replace a list that has room for the column.
    const bool isList = lacksAxes(outputs, index) && outputs.dims(index) == 1 &&
                        shape == graph::Shape{static_cast<int>(outputs.total(index)), 1};
    const int dims = isList ? 1 : static_cast<int>(shape.size());
    const bool isUMat = outputs.isUMat() || outputs.isUMatVector();
    if (const auto device = isUMat && onDevice ? runtime::Device::current() : nullptr)
        runtime::createOn(*device, outputs, dims, shape.data(), format.type, index);
    else
        outputs.create(dims, shape.data(), format.type, index);
    return viewOf(outputs, index, shape[0] == 1 ? OneAxisAs::Row : OneAxisAs::Column);
}

template <class T>
std::vector<T> valuesOf(const Array& array)
{
    std::vector<T> values(graph::elementCount(array.shape()));
    const Mat host = array.onHost();
    host.convertTo(Mat(host.dims, host.size.p, traits::Type<T>::value, values.data()), traits::Depth<T>::value);
    return values;
}

} // namespace

graph::Shape Array::shape() const
{
    return umat_.u ? shapeOf(umat_) : shapeOf(mat_);
}

Mat Array::onHost() const
{
    return umat_.u ? runtime::toHost(umat_) : mat_;
}

Mat Array::hostTarget() const
{
    if (!umat_.u && mat_.isContinuous())
        return mat_;
    if (umat_.u && umat_.isContinuous() && !umat_.u->handle)
        return umat_.getMat(ACCESS_RW);
    return Mat(shape(), type());
}

void Array::store(const Mat& target) const
{
    if (umat_.u && target.u != umat_.u)
        runtime::fromHost(target, umat_);
    else if (!umat_.u && target.data != mat_.data)
        target.copyTo(mat_);
}

ArrayFormat::ArrayFormat(graph::Shape tensor, graph::DataType dataType, graph::ByteKind bytes)
    : shape(std::move(tensor)), type(dataType == graph::DataType::Float ? CV_32F
                                     : bytes == graph::ByteKind::None   ? CV_32S
                                     : bytes == graph::ByteKind::Signed ? CV_8S
                                                                        : CV_8U)
{
    shape.resize(std::max<size_t>(shape.size(), 2), 1);
}

std::vector<Array> unpack(InputArrayOfArrays arrays, const char* argument)
{
    const bool several = isVectorOfArrays(arrays);
    const int count = several ? static_cast<int>(arrays.total()) : 1;
    if (count == 0)
        fail(argument, " is an empty vector");

    std::vector<Array> result;
    result.reserve(count);
    for (int position = 0; position < count; ++position)
    {
        const int index = several ? position : -1;
        // What else has one axis is a std::vector, which OpenCV 4 shows as a row.
        result.push_back(viewOf(arrays, index, lacksAxes(arrays, index) ? OneAxisAs::Column : OneAxisAs::Row));
        if (result.back().empty())
            fail(argument, several ? text("[", index, "]") : "", " is empty");
    }
    return result;
}

std::vector<Array> createOutputs(OutputArrayOfArrays outputs, const std::vector<ArrayFormat>& formats, bool onDevice)
{
    if (!isVectorOfArrays(outputs))
        return {createOutput(outputs, formats.front(), -1, onDevice)};

    const int count = static_cast<int>(formats.size());
    outputs.create(count, 1, formats.front().type);
    std::vector<Array> result;
    result.reserve(count);
    for (int index = 0; index < count; ++index)
        result.push_back(createOutput(outputs, formats[index], index, onDevice));
    return result;
}

graph::Shape tensorShape(const Array& blob, const graph::Input& input)
{
    const int expected = ArrayFormat({}, input.type, input.bytes).type;
    if (blob.type() != expected && blob.type() != ArrayFormat({}, input.type).type)
        fail("input \"", input.name, "\" must be a tensor of ", typeToString(expected), ", not ",
             typeToString(blob.type()), "; Net::apply and blobFromFrames take pictures");

    graph::Shape shape = blob.shape();
    if (!input.shape || shape.size() != 2)
        return shape;
    if (input.shape->empty() && shape == graph::Shape{1, 1})
        return {};
    if (input.shape->size() == 1 && (shape[0] == 1 || shape[1] == 1))
        return {shape[0] * shape[1]};
    return shape;
}

Array onlyArray(InputArray array, const char* argument)
{
    if (isVectorOfArrays(array))
        fail(argument, " must be one array, not a vector of them");
    Array source = unpack(array, argument).front();
    if (CV_MAT_CN(source.type()) != 1)
        fail(argument, " must have one channel, not ", CV_MAT_CN(source.type()));
    return source;
}

std::vector<double> numbersOf(const Array& array)
{
    return valuesOf<double>(array);
}

graph::Tensor toTensor(const Array& array, graph::DataType type)
{
    if (type == graph::DataType::Float)
        return graph::Tensor::ofFloats(array.shape(), valuesOf<float>(array));
    const std::vector<int> values = valuesOf<int>(array);
    return graph::Tensor::ofInts(array.shape(), {values.begin(), values.end()});
}

graph::Tensor toTensor(InputArray array, const char* argument)
{
    return toTensor(onlyArray(array, argument), graph::DataType::Float);
}

} // namespace cv::oclnet::net
