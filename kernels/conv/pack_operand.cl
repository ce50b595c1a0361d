// Arranges the right-hand matrices of a product as a family's weights, with zeros where those are padded.
// A work-item moves one element. `places` has, for each padded column and then for each padded row, its share of the
// element's place.
#include "include/any_layout.cl"
#include "include/element.cl"

/// `elements` counts (matrix, row, column) of the padded matrices or, `byColumns`, (matrix, column, row).
kernel void packOperand(TENSOR(const char, src), Planes src, Pixels elements, int byColumns, int paddedColumns,
                        global const int* places, int matrixSize, TENSOR(element, dst))
{
    FOR_EACH_ITEM (item, elements.count)
    {
        const Pixel at = pixelAt(elements, item);
        const int row = byColumns ? at.x : at.y, column = byColumns ? at.y : at.x;
        const float value =
            isInside(src, row, column) ? loadAny(srcBuffer, src.type, srcOffset + offsetAt(src, at.n, row, column)) : 0;
        storeAny(value, (global char*)dstBuffer, HALF ? TYPE_HALF : TYPE_FLOAT,
                 dstOffset + at.n * matrixSize + places[column] + places[paddedColumns + row]);
    }
}
