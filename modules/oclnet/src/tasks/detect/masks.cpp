#include "tasks/detect/masks.hpp"

#include "base/arithmetic.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"
#include "tasks/base/planes.hpp"

#include <cstring>

namespace cv::oclnet::tasks {
namespace {

/// An object's pixels in the frame and its cells in the prototypes, and where each are stored. See tasks/masks.cl.
struct Object
{
    int x, y, width, height, firstPixel;
    int cellX, cellY, cellsAcross, cellsDown, firstCell;
};

constexpr int objectLength = sizeof(Object) / sizeof(int), pixelsInRun = 16;

/// The cells that the pixels read, and one more on each side for a device that rounds otherwise.
Rect cellsUnder(const Rect& pixels, const Planes& planes)
{
    const Point first(Between::columns(planes, pixels.x).before - 1, Between::rows(planes, pixels.y).before - 1);
    const Point last(Between::columns(planes, pixels.br().x - 1).after, Between::rows(planes, pixels.br().y - 1).after);
    return Rect(first, last + Point(2, 2)) & Rect(0, 0, planes.width, planes.height);
}

/// Returns whether the sums are finite.
bool fillOnHost(Detection& detection, const float* weights, const float* prototypes, const Planes& planes)
{
    const Rect area = detection.maskArea, cells = cellsUnder(area, planes);
    Mat1f sums(cells.size(), 0);
    for (int plane = 0; plane < planes.count; ++plane)
        for (int y = 0; y < cells.height; ++y)
            for (int x = 0; x < cells.width; ++x)
                sums(y, x) += weights[plane] * prototypes[planes.index(plane, cells.y + y, cells.x + x)];
    const auto cell = [&](int y, int x) { return sums(y - cells.y, x - cells.x); };
    Mat1b mask(area.size());
    for (int y = 0; y < area.height; ++y)
    {
        const Between rows = Between::rows(planes, area.y + y);
        for (int x = 0; x < area.width; ++x)
            mask(y, x) = interpolate(rows, Between::columns(planes, area.x + x), cell) > 0 ? UCHAR_MAX : 0;
    }
    detection.mask = mask;
    return checkRange(sums);
}

} // namespace

/// Objects that go to the device together.
struct MaskMaker::Batch
{
    Planes planes;
    std::vector<int> records;
    int count = 0, cells = 0, pixels = sizeof(int); ///< the pixels follow a flag
    Size mostCells, mostPixels;

    /// Bounds the memory on the device, and the third dimension of a launch.
    bool isFull() const { return pixels > (1 << 26) || cells > (1 << 24) || count >= 4096; }

    void add(const Rect& area, const float* weights)
    {
        const Rect under = cellsUnder(area, planes);
        const Object object{area.x,  area.y,  area.width,  area.height,  pixels,
                            under.x, under.y, under.width, under.height, cells};
        const size_t start = records.size();
        records.resize(start + objectLength + planes.count);
        std::memcpy(&records[start], &object, sizeof(object));
        std::memcpy(&records[start + objectLength], weights, planes.count * sizeof(float));
        ++count;
        cells += under.area();
        pixels += area.area();
        mostCells = {std::max(mostCells.width, under.width), std::max(mostCells.height, under.height)};
        mostPixels = {std::max(mostPixels.width, area.width), std::max(mostPixels.height, area.height)};
    }
};

Mat MaskMaker::onDevice(const Batch& batch, const std::shared_ptr<runtime::Device>& device, const UMat& prototypes)
{
    const std::lock_guard lock(mutex_);
    if (std::exchange(device_, device) != device)
        objects_ = cells_ = pixels_ = {};
    // Room to spare, so that objects which grow do not allocate on each frame.
    const auto reserve = [&](net::Staging& staging, size_t count, int type) {
        return staging.reserve(*device, {1, 2 << std::ilogb(static_cast<double>(count))}, type);
    };
    const UMat objects = reserve(objects_, batch.records.size(), CV_32S), cells = reserve(cells_, batch.cells, CV_32F);
    const UMat pixels = reserve(pixels_, batch.pixels, CV_8U);
    runtime::submit(*device, [&] {
        const auto buffer = [&](const UMat& array) { return runtime::bufferOf(*device, array, ACCESS_RW); };
        runtime::writeBuffer(device->queue(), buffer(objects), 0, batch.records.size() * sizeof(int),
                             batch.records.data());
        const runtime::ProgramSpec program("tasks/masks.cl");
        runtime::Kernel::shared(*device, program, "sumPrototypes")
            .set(buffer(objects), buffer(prototypes), batch.planes, buffer(cells), buffer(pixels))
            .enqueueInAnyGroups(*device, {{batch.mostCells.width, batch.mostCells.height, batch.count}, {16, 4}});
        runtime::Kernel::shared(*device, program, "enlargeMasks")
            .set(buffer(objects), batch.planes, buffer(cells), buffer(pixels))
            .enqueueInAnyGroups(
                *device,
                {{blocksOf(batch.mostPixels.width, pixelsInRun), batch.mostPixels.height, batch.count}, {8, 8}});
    });
    return download(*device, pixels.colRange(0, batch.pixels));
}

bool MaskMaker::fill(std::vector<Detection>& detections, const std::vector<const float*>& weights, const Pass& pass,
                     int prototypes, int picture, Size frame)
{
    const graph::Shape& shape = pass.shapes[prototypes];
    const int cells = shape[2] * shape[3];
    const Planes planes = Planes{picture * shape[1] * cells, cells, shape[3], 1, shape[1], shape[2], shape[3]}.seenFrom(
        frame, pass.input);
    for (Detection& detection : detections)
    {
        const Rect2f& box = detection.box;
        detection.maskArea =
            Rect(Point(cvFloor(box.x), cvFloor(box.y)), Point(cvCeil(box.br().x), cvCeil(box.br().y))) &
            Rect(Point(), frame);
    }

    bool finite = true;
    for (size_t first = 0; !pass.device && first < detections.size(); ++first)
        finite &= fillOnHost(detections[first], weights[first], pass.onHost[prototypes].ptr<float>(), planes);
    for (size_t first = 0, end = 0; pass.device && first < detections.size();)
    {
        Batch batch{planes};
        for (; end < detections.size() && !batch.isFull(); ++end)
            batch.add(detections[end].maskArea, weights[end]);
        const Mat pixels = onDevice(batch, pass.device, pass.onDevice[prototypes]);
        finite &= *pixels.ptr<int>() == 0;
        for (int start = sizeof(int); first < end; start += detections[first++].maskArea.area())
        {
            const Rect& area = detections[first].maskArea;
            detections[first].mask = pixels.colRange(start, start + area.area()).reshape(1, area.height);
        }
    }
    return finite;
}

} // namespace cv::oclnet::tasks
