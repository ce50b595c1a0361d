// Moves blocks of 4x4 floats from memory into the lanes of vectors, for loops whose lanes are places far apart.
#pragma once

#include "cpu/simd.hpp"

#include <utility>

namespace cv::oclnet::cpu {

#if OCLNET_HAS_SHUFFLES

namespace quads {

/// In each four lanes: two of `a` and two of `b` from lane `First` on, `Run` at a time in turn.
template <int First, int Run, class V, int... Lane>
OCLNET_INLINE V interleave(const V& a, const V& b, std::integer_sequence<int, Lane...>)
{
    return __builtin_shufflevector(
        a, b, (Lane / 4 * 4 + First + (Run == 1 ? Lane % 4 / 2 : Lane % 2) + Lane / Run % 2 * lanes<V>)...);
}

template <class V>
OCLNET_INLINE void transpose(V (&rows)[4])
{
    constexpr std::make_integer_sequence<int, lanes<V>> all;
    const V a = interleave<0, 1>(rows[0], rows[1], all), b = interleave<2, 1>(rows[0], rows[1], all);
    const V c = interleave<0, 1>(rows[2], rows[3], all), d = interleave<2, 1>(rows[2], rows[3], all);
    rows[0] = interleave<0, 2>(a, c, all);
    rows[1] = interleave<2, 2>(a, c, all);
    rows[2] = interleave<0, 2>(b, d, all);
    rows[3] = interleave<2, 2>(b, d, all);
}

/// Four floats from every fourth offset.
template <class V>
OCLNET_INLINE V gather(const float* source, const int* offsets)
{
    if constexpr (lanes<V> == 4)
        return load<V>(source + offsets[0]);
    else
    {
        using Half = Vector<lanes<V> / 2>;
        const Half low = gather<Half>(source, offsets), high = gather<Half>(source, offsets + lanes<Half>);
        if constexpr (lanes<V> == 8)
            return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
        else
            return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    }
}

} // namespace quads

#endif

/// Lane l of columns[i] becomes source[offsets[l] + i].
template <class V>
OCLNET_INLINE void loadQuads(const float* source, const int* offsets, V (&columns)[4])
{
#if OCLNET_HAS_SHUFFLES
    OCLNET_UNROLL
    for (int i = 0; i < 4; ++i)
        columns[i] = quads::gather<V>(source, offsets + i);
    quads::transpose(columns);
#else
    for (int i = 0; i < 4 * lanes<V>; ++i)
        std::memcpy(reinterpret_cast<float*>(&columns[i % 4]) + i / 4, source + offsets[i / 4] + i % 4, sizeof(float));
#endif
}

} // namespace cv::oclnet::cpu
