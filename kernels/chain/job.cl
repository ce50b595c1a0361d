// What a warp of a chain is given, and what it gives back.
#include "chain/order.cl"
#include "include/product.cl"
#include "include/subgroups.cl"

typedef global char* Buffer;

typedef struct
{
    local const ChainedLayer* layer;
    local const Buffer* pointers; ///< for its addresses
    int part, slice, slices;
    bool busy; ///< or else the tile has too few parts for this warp to have one
    Wait wait;
} Job;

#define SLOTS 4
#define FOR_SLOTS(slot) UNROLLED_FOR (int slot = 0; slot < SLOTS; ++slot)

/// A lane's vectors of the output.
typedef struct
{
    int count; ///< the same in all lanes
    int rows[SLOTS], channels[SLOTS];
    Buffer targets[SLOTS]; ///< null for one that is beyond the last row or channel, or that another slice stores
    floatv values[SLOTS];
} Results;

INLINE Job jobAt(local const ChainedLayer* layer, local const Buffer* pointers, int ticket)
{
    const int inTile = WARP >> layer->sliceShift, slices = 1 << layer->sliceShift;
    const int part = (ticket - layer->firstTicket) * layer->partsATile + inTile;
    return (Job){layer, pointers, part, WARP & (slices - 1), slices, inTile < layer->partsATile && part < layer->parts};
}

#define POINTER(type, name) ((global type*)job->pointers[ADDRESS_##name])

/// The index of a vector in the output or in an operand.
INLINE int placeIn(const Job* job, Rows rows, int row, int channel)
{
    const int inRun = takeDigit(&row, job->layer->epilogue.run);
    return row * rows.runStride + inRun * rows.rowStride + channel;
}

/// Works out where the results go, from their rows and channels.
INLINE void aim(Results* results, const Job* job)
{
    local const Epilogue* epilogue = &job->layer->epilogue;
    FOR_SLOTS (slot)
    {
        const int row = results->rows[slot], channel = results->channels[slot];
        const bool mine = (slot < results->count) & ((slot & (job->slices - 1)) == job->slice) &
                          (row < job->layer->product.outputRows) & (channel < epilogue->channels);
        const long place = placeIn(job, epilogue->dst, row, channel);
        results->targets[slot] = mine ? POINTER(char, DST) + place * (epilogue->storesFloats ? 4 : 2) : 0;
        keepEarly(results->targets[slot]);
    }
}

/// Every warp calls it once for each tile, before it reads what other layers wrote. Whatever can be done before it
/// costs little.
INLINE void awaitPhase(Job* job)
{
    waitForOthers(&job->wait);
    if (get_local_id(0) == 0)
        job->wait.nextTicket = takeTicket(job->wait.counts);
}

/// Where a vector of the input lies, or zeros.
INLINE global const Halves* placeOrZeros(const Job* job, bool there, int offset)
{
    global const Halves* place =
        there ? (global Halves*)(POINTER(half, SRC) + offset) : (global Halves*)job->wait.counts->zeros;
    keepEarly(place);
    return place;
}

/// For the first slice. Add it last: to use a load is to wait for it.
INLINE floatv biasOf(const Job* job, int channel, int channels)
{
    return job->slice == 0 && channel < channels ? *(global floatv*)(POINTER(float, BIASES) + channel) : (floatv)0.f;
}
