// Reduces each line to one value, or each part of a line: the second dimension of the launch counts the parts, and
// `dst` advances from one to the next.
#include "include/lines.cl"

/// `kind` is REDUCE_SUM, _MAX or _MIN, or REDUCE_L2 for the root of a sum. `take` is a TAKE_ value.
kernel void reduce(Nest nest, Lines lines, int kind, int take, float divisor, int centred, SOURCE(char), Layout src,
                   TENSOR(const char, centre), Layout centre, EPILOGUE_ARGUMENTS)
{
    local Total shared[GROUP];
    FOR_MY_LINE (line, nest)
    {
        const Seat seat = seatAt(&nest, lines, line);
        const int part = get_group_id(1), first = part * lines.turnsAPart, results = ACROSS ? COUNT(0) : 1;
        const floatv middle = centred ? LOAD(centre, seat.position, 0, results) : (floatv)0.f;
        const bool sums = kind != REDUCE_MAX && kind != REDUCE_MIN;

        Sum sum = {sums ? 0.f : kind == REDUCE_MAX ? -INFINITY : INFINITY, 0.f};
        FOR_MY_TURNS (turn, first, first + min(lines.turnsAPart, lines.turns - first))
        {
            const floatv x = LOAD_TURN(turn) - middle;
            if (sums)
                addTo(&sum, take == TAKE_SQUARE ? x * x : take == TAKE_EXPONENTIAL ? exp(x) : x, COUNT(turn));
            else
                sum.total = COMBINED(kind, sum.total, x);
        }
        floatv total = totalOf(kind, sums ? resultOf(&sum) : sum.total, &seat, shared);
        if (seat.real && seat.lane == 0)
        {
            total = kind == REDUCE_L2 ? sqrt(total) : divisor == 1 ? total : total / divisor;
            LOAD_AND_FINISH(total, seat.position, part, results);
        }
    }
}
