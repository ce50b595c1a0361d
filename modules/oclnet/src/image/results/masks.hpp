#pragma once

#include "image/results/pass.hpp"
#include "image/scratch.hpp"

#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet::image {

/// Makes the objects' masks where the net ran, from prototypes and each object's weights for them.
class MaskMaker
{
public:
    /// `prototypes` is an NCHW tensor of the pass. Waits for the device. Returns false if a value is not finite.
    bool fill(std::vector<Detection>& detections, const std::vector<const float*>& weights, const Pass& pass,
              int prototypes, int picture, Size frame);

private:
    struct Batch;
    Mat onDevice(const Batch& batch, const std::shared_ptr<runtime::Device>& device, const UMat& prototypes);

    std::mutex mutex_;
    std::shared_ptr<runtime::Device> device_; ///< of the three below
    Scratch objects_, cells_, runs_;
};

} // namespace cv::oclnet::image
