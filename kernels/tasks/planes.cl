// Reading a tensor's planes at a frame's pixels. The types are those of image/results/planes.hpp.

typedef struct
{
    int start, planeStep, rowStep, columnStep, count, height, width;
    float left, top, across, down;
} Planes;

typedef struct
{
    int before, after;
    float share;
} Between;

#define INLINE __attribute__((always_inline))

INLINE int indexOf(Planes planes, int plane, int y, int x)
{
    return planes.start + plane * planes.planeStep + y * planes.rowStep + x * planes.columnStep;
}

INLINE Between between(float position, int cells)
{
    position = position < 0 ? 0 : position > cells - 1 ? cells - 1 : position;
    const int before = (int)position;
    const Between result = {before, before < cells - 1 ? before + 1 : before, position - before};
    return result;
}

INLINE Between columnsAround(Planes planes, int x)
{
    return between(planes.left + x * planes.across, planes.width);
}

INLINE Between rowsAround(Planes planes, int y)
{
    return between(planes.top + y * planes.down, planes.height);
}

#define BLEND(place, first, second) ((first) * (1 - (place).share) + (second) * (place).share)

/// Linear interpolation of CELL(row, column).
#define INTERPOLATE(y, x, CELL)                                                                                        \
    BLEND(y, BLEND(x, CELL((y).before, (x).before), CELL((y).before, (x).after)),                                      \
          BLEND(x, CELL((y).after, (x).before), CELL((y).after, (x).after)))
