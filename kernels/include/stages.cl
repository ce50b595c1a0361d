// Epilogues. The host generates STAGE_CASES from the function table (opencl/stages.cpp), with a case for each epilogue
// of the launches that share the program. An argument picks the case and brings its numbers.
//   INTERPRETED  the cases are single functions instead, and the argument lists them. That is slower, but one program
//   then
//                serves every net.
#include "include/functions.cl"

#include "generated"

#if INTERPRETED

/// `kept` has the result, and then the terms, as far as a stage has asked to keep them.
INLINE floatv argumentAt(int slot, floatv latest, floatv first, floatv second, floatv third, const floatv* kept)
{
    if (slot == SLOT_LATEST)
        return latest;
    if (slot > 0 && slot <= MAX_OPERANDS)
        return slot == 1 ? first : slot == 2 ? second : third;
    return kept[max(slot - MAX_OPERANDS, 0)];
}

INLINE floatv evaluate(const Stages* stages, floatv value, floatv first, floatv second, floatv third)
{
    floatv kept[MAX_STAGES];
    ROLLED_FOR (int index = 0; index < stages->count; ++index)
    {
        const Stage stage = stages->stage[index];
        if (stage.code & STAGE_KEEPS)
            kept[index] = value;
        const floatv a = argumentAt(stage.code >> STAGE_A & SLOT_LATEST, value, first, second, third, kept);
        const floatv b = argumentAt(stage.code >> STAGE_B & SLOT_LATEST, value, first, second, third, kept);
        switch (stage.code >> STAGE_FUNCTION)
        {
            STAGE_CASES
        }
    }
    return value;
}

#else

INLINE floatv evaluate(const Stages* stages, floatv value, floatv first, floatv second, floatv third)
{
#define FOR_EACH_VALUE
#define VALUE value
#define OPERAND(k, access) (k == 0 ? first : k == 1 ? second : third)
    switch (stages->compiledCase)
    {
        STAGE_CASES
    }
#undef FOR_EACH_VALUE
#undef VALUE
#undef OPERAND
    return value;
}

#endif
