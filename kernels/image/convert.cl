// target = source * alpha + beta, between any two depths. The depths are arguments: a work-item looks at them once for
// all its lanes, so one program serves all pairs.
//   DOUBLES        1 to compute in doubles, 0 in floats
//   LANES, STRIDE  see rows.cl
#include "image/rows.cl"

// OpenCV's depths.
#define DEPTH_8U 0
#define DEPTH_8S 1
#define DEPTH_16U 2
#define DEPTH_16S 3
#define DEPTH_32S 4
#define DEPTH_32F 5
#define DEPTH_16F 7

#if DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define Real double

/// A float that rounds to 16 bits or fewer as `value` does: an inexact one is given an odd last bit, so it is no tie.
float narrowed(double value)
{
    const float nearest = value;
    const int towardsZero = as_int(nearest) - (fabs((double)nearest) > fabs(value));
    return as_float(towardsZero | (nearest != value));
}

int round_int(double value)
{
    // As ROUNDER does for floats.
    return value != value ? 0
                          : (int)as_long((value < INT_MIN   ? INT_MIN
                                          : value > INT_MAX ? INT_MAX
                                                            : value) +
                                         0x1.8p52);
}
#else
#define Real float

float narrowed(float value)
{
    return value;
}

int round_int(float value)
{
    return value != value ? 0 : value >= 0x1p31f ? INT_MAX : value <= -0x1p31f ? INT_MIN : (int)rint(value);
}
#endif

// Compilers turn loops into vector code, but not those that call vload_half or vstore_half.
#if STRIDE == 1
void loadHalves(global const half* halves, int count, Real* values)
{
    int lane = 0;
    for (; lane + 8 <= count; lane += 8)
        vstore8(JOIN(convert_, JOIN(Real, 8))(vload_half8(0, halves + lane)), 0, values + lane);
    for (; lane < count; ++lane)
        values[lane] = vload_half(lane, halves);
}

void storeHalves(const Real* values, int count, global half* halves)
{
    float floats[LANES];
    FOR_LANES (count)
        floats[lane] = narrowed(values[lane]);
    int lane = 0;
    for (; lane + 8 <= count; lane += 8)
        vstore_half8(vload8(0, floats + lane), 0, halves + lane);
    for (; lane < count; ++lane)
        vstore_half(floats[lane], lane, halves);
}
#else
void loadHalves(global const half* halves, int count, Real* values)
{
    FOR_LANES (count)
        values[lane] = vload_half(lane * STRIDE, halves);
}

void storeHalves(const Real* values, int count, global half* halves)
{
    FOR_LANES (count)
        vstore_half(narrowed(values[lane]), lane * STRIDE, halves);
}
#endif

#define LOAD(Type)                                                                                                     \
    FOR_LANES (count)                                                                                                  \
    values[lane] = ((global const Type*)row + first)[lane * STRIDE]

void loadLanes(global const uchar* row, long first, int count, int depth, Real* values)
{
    switch (depth)
    {
    case DEPTH_8U: LOAD(uchar); break;
    case DEPTH_8S: LOAD(char); break;
    case DEPTH_16U: LOAD(ushort); break;
    case DEPTH_16S: LOAD(short); break;
    case DEPTH_32S: LOAD(int); break;
    case DEPTH_16F: loadHalves((global const half*)row + first, count, values); break;
    case DEPTH_32F: LOAD(float); break;
    default: LOAD(Real);
    }
}

#define STORE(Type, result)                                                                                            \
    FOR_LANES (count)                                                                                                  \
    ((global Type*)row + first)[lane * STRIDE] = (result)

void storeLanes(const Real* values, global uchar* row, long first, int count, int depth)
{
    switch (depth)
    {
    case DEPTH_8U: STORE(uchar, round_uchar(narrowed(values[lane]))); break;
    case DEPTH_8S: STORE(char, round_char(narrowed(values[lane]))); break;
    case DEPTH_16U: STORE(ushort, round_ushort(narrowed(values[lane]))); break;
    case DEPTH_16S: STORE(short, round_short(narrowed(values[lane]))); break;
    case DEPTH_32S: STORE(int, round_int(values[lane])); break;
    case DEPTH_16F: storeHalves(values, count, (global half*)row + first); break;
    case DEPTH_32F: STORE(float, values[lane]); break;
    default: STORE(Real, values[lane]);
    }
}

kernel void convertValues(const Rows rows, global uchar* target, global const uchar* source, int targetDepth,
                          int sourceDepth, Real alpha, Real beta)
{
    const long first = groupStart() + get_local_id(0);
    const int count = lanesInside(rows.length);
    Real values[LANES];
    loadLanes(OWN_ROW(source, rows.source), first, count, sourceDepth, values);
    FOR_LANES (STRIDE == 1 ? count : LANES)
        values[lane] = values[lane] * alpha + beta;
    storeLanes(values, OWN_ROW(target, rows.target), first, count, targetDepth);
}
