// Attention as vector code with no local memory and no barriers, in any layout.
// A work-item has one vector of queries, so the softmax needs nothing from other lanes.
#include "include/attention.cl"

#define KEYS 8

kernel void attend(ATTENTION_ARGUMENTS)
{
    if (get_global_id(0) >= heads.count * sizes.queryBlocks.value)
        return;
    int index = get_global_id(0);
    const int firstQuery = takeDigit(&index, sizes.queryBlocks) * VEC, count = sizes.queries - firstQuery;
    const Position head = positionAt(&heads, index);

    floatv queries[DEPTH], weighted[DEPTH], largest = -INFINITY, sum = 0.f;
    for (int i = 0; i < sizes.depth; ++i)
        queries[i] =
            sizes.scale * loadSome(srcBuffer, src.type, LINE_START(src, head) + firstQuery * src.advance + i * src.step,
                                   src.advance, count);
    for (int i = 0; i < sizes.valueDepth; ++i)
        weighted[i] = 0.f;

    const int keyStart = LINE_START(keys, head), valueStart = LINE_START(values, head);
    for (int firstKey = 0; firstKey < sizes.keys; firstKey += KEYS)
    {
        int rows[KEYS];
        floatv scores[KEYS];
        UNROLLED_FOR (int key = 0; key < KEYS; ++key)
        {
            rows[key] = min(firstKey + key, sizes.keys - 1);
            scores[key] = BIAS ? loadSome(BUFFER_OF(bias), BIAS - 1, BIAS_ROW(head, firstQuery) + rows[key] * bias.step,
                                          bias.advance, count)
                               : (floatv)0.f;
        }
        floatv products[KEYS] = {0.f};
        for (int i = 0; i < sizes.depth; ++i)
            UNROLLED_FOR (int key = 0; key < KEYS; ++key)
                products[key] += queries[i] * loadAny(BUFFER_OF(keys), keys.type,
                                                      keyStart + rows[key] * keys.advance + i * keys.step);

        const floatv before = largest;
        UNROLLED_FOR (int key = 0; key < KEYS; ++key)
        {
            scores[key] = firstKey + key < sizes.keys ? scores[key] + products[key] : (floatv)-INFINITY;
            largest = scores[key] > largest ? scores[key] : largest;
        }
        const floatv base = largest == -INFINITY ? (floatv)0.f : largest, shrink = exp(before - base);
        floatv added = 0.f;
        UNROLLED_FOR (int key = 0; key < KEYS; ++key)
            added += scores[key] = exp(scores[key] - base);
        sum = sum * shrink + added;

        for (int i = 0; i < sizes.valueDepth; ++i)
        {
            added = 0.f;
            UNROLLED_FOR (int key = 0; key < KEYS; ++key)
                added += scores[key] * loadAny(BUFFER_OF(values), values.type,
                                               valueStart + rows[key] * values.advance + i * values.step);
            weighted[i] = weighted[i] * shrink + added;
        }
    }

    const intv zeroed = sizes.zeroesNaN ? !(sum > 0.f) : (intv)0;
    for (int i = 0; i < sizes.valueDepth; ++i)
        storeSome(zeroed ? (floatv)0.f : weighted[i] / sum, BUFFER_OF(dst), dst.type,
                  LINE_START(dst, head) + firstQuery * dst.advance + i * dst.step, dst.advance, count);
}
