// A convolution or a linear layer in a chain. A part is 32 pixels by 32 output channels, and a step 32 of the depth.
// The tensor cores do not care in which order they get the depth. So a lane loads whole chunks straight into its
// fragments, of four pixels and four channels, and the first-level cache does what local memory does for large tiles.
// Weights are [32 output channels][step][channel, in the order of include/ring.cl][32].
#include "chain/job.cl"
#include "include/tensor_cores.cl"

#define STEP_CHUNKS 4
#define STEP_WEIGHTS (32 * STEP_CHUNKS)

/// Where a lane's chunk of a step lies for each of its rows. Returns how many of the channels there are real.
INLINE int placeChunks(global const Halves** places, const Job* job, const Product* product, const Origin* origins,
                       int index)
{
    const Chunk chunk = chunkAt(product, 0, index);
    FOR_SLOTS (slot)
        places[slot] = placeOrZeros(job, exists(product, origins[slot], chunk), origins[slot].offset + chunk.offset);
    return chunk.channels;
}

INLINE Halves withoutPadding(Halves chunk, int channels)
{
    return chunk & as_uint4((short8)(0, 1, 2, 3, 4, 5, 6, 7) < (short)clamp(channels, 0, 8));
}

#if !EMULATED

/// For each 16 rows and each 8 rows of weights, as multiplyAdd() has them.
typedef float4 Sums[SLOTS / 2][4];

INLINE void multiplyStep(Sums sums, const Halves* inputs, const Halves* weights)
{
    UNROLLED_FOR (int second = 0; second < 2; ++second)
        UNROLLED_FOR (int rows = 0; rows < SLOTS / 2; ++rows)
        {
            const uint4 upper = inputs[2 * rows], lower = inputs[2 * rows + 1];
            const InputFragment both =
                second ? (uint4)(upper.z, lower.z, upper.w, lower.w) : (uint4)(upper.x, lower.x, upper.y, lower.y);
            UNROLLED_FOR (int pair = 0; pair < 4; ++pair)
                sums[rows][pair] = multiplyAdd(both, weights[pair], second, sums[rows][pair]);
        }
}

#define LONGEST_BATCH 3
#define FOR_BATCH(i) UNROLLED_FOR (int i = 0; i < batch; ++i)

/// The loads of `batch` steps are in flight together. A ring of steps would gain nothing: to wait for one load into a
/// register is to wait for the later ones too.
INLINE void addInBatches(Results* results, Job* job, const Product* product, const Origin* origins,
                         global const Halves* allWeights, int batch)
{
    Sums sums = {0};
    int first = job->slice;
    do
    {
        Halves weights[LONGEST_BATCH][4], inputs[LONGEST_BATCH][SLOTS];
        global const Halves* places[LONGEST_BATCH][SLOTS];
        int channels[LONGEST_BATCH];
        FOR_BATCH (i)
        {
            const int step = first + i * job->slices;
            global const Halves* from = step < product->steps ? allWeights + (step * STEP_WEIGHTS + LANE)
                                                              : (global Halves*)job->wait.counts->zeros;
            UNROLLED_FOR (int pair = 0; pair < 4; ++pair)
                weights[i][pair] = from[pair * 32];
            channels[i] = placeChunks(places[i], job, product, origins, step * STEP_CHUNKS + LANE % 4);
        }
        if (first == job->slice)
        {
            ROLLED_FOR (int step = first + (batch + LANE / 16) * job->slices; step < product->steps;
                        step += 2 * job->slices)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(allWeights + (step * STEP_WEIGHTS + LANE % 16 * 8)));
            awaitPhase(job);
        }
        FOR_BATCH (i)
            FOR_SLOTS (slot)
                inputs[i][slot] = *places[i][slot];
        if (first == job->slice) // while those are on their way
            aim(results, job);
        if (product->input.channels % 8 != 0)
            FOR_BATCH (i)
                FOR_SLOTS (slot)
                    inputs[i][slot] = withoutPadding(inputs[i][slot], channels[i]);
        FOR_BATCH (i)
            multiplyStep(sums, inputs[i], weights[i]);
    } while ((first += batch * job->slices) < product->steps);

    UNROLLED_FOR (int rows = 0; rows < SLOTS / 2; ++rows)
    {
        results->values[2 * rows] = (float8)(sums[rows][0].lo, sums[rows][1].lo, sums[rows][2].lo, sums[rows][3].lo);
        results->values[2 * rows + 1] =
            (float8)(sums[rows][0].hi, sums[rows][1].hi, sums[rows][2].hi, sums[rows][3].hi);
    }
}

INLINE void addProducts(Results* results, Job* job, const Product* product, const Origin* origins,
                        global const Halves* weights)
{
    if (product->steps <= 2 * job->slices)
        addInBatches(results, job, product, origins, weights, 2);
    else
        addInBatches(results, job, product, origins, weights, LONGEST_BATCH);
}

#else

/// Each lane loads what the others would bring to its sums.
INLINE void addProducts(Results* results, Job* job, const Product* product, const Origin* origins,
                        global const Halves* weights)
{
    aim(results, job);
    awaitPhase(job);
    for (int step = job->slice; step < product->steps; step += job->slices)
        ROLLED_FOR (int chunk = 0; chunk < STEP_CHUNKS; ++chunk)
        {
            global const Halves* places[SLOTS];
            const int channels = placeChunks(places, job, product, origins, step * STEP_CHUNKS + chunk);
            ROLLED_FOR (int slot = 0; slot < SLOTS; ++slot)
            {
                const floatv input = fromHalves(withoutPadding(*places[slot], channels));
                float sums[8];
                ROLLED_FOR (int i = 0; i < 8; ++i)
                {
                    const int lane = (LANE % 4 * 2 + i % 2) * 4 + chunk;
                    const floatv products = input * fromHalves(weights[step * STEP_WEIGHTS + i / 2 * 32 + lane]);
                    sums[i] = dot(products.lo + products.hi, (float4)1.f);
                }
                results->values[slot] += vload8(0, sums);
            }
        }
}

#endif

INLINE void multiply(Results* results, Job* job)
{
    const Product product = job->layer->product;
    int block = job->part;
    const int column = takeDigit(&block, product.columnTiles);
    Origin origins[SLOTS];
    results->count = SLOTS;
    FOR_SLOTS (slot)
    {
        const int row = results->rows[slot] = block * 32 + slot * 8 + LANE / 4;
        results->channels[slot] = column * 32 + LANE % 4 * 8;
        origins[slot] = originOf(&product, POINTER(void, FRONT), min(row, product.outputRows - 1));
        if (row >= product.outputRows) // so that it loads nothing
            origins[slot].y = INT_MIN / 2;
    }
    const floatv bias = biasOf(job, results->channels[0], product.groupOut);
    addProducts(results, job, &product, origins, POINTER(Halves, WEIGHTS) + column * product.steps * STEP_WEIGHTS);
    FOR_SLOTS (slot)
        results->values[slot] += bias;
}
