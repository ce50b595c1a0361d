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
    /// reserve(), filled with a copy of `source`.
    const UMat& upload(const runtime::Device& device, const Array& source);
    /// Waits for the device, and copies what was reserved last.
    void download(const runtime::Device& device, const Array& destination) const;

private:
    UMat storage_, view_;
    graph::Shape shape_; ///< of view_
};

} // namespace cv::oclnet::net
