#pragma once

#include <opencv2/core.hpp>

namespace cv::oclnet {

/// Whether an argument is several arrays, as opposed to one.
inline bool isVectorOfArrays(const _InputArray& argument)
{
    return argument.isMatVector() || argument.isUMatVector() || argument.kind() == _InputArray::STD_ARRAY_MAT;
}

} // namespace cv::oclnet
