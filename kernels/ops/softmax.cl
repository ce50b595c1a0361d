// Softmax, or its logarithm, along lines.
#include "include/lines.cl"

kernel void softmax(Nest nest, Lines lines, int logarithm, SOURCE(char), Layout src, EPILOGUE_ARGUMENTS)
{
    local Total shared[GROUP];
    FOR_MY_LINE (line, nest)
    {
        const Seat seat = seatAt(&nest, lines, line);
        floatv seen = -INFINITY;
        FOR_MY_TURNS (turn, 0, lines.turns)
            seen = fmax(seen, LOAD_TURN(turn));
        const Total largest = totalOf(REDUCE_MAX, seen, &seat, shared);

        Sum sum = {0.f, 0.f};
        FOR_MY_TURNS (turn, 0, lines.turns)
            addTo(&sum, exp(LOAD_TURN(turn) - largest), COUNT(turn));
        const Total total = totalOf(REDUCE_SUM, sum.total, &seat, shared);

        FOR_MY_TURNS (turn, 0, seat.real ? lines.turns : 0)
        {
            const floatv x = LOAD_TURN(turn) - largest;
            LOAD_AND_FINISH(logarithm ? x - log(total) : exp(x) / total, seat.position, turn, COUNT(turn));
        }
    }
}
