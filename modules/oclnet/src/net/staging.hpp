#pragma once

#include "image/scratch.hpp"
#include "net/arrays.hpp"

namespace cv::oclnet::net {

/// Device memory that stands in for an array which the device cannot reach.
class Staging : public image::Scratch
{
public:
    /// `source` itself if it lives on the device, or else a copy. Content with an id other than 0 is copied only once.
    const UMat& onDevice(const runtime::Device& device, const Array& source, uint64_t contentId = 0);
    /// Waits for the device, and copies what was reserved last.
    void download(const runtime::Device& device, const Array& destination) const;

private:
    uint64_t contentId_ = 0;
};

} // namespace cv::oclnet::net
