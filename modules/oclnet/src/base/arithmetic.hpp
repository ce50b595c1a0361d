#pragma once

#include <type_traits>

namespace cv::oclnet {

/// How many blocks of `block` it takes to cover `count`, which is not negative.
template <class T>
constexpr T blocksOf(T count, std::common_type_t<T> block)
{
    return count / block + (count % block != 0);
}

/// The first multiple of `block` that is not below `count`.
template <class T>
constexpr T padTo(T count, std::common_type_t<T> block)
{
    return blocksOf(count, block) * block;
}

} // namespace cv::oclnet
