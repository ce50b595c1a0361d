// The masks of a frame's objects: sums of the prototypes, with each object's weights, enlarged to the frame's pixels.
// The third dimension counts the objects. A work-item does one cell of an object, or 16 pixels in a row.
#include "tasks/planes.cl"

/// See image/results/masks.cpp. The object's weights follow it.
typedef struct
{
    int x, y, width, height, firstRun;
    int cellX, cellY, cellsAcross, cellsDown, firstCell;
} Object;

#define RUN 16

global const Object* ownObject(global const int* objects, Planes planes)
{
    return (global const Object*)(objects + get_global_id(2) * (sizeof(Object) / sizeof(int) + planes.count));
}

kernel void sumPrototypes(global const int* objects, global const float* prototypes, Planes planes, global float* cells,
                          global int* notFinite)
{
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        *notFinite = 0;
    global const Object* object = ownObject(objects, planes);
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= object->cellsAcross || y >= object->cellsDown)
        return;
    global const float* weights = (global const float*)(object + 1);
    float sum = 0;
#pragma unroll 16
    for (int plane = 0; plane < planes.count; ++plane)
        sum += weights[plane] * prototypes[indexOf(planes, plane, object->cellY + y, object->cellX + x)];
    cells[object->firstCell + y * object->cellsAcross + x] = sum;
}

/// A run is a bit for each pixel, the first lowest, so that little goes to the host. The first four bytes of `runs` are
/// no mask's: they become 1 if a sum is not finite.
kernel void enlargeMasks(global const int* objects, Planes planes, global const float* cells, global ushort* runs)
{
    const Object object = *ownObject(objects, planes);
    const int first = get_global_id(0) * RUN, y = get_global_id(1);
    if (y >= object.height || first >= object.width)
        return;
    const Between rows = rowsAround(planes, object.y + y);
    int run = 0;
    bool finite = true;
#pragma unroll
    for (int bit = 0; bit < RUN; ++bit)
    {
        const Between columns = columnsAround(planes, object.x + min(first + bit, object.width - 1));
#define CELL(row, column) cells[object.firstCell + ((row)-object.cellY) * object.cellsAcross + (column)-object.cellX]
        const float sum = INTERPOLATE(rows, columns, CELL);
        run |= (sum > 0) << bit;
        finite &= fabs(sum) <= FLT_MAX;
    }
    if (!finite)
        atomic_xchg((global int*)runs, 1);
    runs[object.firstRun + y * ((object.width + RUN - 1) / RUN) + first / RUN] = run;
}
