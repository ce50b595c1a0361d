// The k best values of each line, in order, with their indices.
// A line is cut into spans. One of the two selecting kernels turns each span into a run: its k best, sorted. mergeRuns
// then makes one run of each two until one is left, and the kernel that makes that one writes the results.
// To have one order, value and index are packed into a key that is larger for the better, and never 0.
//   TOGETHER     which of the two selecting kernels is built
//   HEAP_SIZE    the longest run of selectAlone
//   LANES        work-items a group of selectTogether, a power of two; 1 where that kernel is not used
//   SHARED_KEYS  keys that such a group has in local memory, a power of two and at least LANES
//   MERGED_KEYS  keys that a work-item of mergeRuns writes
#include "include/any_layout.cl"

/// Values that are loaded together, so that their waits for memory overlap.
#define BATCH 8

/// What every kernel takes. Each line has `pitch` keys in `runs`, and run r starts at r * min(span, k).
#define ARGUMENTS                                                                                                      \
    Nest nest, int length, TENSOR(char, values), Layout values, TENSOR(char, indices), Layout indices,                 \
        TENSOR(const char, src), Layout src, int k, int largest, int preferLast, int span, TENSOR(float, runs),        \
        int pitch

/// One line of a tensor.
typedef struct
{
    global char* buffer;
    int type, start, step;
} Line;

/// A span, and where its run goes.
typedef struct
{
    Line src, values, indices;
    int largest, preferLast;
    int first, end; ///< positions in the line
    int count;      ///< keys in the run
    bool isResult;
    global ulong* run;
} Job;

#define LINE_OF(name, position)                                                                                        \
    {                                                                                                                  \
        (global char*)name##Buffer, name.type, LINE_START(name, position), name.step                                   \
    }

#define DECLARE_JOB(job, line, spanNumber)                                                                             \
    const Position position = positionAt(&nest, line);                                                                 \
    const int spanStart = (spanNumber)*span, spanEnd = min(spanStart + span, length);                                  \
    const Job job = {LINE_OF(src, position),                                                                           \
                     LINE_OF(values, position),                                                                        \
                     LINE_OF(indices, position),                                                                       \
                     largest,                                                                                          \
                     preferLast,                                                                                       \
                     spanStart,                                                                                        \
                     spanEnd,                                                                                          \
                     min(k, spanEnd - spanStart),                                                                      \
                     span >= length,                                                                                   \
                     (global ulong*)runsBuffer + (runsOffset / 2 + (line)*pitch + (spanNumber)*min(span, k))}

INLINE int blocksOf(int count, int block)
{
    return (count + block - 1) / block;
}

INLINE ulong keyOf(const Job* job, float value, int index)
{
    const uint bits = as_uint(value) << 1 == 0 ? 0 : as_uint(value); // -0 equals 0
    const uint rank = value != value ? UINT_MAX : bits >> 31 ? ~bits : bits | 0x80000000u;
    return upsample(job->largest ? rank : ~rank, (uint)(job->preferLast ? index + 1 : ~index));
}

/// The keys at BATCH positions that are `distance` apart; 0 beyond the span.
INLINE void loadKeys(ulong* keys, const Job* job, int first, int distance)
{
    const Line src = job->src;
    int offsets[BATCH];
    float values[BATCH];
    UNROLLED_FOR (int i = 0; i < BATCH; ++i)
        offsets[i] = src.start + min(first + i * distance, job->end - 1) * src.step;
    if (IS_HALF(src.type))
        UNROLLED_FOR (int i = 0; i < BATCH; ++i)
            values[i] = loadAny(src.buffer, TYPE_HALF, offsets[i]);
    else
        UNROLLED_FOR (int i = 0; i < BATCH; ++i)
            values[i] = loadAny(src.buffer, TYPE_FLOAT, offsets[i]);
    UNROLLED_FOR (int i = 0; i < BATCH; ++i)
        keys[i] = first + i * distance < job->end ? keyOf(job, values[i], first + i * distance) : 0;
}

INLINE void storeKey(ulong key, const Job* job, int place)
{
    if (!job->isResult)
    {
        job->run[place] = key;
        return;
    }
    const Line src = job->src, values = job->values, indices = job->indices;
    const int index = job->preferLast ? (int)key - 1 : ~(int)key;
    storeAny(loadAny(src.buffer, src.type, src.start + index * src.step), values.buffer, values.type,
             values.start + place * values.step);
    storeAny(index, indices.buffer, indices.type, indices.start + place * indices.step);
}

#if !TOGETHER

/// Puts a key in place of the least of a heap, which is its first.
INLINE void replaceLeast(ulong* heap, int count, ulong key)
{
    int hole = 0;
    for (int child = 1; child < count; child = 2 * hole + 1)
    {
        child += heap[min(child + 1, count - 1)] < heap[child];
        if (key < heap[child])
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = key;
}

/// A work-item goes through a span, and keeps the best so far in a heap.
kernel void selectAlone(ARGUMENTS)
{
    const int spans = blocksOf(length, span);
    FOR_EACH_ITEM (item, nest.count * spans)
    {
        DECLARE_JOB(job, item / spans, item % spans);
        ulong heap[HEAP_SIZE], least = 0;
        for (int place = 0; place < job.count; ++place)
            heap[place] = 0;
        for (int index = job.first; index < job.end; index += BATCH)
        {
            ulong keys[BATCH];
            loadKeys(keys, &job, index, 1);
            UNROLLED_FOR (int i = 0; i < BATCH; ++i)
                if (keys[i] > least)
                {
                    replaceLeast(heap, job.count, keys[i]);
                    least = heap[0];
                }
        }
        for (int place = job.count - 1; place >= 0; --place)
        {
            storeKey(heap[0], &job, place);
            replaceLeast(heap, place, heap[place]);
        }
    }
}

#else

#if LANES > 1

INLINE int powerOfTwoFrom(int count)
{
    return 1 << (32 - clz(count - 1));
}

/// A bitonic sort, the largest first, between barriers. Each comparison puts the larger key first, so those with keys
/// beyond `count` can be left out.
INLINE void sortTogether(local ulong* keys, int count)
{
    const int size = powerOfTwoFrom(count), levels = 31 - clz(size);
    int block = 1, distance = 1;
    for (int rounds = levels * (levels + 1) / 2; rounds > 0; --rounds)
    {
        const int partnerBits = distance == block ? 2 * block - 1 : distance;
        for (int pair = get_local_id(0); pair < size / 2; pair += LANES)
        {
            const int low = pair + (pair & -distance), high = low ^ partnerBits;
            if (high >= count)
                continue;
            const ulong a = keys[low], b = keys[high];
            keys[low] = max(a, b);
            keys[high] = min(a, b);
        }
        block <<= distance == 1;
        distance = distance == 1 ? block : distance / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/// Deals the span out to `count` piles, and takes the best key of each.
INLINE void takeBestOfPiles(local ulong* best, int count, const Job* job)
{
    for (int pile = get_local_id(0); pile < count; pile += LANES)
    {
        ulong keys[BATCH], found = 0;
        for (int index = job->first + pile; index < job->end; index += BATCH * count)
        {
            loadKeys(keys, job, index, count);
            UNROLLED_FOR (int i = 0; i < BATCH; ++i)
                found = max(found, keys[i]);
        }
        best[pile] = found;
    }
}

/// Counts the keys from `least` up, and takes as many as fit.
INLINE void takeFrom(ulong least, local ulong* taken, local int* count, const Job* job)
{
    for (int index = job->first + get_local_id(0); index < job->end; index += BATCH * LANES)
    {
        ulong keys[BATCH];
        loadKeys(keys, job, index, LANES);
        UNROLLED_FOR (int i = 0; i < BATCH; ++i)
            if (keys[i] >= least)
            {
                const int place = atomic_inc(count);
                if (place < SHARED_KEYS)
                    taken[place] = keys[i];
            }
    }
}

/// A work-group takes a span, which fits local memory if k is over SHARED_KEYS / 2.
/// The k-th best of any keys is a bound below which none is wanted. That of the piles' best usually lets few more than
/// k pass, which are then sorted. If too many pass, those that fitted give a better bound for another try.
kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void selectTogether(ARGUMENTS)
{
    local ulong keys[SHARED_KEYS];
    local int passed;
    const int spans = blocksOf(length, span), group = get_group_id(0);
    DECLARE_JOB(job, group / spans, group % spans);

    // Each try rules out half of SHARED_KEYS or more.
    const int piles = max(LANES, powerOfTwoFrom(2 * k)), mostTries = blocksOf(span, SHARED_KEYS / 2);
    ulong least = 1;
    for (int attempt = job.end - job.first > piles ? 0 : 1; attempt <= mostTries; ++attempt)
    {
        if (get_local_id(0) == 0)
            passed = attempt == 0 ? piles : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (attempt == 0)
            takeBestOfPiles(keys, piles, &job);
        else
            takeFrom(least, keys, &passed, &job);
        barrier(CLK_LOCAL_MEM_FENCE);
        const int count = passed;
        barrier(CLK_LOCAL_MEM_FENCE);
        sortTogether(keys, min(count, SHARED_KEYS));
        if (attempt > 0 && count <= SHARED_KEYS)
            break;
        least = keys[k - 1];
    }
    for (int place = get_local_id(0); place < job.count; place += LANES)
        storeKey(keys[place], &job, place);
}

#endif

#endif

/// Makes the run of each span from those of its halves. A work-item finds by bisection how many of the keys before its
/// own come from the first half, and merges on from there.
kernel void mergeRuns(ARGUMENTS, TENSOR(const float, halves), int halvesPitch)
{
    const int spans = blocksOf(length, span), parts = blocksOf(min(span, k), MERGED_KEYS), halfRun = min(span / 2, k);
    FOR_EACH_ITEM (item, nest.count * spans * parts)
    {
        const int line = item / parts / spans, spanNumber = item / parts % spans, start = item % parts * MERGED_KEYS;
        DECLARE_JOB(job, line, spanNumber);
        global const ulong* a =
            (global const ulong*)halvesBuffer + (halvesOffset / 2 + line * halvesPitch + 2 * spanNumber * halfRun);
        global const ulong* b = a + halfRun;
        const int countA = min(halfRun, job.count), countB = clamp(job.end - job.first - span / 2, 0, halfRun);

        int fromA = max(start - countB, 0);
        for (int most = min(start, countA); fromA < most;)
        {
            const int middle = (fromA + most) / 2;
            if (a[middle] > b[start - 1 - middle])
                fromA = middle + 1;
            else
                most = middle;
        }
        for (int place = start; place < min(start + MERGED_KEYS, job.count); ++place)
        {
            const ulong nextA = fromA < countA ? a[fromA] : 0, nextB = place - fromA < countB ? b[place - fromA] : 0;
            storeKey(max(nextA, nextB), &job, place);
            fromA += nextA > nextB;
        }
    }
}
