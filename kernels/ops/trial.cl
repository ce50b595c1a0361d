// Never launched. A driver that builds it has the parts of OpenCL C's library that every network needs.
#include "include/functions.cl"

kernel void trial(global half* values)
{
    const floatv x = loadHalves(values);
    storeHalves(sigmoid(x) + sqrt(x), values);
}
