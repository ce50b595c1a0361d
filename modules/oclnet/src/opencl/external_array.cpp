#include "opencl/external_array.hpp"

#include "base/error.hpp"
#include "opencl/arguments.hpp"
#include "opencl/target.hpp"

namespace cv::oclnet::opencl {

cl_mem ExternalArray::open(runtime::Device& device, const UMat& array, AccessFlag access, bool shared)
{
    // Borrowed host memory may not be aligned for vector access.
    staged_ = shared || array.offset != 0 || !array.isContinuous() || array.u->tempUMat();
    if (!staged_)
        return runtime::bufferOf(device, array, access);
    if (!staging_.handle())
        staging_ = runtime::Buffer(device, array.total() * array.elemSize());
    return staging_.handle();
}

cl_mem ExternalArray::read(runtime::Device& device, const UMat& array, bool shared)
{
    cl_mem buffer = open(device, array, ACCESS_READ, shared);
    if (staged_)
        copy(device, array, ACCESS_READ);
    return buffer;
}

cl_mem ExternalArray::write(runtime::Device& device, const UMat& array, bool shared)
{
    return open(device, array, ACCESS_WRITE, shared);
}

void ExternalArray::written(runtime::Device& device, const UMat& array)
{
    if (staged_)
        copy(device, array, ACCESS_WRITE);
}

void ExternalArray::copy(runtime::Device& device, const UMat& array, AccessFlag access) const
{
    // Floats and integers alike travel as their bits.
    if (array.u->size / sizeof(float) > graph::maxElements)
        fail("a ROI of an array of more than ", graph::maxElements, " elements cannot be addressed; copy it first");
    View strided{0, ElementType::Float, static_cast<int>(array.offset / sizeof(float))};
    for (int axis = 0; axis < array.dims; ++axis)
    {
        strided.shape.push_back(array.size[axis]);
        strided.strides.push_back(static_cast<int>(array.step[axis] / sizeof(float)));
    }
    strided.shape.back() *= array.channels();
    strided.strides.back() = 1;
    const View dense{0, ElementType::Float, 0, strided.shape, graph::denseStrides(strided.shape)};

    const bool in = access == ACCESS_READ;
    cl_mem own = runtime::bufferOf(device, array, access), staging = staging_.handle();
    const View &to = in ? dense : strided, &from = in ? strided : dense;
    const Target target = plainTarget(device.facts(), {});
    const Walk walk = walkElements({to, from}, target, false);
    runtime::Kernel::shared(device, walk.program("ops/copy.cl", target).define("UNALIGNED", 1), "copy")
        .set(walk.nest, walk.length, walk.vectorLoop, in ? own : staging, from.offset, walk.layouts[1],
             in ? staging : own, to.offset, walk.layouts[0])
        .enqueueInAnyGroups(device, target.items(walk.nest.count));
}

} // namespace cv::oclnet::opencl
