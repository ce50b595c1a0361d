// Attention as vector code with no local memory and no barriers, in any layout.
// A work-item has one register of queries, so the softmax needs nothing from other lanes.
//   QUERIES  a register: one vector or two
#include "include/attention.cl"

#define KEYS 8

#if QUERIES == VEC
typedef floatv Register;
#define loadRegister loadSome
#define storeRegister storeSome
#else
typedef PASTE(float, QUERIES) Register;

INLINE Register loadRegister(global const char* buffer, int type, int index, int step, int count)
{
    const floatv low = loadSome(buffer, type, index, step, count);
    return (Register)(low, count > VEC ? loadSome(buffer, type, index + VEC * step, step, count - VEC) : low);
}

INLINE void storeRegister(Register value, global char* buffer, int type, int index, int step, int count)
{
    storeSome(value.lo, buffer, type, index, step, count);
    if (count > VEC)
        storeSome(value.hi, buffer, type, index + VEC * step, step, count - VEC);
}
#endif

kernel void attend(ATTENTION_ARGUMENTS)
{
    if (get_global_id(0) >= heads.count * sizes.queryBlocks.value)
        return;
    int index = get_global_id(0);
    const int firstQuery = takeDigit(&index, sizes.queryBlocks) * QUERIES, count = sizes.queries - firstQuery;
    const Position head = positionAt(&heads, index);

    Register queries[DEPTH], weighted[DEPTH], largest = -INFINITY, sum = 0.f;
    for (int i = 0; i < sizes.depth; ++i)
        queries[i] = sizes.scale * loadRegister(srcBuffer, src.type,
                                                LINE_START(src, head) + firstQuery * src.advance + i * src.step,
                                                src.advance, count);
    for (int i = 0; i < sizes.valueDepth; ++i)
        weighted[i] = 0.f;

    const int keyStart = LINE_START(keys, head), valueStart = LINE_START(values, head);
    for (int firstKey = 0; firstKey < sizes.keys; firstKey += KEYS)
    {
        int rows[KEYS];
        Register scores[KEYS];
        UNROLLED_FOR (int key = 0; key < KEYS; ++key)
        {
            rows[key] = min(firstKey + key, sizes.keys - 1);
            scores[key] = BIAS ? loadRegister(BUFFER_OF(bias), BIAS - 1,
                                              BIAS_ROW(head, firstQuery) + rows[key] * bias.step, bias.advance, count)
                               : (Register)0.f;
        }
        Register products[KEYS] = {0.f};
        for (int i = 0; i < sizes.depth; ++i)
            UNROLLED_FOR (int key = 0; key < KEYS; ++key)
                products[key] += queries[i] * loadAny(BUFFER_OF(keys), keys.type,
                                                      keyStart + rows[key] * keys.advance + i * keys.step);

        const Register before = largest;
        UNROLLED_FOR (int key = 0; key < KEYS; ++key)
        {
            scores[key] = firstKey + key < sizes.keys ? scores[key] + products[key] : (Register)-INFINITY;
            largest = scores[key] > largest ? scores[key] : largest;
        }
        const Register base = largest == -INFINITY ? (Register)0.f : largest, shrink = exp(before - base);
        Register added = 0.f;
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

    const Register tested = sizes.zeroesNaN ? sum : (Register)1.f;
    for (int i = 0; i < sizes.valueDepth; ++i)
        storeRegister(tested > 0.f ? weighted[i] / sum : (Register)0.f, BUFFER_OF(dst), dst.type,
                      LINE_START(dst, head) + firstQuery * dst.advance + i * dst.step, dst.advance, count);
}
