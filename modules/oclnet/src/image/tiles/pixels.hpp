// The work on pixels around the net, once for the host and once for an OpenCL device. Both have the same members.
#pragma once

#include "image/scratch.hpp"
#include "image/tiles/picture_tile.hpp"
#include "runtime/fault_flag.hpp"

namespace cv::oclnet::image {

/// How a pixel of a picture becomes the net's input, and back. Kernels take this struct as it is.
struct alignas(16) Coding
{
    std::array<float, 4> mean, scale;             ///< value = (pixel - mean) * scale, for the picture's depth
    std::array<float, 4> resultMean, resultScale; ///< the same for the net's result
    int channels, swapRB;                         ///< of the net
    int enlargement, cubic;                       ///< before the net; by nearest neighbour unless `cubic`
    float opaque;
    int resultHasChannelsLast;
};

/// The side of the squares of pixels in which changes are looked for.
constexpr int changeCell = 8;

/// How far the colours of what is visible spread into what is not. The edge of that spread must be out of a net's
/// sight.
constexpr int spreadReach = 5;

class HostPixels
{
public:
    using Array = Mat;

    explicit HostPixels(runtime::FaultFlag& faults) : faults_(&faults) {}

    Mat allocate(Size size, int type) const { return {size, type}; }
    /// The net's input and its result. Each stays valid until it is asked for again.
    Mat inputBlob(const graph::Shape& shape) { return viewOf(input_, shape); }
    Mat resultBlob(const graph::Shape& shape) { return viewOf(result_, shape); }

    /// Copies a BGRA picture. A pixel that has less than half the alpha of another nearby takes on the colours around
    /// it, weighted by their alpha, so that what it hides leaves no fringe. Alpha stays.
    void spreadColours(const Mat& picture, const Mat& result) const;
    /// Fills `blob` with a tile of the picture, as that is after Coding::enlargement.
    void gather(const Mat& picture, const PictureTile& tile, const Coding& coding, const Mat& blob) const;
    /// Writes a tile's kept part into `result`, with whatever the net does not give enlarged from `picture`.
    /// Raises the flag if a value is not finite.
    void scatter(const Mat& blob, const Mat& picture, const PictureTile& tile, const Coding& coding,
                 const Mat& result) const;
    void copy(const Mat& picture, const Mat& result) const { picture.copyTo(result); }
    /// With INTER_AREA, in which colour is weighted by alpha, or with INTER_CUBIC to enlarge.
    void resize(const Mat& picture, const Mat& result) const;
    /// A byte for each cell, which is not 0 where the pictures differ. Afterwards `previous` equals `picture`.
    Mat takeChanges(const Mat& picture, const Mat& previous) const;

private:
    static Mat viewOf(std::vector<float>& storage, const graph::Shape& shape);

    runtime::FaultFlag* faults_;
    std::vector<float> input_, result_;
};

/// Only takeChanges() waits for the device.
class DevicePixels
{
public:
    using Array = UMat;

    DevicePixels(std::shared_ptr<runtime::Device> device, runtime::FaultFlag& faults)
        : device_(std::move(device)), faults_(&faults)
    {
    }

    UMat allocate(Size size, int type) const;
    UMat inputBlob(const graph::Shape& shape) { return input_.reserve(*device_, shape, CV_32F); }
    UMat resultBlob(const graph::Shape& shape) { return result_.reserve(*device_, shape, CV_32F); }

    void spreadColours(const UMat& picture, const UMat& result) const;
    void gather(const UMat& picture, const PictureTile& tile, const Coding& coding, const UMat& blob) const;
    void scatter(const UMat& blob, const UMat& picture, const PictureTile& tile, const Coding& coding,
                 const UMat& result) const;
    void copy(const UMat& picture, const UMat& result) const;
    void resize(const UMat& picture, const UMat& result) const;
    Mat takeChanges(const UMat& picture, const UMat& previous);

private:
    std::shared_ptr<runtime::Device> device_;
    runtime::FaultFlag* faults_;
    Scratch input_, result_, changes_;
};

} // namespace cv::oclnet::image
