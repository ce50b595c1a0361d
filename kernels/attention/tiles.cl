// Attention for any GPU. A work-group has ROWS queries of one head, and takes 32 keys at a time through local memory,
// while the next are on their way into registers. Eight neighbouring work-items share four queries: first each has four
// of the keys, and then every eighth vector of the values.
//   ROWS  a multiple of 4
// DEPTH is a multiple of 32. Rows are whole vectors of `element`.
#include "include/attention.cl"
#include "include/element.cl"

#define KEYS 32
#define ACROSS 8
#define DOWN (ROWS / 4)
#define ITEMS (ACROSS * DOWN)
#define VECTORS (DEPTH / 4)
#define MY_VECTORS (VECTORS / ACROSS)
#define LOADS (KEYS / DOWN)

/// Whether the sums leave too few registers for the usual loops. Where that starts was found with Intel's compiler.
#define CROWDED (FEW_REGISTERS && DEPTH > (FEW_REGISTERS == 16 ? 64 : 96))
#if CROWDED
#define FOR_LOADS ROLLED_FOR
#else
#define FOR_LOADS UNROLLED_FOR
#endif

#define FOR_FOUR(i) UNROLLED_FOR (int i = 0; i < 4; ++i)
#define FOR_MY_VECTORS(i) UNROLLED_FOR (int i = 0; i < MY_VECTORS; ++i)

/// One vector of a row, with zeros past the last row and the depth.
INLINE float4 loadPadded(global const element* head, int pitch, int row, int rows, int vector, int depth)
{
    const int count = row < rows ? depth - vector * 4 : 0;
    const float4 value = loadVector(head + (count > 0 ? row * pitch + vector * 4 : 0));
    return LANE_NUMBERS < count ? value : (float4)0.f;
}

// On a Radeon, a large share does not fit in the registers beside the sums of a deep head.
#if FEW_REGISTERS || (__AMDGCN__ && LOADS * MY_VECTORS > 8)

/// Only where a block is: it goes to local memory without a stay in the registers.
typedef struct
{
    global const element* head;
    int pitch, first, rows, depth;
} Share[1];

INLINE void fetch(Share share, global const element* head, int pitch, int first, int rows, int depth)
{
    share->head = head, share->pitch = pitch, share->first = first, share->rows = rows, share->depth = depth;
}

INLINE void deposit(Share share, local float4 (*block)[VECTORS + 1])
{
    ROLLED_FOR (int row = get_local_id(0) / ACROSS; row < KEYS; row += DOWN)
        FOR_LOADS (int i = 0; i < MY_VECTORS; ++i)
        {
            const int vector = i * ACROSS + get_local_id(0) % ACROSS;
            block[row][vector] =
                loadPadded(share->head, share->pitch, share->first + row, share->rows, vector, share->depth);
        }
}

#else

/// A work-item's share of a block of keys or values.
typedef float4 Share[LOADS][MY_VECTORS];

INLINE void fetch(Share share, global const element* head, int pitch, int first, int rows, int depth)
{
    UNROLLED_FOR (int load = 0; load < LOADS; ++load)
        FOR_MY_VECTORS (i)
            share[load][i] = loadPadded(head, pitch, first + load * DOWN + get_local_id(0) / ACROSS, rows,
                                        i * ACROSS + get_local_id(0) % ACROSS, depth);
}

INLINE void deposit(Share share, local float4 (*block)[VECTORS + 1])
{
    UNROLLED_FOR (int load = 0; load < LOADS; ++load)
        FOR_MY_VECTORS (i)
            block[load * DOWN + get_local_id(0) / ACROSS][i * ACROSS + get_local_id(0) % ACROSS] = share[load][i];
}

#endif

kernel WITH_MOST_REGISTERS __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void attend(ATTENTION_ARGUMENTS)
{
    // A vector more in each row keeps neighbouring rows in different banks. `block` is the keys, and then the values.
    local float4 queries[ROWS][VECTORS + 1], block[KEYS][VECTORS + 1], weights[ROWS][KEYS / 4 + 1];
    local float4 exchange[DOWN][ACROSS];
    int index = get_group_id(0);
    const int firstQuery = takeDigit(&index, sizes.queryBlocks) * ROWS;
    const int down = get_local_id(0) / ACROSS, across = get_local_id(0) % ACROSS;
    const Position head = positionAt(&heads, index);
    global const element *allKeys = HEAD_OF(element, keys, head), *allValues = HEAD_OF(element, values, head);

    Share share;
    fetch(share, allKeys, keys.advance, 0, sizes.keys, sizes.depth);
    FOR_LOADS (int row = 0; row < 4; ++row)
        FOR_MY_VECTORS (i)
            queries[row * DOWN + down][i * ACROSS + across] =
                loadPadded(HEAD_OF(element, src, head), src.advance, firstQuery + row * DOWN + down, sizes.queries,
                           i * ACROSS + across, sizes.depth);

    // Vectors of scores, maxima and sums have an element for each of the work-item's queries.
    float4 weighted[4][MY_VECTORS] = {0}, largest = -INFINITY, sum = 0.f;
    for (int firstKey = 0; firstKey < sizes.keys; firstKey += KEYS)
    {
        deposit(share, block);
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch(share, allValues, values.advance, firstKey, sizes.keys, sizes.valueDepth);

        float products[4][4] = {0};
#if CROWDED && !defined(cl_intel_subgroup_matrix_multiply_accumulate) // before Arc, vectors of these would spill
        ROLLED_FOR (int i = 0; i < DEPTH; ++i)
            FOR_FOUR (key)
                FOR_FOUR (row)
                    products[key][row] +=
                        ((local float*)queries[row * DOWN + down])[i] * ((local float*)block[key * ACROSS + across])[i];
#else
#if __AMDGCN__ // its compiler would load all of a shallow head at once
        UNROLLED_BY (2, 1, int i = 0; i < VECTORS; ++i)
#else
        UNROLLED_BY (8, 1, int i = 0; i < VECTORS; ++i)
#endif
            FOR_FOUR (key)
            {
                const float4 k = block[key * ACROSS + across][i];
                FOR_FOUR (row)
                {
                    const float4 q = queries[row * DOWN + down][i];
                    products[key][row] = products[key][row] + q.x * k.x + q.y * k.y + q.z * k.z + q.w * k.w;
                }
            }
#endif
#if FEW_REGISTERS && DEPTH > (BIAS ? 32 : 64)
        // 16 scores with their masks and biases would spill. A rolled loop makes them, in the item's part of `weights`.
        FOR_FOUR (row)
            weights[row * DOWN + down][across] =
                (float4)(products[0][row], products[1][row], products[2][row], products[3][row]);
        ROLLED_FOR (int n = 0; n < 16; ++n)
        {
            const int row = n / 4 * DOWN + down, at = firstKey + n % 4 * ACROSS + across;
            local float* score = (local float*)&weights[row][across] + n % 4;
            *score = at < sizes.keys ? SCORE(*score, BIAS_ROW(head, firstQuery + row), at) : -INFINITY;
        }
        float4 scores[4], mine = largest;
        FOR_FOUR (key)
        {
            FOR_FOUR (row)
                products[key][row] = ((local float*)&weights[row * DOWN + down][across])[key];
            scores[key] = vload4(0, products[key]);
            mine = fmax(mine, scores[key]);
        }
#else
        float4 scores[4], mine = largest;
        FOR_FOUR (key)
        {
            const int at = firstKey + key * ACROSS + across;
            FOR_FOUR (row)
                products[key][row] = SCORE(products[key][row], BIAS_ROW(head, firstQuery + row * DOWN + down), at);
            scores[key] = at < sizes.keys ? vload4(0, products[key]) : (float4)-INFINITY;
            mine = fmax(mine, scores[key]);
        }
#endif
        exchange[down][across] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);

        deposit(share, block);
        fetch(share, allKeys, keys.advance, firstKey + KEYS, sizes.keys, sizes.depth);
        const float4 before = largest;
        UNROLLED_BY (, 1, int other = 0; other < ACROSS; ++other)
            largest = fmax(largest, exchange[down][other]);
        const float4 base = largest == -INFINITY ? (float4)0.f : largest, shrink = exponential(before - base);
        FOR_FOUR (key)
            scores[key] = exponential(scores[key] - base);
        sum = sum * shrink + ((scores[0] + scores[1]) + (scores[2] + scores[3]));
        FOR_FOUR (row)
        {
#define OF_ROW(vector) (row == 0 ? (vector).x : row == 1 ? (vector).y : row == 2 ? (vector).z : (vector).w)
            weights[row * DOWN + down][across] =
                (float4)(OF_ROW(scores[0]), OF_ROW(scores[1]), OF_ROW(scores[2]), OF_ROW(scores[3]));
            FOR_MY_VECTORS (i)
                weighted[row][i] *= OF_ROW(shrink);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

#if CROWDED // the sums leave room for the values of only one key
        ROLLED_FOR (int key = 0; key < KEYS; ++key)
            FOR_MY_VECTORS (i)
                FOR_FOUR (row)
                    weighted[row][i] += ((local float*)weights[row * DOWN + down])[key % ACROSS * 4 + key / ACROSS] *
                                        block[key][i * ACROSS + across];
#else
        UNROLLED_BY (4, 1, int other = 0; other < ACROSS; ++other)
            FOR_MY_VECTORS (i)
            {
                float4 v[4];
                FOR_FOUR (key)
                    v[key] = block[key * ACROSS + other][i * ACROSS + across];
                FOR_FOUR (row)
                {
                    const float4 w = weights[row * DOWN + down][other];
                    weighted[row][i] = weighted[row][i] + w.x * v[0] + w.y * v[1] + w.z * v[2] + w.w * v[3];
                }
            }
#endif
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    exchange[down][across] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.f;
    UNROLLED_BY (, 1, int other = 0; other < ACROSS; ++other)
        sum += exchange[down][other];
    FOR_FOUR (row)
        FOR_MY_VECTORS (i)
        {
            const int query = firstQuery + row * DOWN + down, first = (i * ACROSS + across) * 4;
            if (query < sizes.queries && first < sizes.valueDepth)
                storeVector(AVERAGED(weighted[row][i], OF_ROW(sum)),
                            HEAD_OF(element, dst, head) + (query * dst.advance + first));
        }
}
