// Tensors whose type and strides are arguments, so that one program serves every layout and both precisions.
// Such a tensor is declared TENSOR(char, name), and its offset is added to every index.
//   HALVES  whether any tensor may be half; without that code, a program builds much sooner
//   WHOLE   if defined as 1, the host has seen to it that each vector is whole and aligned, or else one value repeated
#include "include/common.cl"

#ifndef WHOLE
#define WHOLE 0
#endif

#define IS_HALF(type) (HALVES && (type) == TYPE_HALF)

INLINE float loadAny(global const char* buffer, int type, int index)
{
    if (IS_HALF(type))
        return vload_half(0, (global const half*)buffer + index);
    return ((global const float*)buffer)[index];
}

INLINE void storeAny(float value, global char* buffer, int type, int index)
{
    if (IS_HALF(type))
        vstore_half(value, 0, (global half*)buffer + index);
    else
        ((global float*)buffer)[index] = value;
}

/// The elements at VEC indices.
INLINE floatv loadEach(global const char* buffer, int type, const int* indices)
{
    float values[VEC];
    if (IS_HALF(type))
        UNROLLED_FOR (int lane = 0; lane < VEC; ++lane)
            values[lane] = loadAny(buffer, TYPE_HALF, indices[lane]);
    else
        UNROLLED_FOR (int lane = 0; lane < VEC; ++lane)
            values[lane] = loadAny(buffer, TYPE_FLOAT, indices[lane]);
    return vloadv(0, values);
}

INLINE bool isWholeVector(int index, int step, int count)
{
#if WHOLE
    return step != 0;
#elif GRAIN > 1
    return step == 1 && count >= VEC;
#elif defined(UNALIGNED) // the buffer itself may not start on a vector
    return false;
#else
    return (step == 1) & (count >= VEC) & (index % VEC == 0);
#endif
}

/// Up to VEC of the `count` elements at index, index + step, ... The lanes beyond repeat the last.
INLINE floatv loadSome(global const char* buffer, int type, int index, int step, int count)
{
    if (isWholeVector(index, step, count))
        return IS_HALF(type) ? loadHalves((global const half*)buffer + index)
                             : *(global const StoredFloats*)((global const float*)buffer + index);
    if ((GRAIN > 1 && WHOLE) || step == 0)
        return loadAny(buffer, type, index);
#if GRAIN > 1
    if (step == 2 && count >= VEC && !IS_HALF(type)) // as after a channel shuffle
    {
        global const float* first = (global const float*)buffer + index;
        return (floatv)((*(global const StoredFloats*)first).even,
                        (*(global const StoredFloats*)(first + VEC - 1)).odd);
    }
#endif
    int indices[VEC];
    UNROLLED_FOR (int lane = 0; lane < VEC; ++lane)
        indices[lane] = index + (lane < count ? lane : count - 1) * step;
    return loadEach(buffer, type, indices);
}

INLINE void storeSome(floatv value, global char* buffer, int type, int index, int step, int count)
{
#if !WHOLE
    if (isWholeVector(index, step, count))
#endif
    {
        if (IS_HALF(type))
            storeHalves(value, (global half*)buffer + index);
        else
            *(global StoredFloats*)((global float*)buffer + index) = value;
        return;
    }
    float values[VEC];
    vstorev(value, 0, values);
    UNROLLED_FOR (int lane = 0; lane < VEC; ++lane)
        if (lane < count)
            storeAny(values[lane], buffer, type, index + lane * step);
}

/// Most nests have no more loops than this, and skip the work for the others.
#define COMMON_AXES 3

typedef struct
{
    int along[MAX_AXES];
    bool deep;
} Position;

INLINE Position positionAt(const Nest* nest, int index)
{
    Position position;
    position.deep = nest->rank > COMMON_AXES;
    UNROLLED_FOR (int axis = 0; axis < MAX_AXES; ++axis)
        position.along[axis] = axis < COMMON_AXES ? takeDigit(&index, nest->sizes[axis]) : 0;
    if (position.deep)
        UNROLLED_FOR (int axis = COMMON_AXES; axis < MAX_AXES; ++axis)
            position.along[axis] = takeDigit(&index, nest->sizes[axis]);
    return position;
}

#if GRAIN == 1
#define FOR_EACH_POSITION(position, nest)                                                                              \
    FOR_EACH_ITEM (item, (nest).count)                                                                                 \
        for (Position position = positionAt(&(nest), item); once; once = 0)
#else
/// Divides only at the end of the second loop.
#define FOR_EACH_POSITION(position, nest)                                                                              \
    for (int item = mySpan((nest).count).first, end = mySpan((nest).count).end; item < end;)                           \
        for (Position position = positionAt(&(nest), item); item < end && position.along[1] < (nest).sizes[1].value;   \
             position.along[0] = 0, ++position.along[1])                                                               \
            ROLLED_FOR (; item < end && position.along[0] < (nest).sizes[0].value; (++item, ++position.along[0]))
#endif

INLINE int offsetOf(const Layout* layout, const Position* position)
{
    int offset = 0;
    UNROLLED_FOR (int axis = 0; axis < COMMON_AXES; ++axis)
        offset += position->along[axis] * layout->strides[axis];
    if (position->deep)
        UNROLLED_FOR (int axis = COMMON_AXES; axis < MAX_AXES; ++axis)
            offset += position->along[axis] * layout->strides[axis];
    return offset;
}

/// The index of the first element of a tensor's line at `position`. The tensor's Layout is the argument `name`.
#define LINE_START(name, position) (name##Offset + offsetOf(&name, &position))

/// For a nest whose loop number `vectorLoop`, 0 or 1, counts the vectors of a line: how many elements are left of it.
INLINE int elementsLeft(const Position* position, int length, int vectorLoop)
{
    return length - (vectorLoop ? position->along[1] : position->along[0]) * VEC;
}
