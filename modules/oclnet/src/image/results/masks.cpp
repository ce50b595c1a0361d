#include "image/results/masks.hpp"

#include "base/arithmetic.hpp"
#include "image/results/planes.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_copy.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

#include <array>
#include <cstring>

namespace cv::oclnet::image {
namespace {

/// An object's pixels in the frame and its cells in the prototypes, and where each are stored. See tasks/masks.cl.
struct Object
{
    int x, y, width, height, firstRun;
    int cellX, cellY, cellsAcross, cellsDown, firstCell;
};

constexpr int objectLength = sizeof(Object) / sizeof(int), pixelsInRun = 16, runsOfFlag = 2;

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

/// Makes a byte of each bit, and moves `runs` on past the mask. The last run of a row reaches into what follows it.
void unpackMask(const ushort*& runs, Size size, uchar* pixels)
{
    static const auto bytesOfBits = [] {
        std::array<std::array<uchar, 8>, 256> table{};
        for (size_t bits = 0; bits < table.size(); ++bits)
            for (size_t bit = 0; bit < 8; ++bit)
                table[bits][bit] = (bits >> bit & 1) != 0 ? UCHAR_MAX : 0;
        return table;
    }();
    for (int y = 0; y < size.height; ++y)
    {
        uchar* to = pixels + static_cast<size_t>(y) * size.width;
        for (const uchar* end = to + size.width; to < end; to += pixelsInRun)
        {
            const ushort run = *runs++;
            std::memcpy(to, &bytesOfBits[run & UCHAR_MAX], 8);
            std::memcpy(to + 8, &bytesOfBits[run >> 8], 8);
        }
    }
}

} // namespace

/// Objects that go to the device together.
struct MaskMaker::Batch
{
    Planes planes;
    std::vector<int> records;
    int count = 0, cells = 0, runs = runsOfFlag;
    Size mostCells, mostPixels;

    /// Bounds the memory on the device, and the third dimension of a launch.
    bool isFull() const { return runs > (1 << 22) || cells > (1 << 24) || count >= 4096; }

    void add(const Rect& area, const float* weights)
    {
        const Rect under = cellsUnder(area, planes);
        const Object object{area.x,  area.y,  area.width,  area.height,  runs,
                            under.x, under.y, under.width, under.height, cells};
        const size_t start = records.size();
        records.resize(start + objectLength + planes.count);
        std::memcpy(&records[start], &object, sizeof(object));
        std::memcpy(&records[start + objectLength], weights, planes.count * sizeof(float));
        ++count;
        cells += under.area();
        runs += blocksOf(area.width, pixelsInRun) * area.height;
        mostCells = {std::max(mostCells.width, under.width), std::max(mostCells.height, under.height)};
        mostPixels = {std::max(mostPixels.width, area.width), std::max(mostPixels.height, area.height)};
    }
};

Mat MaskMaker::onDevice(const Batch& batch, const std::shared_ptr<runtime::Device>& device, const UMat& prototypes)
{
    const std::lock_guard lock(mutex_);
    if (std::exchange(device_, device) != device)
        objects_ = cells_ = runs_ = {};
    // Room to spare, so that objects which grow do not allocate on each frame.
    const auto reserve = [&](Scratch& scratch, size_t count, int type) {
        return scratch.reserve(*device, {1, 2 << std::ilogb(static_cast<double>(count))}, type);
    };
    const UMat objects = reserve(objects_, batch.records.size(), CV_32S), cells = reserve(cells_, batch.cells, CV_32F);
    const UMat runs = reserve(runs_, batch.runs, CV_16U);
    runtime::submit(*device, [&] {
        const auto buffer = [&](const UMat& array) { return runtime::bufferOf(*device, array, ACCESS_RW); };
        runtime::writeBuffer(device->queue(), buffer(objects), 0, batch.records.size() * sizeof(int),
                             batch.records.data());
        const runtime::ProgramSpec program("tasks/masks.cl");
        runtime::Kernel::shared(*device, program, "sumPrototypes")
            .set(buffer(objects), buffer(prototypes), batch.planes, buffer(cells), buffer(runs))
            .enqueueInAnyGroups(*device, {{batch.mostCells.width, batch.mostCells.height, batch.count}, {16, 4}});
        runtime::Kernel::shared(*device, program, "enlargeMasks")
            .set(buffer(objects), batch.planes, buffer(cells), buffer(runs))
            .enqueueInAnyGroups(
                *device,
                {{blocksOf(batch.mostPixels.width, pixelsInRun), batch.mostPixels.height, batch.count}, {8, 8}});
    });
    return runtime::download(*device, runs.colRange(0, batch.runs));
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
        const Mat runs = onDevice(batch, pass.device, pass.onDevice[prototypes]);
        finite &= *runs.ptr<int>() == 0;
        const ushort* next = runs.ptr<ushort>() + runsOfFlag;
        const Mat pixels(1, batch.runs * pixelsInRun, CV_8U);
        for (int start = 0; first < end; start += detections[first++].maskArea.area())
        {
            const Rect& area = detections[first].maskArea;
            unpackMask(next, area.size(), pixels.data + start);
            detections[first].mask = pixels.colRange(start, start + area.area()).reshape(1, area.height);
        }
    }
    return finite;
}

} // namespace cv::oclnet::image
