// Many small layers in one launch, in half precision. A work-group stays, and takes one tile after another by ticket.
// Tickets number the tiles, layer after layer. A tile starts once all the tiles of the phases before its own are done.
// Those have lower tickets, so running work-groups hold them, however few the device runs at a time.
//
// A tile is a few parts of a layer. A warp computes one part, or one slice of a part's steps. Each kind of layer has a
// file here, with a function that does what it can ahead of awaitPhase(), and then leaves its values for finish.cl.
//   KINDS     a bit for each kind of layer that it must know; each lengthens the build
//   EMULATED  as in include/tensor_cores.cl. There must then be only one work-group.
#define HALVES 1
#define WHOLE 1
#define TAPS 0

#include "chain/finish.cl"
#include "chain/mean.cl"
#include "chain/norm.cl"
#include "chain/pixels.cl"
#include "chain/product.cl"

#define KIND(kind, function)                                                                                           \
    case kind:                                                                                                         \
        if (KINDS >> kind & 1)                                                                                         \
            function(results, job);                                                                                    \
        break;

INLINE void compute(Results* results, Job* job)
{
    switch (job->busy ? job->layer->how.kind : -1)
    {
        KIND(CHAINED_PRODUCT, multiply)
        KIND(CHAINED_DEPTHWISE, convolveChannels)
        KIND(CHAINED_MAX_POOL, takeLargest)
        KIND(CHAINED_ELEMENTWISE, takeValue)
        KIND(CHAINED_RESAMPLE, resample)
        KIND(CHAINED_UNFOLD, unfold)
        KIND(CHAINED_MEAN, average)
        KIND(CHAINED_NORM, normalizeRows)
    default: awaitPhase(job);
    }
}

/// It runs `count` layers of the table from `first` on. The counts only grow, and the host says where they stood.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
runChain(global ChainCounts* counts, int first, int count, uint ticketsBefore, uint doneBefore, Buffer buffer0,
         Buffer buffer1, Buffer buffer2, Buffer buffer3, Buffer buffer4, Buffer buffer5, Buffer buffer6, Buffer buffer7)
{
    local ChainedLayer layers[MAX_CHAINED_LAYERS];
    local Buffer pointers[MAX_CHAINED_LAYERS][ADDRESS_COUNT];
    local WarpSums shared[CHAIN_WARPS];
    local uint nextTicket; // counted from this launch's first

    const int item = get_local_id(0);
    const uint taken = item == 0 ? takeTicket(counts) : 0;
    global const ChainedLayer* table = (global ChainedLayer*)(counts + 1) + first;
#pragma unroll 16
    for (int word = item; word < count * (int)(sizeof(ChainedLayer) / sizeof(int)); word += ITEMS)
        ((local int*)layers)[word] = ((global const int*)table)[word];
    for (int index = item; index < count * ADDRESS_COUNT; index += ITEMS)
    {
        const Address address = table[index / ADDRESS_COUNT].addresses[index % ADDRESS_COUNT];
        const Buffer buffers[MAX_CHAIN_BUFFERS] = {buffer0, buffer1, buffer2, buffer3,
                                                   buffer4, buffer5, buffer6, buffer7};
        Buffer pointer = 0;
        UNROLLED_FOR (int buffer = 0; buffer < MAX_CHAIN_BUFFERS; ++buffer)
            pointer = address.buffer == buffer ? buffers[buffer] + address.offset : pointer;
        pointers[index / ADDRESS_COUNT][index % ADDRESS_COUNT] = pointer;
    }
    if (item == 0)
        nextTicket = taken - ticketsBefore;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int firstTicket = layers[0].firstTicket, endTicket = layers[count - 1].endTicket;
    for (int index = 0, known = firstTicket; nextTicket < (uint)(endTicket - firstTicket);)
    {
        const int ticket = firstTicket + nextTicket;
        while (ticket >= layers[index].endTicket)
            ++index;
        local const ChainedLayer* layer = &layers[index];
        Job job = jobAt(layer, pointers[index], ticket);
        job.wait = (Wait){counts, layer->phaseTicket > known, doneBefore + (layer->phaseTicket - firstTicket)};
        known = max(known, layer->phaseTicket);

        Results results = {0};
        compute(&results, &job);
        finish(&results, &job, shared);

        if (item == 0)
            nextTicket = job.wait.nextTicket - ticketsBefore;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (item == ITEMS - 1)
            countAsDone(counts);
    }
}
