// Non-maximum suppression. A line is the scores of one class in one picture. Each pass drops the boxes that overlap the
// last one kept, and finds the best of the rest. A lane always has the same boxes, so only it touches their `alive`.
#include "include/lanes.cl"

typedef struct
{
    float score;
    int box; ///< -1 for none
} Candidate;

INLINE Candidate better(Candidate a, Candidate b)
{
    return b.box >= 0 && (a.box < 0 || b.score > a.score || (b.score == a.score && b.box < a.box)) ? b : a;
}

INLINE Candidate bestAcrossLanes(Candidate mine, local Candidate* shared)
{
#if LANES > 1
    shared[LANE] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = LANES / 2; distance > 0; distance /= 2)
    {
        if (LANE < distance)
            shared[LANE] = better(shared[LANE], shared[LANE + distance]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    mine = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return mine;
}

/// With the lower corner first.
INLINE float4 boxAt(global const float* boxes, int index)
{
    const float4 box = vload4(index, boxes);
    return (float4)(fmin(box.lo, box.hi), fmax(box.lo, box.hi));
}

INLINE bool overlapsMore(float4 a, float4 b, float overlap)
{
    const float2 common = fmin(a.hi, b.hi) - fmax(a.lo, b.lo), sizeA = a.hi - a.lo, sizeB = b.hi - b.lo;
    const float both = common.x * common.y;
    return common.x > 0 && common.y > 0 && both / (sizeA.x * sizeA.y + sizeB.x * sizeB.y - both) > overlap;
}

kernel void suppress(int lines, int classes, int length, int most, TENSOR(float, kept), TENSOR(float, alive),
                     TENSOR(const float, boxes), TENSOR(const float, scores), float overlap, float leastScore)
{
    local Candidate shared[LANES];
    FOR_EACH_LINE (line, lines)
    {
        global const float* boxes = START(boxes) + line / classes * length * 4;
        global const float* scores = START(scores) + line * length;
        global float* alive = START(alive) + line * length;
        global float* kept = START(kept) + line * most;
        FOR_MY_ELEMENTS (i, length)
            alive[i] = scores[i] > leastScore || (scores[i] == leastScore && leastScore == -INFINITY);

        int count = 0, last = -1;
        do
        {
            const float4 winner = boxAt(boxes, max(last, 0));
            Candidate best = {0, -1};
            FOR_MY_ELEMENTS (i, length)
            {
                if (alive[i] == 0)
                    continue;
                if (last >= 0 && (i == last || overlapsMore(winner, boxAt(boxes, i), overlap)))
                    alive[i] = 0;
                else
                    best = better(best, (Candidate){scores[i], i});
            }
            last = bestAcrossLanes(best, shared).box;
            if (LANE == 0)
                kept[count] = last;
            ++count;
        } while (last >= 0 && count < most);
        for (int place = count + LANE; place < most; place += LANES)
            kept[place] = -1;
    }
}
