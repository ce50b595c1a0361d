#include "net/arrays.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_copy.hpp"

namespace cv::oclnet::net {
namespace {

template <class Matrix>
graph::Shape shapeOf(const Matrix& array)
{
    graph::Shape shape(array.size.p, array.size.p + array.dims);
    shape.resize(std::max<size_t>(shape.size(), 2), 1);
    return shape;
}

/// `index` is -1 for an array that is not in a vector.
Array createOutput(OutputArrayOfArrays outputs, const Layout& layout, int index, bool onDevice)
{
    const int dims = static_cast<int>(layout.shape.size());
    const bool isUMat = outputs.isUMat() || outputs.isUMatVector();
    if (const auto device = isUMat && onDevice ? runtime::Device::current() : nullptr)
        return Array(runtime::createOn(*device, outputs, dims, layout.shape.data(), layout.type, index));
    outputs.create(dims, layout.shape.data(), layout.type, index);
    return isUMat ? Array(outputs.getUMatRef(index)) : Array(outputs.getMat(index));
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

Layout::Layout(graph::Shape tensor, graph::DataType dataType)
    : shape(std::move(tensor)), type(dataType == graph::DataType::Int ? CV_32S : CV_32F)
{
    shape.resize(std::max<size_t>(shape.size(), 2), 1);
}

std::vector<Array> unpack(InputArrayOfArrays arrays, const char* argument)
{
    const bool several = isVectorOfArrays(arrays), umats = arrays.isUMat() || arrays.isUMatVector();
    const int count = several ? static_cast<int>(arrays.total()) : 1;
    if (count == 0)
        fail(argument, " is an empty vector");

    std::vector<Array> result;
    result.reserve(count);
    for (int position = 0; position < count; ++position)
    {
        const int index = several ? position : -1;
        result.push_back(umats ? Array(arrays.getUMat(index)) : Array(arrays.getMat(index)));
        if (result.back().empty())
            fail(argument, several ? text("[", index, "]") : "", " is empty");
    }
    return result;
}

std::vector<Array> createOutputs(OutputArrayOfArrays outputs, const std::vector<Layout>& layouts, bool onDevice)
{
    if (!isVectorOfArrays(outputs))
        return {createOutput(outputs, layouts.front(), -1, onDevice)};

    const int count = static_cast<int>(layouts.size());
    outputs.create(count, 1, layouts.front().type);
    std::vector<Array> result;
    result.reserve(count);
    for (int index = 0; index < count; ++index)
        result.push_back(createOutput(outputs, layouts[index], index, onDevice));
    return result;
}

graph::Shape tensorShape(const Array& blob, const graph::Input& input)
{
    const int expected = input.type == graph::DataType::Int ? CV_32S : CV_32F;
    if (blob.type() != expected)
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

graph::Tensor toTensor(InputArray array, const char* argument)
{
    if (isVectorOfArrays(array))
        fail(argument, " must be one array, not a vector of them");
    const Array source = unpack(array, argument).front();
    if (CV_MAT_CN(source.type()) != 1)
        fail(argument, " must have one channel, not ", CV_MAT_CN(source.type()));

    std::vector<float> values(graph::elementCount(source.shape()));
    const Mat host = source.onHost();
    host.convertTo(Mat(host.dims, host.size.p, CV_32F, values.data()), CV_32F);
    return graph::Tensor::ofFloats(source.shape(), std::move(values));
}

} // namespace cv::oclnet::net
