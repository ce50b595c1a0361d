// Cuts a picture into tiles that fit in memory and leave no seams.
#pragma once

#include "image/tiles/picture_tile.hpp"
#include "tasks/upscaler/geometry.hpp"

namespace cv::oclnet::upscaler {

struct TileLimits
{
    size_t bytes = 0;              ///< for the weights and a tile's tensors
    size_t bufferBytes = SIZE_MAX; ///< for any one tensor
    int side = 0;                  ///< without the overlap; 0 for no limit
    bool mayBlend = false;         ///< a net that cannot be tiled exactly, if the picture does not fit whole
};

/// A side that costs little in overlap, and is small enough for a processor's caches and for skipping.
int smallTileSide(const Geometry& geometry);

/// A small size that the net takes.
Size smallestInput(const tasks::TaskNet& net, const Geometry& geometry);

/// As few tiles as the limits allow. They have one size, so that they share a plan. Refuses limits that none fits.
std::vector<image::PictureTile> cutIntoTiles(const tasks::TaskNet& net, const Geometry& geometry, Size picture,
                                             const TileLimits& limits);

} // namespace cv::oclnet::upscaler
