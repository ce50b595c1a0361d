#include "image/arrays.hpp"

#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_copy.hpp"

namespace cv::oclnet::image {
namespace {

/// From an array's first byte to just past its last.
template <class Array>
size_t extent(const Array& array)
{
    size_t bytes = array.elemSize();
    for (int axis = 0; axis < array.dims; ++axis)
        bytes += (array.size[axis] - 1) * array.step[axis];
    return bytes;
}

} // namespace

std::shared_ptr<runtime::Device> deviceFor(const _InputArray& destination)
{
    return destination.isUMat() || destination.isUMatVector() ? runtime::Device::current() : nullptr;
}

template <>
Mat arrayOf(const _InputArray& argument, int index)
{
    return withTwoAxes(runtime::toHost(argument, index));
}

template <>
UMat arrayOf(const _InputArray& argument, int index)
{
    if (argument.isUMat() || argument.isUMatVector())
        return withTwoAxes(argument.getUMat(index));
    // Not Mat::getUMat(): its destructor maps the array, and ends the process if the device fails then.
    const Mat values = withTwoAxes(argument.getMat(index));
    UMat uploaded;
    if (!values.empty())
        runtime::fromHost(values.isContinuous() ? values : values.clone(),
                          create<UMat>(uploaded, values.dims, values.size.p, values.type()));
    return uploaded;
}

template <>
Mat create(const _OutputArray& argument, int dims, const int* sizes, int type, int index)
{
    argument.create(dims, sizes, type, index);
    return withTwoAxes(argument.getMat(index));
}

template <>
UMat create(const _OutputArray& argument, int dims, const int* sizes, int type, int index)
{
    return withTwoAxes(runtime::createOn(*runtime::Device::current(), argument, dims, sizes, type, index));
}

std::vector<UMat> ownersOf(const _InputArray& argument)
{
    std::vector<UMat> owners;
    if (argument.isUMat() || argument.isUMatVector())
        argument.getUMatVector(owners);
    return owners;
}

cl_mem bufferOf(const runtime::Device& device, const UMat& array, AccessFlag access, const char* name)
{
    return withPlace(name, [&] { return runtime::bufferOf(device, array, access); });
}

UMat inputOn(const runtime::Device& device, const _InputArray& argument, const char* name)
{
    if (argument.empty())
        return {};
    UMat array = arrayOf<UMat>(argument);
    bufferOf(device, array, ACCESS_READ, name);
    return array;
}

bool overlap(const Mat& a, const Mat& b)
{
    return !a.empty() && !b.empty() && std::less<>()(a.data, b.data + extent(b)) &&
           std::less<>()(b.data, a.data + extent(a));
}

bool overlap(const UMat& a, const UMat& b)
{
    if (a.empty() || b.empty())
        return false;
    if (a.u == b.u)
        return a.offset < b.offset + extent(b) && b.offset < a.offset + extent(a);
    // Each Mat::getUMat() makes a buffer of its own over the same memory.
    return a.u->originalUMatData && a.u->originalUMatData == b.u->originalUMatData;
}

std::string sizeText(const _InputArray& array)
{
    if (lacksAxes(array))
        return array.dims() == 0 ? "()" : text("(", array.total(), ")");
    if (array.dims() <= 2)
        return text(array.cols(), "x", array.rows());
    std::vector<int> sizes(array.dims());
    const int dims = array.sizend(sizes.data());
    std::string result;
    for (int axis = 0; axis < dims; ++axis)
        result += text(axis ? "x" : "", sizes[axis]);
    return result;
}

const char* kernelType(int depth)
{
    static const char* const names[] = {"uchar", "char", "ushort", "short", "int", "float", "double", "half"};
    return names[depth];
}

std::string depthText(int depth)
{
    return depth >= 0 && depth < CV_DEPTH_MAX ? depthToString(depth) : text(depth);
}

void requirePixelDepth(int depth, const std::string& name)
{
    if (depth != CV_8U && depth != CV_16U && depth != CV_16S && depth != CV_32F)
        fail(name, ": expected the depth CV_8U, CV_16U, CV_16S or CV_32F, not ", depthText(depth));
}

} // namespace cv::oclnet::image
