// From the sums of a kernel for CPU devices to the output. They are those of a few neighbouring rows, a register of
// VEC channels at a time. Unlike part.cl, this has one short loop for each epilogue, which is quick to build, and which
// moves from row to row by an addition.
// Channels are padded to 8, so the last register of 16 may not be `whole`: only its lower half is then in memory.
#include "include/epilogue.cl"

// PoCL allocates memory for each argument of each launch, so these kernels take their buffers, and then all their
// numbers as one struct (Launch::joinsNumbers). This is EPILOGUE_ARGUMENTS in that form.
#define OUTPUT_BUFFERS                                                                                                 \
    global char *dstBuffer, global const char *aBuffer, global const char *bBuffer, global const char *cBuffer,        \
        global const float *biases

typedef struct
{
    int dstOffset, aOffset, bOffset, cOffset;
    Epilogue epilogue;
} OutputNumbers;

// clang-format off
#define MATRIX_OF(numbers, name, rows) {BUFFER_OF(name), numbers.name##Offset, numbers.epilogue.rows}
#define OUTPUT_OF(numbers)                                                                                             \
    {MATRIX_OF(numbers, dst, dst),                                                                                     \
     {MATRIX_OF(numbers, a, operands[0]), MATRIX_OF(numbers, b, operands[1]), MATRIX_OF(numbers, c, operands[2])},     \
     biases, &numbers.epilogue}
// clang-format on

#if VEC == 16
INLINE floatv loadFloats(global const float* from, bool whole)
{
    return whole ? *(global const floatv*)from : (*(global const float8*)from).s0123456701234567;
}

INLINE floatv loadHalfRegister(global const half* from, bool whole)
{
    return whole ? loadHalves(from) : vload_half8(0, from).s0123456701234567;
}

INLINE void storeFloats(floatv value, global float* to, bool whole)
{
    if (whole)
        *(global floatv*)to = value;
    else
        *(global float8*)to = value.lo;
}

INLINE void storeHalfRegister(floatv value, global half* to, bool whole)
{
    if (whole)
        storeHalves(value, to);
    else
        vstore_half8(value.lo, 0, to);
}
#else
#define loadFloats(from, whole) (*(global const floatv*)(from))
#define loadHalfRegister(from, whole) loadHalves(from)
#define storeFloats(value, to, whole) (*(global floatv*)(to) = (value))
#define storeHalfRegister(value, to, whole) storeHalves(value, to)
#endif

#if HALF
#define loadRegister loadHalfRegister
#else
#define loadRegister loadFloats
#endif

/// Of the channels from `channel` up to `end`.
INLINE bool isWhole(int channel, int end)
{
    return VEC == 8 || end - channel > 8;
}

/// What sums start from. Channels from `end` on have none.
INLINE floatv biasAt(const Output* out, int channel, int end)
{
    return out->biases && channel < end ? loadFloats(out->biases + channel, isWhole(channel, end)) : (floatv)0.f;
}

/// Rows that lie evenly in the output and in each operand, since they are of one run.
typedef struct
{
    int run, first;
} Stretch;

/// The index of a row of a stretch, counted from its first.
INLINE long indexOf(Matrix matrix, Stretch stretch, long row)
{
    return matrix.offset + stretch.run * matrix.rows.runStride + (stretch.first + row) * matrix.rows.rowStride;
}

INLINE floatv operandAt(Matrix matrix, int access, Stretch stretch, long row, int channel, bool whole)
{
    global const float* floats = (global const float*)matrix.buffer;
    const long index = indexOf(matrix, stretch, row);
    switch (access)
    {
    case ACCESS_FLOAT: return loadFloats(floats + index + channel, whole);
    case ACCESS_HALF: return loadHalfRegister((global const half*)matrix.buffer + index + channel, whole);
    case ACCESS_CHANNEL: return loadFloats(floats + matrix.offset + channel, whole);
    case ACCESS_ROW: return floats[index];
    }
    return 0.f;
}

/// The rows of sums that make one of the output.
#define POOL_ROWS (POOLED ? 4 : 1)

/// Stores a row of sums; or when POOLED, the `largest` of each four.
INLINE void storeRow(floatv value, floatv* largest, const Output* out, Stretch stretch, long row, int channel,
                     bool whole)
{
#if POOLED
    value = *largest = row % 4 == 0 ? value : MAX_OR_NAN(*largest, value);
    if (row % 4 != 3)
        return;
#endif
    const long index = indexOf(out->dst, stretch, row / POOL_ROWS) + channel;
    if (HALF && !out->is->storesFloats)
        storeHalfRegister(value, (global half*)out->dst.buffer + index, whole);
    else
        storeFloats(value, (global float*)out->dst.buffer + index, whole);
}

#define FOR_EACH_SUM(row, channel)                                                                                     \
    ROLLED_FOR (long channel = firstChannel; channel < endChannel; channel += VEC)                                     \
        ROLLED_FOR (long row = 0; row < rows; ++row)
#define SUM sums[(ulong)(channel - firstChannel) / VEC * pitch + row]
#define IS_WHOLE isWhole(channel, endChannel)
#define OPERAND(k, access) operandAt(out->operands[k], access, stretch, row / POOL_ROWS, channel, IS_WHOLE)
#define VALUE value
/// Loads the value before the statement that follows, and stores it afterwards.
#define FOR_EACH_VALUE                                                                                                 \
    FOR_EACH_SUM (row, channel)                                                                                        \
        for (bool once = (value = SUM, true); once;                                                                    \
             once = false, storeRow(value, &largest, out, stretch, row, channel, IS_WHOLE))

INLINE void finishStretch(floatv* sums, int pitch, const Output* out, Stretch stretch, int rows, int firstChannel,
                          int endChannel)
{
    if (!POOLED && out->is->addsFirst)
        FOR_EACH_SUM (row, channel)
            SUM += OPERAND(0, HALF ? ACCESS_HALF : ACCESS_FLOAT);

    const Stages* stages = &out->is->stages;
    floatv value, largest = 0.f;
#if INTERPRETED
    const int* accesses = out->is->accesses;
    FOR_EACH_VALUE
    {
        value = evaluate(stages, value, OPERAND(0, accesses[0]), OPERAND(1, accesses[1]), OPERAND(2, accesses[2]));
    }
#else
    switch (stages->compiledCase)
    {
        STAGE_CASES
    }
#endif
}

/// `sums` has the bias in it, and is [register][row] with `pitch` from one register to the next.
INLINE void finishRows(floatv* sums, int pitch, const Output* out, int firstRow, int rows, int firstChannel,
                       int endChannel)
{
    int count;
    ROLLED_FOR (int done = 0; done < rows; done += count)
    {
        Stretch stretch = {(firstRow + done) / POOL_ROWS};
        stretch.first = takeDigit(&stretch.run, out->is->run);
        count = min((rows - done) / POOL_ROWS, out->is->run.value - stretch.first) * POOL_ROWS;
        finishStretch(sums + done, pitch, out, stretch, count, firstChannel, endChannel);
    }
}
