// Loops over a row of floats with a function of each vector, for use inside vectorized().
#pragma once

#include "cpu/simd.hpp"

namespace cv::oclnet::cpu {

/// destination[i] = function(sources[i]...)
template <class V, class Function, class... Floats>
OCLNET_INLINE void mapVectors(const Function& function, float* destination, int count, const Floats*... sources)
{
    if (count < lanes<V>)
        return storeFirst(destination, function(loadFirst<V>(sources, count)...), count);
    // The last vector overlaps the one before it, so it is computed before anything is overwritten.
    const int last = count - lanes<V>;
    const V lastResults = function(load<V>(sources + last)...);
    for (int i = 0; i < last; i += lanes<V>)
        store<V>(destination + i, function(load<V>(sources + i)...));
    store(destination + last, lastResults);
}

#define OF_X(expression) [=](const V& x) OCLNET_INLINE_LAMBDA -> V { return (expression); }
#define OF_A_B(expression) [](const V& a, const V& b) OCLNET_INLINE_LAMBDA -> V { return (expression); }

/// The sum of function(row[i]). Its error does not grow with the row's length.
template <class V, class Function>
OCLNET_INLINE double sumOf(const float* row, int count, const Function& function)
{
    constexpr int vectorsInSinglePrecision = 16;
    const int rest = count % lanes<V>, whole = count - rest;
    V sums = rest > 0 ? select(maskOf<V>(0, rest), function(loadFirst<V>(row + whole, rest)), V{}) : V{};
    double total = 0;
    int i = 0;
    do
    {
        for (int n = 0; n < vectorsInSinglePrecision && i < whole; ++n, i += lanes<V>)
            sums += function(load<V>(row + i));
        total += sumOfLanes(sums);
        sums = V{};
    } while (i < whole);
    return total;
}

} // namespace cv::oclnet::cpu
