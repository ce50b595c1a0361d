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
