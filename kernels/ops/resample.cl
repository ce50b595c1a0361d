// Resizing and padding, in any layout.
// A work-item has one vector of channels of one output pixel; the Nest's loops are vectors, columns, rows and batch.
#include "include/any_epilogue.cl"
#include "include/taps.cl"

/// The Layout of `src` has no strides for rows and columns.
kernel void resample(Nest nest, int channels, SOURCE(char), Layout src, global const int2* table, int rowTaps,
                     int columnTaps, float fill, EPILOGUE_ARGUMENTS)
{
    FOR_EACH_POSITION (position, nest)
    {
        const int count = elementsLeft(&position, channels, 0), start = LINE_START(src, position);
        const OperandValues operands = LOAD_OPERANDS(position, 0, count);
        const Taps taps =
            tapsAt(table, nest.sizes[2].value, position.along[2], position.along[1], rowTaps, columnTaps, fill);
#if WHOLE // with a constant type and step, nothing branches between the loads
        const floatv value = IS_HALF(src.type) ? weigh(taps, srcBuffer, TYPE_HALF, start, 1, count)
                                               : weigh(taps, srcBuffer, TYPE_FLOAT, start, 1, count);
#else
        const floatv value = weigh(taps, srcBuffer, src.type, start, src.step, count);
#endif
        FINISH(value, operands, position, 0, count);
    }
}
