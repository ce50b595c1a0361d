// Fills and copies, with or without a mask. They move bits, so a value is a WORD of any type with the right size.
// What repeats, and what a byte of the mask selects, is 1 to 4 words. LANES * STRIDE is a multiple of each of those
// counts.
//   WORD            an unsigned integer or, on GPUs, a vector of them
//   WORDS_PER_FLAG  what a byte of the mask selects
//   LANES, STRIDE   see rows.cl
#include "image/rows.cl"

/// Repeats the first `period` of these words along each row.
typedef struct
{
    WORD words[4];
} Pattern;

#if STRIDE > 1

#define FOR_SELECTED_LANES(flags)                                                                                      \
    FOR_LANES (LANES)                                                                                                  \
        if (flags[lane])

// STRIDE is a multiple of 12 too, so all lanes of a work-item are at the same place in their pixels.
void writeSome(global WORD* target, global const WORD* source, global const uchar* mask, WORD filler, int count)
{
    const uint item = get_local_id(0);
    target += item;
    if (!mask && !source)
    {
        FOR_LANES (count)
            target[lane * STRIDE] = filler;
        return;
    }

    // Each kind of load is asked for in all lanes before any is used, so that they are under way together.
    uint flags[LANES];
    FOR_LANES (LANES)
        flags[lane] = lane < count;
    if (mask)
    {
        mask += item / WORDS_PER_FLAG;
        FOR_LANES (count)
            flags[lane] = mask[lane * (STRIDE / WORDS_PER_FLAG)];
    }
    if (!source)
    {
        FOR_SELECTED_LANES (flags)
            target[lane * STRIDE] = filler;
        return;
    }
    source += item;
    WORD words[LANES];
    FOR_SELECTED_LANES (flags)
        words[lane] = source[lane * STRIDE];
    FOR_SELECTED_LANES (flags)
        target[lane * STRIDE] = words[lane];
}

void writeLanes(global WORD* target, global const WORD* source, global const uchar* mask, Pattern pattern, int period,
                int count)
{
    const uint item = get_local_id(0), place = period == 3 ? item % 3 : item & (period - 1);
    const WORD even = place & 2 ? pattern.words[2] : pattern.words[0];
    const WORD odd = place & 2 ? pattern.words[3] : pattern.words[1];
    // A count that the compiler knows spares most work-items their checks.
    if (count == LANES)
        writeSome(target, source, mask, place & 1 ? odd : even, LANES);
    else
        writeSome(target, source, mask, place & 1 ? odd : even, count);
}

#else

typedef JOIN(WORD, 16) Words;

/// Writes vector number `index`. Those of its words that are not `selected` are written back as they were.
void blend(global WORD* target, global const WORD* source, const WORD* filler, int index, char16 selected)
{
    const Words words = source ? vload16(index, source) : vload16(index, filler);
    const Words bits = JOIN(convert_, JOIN(WORD, 16))(selected);
    vstore16((words & bits) | (vload16(index, target) & ~bits), index, target);
}

/// Writes the words of 16 flags.
void blendSixteen(global WORD* target, global const WORD* source, const WORD* filler, char16 flags)
{
    switch (WORDS_PER_FLAG)
    {
    case 1: blend(target, source, filler, 0, flags); break;
    case 2:
        blend(target, source, filler, 0, flags.s0011223344556677);
        blend(target, source, filler, 1, flags.s8899aabbccddeeff);
        break;
    case 3:
        blend(target, source, filler, 0, flags.s0001112223334445);
        blend(target, source, filler, 1, flags.s55666777888999aa);
        blend(target, source, filler, 2, flags.sabbbcccdddeeefff);
        break;
    default:
        blend(target, source, filler, 0, flags.s0000111122223333);
        blend(target, source, filler, 1, flags.s4444555566667777);
        blend(target, source, filler, 2, flags.s88889999aaaabbbb);
        blend(target, source, filler, 3, flags.sccccddddeeeeffff);
    }
}

void writeLanes(global WORD* target, global const WORD* source, global const uchar* mask, Pattern pattern, int period,
                int count)
{
    // Word i of a row is filler[i % 12], and 64 words can be read from there on.
    WORD filler[12 + 64];
    for (int index = 0; !source && index < 12 + 64; ++index)
        filler[index] = index < period ? pattern.words[index] : filler[index - period];

    int done = 0;
    if (mask)
        for (int flag = 0; done + 16 * WORDS_PER_FLAG <= count; done += 16 * WORDS_PER_FLAG, flag += 16)
            blendSixteen(target + done, source ? source + done : 0, filler + (uint)done % 12,
                         vload16(0, mask + flag) != (uchar16)0);
    else
        for (; done + 16 <= count; done += 16)
            vstore16(source ? vload16(0, source + done) : vload16(0, filler + (uint)done % 12), 0, target + done);
    for (; done < count; ++done)
        if (!mask || mask[done / WORDS_PER_FLAG])
            target[done] = source ? source[done] : filler[done % 12];
}

#endif

/// Without a source it fills, and without a mask it writes everything.
kernel void writeWords(const Rows rows, global uchar* target, global const uchar* source, global const uchar* mask,
                       int period, const Pattern pattern)
{
    const long firstFlag = (long)(uint)get_group_id(0) * (LANES * STRIDE / WORDS_PER_FLAG);
    writeLanes((global WORD*)OWN_ROW(target, rows.target) + groupStart(),
               source ? (global const WORD*)OWN_ROW(source, rows.source) + groupStart() : 0,
               mask ? OWN_ROW(mask, rows.mask) + firstFlag : 0, pattern, period, lanesInside(rows.length));
}
