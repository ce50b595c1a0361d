#pragma once

#include "net/arrays.hpp"
#include "runtime/device.hpp"

namespace cv::oclnet::net {

/// Device memory that stands in for an array which the device cannot reach. It only grows, so a net whose input size
/// alternates soon stops allocating.
class Staging
{
public:
    /// A continuous array on the device, of undefined content.
    const UMat& reserve(const runtime::Device& device, const graph::Shape& shape, int type);
    /// `source` itself if it lives on the device, or else a copy. Content with an id other than 0 is copied only once.
    const UMat& onDevice(const runtime::Device& device, const Array& source, uint64_t contentId = 0);
    /// Waits for the device, and copies what was reserved last.
    void download(const runtime::Device& device, const Array& destination) const;

private:
    UMat storage_, view_;
    graph::Shape shape_; ///< of view_
    uint64_t contentId_ = 0;
};

} // namespace cv::oclnet::net
