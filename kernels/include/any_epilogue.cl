// The epilogue of a kernel on tensors of any layout, whose work-items have one vector at a time.
#include "include/any_layout.cl"
#include "include/stages.cl"

#define EPILOGUE_ARGUMENTS                                                                                             \
    TENSOR(char, dst), Layout dst, TENSOR(const char, a), Layout a, TENSOR(const char, b), Layout b,                   \
        TENSOR(const char, c), Layout c, int operandCount, Stages stages

typedef struct
{
    floatv first, second, third;
} OperandValues;

#define INDEX_OF(name, position, turn) (LINE_START(name, position) + (turn)*name.advance)
#define LOAD(name, position, turn, count)                                                                              \
    loadSome(BUFFER_OF(name), name.type, INDEX_OF(name, position, turn), name.step, count)

/// Load them early, so that they are on their way with the kernel's own inputs.
#define LOAD_OPERANDS(position, turn, count)                                                                           \
    ((OperandValues){operandCount > 0 ? LOAD(a, position, turn, count) : (floatv)0.f,                                  \
                     operandCount > 1 ? LOAD(b, position, turn, count) : (floatv)0.f,                                  \
                     operandCount > 2 ? LOAD(c, position, turn, count) : (floatv)0.f})

#define FINISH(value, operands, position, turn, count)                                                                 \
    storeSome(evaluate(&stages, value, operands.first, operands.second, operands.third), BUFFER_OF(dst), dst.type,     \
              INDEX_OF(dst, position, turn), dst.step, count)

#define LOAD_AND_FINISH(value, position, turn, count)                                                                  \
    {                                                                                                                  \
        const OperandValues loaded = LOAD_OPERANDS(position, turn, count);                                             \
        FINISH(value, loaded, position, turn, count);                                                                  \
    }
