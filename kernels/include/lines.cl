// For kernels that go through whole lines of a tensor, a vector a turn. On a GPU, some lanes of a work-group share a
// line and take its turns in rotation.
//   ACROSS  0: a vector is neighbouring elements of one line, and the Nest counts lines.
//           1: a vector has one element each of neighbouring lines, and the Nest's first loop counts such vectors. That
//              is for lines whose own elements lie far apart, as a channel's pixels do when channels are last.
//   GROUP   the work-group's size, a power of two
#include "include/any_epilogue.cl"
#include "include/subgroups.cl"

/// A number for each of a work-item's lines.
#if ACROSS
typedef floatv Total;
#else
typedef float Total;
#endif

typedef struct
{
    Position position;
    int lane, lanes;
    bool real; ///< or else it is past the last line, and only here for the barriers
} Seat;

#if GROUP == 1
#define FOR_MY_LINE(line, nest) FOR_EACH_ITEM (line, nest.count)
#else
#define FOR_MY_LINE(line, nest)                                                                                        \
    const int seats = GROUP >> lines.laneShift, item = get_local_id(0);                                                \
    const int line = get_group_id(0) * seats + (ACROSS ? item & (seats - 1) : item >> lines.laneShift);
#endif

INLINE Seat seatAt(const Nest* nest, Lines lines, int line)
{
    Seat seat;
    seat.position = positionAt(nest, min(line, nest->count - 1));
    seat.lanes = GROUP == 1 ? 1 : 1 << lines.laneShift;
    seat.lane = ACROSS ? (get_local_id(0) << lines.laneShift) / GROUP : get_local_id(0) & (seat.lanes - 1);
    seat.real = line < nest->count;
    return seat;
}

#define FOR_MY_TURNS(turn, first, end) for (int turn = (first) + seat.lane; turn < (end); turn += seat.lanes)
/// How many elements of a turn's vector, and beyond, exist.
#define COUNT(turn) (ACROSS ? lines.width - seat.position.along[0] * VEC : lines.length - (turn)*VEC)
#define LOAD_TURN(turn) LOAD(src, seat.position, turn, COUNT(turn))

#define COMBINED(kind, a, b)                                                                                           \
    ((kind) == REDUCE_MAX ? MAX_OR_NAN(a, b) : (kind) == REDUCE_MIN ? MIN_OR_NAN(a, b) : (a) + (b))

/// The sum, maximum or minimum of a line, from what each of its lanes has gathered. `shared` has GROUP elements.
INLINE Total totalOf(int kind, floatv gathered, const Seat* seat, local Total* shared)
{
#if ACROSS
    Total total = gathered;
#else
#if VEC == 16
    const float8 eight = COMBINED(kind, gathered.lo, gathered.hi);
    const float4 four = COMBINED(kind, eight.lo, eight.hi);
#elif VEC == 8
    const float4 four = COMBINED(kind, gathered.lo, gathered.hi);
#else
    const float4 four = gathered;
#endif
    const float2 two = COMBINED(kind, four.lo, four.hi);
    Total total = COMBINED(kind, two.x, two.y);
#endif
#if SUBGROUP && !ACROSS
    // Lanes of a subgroup exchange registers. Where a line has several, each leaves its total for the others.
    UNROLLED_FOR (int distance = SUBGROUP / 2; distance > 0; distance /= 2)
    {
        const float other = fromLane(total, distance);
        total = distance < seat->lanes ? COMBINED(kind, total, other) : total;
    }
    if (seat->lanes > SUBGROUP)
    {
        const int item = get_local_id(0), first = (item - seat->lane) / SUBGROUP;
        if (item % SUBGROUP == 0)
            shared[item / SUBGROUP] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total = shared[first];
        ROLLED_FOR (int other = 1; other < seat->lanes / SUBGROUP; ++other)
            total = COMBINED(kind, total, shared[first + other]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#elif GROUP > 1
    const int item = get_local_id(0), spacing = ACROSS ? GROUP / seat->lanes : 1;
    shared[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = seat->lanes / 2; distance > 0; distance /= 2)
    {
        if (seat->lane < distance)
        {
            const Total other = shared[item + distance * spacing];
            shared[item] = total = COMBINED(kind, total, other);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    total = shared[item - seat->lane * spacing];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return total;
}

/// A sum of any length: it carries what each addition rounded away into the next. A CPU would wait for each of those
/// corrections, so it gathers a few `recent` terms without them.
typedef struct
{
    floatv total, lost;
#if GRAIN > 1
    floatv recent;
    int recentTerms;
#endif
} Sum;

/// Adds the first `count` elements of a vector. A maximum needs no such care, as the others repeat the last.
INLINE void addTo(Sum* sum, floatv value, int count)
{
#if GRAIN == 1
    value = LANE_NUMBERS < count ? value : (floatv)0.f;
#else
    if (!WHOLE && count < VEC)
        value = LANE_NUMBERS < count ? value : (floatv)0.f;
    sum->recent += value;
    if (++sum->recentTerms % 16 != 0)
        return;
    value = sum->recent;
    sum->recent = 0.f;
#endif
    const floatv term = value + sum->lost, total = sum->total + term;
    sum->lost = fabs(total) < INFINITY ? term - (total - sum->total) : (floatv)0.f;
    sum->total = total;
}

INLINE floatv resultOf(const Sum* sum)
{
#if GRAIN == 1
    return sum->total;
#else
    return sum->total + (sum->recent + sum->lost);
#endif
}
