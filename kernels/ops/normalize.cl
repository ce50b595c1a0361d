// Brings each line to mean 0 and variance 1, and runs the epilogue, which has the scale and the bias. A lane keeps its
// first vector, and the later passes find the others in the cache. The variance is taken around the mean, so a large
// mean costs no precision.
#include "include/lines.cl"

#define VALUES_OF(turn) ((turn) == firstTurn ? first : LOAD_TURN(turn))

kernel void normalizeLines(Nest nest, Lines lines, int centred, float epsilon, SOURCE(char), Layout src,
                           EPILOGUE_ARGUMENTS)
{
    local Total shared[GROUP];
    FOR_MY_LINE (line, nest)
    {
        const Seat seat = seatAt(&nest, lines, line);
        const int firstTurn = min(seat.lane, lines.turns - 1);
        const OperandValues early = LOAD_OPERANDS(seat.position, firstTurn, COUNT(firstTurn));
        const floatv first = LOAD_TURN(firstTurn);

        Sum sum = {0.f, 0.f}, squares = {0.f, 0.f};
        FOR_MY_TURNS (turn, 0, centred ? lines.turns : 0)
            addTo(&sum, VALUES_OF(turn), COUNT(turn));
        const Total mean = totalOf(REDUCE_SUM, resultOf(&sum), &seat, shared) / (float)lines.length;

        FOR_MY_TURNS (turn, 0, lines.turns)
        {
            const floatv deviation = VALUES_OF(turn) - mean;
            addTo(&squares, deviation * deviation, COUNT(turn));
        }
        const Total scale =
            rsqrt(totalOf(REDUCE_SUM, resultOf(&squares), &seat, shared) / (float)lines.length + epsilon);

        FOR_MY_TURNS (turn, 0, seat.real ? lines.turns : 0)
        {
            const OperandValues operands = turn == firstTurn ? early : LOAD_OPERANDS(seat.position, turn, COUNT(turn));
            FINISH((VALUES_OF(turn) - mean) * scale, operands, seat.position, turn, COUNT(turn));
        }
    }
}
