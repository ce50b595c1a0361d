// The sums of a product on a CPU device, which stay in registers: a part of PART_ROWS rows, by a block of TILE_COLUMNS
// output channels. Each input value is multiplied by a row of the block's weights.
// Weights are [group][block][tap][input channel][output channel], followed by `groupIn` zeros.
#include "include/registers.cl"

#define BLOCK TILE_COLUMNS
#define REGISTERS (BLOCK / VEC)
typedef floatv Sums[REGISTERS][PART_ROWS];

#define FOR_ROWS(row) UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
#define FOR_REGISTERS(column) UNROLLED_FOR (int column = 0; column < REGISTERS; ++column)

/// A block's place among the output channels.
typedef struct
{
    floatv biases[REGISTERS];
    int first, end;
} Block;

INLINE Block blockAt(const Product* product, const Output* out, int group, int column)
{
    Block block;
    block.first = group * product->groupOut + column;
    block.end = min(block.first + min(BLOCK, product->groupOut - column), out->is->channels);
    FOR_REGISTERS (at)
        block.biases[at] = biasAt(out, block.first + at * VEC, block.end);
    return block;
}

INLINE void startSums(Sums sums, const Block* block)
{
    FOR_REGISTERS (column)
        FOR_ROWS (row)
            sums[column][row] = block->biases[column];
}

/// One step of the depth, with an input for each row.
INLINE void addProducts(Sums sums, const float* inputs, global const element* weights)
{
    floatv weight[REGISTERS];
    FOR_REGISTERS (column)
        weight[column] = loadVector(weights + column * VEC);
    FOR_ROWS (row)
        FOR_REGISTERS (column)
            sums[column][row] += inputs[row] * weight[column];
}

/// Parts wait in the cache until there are enough sums to be worth starting the epilogue's loop.
#define WAITING_ROWS (PART_ROWS * (REGISTERS < 4 ? 4 / REGISTERS : 1))
typedef floatv Waiting[REGISTERS][WAITING_ROWS];

INLINE void setAside(Waiting waiting, int firstRow, Sums sums)
{
    FOR_REGISTERS (column)
        FOR_ROWS (row)
            waiting[column][firstRow + row] = sums[column][row];
}

/// Computes and stores a block's `rows` from `firstRow` on. `addPart` is a statement that adds the products of one part
/// to `sums`. That part starts at `part`, counted from `firstRow`.
#define COMPUTE_ROWS(out, block, firstRow, rows, addPart)                                                              \
    for (int first = 0; first < (rows); first += WAITING_ROWS)                                                         \
    {                                                                                                                  \
        Waiting waiting ALIGNED;                                                                                       \
        const int count = min(WAITING_ROWS, (rows)-first);                                                             \
        ROLLED_FOR (int done = 0; done < count; done += PART_ROWS)                                                     \
        {                                                                                                              \
            const int part = first + done;                                                                             \
            Sums sums;                                                                                                 \
            startSums(sums, &(block));                                                                                 \
            addPart;                                                                                                   \
            setAside(waiting, done, sums);                                                                             \
        }                                                                                                              \
        finishRows(&waiting[0][0], WAITING_ROWS, &(out), (firstRow) + first, count, (block).first, (block).end);       \
    }

/// The arguments of the kernels, all of which are launched alike.
typedef struct
{
    int srcOffset, weightsOffset;
    Product product;
    int pointwisePitch; ///< the input's, if row r of the product is its pixel r and nothing else; or 0
    int blocks;         ///< in all groups
    OutputNumbers output;
} Numbers;

#define PRODUCT_ARGUMENTS                                                                                              \
    global element *srcBuffer, global const element *weightsBuffer, global const void *front, OUTPUT_BUFFERS,          \
        Numbers numbers
#define INPUT (srcBuffer + numbers.srcOffset)
#define WEIGHTS ((global const element*)BUFFER_OF(weights) + numbers.weightsOffset)
