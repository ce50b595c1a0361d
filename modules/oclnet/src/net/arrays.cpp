#include "net/arrays.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"

namespace cv::oclnet::net {
namespace {

template <class Matrix>
graph::Shape shapeOf(const Matrix& array)
{
    graph::Shape shape(array.size.p, array.size.p + array.dims);
    shape.resize(std::max<size_t>(shape.size(), 2), 1);
    return shape;
}

bool isOnSomeDevice(const UMat& array)
{
    return array.u && array.u->handle;
}

/// `index` is -1 for an array that is not in a vector.
Array createOutput(OutputArrayOfArrays outputs, const Layout& layout, int index)
{
    const auto create = [&] {
        outputs.create(static_cast<int>(layout.shape.size()), layout.shape.data(), layout.type, index);
    };
    if (!outputs.isUMat() && !outputs.isUMatVector())
    {
        create();
        return Array(outputs.getMat(index));
    }
    const UMat& output = outputs.getUMatRef(index);
    if (output.empty() || output.type() != layout.type || shapeOf(output) != layout.shape)
    {
        create();
        runtime::counters().allocations += isOnSomeDevice(output);
    }
    return Array(output);
}

} // namespace

graph::Shape Array::shape() const
{
    return umat_.u ? shapeOf(umat_) : shapeOf(mat_);
}

Mat Array::onHost(AccessFlag access) const
{
    if (!umat_.u)
        return mat_;
    if (isOnSomeDevice(umat_))
    {
        // OpenCV maps through the thread's queue, which cannot reach the memory of another context.
        const auto device = runtime::Device::current();
        if (device && !runtime::livesOn(*device, umat_))
            fail("a UMat is from another OpenCL context than this thread's, which is on ", device->facts().name,
                 "; select its device, or pass a Mat");
        ++runtime::counters().hostTransfers;
    }
    return umat_.getMat(access);
}

Layout::Layout(graph::Shape tensor, graph::DataType dataType)
    : shape(std::move(tensor)), type(dataType == graph::DataType::Int ? CV_32S : CV_32F)
{
    shape.resize(std::max<size_t>(shape.size(), 2), 1);
}

bool isVectorOfArrays(InputArray arrays)
{
    return arrays.isMatVector() || arrays.isUMatVector() || arrays.kind() == _InputArray::STD_ARRAY_MAT;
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

std::vector<Array> createOutputs(OutputArrayOfArrays outputs, const std::vector<Layout>& layouts)
{
    if (!isVectorOfArrays(outputs))
        return {createOutput(outputs, layouts.front(), -1)};

    const int count = static_cast<int>(layouts.size());
    outputs.create(count, 1, layouts.front().type);
    std::vector<Array> result;
    result.reserve(count);
    for (int index = 0; index < count; ++index)
        result.push_back(createOutput(outputs, layouts[index], index));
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
    const Mat host = source.onHost(ACCESS_READ);
    host.convertTo(Mat(host.dims, host.size.p, CV_32F, values.data()), CV_32F);
    return graph::Tensor::ofFloats(source.shape(), std::move(values));
}

} // namespace cv::oclnet::net
