// NVIDIA's tensor cores and asynchronous copies, as inline PTX.
//   EMULATED  plain OpenCL C instead, slow, so that the kernels above these functions are tested on any device
//
// The operands lie in local memory as rows of 64 halves: 8 chunks of 16 bytes, shuffled by row so that neither the
// copies nor the fragment loads meet a bank twice. A warp multiplies 16 rows of inputs by 8 rows of weights, 2 chunks
// deep. Lane l then has the sums of input rows l / 4 and l / 4 + 8 with weight rows 2 * (l % 4) and the next.
//
// A kernel that copies starts with `TRACK_COPIES;`. That declares `Copies* copies`, which the emulation needs: a
// function that calls copyChunk(), commitCopies() or waitForCopies() takes it as a parameter of that name.
#include "include/subgroups.cl"

typedef uint4 Row[8];

INLINE local uint4* chunkOf(local Row* rows, int row, int chunk)
{
    return &rows[row][chunk ^ (row & 7)];
}

// A fragment load reads four 8x8 matrices; lane l gives the address of row l % 8 of matrix l / 8.
// Inputs: rows 0-7 and 8-15 of the first chunk, then of the second.
INLINE local uint4* inputChunk(local Row* rows, int shift, int chunk, int lane)
{
    return chunkOf(rows, shift + (lane & 15), chunk + (lane >> 4));
}

// Weights: both chunks of rows 0-7, then both of rows 8-15. That is the operands of two multiplications.
INLINE local uint4* weightChunk(local Row* rows, int chunk, int lane)
{
    return chunkOf(rows, (lane & 7) + (lane >> 4) * 8, chunk + (lane >> 3 & 1));
}

#define copyChunk(to, from, bytes) copyChunkIf(true, to, from, bytes)

#if !EMULATED

typedef uint4 InputFragment;
typedef uint4 WeightFragments;

typedef void Copies;
#define TRACK_COPIES Copies* const copies = 0

/// Starts a copy of the first `bytes` of a chunk; the rest become zero. It takes no branch, which would part the
/// instructions around it.
INLINE void copyChunkIf(bool wanted, local uint4* to, global const half* from, int bytes)
{
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %3, 0; @p cp.async.cg.shared.global [%0], [%1], 16, %2; }" ::"r"((uint)to),
        "l"(from), "r"(bytes), "r"((int)wanted)
        : "memory");
}

/// Closes a batch of copies.
INLINE void commitCopies()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits until no more than the last `pending` batches are on their way.
#define waitForCopies(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

INLINE uint4 loadMatrices(local const uint4* row)
{
    uint a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"((uint)row)
                 : "memory");
    return (uint4)(a, b, c, d);
}

INLINE InputFragment loadInputs(local Row* rows, int shift, int chunk, int lane)
{
    return loadMatrices(inputChunk(rows, shift, chunk, lane));
}

INLINE WeightFragments loadWeights(local Row* rows, int chunk, int lane)
{
    return loadMatrices(weightChunk(rows, chunk, lane));
}

/// `sums` plus the product of the inputs with the first or second 8 rows of the weights.
INLINE float4 multiplyAdd(InputFragment inputs, WeightFragments both, int second, float4 sums)
{
    const uint2 weights = second ? both.hi : both.lo;
    float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                 "{%0, %1, %2, %3};"
                 : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
                 : "r"(inputs.x), "r"(inputs.y), "r"(inputs.z), "r"(inputs.w), "r"(weights.x), "r"(weights.y));
    return (float4)(a, b, c, d);
}

#else

// The emulation is as unkind as the hardware may be: a copy spoils its destination at once, and arrives only when it is
// waited for. So a wait or a barrier that is missing, or too lenient, gives NaN.

// Not static: the compiler would then build the kernel's local array into the function, on which PoCL crashes.
#define EMULATION __attribute__((noinline))

/// With more than this on their way, a work-item's oldest copies arrive early.
#define MOST_COPIES 64

typedef struct
{
    local uint4* to;
    global const half* from;
    int bytes, batch;
} Copy;

typedef struct
{
    int started, arrived, batches;
    Copy queue[MOST_COPIES];
} Copies;

#define TRACK_COPIES                                                                                                   \
    Copies copies[1];                                                                                                  \
    copies->started = copies->arrived = copies->batches = 0

INLINE void deliverOldestCopy(Copies* copies)
{
    const Copy* copy = &copies->queue[copies->arrived++ % MOST_COPIES];
    ushort8 values = 0;
    if (copy->bytes > 0)
        values = *(global const ushort8*)copy->from;
    *copy->to = as_uint4((short8)(0, 2, 4, 6, 8, 10, 12, 14) < (short)copy->bytes ? values : (ushort8)0);
}

EMULATION void queueCopy(Copies* copies, local uint4* to, global const half* from, int bytes)
{
    if (copies->started - copies->arrived == MOST_COPIES)
        deliverOldestCopy(copies);
    const Copy copy = {to, from, bytes, copies->batches};
    copies->queue[copies->started++ % MOST_COPIES] = copy;
    *to = 0x7fff7fff; // NaN, as halves and as a float
}

EMULATION void deliverBatchesBefore(Copies* copies, int batch)
{
    while (copies->arrived < copies->started && copies->queue[copies->arrived % MOST_COPIES].batch < batch)
        deliverOldestCopy(copies);
}

#define copyChunkIf(wanted, to, from, bytes) ((wanted) ? queueCopy(copies, to, from, bytes) : (void)0)
#define commitCopies() (++copies->batches)
#define waitForCopies(pending) deliverBatchesBefore(copies, copies->batches - (pending))

// Lanes cannot exchange values here, so a fragment is where the hardware would read it, and each lane fetches what its
// own sums need from the addresses that the other lanes would give.
typedef struct
{
    local Row* rows;
    int shift, chunk, lane;
} InputFragment, WeightFragments;

INLINE InputFragment loadInputs(local Row* rows, int shift, int chunk, int lane)
{
    const InputFragment fragment = {rows, shift, chunk, lane};
    return fragment;
}

#define loadWeights(rows, chunk, lane) loadInputs(rows, 0, chunk, lane)

INLINE float dotOfChunks(local const uint4* a, local const uint4* b)
{
    const float8 products = vload_half8(0, (local const half*)a) * vload_half8(0, (local const half*)b);
    return dot(products.lo + products.hi, (float4)1.f);
}

EMULATION float4 multiplyAdd(InputFragment inputs, WeightFragments both, int second, float4 sums)
{
    float result[4] = {sums.x, sums.y, sums.z, sums.w};
    for (int i = 0; i < 8; ++i)
    {
        const int lower = i >> 1 & 1, next = i & 1, deeper = i >> 2;
        const int inputLane = (lower + 2 * deeper) * 8 + inputs.lane / 4;
        const int weightLane = (2 * second + deeper) * 8 + both.lane % 4 * 2 + next;
        result[i & 3] += dotOfChunks(inputChunk(inputs.rows, inputs.shift, inputs.chunk, inputLane),
                                     weightChunk(both.rows, both.chunk, weightLane));
    }
    return vload4(0, result);
}

#endif
