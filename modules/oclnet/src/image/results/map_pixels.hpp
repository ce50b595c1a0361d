// The work on a map's and a frame's pixels, once for the host and once for an OpenCL device. Both have the same
// members.
#pragma once

#include "image/results/map_kind.hpp"
#include "image/results/planes.hpp"
#include "image/scratch.hpp"
#include "runtime/fault_flag.hpp"

namespace cv::oclnet::image {

/// One picture's map in a net's tensor.
template <class Array>
struct Map
{
    const Array& tensor;
    Planes planes;
    MapKind kind;
};

/// A matte may be this far outside 0 to 1. Further out, it holds logits, or is no matte.
constexpr float matteSlack = 0.25f;

/// The blur is made on a grid of cells, each with its pixels' mean colour times a weight, and that weight.
struct BlurGrid
{
    int side;     ///< of a cell, in pixels
    double sigma; ///< in cells
    Planes cells;

    BlurGrid(Size frame, double sigmaInPixels);
    Size size() const { return {cells.width, cells.height}; }
};

class HostMapPixels
{
public:
    using Array = Mat;

    explicit HostMapPixels(runtime::FaultFlag& faults) : faults_(faults) {}

    /// Each fills `result`, which has the frame's size: with floats, or with the best class's number.
    void enlargeValues(const Map<Mat>& map, const Mat& result);
    void enlargeClasses(const Map<Mat>& map, const Mat& result);
    /// The values in memory that this keeps.
    Mat matte(const Map<Mat>& map, Size frame);

    /// Each blends an 8-bit frame with a background, by the matte. `result` may be the frame.
    void overBlur(const Mat& frame, const Mat& matte, const BlurGrid& grid, const Mat& result);
    void overPicture(const Mat& frame, const Mat& matte, const Mat& picture, const Mat& result);
    void overColour(const Mat& frame, const Mat& matte, const Scalar& colour, const Mat& result);
    void overNothing(const Mat& frame, const Mat& matte, const Mat& result);

private:
    void summarise(const Map<Mat>& map, bool wantsClasses);

    runtime::FaultFlag& faults_;
    Mat1f cells_, matte_;
};

/// Nothing here waits for the device.
class DeviceMapPixels
{
public:
    using Array = UMat;

    DeviceMapPixels(std::shared_ptr<runtime::Device> device, runtime::FaultFlag& faults)
        : device_(std::move(device)), faults_(faults)
    {
    }

    void enlargeValues(const Map<UMat>& map, const UMat& result);
    void enlargeClasses(const Map<UMat>& map, const UMat& result);
    UMat matte(const Map<UMat>& map, Size frame);

    void overBlur(const UMat& frame, const UMat& matte, const BlurGrid& grid, const UMat& result);
    void overPicture(const UMat& frame, const UMat& matte, const UMat& picture, const UMat& result);
    void overColour(const UMat& frame, const UMat& matte, const Scalar& colour, const UMat& result);
    void overNothing(const UMat& frame, const UMat& matte, const UMat& result);

    const std::shared_ptr<runtime::Device>& device() const { return device_; }

private:
    UMat summarise(const Map<UMat>& map, bool wantsClasses);
    void composite(int backdrop, const UMat& frame, const UMat& matte, const UMat& behind, const Planes& cells,
                   const Scalar& colour, const UMat& result);

    std::shared_ptr<runtime::Device> device_;
    runtime::FaultFlag& faults_;
    Scratch cells_, matte_, sums_, blurred_;
    runtime::Buffer logitStamp_; ///< the number of the last call whose matte held logits
    int calls_ = 0;
};

/// For a map that has been summarised into one value for each cell, row by row.
inline Planes summaryOf(Planes planes)
{
    planes.start = 0;
    planes.count = planes.columnStep = 1;
    planes.rowStep = planes.width;
    return planes;
}

} // namespace cv::oclnet::image
