// Decodes a YOLO head into a row for each (cell, anchor): box, objectness, and a score for each class.
// A work-item has one vector of a row; the first vector holds the whole box.
#include "include/any_layout.cl"
#include "include/functions.cl"

#define FIRST_CLASS 5

kernel void yoloHead(Pixels cells, Divisor anchorCount, Divisor vectors, TENSOR(float, dst), TENSOR(const char, src),
                     Planes src, global const float2* anchors, int rowLength, int softmax, int activated, float scaleXY)
{
    FOR_EACH_ITEM (item, cells.count * anchorCount.value * vectors.value)
    {
        int row = item;
        const int first = takeDigit(&row, vectors) * VEC, step = src.channelStride;
        int index = row;
        const int anchor = takeDigit(&index, anchorCount);
        const Pixel cell = pixelAt(cells, index);
        const int from = srcOffset + offsetAt(src, cell.n, cell.y, cell.x) + anchor * rowLength * step;

        const floatv raw = loadSome(srcBuffer, src.type, from + first * step, step, rowLength - first);
        const floatv squashed = activated ? raw : sigmoid(raw);
        float objectness = loadAny(srcBuffer, src.type, from + 4 * step);
        if (!activated)
            objectness = 1.f / (1.f + exp(-objectness));

        floatv probabilities = squashed;
        if (softmax)
        {
            float largest = -INFINITY, total = 0;
            for (int c = FIRST_CLASS; c < rowLength; ++c)
                largest = fmax(largest, loadAny(srcBuffer, src.type, from + c * step));
            for (int c = FIRST_CLASS; c < rowLength; ++c)
                total += exp(loadAny(srcBuffer, src.type, from + c * step) - largest);
            probabilities = exp(raw - largest) / total;
        }

        floatv result = LANE_NUMBERS + first < FIRST_CLASS ? (floatv)objectness : objectness * probabilities;
        if (first == 0)
        {
            const float2 centre = (float2)(cell.x, cell.y) + squashed.s01 * scaleXY - (scaleXY - 1) / 2;
            result.s01 = centre / (float2)(src.width, src.height);
            result.s23 = anchors[anchor] * (activated ? 4.f * raw.s23 * raw.s23 : exp(raw.s23));
        }
        storeSome(result, (global char*)dstBuffer, TYPE_FLOAT, dstOffset + row * rowLength + first, 1,
                  rowLength - first);
    }
}
