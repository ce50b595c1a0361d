// Channels-last tensors of one type, for the kernels where speed matters most.
//   HALF  whether elements are stored as half; arithmetic is float either way
//
// A pixel's channels are padded to a multiple of 8. The padding may be written at will and holds anything, NaN too, so
// a kernel that sums over channels must mask it.
#include "include/common.cl"

#if HALF
#define element half
#define loadElement(from) vload_half(0, from)
#define loadVector(from) loadHalves(from)
#define storeVector(value, to) storeHalves(value, to)
#else
#define element float
#define loadElement(from) (*(from))
#define loadVector(from) (*(global const floatv*)(from))
#define storeVector(value, to) (*(global floatv*)(to) = (value))
#endif

/// The vector at (y, x) of a map, or `outside`.
INLINE floatv loadOr(floatv outside, global const element* map, Planes planes, int y, int x)
{
    const bool inside = isInside(planes, y, x);
#if GRAIN == 1
    // Loading from a safe place instead of branching keeps all of a work-item's loads in flight together.
    const floatv value = loadVector(map + (inside ? offsetAt(planes, 0, y, x) : 0));
    return inside ? value : outside;
#else
    return inside ? loadVector(map + offsetAt(planes, 0, y, x)) : outside;
#endif
}
