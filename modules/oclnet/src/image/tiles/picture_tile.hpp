#pragma once

#include <opencv2/core.hpp>

namespace cv::oclnet::image {

/// A part of a picture that goes through a net in one piece.
struct PictureTile
{
    Rect input; ///< of the picture, whose edge is repeated where this sticks out
    Point skip; ///< where in the net's result the part that is kept begins
    Rect kept;  ///< where that part goes in the enlarged picture

    /// Tiles that cannot be exact are blended. This one fades in over the first columns and rows of its kept part, and
    /// the next in its row does so over its last columns.
    Size fadeIn;
    int fadeOut = 0;

    /// How much of a pixel of the kept part is this tile's, against what the tiles before it have left there.
    float shareAt(Point point) const;
};

} // namespace cv::oclnet::image
