#pragma once

#include "graph/tensor.hpp"
#include "runtime/device.hpp"

namespace cv::oclnet::image {

/// Device memory for an array that changes from call to call. It only grows, so sizes that alternate soon stop
/// allocating.
class Scratch
{
public:
    /// A continuous array on the device, of undefined content.
    const UMat& reserve(const runtime::Device& device, const graph::Shape& shape, int type);

protected:
    /// What reserve() gave last.
    const UMat& reserved() const { return view_; }

private:
    UMat storage_, view_;
    graph::Shape shape_; ///< of view_
};

} // namespace cv::oclnet::image
