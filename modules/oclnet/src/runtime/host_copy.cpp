#include "runtime/host_copy.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"

namespace cv::oclnet::runtime {
namespace {

/// OpenCV copies and maps through the thread's queue, which cannot reach the memory of another context.
void beginTransfer(const UMat& array)
{
    if (!array.u || !array.u->handle)
        return;
    const auto device = Device::current();
    if (device && !livesOn(*device, array))
        fail("a UMat is from another OpenCL context than this thread's, which is on ", device->facts().name,
             "; select its device, or pass a Mat");
    ++counters().hostTransfers;
}

/// Calls `transfer(offset, position, bytes)` for each stretch of the array without a gap: where it lies in the buffer,
/// and in a continuous copy. UMat::copyTo refuses a ROI of more than three axes.
template <class Transfer>
void forEachStretch(const UMat& array, const Transfer& transfer)
{
    int outerAxes = array.dims;
    size_t bytes = array.elemSize();
    while (outerAxes > 0 && (array.step[outerAxes - 1] == bytes || array.size[outerAxes - 1] == 1))
        bytes *= array.size[--outerAxes];
    for (size_t position = 0; position < array.total() * array.elemSize(); position += bytes)
    {
        size_t offset = array.offset, rest = position / bytes;
        for (int axis = outerAxes - 1; axis >= 0; rest /= array.size[axis--])
            offset += rest % array.size[axis] * array.step[axis];
        transfer(offset, position, bytes);
    }
}

/// Whether the array has memory of its own on a device, and nobody has it mapped.
bool needsCopy(const UMat& array)
{
    return !array.empty() && array.u->handle && !array.u->tempUMat() && addToCount(array.u->refcount, 0) == 0;
}

} // namespace

Mat toHost(const _InputArray& array, int index)
{
    const UMat source = array.isUMat() || array.isUMatVector() ? array.getUMat(index) : UMat();
    beginTransfer(source);
    if (!needsCopy(source))
        return array.getMat(index);
    Mat values(source.dims, source.size.p, source.type());
    if (source.dims <= 2)
        source.copyTo(values);
    else
        forEachStretch(source, [&](size_t offset, size_t position, size_t bytes) {
            source.u->currAllocator->download(source.u, values.data + position, 1, &bytes, &offset, &bytes, &bytes);
        });
    return values;
}

void fromHost(const Mat& values, const UMat& array)
{
    beginTransfer(array);
    if (!needsCopy(array))
        values.copyTo(array.getMat(ACCESS_RW));
    else if (array.dims <= 2)
        values.copyTo(array);
    else
        forEachStretch(array, [&](size_t offset, size_t position, size_t bytes) {
            array.u->currAllocator->upload(array.u, values.data + position, 1, &bytes, &offset, &bytes, &bytes);
        });
}

Mat download(const Device& device, const UMat& array)
{
    Mat copy(array.dims, array.size.p, array.type());
    readBuffer(device.queue(), bufferOf(device, array, ACCESS_READ), array.offset, copy.total() * copy.elemSize(),
               copy.data);
    return copy;
}

} // namespace cv::oclnet::runtime
