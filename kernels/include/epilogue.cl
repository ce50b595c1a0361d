// The arguments for what follows the sums of a product or a convolution: bias, epilogue, 2x2 max pooling and the store.
// The output and the operands are matrices whose rows have their channels together. part.cl does the work.
//   POOLED  whether each four pixels in a row of the product are a 2x2 block, of which the maximum is stored
#include "include/element.cl"
#include "include/stages.cl"

#define EPILOGUE_ARGUMENTS                                                                                             \
    TENSOR(char, dst), TENSOR(const char, a), TENSOR(const char, b), TENSOR(const char, c),                            \
        global const float *biases, Epilogue epilogue

/// A tensor of either type.
typedef struct
{
    global char* buffer;
    int offset;
    Rows rows;
} Matrix;

typedef struct
{
    Matrix dst, operands[MAX_OPERANDS];
    global const float* biases; ///< null for none
    const Epilogue* is;
} Output;

// clang-format off
#define MATRIX(name, rows) {BUFFER_OF(name), name##Offset, epilogue.rows}
#define OUTPUT {MATRIX(dst, dst), {MATRIX(a, operands[0]), MATRIX(b, operands[1]), MATRIX(c, operands[2])}, biases, &epilogue}
// clang-format on

INLINE int indexIn(const Output* out, Matrix matrix, int row, int channel)
{
    const int inRun = takeDigit(&row, out->is->run);
    return matrix.offset + row * matrix.rows.runStride + inRun * matrix.rows.rowStride + channel;
}

INLINE global float* floatsAt(const Output* out, Matrix matrix, int row, int channel)
{
    return (global float*)matrix.buffer + indexIn(out, matrix, row, channel);
}

INLINE global half* halvesAt(const Output* out, Matrix matrix, int row, int channel)
{
    return (global half*)matrix.buffer + indexIn(out, matrix, row, channel);
}

#if HALF
#define elementsAt halvesAt
#else
#define elementsAt floatsAt
#endif

INLINE floatv loadOperand(const Output* out, int k, int access, int row, int channel)
{
    switch (access)
    {
    case ACCESS_FLOAT: return *(global floatv*)floatsAt(out, out->operands[k], row, channel);
    case ACCESS_HALF: return loadHalves(halvesAt(out, out->operands[k], row, channel));
    case ACCESS_CHANNEL: return *(global floatv*)floatsAt(out, out->operands[k], 0, channel);
    case ACCESS_ROW: return *floatsAt(out, out->operands[k], row, 0);
    }
    return 0.f;
}
