// The matrix product C = A * B behind convolution and MatMul.
//
// A is packed as panels of panelRows rows, B as panels of panelColumns columns, each with its depth outermost, so that
// the product of two panels reads both in order and keeps its tile of C in registers. A B that few rows of A multiply
// is read where it lies.
#pragma once

#include "cpu/epilogue.hpp"
#include "cpu/host.hpp"

namespace cv::oclnet::cpu {

/// A tile is one panel of each, in 12 of AVX2's 16 registers or 24 of NEON's 32. AVX-512's has four panels of B.
constexpr int panelRows = 6, panelColumns = 16;

size_t packedRowsSize(int rows, int depth);
/// Packs a row-major A. Row r, a multiple of panelRows, starts at packedRowsSize(r, depth).
void packRows(const float* matrix, int rows, int depth, float* packed);

/// Packs `depth` rows of `columns` values of a B whose rows are `pitch` apart.
void packColumns(const float* matrix, int pitch, int depth, int columns, float* packed);

/// Packs one panel of B from its transpose, which is row-major and has at most panelColumns rows.
void packTransposed(const float* matrix, int columns, int depth, float* panel);

/// A packed A times one panel of B, on the calling thread. C has whole panels of rows, which are panelColumns apart.
/// Those of their values that lie beyond `columns` may or may not be written.
void multiplyPanel(const float* packedA, int rows, int depth, const float* panel, int columns, float* c);

/// One of the products of a ProductPlan. C is row-major and dense.
struct Product
{
    const float* packedA = nullptr;
    const float* bias = nullptr; ///< a value for each row, if any
    float* c = nullptr;
    /// Packs a block of B. Zeros fill up the last panel.
    std::function<void(Span depth, Span columns, float* packed)> packB;
    /// If there: called on each block of C once it is complete, while it is still in the cache.
    std::function<void(Span rows, Span columns)> finish;
    const float* packedB = nullptr; ///< in place of packB: panels that each have the whole depth
    const float* plainB = nullptr;  ///< beside packB, if B lies in memory row-major and dense
    std::optional<Clamp> clamp;     ///< of C, before finish()
};

/// `count` products of one size, cut into blocks that fit the caches and keep all threads busy.
struct ProductPlan
{
    int count = 1;
    int rows = 0, columns = 0, depth = 0;
    int depthUnit = 1; ///< B can only be packed in multiples of this many rows

    void run(const std::function<Product(int index)>& productAt) const;
};

} // namespace cv::oclnet::cpu
