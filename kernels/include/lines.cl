// For kernels that go through a whole line of a tensor at each point of a Nest.
//   LANES  work-items that share a line: 1, or a whole work-group, whose size is then a power of two
#include "include/any_layout.cl"

#if LANES == 1
#define FOR_EACH_LINE(line, count) FOR_EACH_ITEM (line, count)
#define LANE 0
#else
#define FOR_EACH_LINE(line, count) const int line = get_group_id(0);
#define LANE ((int)get_local_id(0))
#endif

#define FOR_MY_ELEMENTS(i, length) for (int i = LANE; i < (length); i += LANES)

/// The sum, maximum or minimum of the lanes' values, for every lane. `shared` has LANES floats.
INLINE float acrossLanes(int kind, float value, local float* shared)
{
#if LANES > 1
    shared[LANE] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = LANES / 2; distance > 0; distance /= 2)
    {
        if (LANE < distance)
        {
            const float a = shared[LANE], b = shared[LANE + distance];
            shared[LANE] = kind == REDUCE_MAX ? MAX_OR_NAN(a, b) : kind == REDUCE_MIN ? MIN_OR_NAN(a, b) : a + b;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return value;
}

/// A sum of any length: it carries what each addition rounded away into the next.
typedef struct
{
    float total, lost;
} Sum;

INLINE void addTo(Sum* sum, float value)
{
    const float term = value + sum->lost, total = sum->total + term;
    sum->lost = fabs(total) < INFINITY ? term - (total - sum->total) : 0;
    sum->total = total;
}
