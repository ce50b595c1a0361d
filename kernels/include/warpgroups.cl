// Hopper's matrix instructions, with which four warps together multiply straight out of local memory, while they go on
// with other work. ProgramSpec::withHopperInstructions says why they are written as comments.
//   WARP_COLUMNS  32, 64 or 128
//   EMULATED      as in tensor_cores.cl, whose layout of operands this shares; they must start on 1024 bytes
//
// One instruction multiplies 64 rows of inputs by WARP_COLUMNS rows of weights, 2 chunks deep. Each warp gets 16 of the
// rows, and its lanes get the sums as in tensor_cores.cl, four for each 8 rows of weights.
//
// A kernel starts with `TRACK_COPIES_AND_PRODUCTS;` in place of `TRACK_COPIES;`. That also declares
// `Products* products`, which a function that starts, commits or waits for multiplications takes under that name.
#include "include/tensor_cores.cl"

#define LANE_SUMS (WARP_COLUMNS / 2)

#if !EMULATED

typedef void Products;
#define TRACK_COPIES_AND_PRODUCTS                                                                                      \
    TRACK_COPIES;                                                                                                      \
    Products* const products = 0

#define HOPPER_ASM(instruction) asm volatile("//hopper " instruction ::: "memory")

/// Between waiting for copies and the barrier: lets the matrix instructions see them.
#define publishCopies() HOPPER_ASM("fence.proxy.async.shared::cta;")
/// Around a batch of multiplications. Their sums must not be touched from the first until the last has returned.
#define beginMultiplying() HOPPER_ASM("wgmma.fence.sync.aligned;")
#define commitMultiplying() HOPPER_ASM("wgmma.commit_group.sync.aligned;")
#define waitForMultiplying() HOPPER_ASM("wgmma.wait_group.sync.aligned 0;")

/// Where an operand starts, that each 8 rows take 1024 bytes, and that chunks are shuffled within 128 bytes.
/// The shuffle goes by the address, so an operand may start on any row.
INLINE ulong describe(local Row* rows, int row, int chunk)
{
    return upsample(0x40000040u, 0x10000u + ((uint)rows >> 4) + row * 8 + chunk);
}

// clang-format off
#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define PLACES_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define PLACES_32 PLACES_16 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define PLACES_64 PLACES_32 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
                            ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define WGMMA(shape, places, operands) \
    "//hopper wgmma.mma_async.sync.aligned." shape ".f32.f16.f16 {" places "}, " operands ", 1, 1, 1, 0, 0;"
// clang-format on

/// Starts adding the product of the inputs from `row` on with the weights.
INLINE void startMultiplying(float* sums, local Row* inputRows, int row, local Row* weightRows, int chunk)
{
    const ulong a = describe(inputRows, row, chunk), b = describe(weightRows, 0, chunk);
#if WARP_COLUMNS == 32
    asm volatile(WGMMA("m64n32k16", PLACES_16, "%16, %17") : SIXTEEN(0) : "l"(a), "l"(b));
#elif WARP_COLUMNS == 64
    asm volatile(WGMMA("m64n64k16", PLACES_32, "%32, %33") : SIXTEEN(0), SIXTEEN(16) : "l"(a), "l"(b));
#else
    asm volatile(WGMMA("m64n128k16", PLACES_64, "%64, %65")
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
                 : "l"(a), "l"(b));
#endif
}

#if WARP_COLUMNS == 64
/// The same with inputs from registers, as for multiplyAdd(), and with 16 rows of weights whose depth runs down them.
INLINE void startMultiplyingColumns(float* sums, InputFragment inputs, local Row* weightRows)
{
    asm volatile("//hopper wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" PLACES_32
                 "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
                 : SIXTEEN(0), SIXTEEN(16)
                 : "r"(inputs.x), "r"(inputs.y), "r"(inputs.z), "r"(inputs.w), "l"(describe(weightRows, 0, 0)));
}
#endif

/// Such inputs must be in their registers before the batch begins.
INLINE InputFragment pinned(InputFragment inputs)
{
    uint a = inputs.x, b = inputs.y, c = inputs.z, d = inputs.w;
    asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d)::"memory");
    return (uint4)(a, b, c, d);
}

/// Keeps the compiler from moving any use of the sums across this point.
INLINE void pinSums(float* sums)
{
    UNROLLED_FOR (int i = 0; i < LANE_SUMS; ++i)
        asm volatile("" : "+f"(sums[i])::"memory");
}

#else

// A multiplication is done only when it is waited for. Without the wait the sums lack it, and after too late a wait it
// finds its operands overwritten.

/// With more than this under way, the oldest multiplications are done early.
#define MOST_PRODUCTS 32

typedef struct
{
    float* sums;
    local Row *inputRows, *weightRows;
    int row, chunk;
} Multiplication;

typedef struct
{
    int item, started, committed, done;
    Multiplication queue[MOST_PRODUCTS];
} Products;

#define TRACK_COPIES_AND_PRODUCTS                                                                                      \
    TRACK_COPIES;                                                                                                      \
    Products products[1];                                                                                              \
    products->item = get_local_id(0);                                                                                  \
    products->started = products->committed = products->done = 0

EMULATION void multiplyUpTo(Products* products, int end)
{
    const int lane = products->item % 32, warp = products->item / 32 % 4;
    for (; products->done < end; ++products->done)
    {
        const Multiplication next = products->queue[products->done % MOST_PRODUCTS];
        for (int i = 0; i < LANE_SUMS; ++i)
            for (int deeper = next.chunk; deeper < next.chunk + 2; ++deeper)
                next.sums[i] +=
                    dotOfChunks(chunkOf(next.inputRows, next.row + warp * 16 + lane / 4 + (i & 2) * 4, deeper),
                                chunkOf(next.weightRows, i / 4 * 8 + lane % 4 * 2 + i % 2, deeper));
    }
}

EMULATION void queueProduct(Products* products, float* sums, local Row* inputRows, int row, local Row* weightRows,
                            int chunk)
{
    multiplyUpTo(products, products->started + 1 - MOST_PRODUCTS);
    const Multiplication multiplication = {sums, inputRows, weightRows, row, chunk};
    products->queue[products->started++ % MOST_PRODUCTS] = multiplication;
}

#define publishCopies()
#define beginMultiplying()
#define startMultiplying(sums, inputRows, row, weightRows, chunk)                                                      \
    queueProduct(products, sums, inputRows, row, weightRows, chunk)
#define commitMultiplying() (products->committed = products->started)
#define waitForMultiplying() multiplyUpTo(products, products->committed)
#define pinSums(sums)

#endif
