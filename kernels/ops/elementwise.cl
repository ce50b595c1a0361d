// An epilogue on its own. Work is shared out as in copy.cl.
#include "include/any_epilogue.cl"

kernel void elementwise(Nest nest, int length, int vectorLoop, SOURCE(char), Layout src, EPILOGUE_ARGUMENTS)
{
    FOR_EACH_POSITION (position, nest)
    {
        const int count = elementsLeft(&position, length, vectorLoop);
        const floatv value = LOAD(src, position, 0, count);
        LOAD_AND_FINISH(value, position, 0, count);
    }
}
