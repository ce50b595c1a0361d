// Softmax, or its logarithm, along lines.
#include "include/lines.cl"

#if GRAIN == 1
#define LARGER fmax
#define SHARE(weight, total) ((weight) / (total))
#else // each takes a CPU far fewer instructions
#define LARGER(a, b) ((b) > (a) ? (b) : (a))
#define SHARE(weight, total) ((weight) * (1.f / (total)))
#endif

kernel void softmax(Nest nest, Lines lines, int logarithm, SOURCE(char), Layout src, EPILOGUE_ARGUMENTS)
{
    local Total shared[GROUP];
    FOR_MY_LINE (line, nest)
    {
        const Seat seat = seatAt(&nest, lines, line);
        floatv seen = -INFINITY;
        FOR_MY_TURNS (turn, 0, lines.turns)
        {
            const floatv value = LOAD_TURN(turn);
            seen = LARGER(seen, value);
        }
        const Total largest = totalOf(REDUCE_MAX, seen, &seat, shared);

        Sum sum = {0.f, 0.f};
        FOR_MY_TURNS (turn, 0, lines.turns)
            addTo(&sum, softmaxWeight(LOAD_TURN(turn) - largest), COUNT(turn));
        const Total total = totalOf(REDUCE_SUM, resultOf(&sum), &seat, shared);

        FOR_MY_TURNS (turn, 0, seat.real ? lines.turns : 0)
        {
            const floatv x = LOAD_TURN(turn) - largest;
            LOAD_AND_FINISH(logarithm ? x - log(total) : SHARE(softmaxWeight(x), total), seat.position, turn,
                            COUNT(turn));
        }
    }
}
