#pragma once

namespace cv::oclnet::image {

/// What a map's values are.
enum class MapKind
{
    Values,        ///< one channel of anything
    Matte,         ///< one channel from 0 to 1
    MatteOrLogits, ///< one channel from a linear layer
    ClassNumbers,  ///< one channel
    ClassLogits,
    ClassProbabilities
};

inline bool hasClasses(MapKind kind)
{
    return kind == MapKind::ClassNumbers || kind == MapKind::ClassLogits || kind == MapKind::ClassProbabilities;
}

} // namespace cv::oclnet::image
