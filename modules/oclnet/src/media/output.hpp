#pragma once

#include "media/input.hpp"

namespace cv::oclnet::media {

using Note = std::function<void(const String&)>;

/// What the writer asks of pictures and of video alike.
class Output
{
public:
    virtual ~Output() = default;

    /// See MediaWriter::checkSize().
    virtual void checkSize(Size2d scale) const = 0;
    /// The picture is in the colours of the metadata's profile.
    virtual void write(const Mat& picture, const FrameInfo& info, const Metadata& metadata) = 0;
    /// Only a run that `isComplete` replaces what exists.
    virtual void close(bool isComplete) = 0;
    /// After a failure, also one of write() or close(): keeps what was finished, and says where.
    virtual void abandon() = 0;
};

inline Size scaled(Size size, Size2d scale)
{
    return {std::max(saturate_cast<int>(std::min(size.width * scale.width, 1e9)), 1),
            std::max(saturate_cast<int>(std::min(size.height * scale.height, 1e9)), 1)};
}

} // namespace cv::oclnet::media
