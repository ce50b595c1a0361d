// OpenCV 5 has arrays of one axis and of none, where OpenCV 4 has columns and rows. The library sees two axes or more.
#pragma once

#include "base/array_kinds.hpp"
#include "base/error.hpp"

namespace cv::oclnet {

enum class OneAxisAs
{
    Row,   ///< as OpenCV's own functions take it
    Column ///< as a tensor is held
};

/// The Mat or UMat itself, or a view of it with two axes.
template <class Array>
Array withTwoAxes(const Array& array, OneAxisAs form = OneAxisAs::Row)
{
    if (array.dims >= 2 || array.empty())
        return array;
    const int count = static_cast<int>(array.total());
    const int sizes[] = {form == OneAxisAs::Row ? 1 : count, form == OneAxisAs::Row ? count : 1};
    return array.reshape(0, 2, sizes);
}

/// Whether an argument, or with `index` one of a vector, is a Mat or a UMat with fewer than two axes.
inline bool lacksAxes(const _InputArray& argument, int index = -1)
{
    const bool isMatrix = argument.isMat() || argument.isUMat() || index >= 0;
    return isMatrix && argument.dims(index) < 2 && argument.total(index) > 0;
}

/// For a picture or a vector of them. The same program would give a row on one version, and a column on the other.
inline void requireTwoAxes(const _InputArray& pictures, const char* name)
{
    const int count = isVectorOfArrays(pictures) ? static_cast<int>(pictures.total()) : 0;
    for (int index = isVectorOfArrays(pictures) ? 0 : -1; index < count; ++index)
        if (lacksAxes(pictures, index))
            fail(name, ": a picture has two axes, not ", pictures.dims(index), "; reshape it to a row or a column");
}

} // namespace cv::oclnet
