// The last launch of a normalisation or a softmax whose lines were too long for one: reduce.cl has found each line's
// `centre`, and its `total`, which is the variance or the sum of exponentials. Work is shared out as in copy.cl.
#include "include/any_epilogue.cl"

kernel void rescale(Nest nest, int length, int vectorLoop, int kind, int centred, float epsilon, SOURCE(char),
                    Layout src, TENSOR(const char, centre), Layout centre, TENSOR(const char, total), Layout total,
                    EPILOGUE_ARGUMENTS)
{
    FOR_EACH_POSITION (position, nest)
    {
        const int count = elementsLeft(&position, length, vectorLoop);
        const floatv x = LOAD(src, position, 0, count) - (centred ? LOAD(centre, position, 0, count) : (floatv)0.f);
        const floatv all = LOAD(total, position, 0, count);
        const floatv value = kind == RESCALE_NORM      ? x * rsqrt(all + epsilon)
                             : kind == RESCALE_SOFTMAX ? exp(x) / all
                                                       : x - log(all);
        LOAD_AND_FINISH(value, position, 0, count);
    }
}
