// Attention as vector code with no local memory and no barriers, in any layout.
// A work-item has a query in each lane of its vectors, so the softmax needs nothing from other lanes.
//   VECTORS  of queries. With two, each key and value that is loaded is used twice.
#include "include/attention.cl"

#define KEYS 8
#define FOR_KEYS(key) UNROLLED_FOR (int key = 0; key < KEYS; ++key)
#define FOR_MY_VECTORS(vector) UNROLLED_FOR (int vector = 0; vector < VECTORS; ++vector)

/// With a number for each query.
typedef floatv Numbers[VECTORS];

kernel void attend(ATTENTION_ARGUMENTS)
{
    if (get_global_id(0) >= heads.count * sizes.queryBlocks.value)
        return;
    int index = get_global_id(0);
    const int block = takeDigit(&index, sizes.queryBlocks);
    const Position head = positionAt(&heads, index);

    // A vector past the last query repeats that one, and is not stored.
    int firstQuery[VECTORS], count[VECTORS];
    Numbers queries[DEPTH] ALIGNED, weighted[DEPTH] ALIGNED, largest, sum;
    FOR_MY_VECTORS (vector)
    {
        firstQuery[vector] = min((block * VECTORS + vector) * VEC, sizes.queries - 1);
        count[vector] = sizes.queries - firstQuery[vector];
        const int start = LINE_START(src, head) + firstQuery[vector] * src.advance;
        for (int i = 0; i < sizes.depth; ++i)
            queries[i][vector] =
                sizes.scale * loadSome(srcBuffer, src.type, start + i * src.step, src.advance, count[vector]);
        for (int i = 0; i < sizes.valueDepth; ++i)
            weighted[i][vector] = 0.f;
        largest[vector] = -INFINITY;
        sum[vector] = 0.f;
    }

    const int keyStart = LINE_START(keys, head), valueStart = LINE_START(values, head);
    for (int firstKey = 0; firstKey < sizes.keys; firstKey += KEYS)
    {
        int rows[KEYS];
        FOR_KEYS (key)
            rows[key] = min(firstKey + key, sizes.keys - 1);
        Numbers scores[KEYS] = {0.f};
        for (int i = 0; i < sizes.depth; ++i)
            FOR_KEYS (key)
            {
                const float value =
                    loadAny(BUFFER_OF(keys), keys.type, keyStart + rows[key] * keys.advance + i * keys.step);
                FOR_MY_VECTORS (vector)
                    scores[key][vector] += queries[i][vector] * value;
            }

        Numbers shrink;
        FOR_MY_VECTORS (vector)
        {
            const floatv before = largest[vector];
            FOR_KEYS (key)
            {
                floatv score = scores[key][vector];
                if (BIAS)
                    score +=
                        loadSome(BUFFER_OF(bias), BIAS - 1, BIAS_ROW(head, firstQuery[vector]) + rows[key] * bias.step,
                                 bias.advance, count[vector]);
                score = scores[key][vector] = firstKey + key < sizes.keys ? score : (floatv)-INFINITY;
                largest[vector] = score > largest[vector] ? score : largest[vector];
            }
            const floatv base = largest[vector] == -INFINITY ? (floatv)0.f : largest[vector];
            shrink[vector] = softmaxWeight(before - base);
            floatv added = 0.f;
            FOR_KEYS (key)
                added += scores[key][vector] = softmaxWeight(scores[key][vector] - base);
            sum[vector] = sum[vector] * shrink[vector] + added;
        }

        for (int i = 0; i < sizes.valueDepth; ++i)
        {
            Numbers added;
            FOR_KEYS (key)
            {
                const float value =
                    loadAny(BUFFER_OF(values), values.type, valueStart + rows[key] * values.advance + i * values.step);
                FOR_MY_VECTORS (vector)
                    added[vector] =
                        key == 0 ? scores[key][vector] * value : added[vector] + scores[key][vector] * value;
            }
            FOR_MY_VECTORS (vector)
                weighted[i][vector] = weighted[i][vector] * shrink[vector] + added[vector];
        }
    }

    FOR_MY_VECTORS (vector)
    {
        if ((block * VECTORS + vector) * VEC >= sizes.queries)
            continue;
        const floatv tested = sizes.zeroesNaN ? sum[vector] : (floatv)1.f;
        const int start = LINE_START(dst, head) + firstQuery[vector] * dst.advance;
        for (int i = 0; i < sizes.valueDepth; ++i)
            storeSome(tested > 0.f ? weighted[i][vector] / sum[vector] : (floatv)0.f, BUFFER_OF(dst), dst.type,
                      start + i * dst.step, dst.advance, count[vector]);
    }
}
