#include "image/tiles/picture_tile.hpp"

namespace cv::oclnet::image {
namespace {

/// Rises smoothly from 0 to 1 over so many pixels. Reversed, it is what it leaves of 1.
float ramp(int position, int length)
{
    const float part = position >= length ? 1 : (static_cast<float>(position) + 0.5f) / static_cast<float>(length);
    return part * part * (3 - 2 * part);
}

} // namespace

/// Each tile has a weight, and at any pixel those add up to 1. The share is this tile's part of the weights so far: of
/// all the row above, and of this row up to here.
float PictureTile::shareAt(Point point) const
{
    const float across = ramp(point.x, fadeIn.width), down = ramp(point.y, fadeIn.height);
    const float rowSoFar = down * ramp(kept.width - 1 - point.x, fadeOut);
    return across * rowSoFar / (1 - down + rowSoFar);
}

} // namespace cv::oclnet::image
