// Whether work-groups see each other's results in the order that chains rely on. Each tile of a phase takes a line of
// numbers from another tile of the phase before, and adds 1. Two buffers take turns, so a stale line is found in the
// cache and leaves too low a number. The host checks the last.
#include "chain/order.cl"

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void probe(global ChainCounts* counts, global int* numbers,
                                                                     int phases, int tiles)
{
    local int nextTicket;
    const int item = get_local_id(0);
    for (;;)
    {
        if (item == 0)
            nextTicket = takeTicket(counts);
        barrier(CLK_LOCAL_MEM_FENCE);
        const int phase = nextTicket / tiles, tile = nextTicket % tiles;
        if (phase >= phases)
            return;
        const Wait wait = {counts, true, phase * tiles};
        waitForOthers(&wait);
        const int number = numbers[(phase % 2 * tiles + (tile + 1) % tiles) * ITEMS + item];
        numbers[((phase + 1) % 2 * tiles + tile) * ITEMS + item] = number + 1;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (item == ITEMS - 1)
            countAsDone(counts);
    }
}
