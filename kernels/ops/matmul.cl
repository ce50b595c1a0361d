// Products of small matrices, which would leave a tile mostly empty, in any layout.
// A work-item computes one vector of a row. The Layout of `src`, the left matrix, has a step of 0, and both that and
// `right` advance along the depth.
#include "include/any_epilogue.cl"

kernel void matmul(Nest nest, int length, int depth, SOURCE(char), Layout src, TENSOR(const char, right), Layout right,
                   EPILOGUE_ARGUMENTS)
{
    FOR_EACH_ITEM (item, nest.count)
    {
        const Position position = positionAt(&nest, item);
        const int count = elementsLeft(&position, length, 0);
        floatv sum = 0.f;
        for (int k = 0; k < depth; ++k)
            sum += LOAD(src, position, k, count) * LOAD(right, position, k, count);
        LOAD_AND_FINISH(sum, position, 0, count);
    }
}
