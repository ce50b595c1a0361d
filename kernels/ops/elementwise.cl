// A chain of element-wise functions on up to four broadcast inputs. Work is shared out as in copy.cl.
// The chain is data: every work-item takes the same branches, which costs little, and one program serves all chains.
#include "include/any_layout.cl"
#include "include/functions.cl"

#define LOAD(name) loadSome(name##Buffer, name.type, LINE_START(name, position), name.step, count)

kernel void elementwise(Nest nest, int length, TENSOR(char, dst), Layout dst, TENSOR(const char, a), Layout a,
                        TENSOR(const char, b), Layout b, TENSOR(const char, c), Layout c, TENSOR(const char, d),
                        Layout d, int inputCount, global const Stage* stages, int stageCount)
{
    FOR_EACH_ITEM (item, nest.count)
    {
        const Position position = positionAt(&nest, item);
        const int count = length - position.along[0] * VEC;
        const floatv first = LOAD(a);
        const floatv second = inputCount > 1 ? LOAD(b) : 0.f;
        const floatv third = inputCount > 2 ? LOAD(c) : 0.f;
        const floatv fourth = inputCount > 3 ? LOAD(d) : 0.f;

        floatv value = first;
        for (int i = 0; i < stageCount; ++i)
        {
            const Stage stage = stages[i];
            if (stage.operand < 0)
            {
                value = unary(stage.kind, value, stage.alpha, stage.beta);
                continue;
            }
            const floatv operand = stage.operand == 0   ? first
                                   : stage.operand == 1 ? second
                                   : stage.operand == 2 ? third
                                                        : fourth;
            value = binary(stage.kind, stage.swapped ? operand : value, stage.swapped ? value : operand);
        }
        storeSome(value, dstBuffer, dst.type, LINE_START(dst, position), dst.step, count);
    }
}
