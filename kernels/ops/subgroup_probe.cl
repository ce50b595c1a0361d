// Each work-item asks each of its partners in a subgroup for its number. The result is how many answered wrongly.
#include "include/subgroups.cl"

kernel void probe(global int* wrong)
{
    const int item = get_local_id(0);
    int count = 0;
    UNROLLED_FOR (int distance = 1; distance < SUBGROUP; distance *= 2)
        count += fromLane(item, distance) != (item ^ distance);
    wrong[item] = count;
}
