// Attention in pairs of halves. A work-group has ROWS queries of one head, and takes 64 keys at a time through local
// memory, while the next are on their way into registers. Eight work-items share MY_ROWS queries: first each has eight
// of the keys, and then every eighth vector of four channels of the values.
//   ROWS, MY_ROWS
// DEPTH is a multiple of 32. Rows are whole chunks of eight halves.
#include "include/attention.cl"
#include "include/pairs.cl"

#define KEYS 64
#define ACROSS 8
#define DOWN (ROWS / MY_ROWS)
#define ITEMS (ACROSS * DOWN)
#define CHUNKS (DEPTH / 8)
#define RUNS (CHUNKS / RUN_CHUNKS)
#define MY_VECTORS (DEPTH / 4 / ACROSS)
/// A block is loaded in pieces: one chunk of two neighbouring keys.
#define PIECES (KEYS / 2 * CHUNKS)
#define LOADS ((PIECES + ITEMS - 1) / ITEMS)

#define FOR_MY_ROWS(row) UNROLLED_FOR (int row = 0; row < MY_ROWS; ++row)
#define FOR_EIGHT(i) UNROLLED_FOR (int i = 0; i < 8; ++i)

/// The padding keeps the work-items in different banks.
typedef struct
{
    Halves queries[CHUNKS][ROWS];
    Halves keys[CHUNKS][KEYS + KEYS / 8 + 1];
    Halves weights[KEYS / 8][ROWS + 2];
    uint4 values[KEYS / 2][DEPTH / 4]; ///< a pair is one channel of two keys
    float exchange[ROWS][ACROSS];
    float queryScales[RUNS][ROWS];
    uint largestValue; ///< the bits of its magnitude, over the blocks so far
} Tiles;

/// A work-item's share of a block of keys or values.
typedef Halves Share[LOADS][2];

/// With zeros past the last row and the depth.
INLINE Halves loadChunk(global const half* head, int pitch, int row, int rows, int chunk, int depth)
{
    const int count = row < rows ? depth - chunk * 8 : 0;
    return *(global const Halves*)(head + (count > 0 ? row * pitch + chunk * 8 : 0)) & firstHalves(count);
}

INLINE void fetch(Share share, global const half* head, int pitch, int first, int rows, int depth)
{
    UNROLLED_FOR (int load = 0; load < LOADS; ++load)
        UNROLLED_FOR (int side = 0; side < 2; ++side)
        {
            const int index = (get_local_id(0) + load * ITEMS) % PIECES;
            share[load][side] = loadChunk(head, pitch, first + index / CHUNKS * 2 + side, rows, index % CHUNKS, depth);
        }
}

INLINE void depositKeys(Share share, local Tiles* tiles)
{
    UNROLLED_FOR (int load = 0; load < LOADS; ++load)
    {
        const int index = get_local_id(0) + load * ITEMS;
        if (PIECES % ITEMS != 0 && index >= PIECES)
            return;
        const int key = index / CHUNKS * 2;
        tiles->keys[index % CHUNKS][key + key / 8] = share[load][0];
        tiles->keys[index % CHUNKS][key + key / 8 + 1] = share[load][1];
    }
}

INLINE void depositValues(Share share, local Tiles* tiles)
{
    UNROLLED_FOR (int load = 0; load < LOADS; ++load)
    {
        const int index = get_local_id(0) + load * ITEMS;
        if (PIECES % ITEMS != 0 && index >= PIECES)
            return;
        const uint4 a = share[load][0], b = share[load][1];
        const uint4 even = (a & 0xffff) | b << 16, odd = a >> 16 | (b & 0xffff0000);
        tiles->values[index / CHUNKS][index % CHUNKS * 2] = (uint4)(even.x, odd.x, even.y, odd.y);
        tiles->values[index / CHUNKS][index % CHUNKS * 2 + 1] = (uint4)(even.z, odd.z, even.w, odd.w);
    }
}

/// The bits of the largest magnitude, as magnitudes are ordered like their bits.
INLINE uint largestBits(Share share)
{
    uint4 largest = 0;
    UNROLLED_FOR (int load = 0; load < LOADS; ++load)
        UNROLLED_FOR (int side = 0; side < 2; ++side)
            largest = max(largest, max(share[load][side] << 1, share[load][side] << 17));
    return max(max(largest.x, largest.y), max(largest.z, largest.w)) >> 17;
}

/// Scales each run of each query, so that its magnitudes add up to less than 1.
INLINE void loadQueries(local Tiles* tiles, global const half* head, int pitch, int first, int rows, int depth)
{
    for (int index = get_local_id(0); index < ROWS * RUNS; index += ITEMS)
    {
        const int row = index % ROWS, run = index / ROWS;
        float8 chunks[RUN_CHUNKS], total = 0.f;
        UNROLLED_FOR (int i = 0; i < RUN_CHUNKS; ++i)
        {
            chunks[i] = fromHalves(loadChunk(head, pitch, first + row, rows, run * RUN_CHUNKS + i, depth));
            total += fabs(chunks[i]);
        }
        const float sum = dot(total.lo + total.hi, (float4)ROOM_FOR_ROUNDING);
        const int exponent = clamp((as_int(sum) >> 23 & 255) - 126, -100, 100);
        UNROLLED_FOR (int i = 0; i < RUN_CHUNKS; ++i)
            tiles->queries[run * RUN_CHUNKS + i][row] = toHalves(chunks[i] * POWER_OF_TWO(float, -exponent)).yxwz;
        tiles->queryScales[run][row] = POWER_OF_TWO(float, exponent);
    }
}

INLINE void multiplyKeys(float products[MY_ROWS][8], local const Tiles* tiles, int down, int across)
{
    UNROLLED_FOR (int run = 0; run < RUNS; ++run)
    {
        Pair pairs[MY_ROWS][8] = {0};
        UNROLLED_BY (, 1, int i = 0; i < RUN_CHUNKS; ++i)
            FOR_EIGHT (key)
                FOR_MY_ROWS (row)
                    pairs[row][key] = addProducts(pairs[row][key], tiles->keys[run * RUN_CHUNKS + i][across * 9 + key],
                                                  tiles->queries[run * RUN_CHUNKS + i][row * DOWN + down]);
        FOR_MY_ROWS (row)
            FOR_EIGHT (key)
                products[row][key] += sumOf(pairs[row][key]) * tiles->queryScales[run][row * DOWN + down];
    }
}

INLINE void addValues(float4 weighted[MY_ROWS][MY_VECTORS], float scale, local const Tiles* tiles, int down, int across)
{
    UNROLLED_FOR (int first = 0; first < KEYS / 8; first += RUN_CHUNKS)
    {
        Pair pairs[MY_ROWS][MY_VECTORS][4] = {0};
        UNROLLED_BY (, 1, int chunk = first; chunk < first + RUN_CHUNKS; ++chunk)
            UNROLLED_FOR (int i = 0; i < MY_VECTORS; ++i)
            {
#define VALUES(pair) tiles->values[chunk * 4 + pair][i * ACROSS + across]
                const uint4 a = VALUES(0), b = VALUES(1), c = VALUES(2), d = VALUES(3);
                const Halves channels[4] = {(Halves)(b.x, a.x, d.x, c.x), (Halves)(b.y, a.y, d.y, c.y),
                                            (Halves)(b.z, a.z, d.z, c.z), (Halves)(b.w, a.w, d.w, c.w)};
                FOR_MY_ROWS (row)
                    UNROLLED_FOR (int channel = 0; channel < 4; ++channel)
                        pairs[row][i][channel] = addProducts(
                            pairs[row][i][channel], tiles->weights[chunk][row * DOWN + down], channels[channel]);
            }
        FOR_MY_ROWS (row)
            UNROLLED_FOR (int i = 0; i < MY_VECTORS; ++i)
            {
                const Pair* four = pairs[row][i];
                weighted[row][i] += scale * (float4)(sumOf(four[0]), sumOf(four[1]), sumOf(four[2]), sumOf(four[3]));
            }
    }
}

INLINE float largestOf8(float8 x)
{
    const float4 four = fmax(x.lo, x.hi);
    return fmax(fmax(four.x, four.y), fmax(four.z, four.w));
}

INLINE float sumOf8(float8 x)
{
    const float4 four = x.lo + x.hi;
    return (four.x + four.y) + (four.z + four.w);
}

kernel WITH_MOST_REGISTERS __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void attend(ATTENTION_ARGUMENTS)
{
    local Tiles tiles;
    int index = get_group_id(0);
    const int firstQuery = takeDigit(&index, sizes.queryBlocks) * ROWS;
    // Neighbours share a row or a column, which local memory serves as one read.
    const int item = get_local_id(0), down = item / (2 * ACROSS) * 2 + item % 2, across = item / 2 % ACROSS;
    const Position head = positionAt(&heads, index);
    global const half *allKeys = HEAD_OF(half, keys, head), *allValues = HEAD_OF(half, values, head);

    Share nextKeys, nextValues;
    fetch(nextKeys, allKeys, keys.advance, 0, sizes.keys, sizes.depth);
    fetch(nextValues, allValues, values.advance, 0, sizes.keys, sizes.valueDepth);
    loadQueries(&tiles, HEAD_OF(half, src, head), src.advance, firstQuery, sizes.queries, sizes.depth);
    depositKeys(nextKeys, &tiles);
    if (item == 0)
        tiles.largestValue = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 weighted[MY_ROWS][MY_VECTORS] = {0};
    float largest[MY_ROWS], sum[MY_ROWS] = {0};
    FOR_MY_ROWS (row)
        largest[row] = -INFINITY;
    for (int firstKey = 0; firstKey < sizes.keys; firstKey += KEYS)
    {
        fetch(nextKeys, allKeys, keys.advance, firstKey + KEYS, sizes.keys, sizes.depth);
        float scores[MY_ROWS][8] = {0};
        multiplyKeys(scores, &tiles, down, across);
        FOR_MY_ROWS (row)
        {
            FOR_EIGHT (key)
            {
                const int at = firstKey + across * 8 + key;
                const float score = SCORE(scores[row][key], BIAS_ROW(head, firstQuery + row * DOWN + down), at);
                scores[row][key] = at < sizes.keys ? score : -INFINITY;
            }
            tiles.exchange[row * DOWN + down][across] = largestOf8(vload8(0, scores[row]));
        }
        atomic_max(&tiles.largestValue, largestBits(nextValues));
        barrier(CLK_LOCAL_MEM_FENCE);

        depositKeys(nextKeys, &tiles);
        depositValues(nextValues, &tiles);
        fetch(nextValues, allValues, values.advance, firstKey + KEYS, sizes.keys, sizes.valueDepth);
        // A weight is at most 1, and a value whose exponent's bits are e is below 2^(e - 14). The weights are scaled so
        // that 32 of their products stay below 2^15, but by no more than half can hold.
        const int exponent = 24 - max((int)tiles.largestValue >> 10, 10);
        FOR_MY_ROWS (row)
        {
            const float before = largest[row];
            largest[row] = fmax(before, largestOf8(vload8(0, tiles.exchange[row * DOWN + down])));
            const float base = BASE_OF(largest[row]), shrink = exponential(before - base);
            const float8 weights = exponential(vload8(0, scores[row]) - base);
            sum[row] = sum[row] * shrink + sumOf8(weights);
            tiles.weights[across][row * DOWN + down] = toHalves(weights * POWER_OF_TWO(float, exponent));
            UNROLLED_FOR (int i = 0; i < MY_VECTORS; ++i)
                weighted[row][i] *= shrink;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        addValues(weighted, POWER_OF_TWO(float, -exponent), &tiles, down, across);
    }

    FOR_MY_ROWS (row)
        tiles.exchange[row * DOWN + down][across] = sum[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_MY_ROWS (row)
    {
        const float total = sumOf8(vload8(0, tiles.exchange[row * DOWN + down]));
        UNROLLED_FOR (int i = 0; i < MY_VECTORS; ++i)
        {
            const int query = firstQuery + row * DOWN + down, first = (i * ACROSS + across) * 4;
            const float4 average = AVERAGED(weighted[row][i], total);
            if (query < sizes.queries && first < sizes.valueDepth)
                *(global uint2*)(HEAD_OF(half, dst, head) + (query * dst.advance + first)) =
                    toHalves((float8)(average, average)).lo;
        }
    }
}
