// Attention on tensor cores: half in, float sums. A work-group has 64 queries of one head, 16 for each of four warps,
// and takes 64 keys and values at a time through local memory, while the next are copied. The scores come out of the
// first product in just the registers from which the second takes them.
//   WARPGROUPS  the four warps multiply together, by Hopper's instructions; DEPTH is then 64 or 128
//   SLICES      sets of four warps that take the blocks of keys in turn and join their results, for want of more
//   queries
// DEPTH is a multiple of 16. Rows are whole vectors of halves.
#define WARP_COLUMNS 64
#include "include/attention.cl"
#include "include/warpgroups.cl"

#define BLOCK 64
#define ITEMS 128
#define CHUNKS (DEPTH / 8)
#define PANELS ((CHUNKS + 7) / 8)

/// 64 rows, in panels that are 8 chunks deep.
typedef Row Block[PANELS][BLOCK];

/// For each 8 keys, or each chunk of the depth: two neighbours of the lane's upper query, then of its lower one.
#define FOR_KEYS(i) UNROLLED_FOR (int i = 0; i < BLOCK / 8; ++i)
#define FOR_CHUNKS(i) UNROLLED_FOR (int i = 0; i < CHUNKS; ++i)

/// With zeros past the last row and the depth.
INLINE void copyBlock(Copies* copies, local Row (*to)[BLOCK], global const half* head, int pitch, int first, int rows,
                      int depth)
{
    UNROLLED_FOR (int turn = 0; turn < BLOCK * CHUNKS; turn += ITEMS)
    {
        const uint index = turn + (uint)get_local_id(0);
        const int row = index / CHUNKS, chunk = index % CHUNKS;
        const int bytes = first + row < rows ? clamp(depth - chunk * 8, 0, 8) * 2 : 0;
        copyChunk(chunkOf(to[chunk / 8], row, chunk % 8), head + (bytes ? (first + row) * pitch + chunk * 8 : 0),
                  bytes);
    }
}

#if !EMULATED

#define DECLARE_EXCHANGE void* const exchange = 0
#define Exchange void

/// What the lane whose number differs by the bit `distance` has.
INLINE float2 fromNeighbour(float2 value, int distance, Exchange* exchange)
{
    return (float2)(fromLane(value.x, distance), fromLane(value.y, distance));
}

INLINE uint packed(float2 pair)
{
    uint halves;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(pair.y), "f"(pair.x));
    return halves;
}

/// The weights of 16 keys.
INLINE InputFragment fragmentOf(const float4* weights)
{
    return (uint4)(packed(weights[0].lo), packed(weights[0].hi), packed(weights[1].lo), packed(weights[1].hi));
}

INLINE void addWeighted(float4* weighted, const float4* weights, local Row (*values)[BLOCK], Exchange* exchange)
{
#if WARPGROUPS
    InputFragment inputs[BLOCK / 16];
    UNROLLED_FOR (int i = 0; i < BLOCK / 16; ++i)
        inputs[i] = pinned(fragmentOf(weights + 2 * i));
    UNROLLED_FOR (int panel = 0; panel < PANELS; ++panel)
        pinSums((float*)&weighted[8 * panel]);
    beginMultiplying();
    UNROLLED_FOR (int i = 0; i < BLOCK / 16; ++i)
        UNROLLED_FOR (int panel = 0; panel < PANELS; ++panel)
            startMultiplyingColumns((float*)&weighted[8 * panel], inputs[i], values[panel] + 16 * i);
    commitMultiplying();
    waitForMultiplying();
    UNROLLED_FOR (int panel = 0; panel < PANELS; ++panel)
        pinSums((float*)&weighted[8 * panel]);
#else
    UNROLLED_FOR (int keys = 0; keys < BLOCK / 8; keys += 2)
    {
        const InputFragment inputs = fragmentOf(weights + keys);
        UNROLLED_FOR (int chunk = 0; chunk < CHUNKS; chunk += 2)
        {
            uint a, b, c, d;
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                         : "r"((uint)inputChunk(values[chunk / 8] + keys * 8, 0, chunk % 8, get_local_id(0) % 32))
                         : "memory");
            weighted[chunk] = multiplyAdd(inputs, (uint4)(a, b, c, d), 0, weighted[chunk]);
            weighted[chunk + 1] = multiplyAdd(inputs, (uint4)(a, b, c, d), 1, weighted[chunk + 1]);
        }
    }
#endif
}

#else

// What lanes get from each other's registers goes through local memory.
#define Exchange local float4
#define DECLARE_EXCHANGE                                                                                               \
    local float4 exchanges[SLICES][ITEMS];                                                                             \
    Exchange* const exchange = exchanges[get_local_id(1)]

INLINE float2 fromNeighbour(float2 value, int distance, Exchange* exchange)
{
    exchange[get_local_id(0)] = value.xyxy;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = exchange[get_local_id(0) ^ distance].lo;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

EMULATION void addEightKeys(float4* weighted, Exchange* quad, local Row (*values)[BLOCK], int firstKey, int lane)
{
    for (int key = 0; key < 8; ++key)
    {
        const float2 weight = key % 2 ? quad[key / 2].odd : quad[key / 2].even;
        for (int chunk = 0; chunk < CHUNKS; ++chunk)
            weighted[chunk] +=
                weight.xxyy *
                vload_half2(lane % 4, (local half*)chunkOf(values[chunk / 8], firstKey + key, chunk % 8)).xyxy;
    }
}

INLINE void addWeighted(float4* weighted, const float4* weights, local Row (*values)[BLOCK], Exchange* exchange)
{
    ROLLED_FOR (int keys = 0; keys < BLOCK / 8; ++keys)
    {
        exchange[get_local_id(0)] = fromHalves(toHalves(weights[keys].xyzwxyzw)).lo;
        barrier(CLK_LOCAL_MEM_FENCE);
        addEightKeys(weighted, exchange + get_local_id(0) / 4 * 4, values, keys * 8, get_local_id(0));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

#endif

/// A lane's state, with an element for its upper query and one for its lower.
typedef struct
{
    float2 largest, sum;
    float4 weighted[CHUNKS];
} State;

/// Makes `largest` the state's largest score, and returns what must be taken off the scores from now on.
INLINE float2 raiseTo(State* state, float2 largest)
{
    const float2 base = (float2)(BASE_OF(largest.x), BASE_OF(largest.y)), shrink = exponential(state->largest - base);
    state->largest = largest;
    state->sum *= shrink;
    FOR_CHUNKS (chunk)
        state->weighted[chunk] *= shrink.xxyy;
    return base;
}

/// Adds the other slices' states to that of the first, and returns whether this is the first.
INLINE bool joinSlices(State* state, local float4* scratch)
{
#if SLICES > 1
    const int slice = get_local_id(1);
    scratch += get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
    {
        local float4* mine = scratch + (slice - 1) * (CHUNKS + 1) * ITEMS;
        mine[CHUNKS * ITEMS] = (float4)(state->largest, state->sum);
        FOR_CHUNKS (chunk)
            mine[chunk * ITEMS] = state->weighted[chunk];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
        return false;
    ROLLED_FOR (int other = 1; other < SLICES; ++other)
    {
        const float4 theirs = scratch[CHUNKS * ITEMS];
        const float2 share = exponential(theirs.lo - raiseTo(state, fmax(state->largest, theirs.lo)));
        state->sum += share * theirs.hi;
        FOR_CHUNKS (chunk)
            state->weighted[chunk] += share.xxyy * scratch[chunk * ITEMS];
        scratch += (CHUNKS + 1) * ITEMS;
    }
#endif
    return true;
}

kernel __attribute__((reqd_work_group_size(ITEMS, SLICES, 1))) void attend(ATTENTION_ARGUMENTS)
{
    local Block queryBlock __attribute__((aligned(1024))), ring[SLICES][2][2] __attribute__((aligned(1024)));
    DECLARE_EXCHANGE;
    TRACK_COPIES_AND_PRODUCTS;
    int index = get_group_id(0);
    const int firstQuery = takeDigit(&index, sizes.queryBlocks) * BLOCK, slice = SLICES > 1 ? get_local_id(1) : 0;
    const int lane = get_local_id(0) % 32, warpRow = get_local_id(0) / 32 * 16, query = firstQuery + warpRow + lane / 4;
    const Position head = positionAt(&heads, index);
    global const half *allKeys = HEAD_OF(half, keys, head), *allValues = HEAD_OF(half, values, head);
    const int2 biasRows = BIAS ? (int2)(BIAS_ROW(head, query), BIAS_ROW(head, query + 8)) : 0;

    if (slice == 0)
        copyBlock(copies, queryBlock, HEAD_OF(half, src, head), src.advance, firstQuery, sizes.queries, sizes.depth);
    copyBlock(copies, ring[slice][0][0], allKeys, keys.advance, slice * BLOCK, sizes.keys, sizes.depth);
    copyBlock(copies, ring[slice][0][1], allValues, values.advance, slice * BLOCK, sizes.keys, sizes.valueDepth);
    commitCopies();

    State state = {-INFINITY, 0.f, {0.f}};
    for (int start = 0, side = 0; start < sizes.keys; start += SLICES * BLOCK, side ^= 1)
    {
        const int firstKey = start + slice * BLOCK, nextKey = firstKey + SLICES * BLOCK;
        waitForCopies(0);
        if (WARPGROUPS)
            publishCopies();
        barrier(CLK_LOCAL_MEM_FENCE);

        float4 scores[BLOCK / 8] = {0.f};
#if WARPGROUPS
        pinSums((float*)scores);
        beginMultiplying();
        UNROLLED_FOR (int chunk = 0; chunk < CHUNKS; chunk += 2)
            startMultiplying((float*)scores, queryBlock[chunk / 8], 0, ring[slice][side][0][chunk / 8], chunk % 8);
        commitMultiplying();
#endif
        if (start + SLICES * BLOCK < sizes.keys)
        {
            copyBlock(copies, ring[slice][side ^ 1][0], allKeys, keys.advance, nextKey, sizes.keys, sizes.depth);
            copyBlock(copies, ring[slice][side ^ 1][1], allValues, values.advance, nextKey, sizes.keys,
                      sizes.valueDepth);
        }
        commitCopies();

#if WARPGROUPS
        waitForMultiplying();
        pinSums((float*)scores);
#else
        UNROLLED_FOR (int chunk = 0; chunk < CHUNKS; chunk += 2)
        {
            const InputFragment q = loadInputs(queryBlock[chunk / 8] + warpRow, 0, chunk % 8, lane);
            UNROLLED_FOR (int i = 0; i < BLOCK / 8; i += 2)
            {
                const WeightFragments k = loadWeights(ring[slice][side][0][chunk / 8] + i * 8, chunk % 8, lane);
                scores[i] = multiplyAdd(q, k, 0, scores[i]);
                scores[i + 1] = multiplyAdd(q, k, 1, scores[i + 1]);
            }
        }
#endif

        FOR_KEYS (i)
        {
            const int key = firstKey + i * 8 + lane % 4 * 2;
            scores[i] = (float4)(SCORE(scores[i].x, biasRows.x, key), SCORE(scores[i].y, biasRows.x, key + 1),
                                 SCORE(scores[i].z, biasRows.y, key), SCORE(scores[i].w, biasRows.y, key + 1));
        }
        if (firstKey + BLOCK > sizes.keys)
            FOR_KEYS (i)
                scores[i] =
                    (int4)(0, 1, 0, 1) + (firstKey + i * 8 + lane % 4 * 2) < sizes.keys ? scores[i] : (float4)-INFINITY;
        float2 largest = state.largest;
        FOR_KEYS (i)
            largest = fmax(largest, fmax(scores[i].even, scores[i].odd));
        largest = fmax(largest, fromNeighbour(largest, 1, exchange));
        largest = fmax(largest, fromNeighbour(largest, 2, exchange));

        const float2 base = raiseTo(&state, largest);
        FOR_KEYS (i)
        {
            scores[i] = exponential(scores[i] - base.xxyy);
            state.sum += scores[i].even + scores[i].odd;
        }
        addWeighted(state.weighted, scores, ring[slice][side][1], exchange);
    }

    state.sum += fromNeighbour(state.sum, 1, exchange);
    state.sum += fromNeighbour(state.sum, 2, exchange);
    if (!joinSlices(&state, (local float4*)ring))
        return;
    UNROLLED_FOR (int lower = 0; lower < 2; ++lower)
    {
        const float sum = lower ? state.sum.y : state.sum.x;
        FOR_CHUNKS (chunk)
        {
            if (query + lower * 8 >= sizes.queries || chunk * 8 >= sizes.valueDepth)
                continue;
            uint halves;
            vstore_half2(AVERAGED(lower ? state.weighted[chunk].hi : state.weighted[chunk].lo, sum), 0, (half*)&halves);
            *(global uint*)(HEAD_OF(half, dst, head) + ((query + lower * 8) * dst.advance + chunk * 8 + lane % 4 * 2)) =
                halves;
        }
    }
}
