// The arguments for what follows the sums of every convolution kernel: bias, residual, activation, 2x2 max pooling and
// the store. part.cl does the work.
//   ACTIVATION  a UNARY_ kind; or UNARY_Identity, and then Epilogue::activation chooses at run time among the cheap
//               and common ones, so that they share a program
//   POOLED      whether each four pixels in a row of the product are a 2x2 block, of which the maximum is stored
#include "include/element.cl"
#include "include/functions.cl"

#define EPILOGUE_ARGUMENTS                                                                                             \
    TENSOR(element, dst), TENSOR(const element, residual), global const float *biases, Epilogue epilogue

typedef struct
{
    global element* dst;
    global float* sums; ///< the same place, for Epilogue::raw
    global const element* residual;
    global const float* biases;
    Epilogue is;
} Output;

/// Each buffer among its arguments makes a launch slower, so the host passes null for one that is also the source's.
#define BUFFER_OF(name) (name##Buffer ? (global element*)name##Buffer : (global element*)srcBuffer)
#define OUTPUT                                                                                                         \
    {                                                                                                                  \
        BUFFER_OF(dst) + dstOffset, (global float*)BUFFER_OF(dst) + dstOffset, BUFFER_OF(residual) + residualOffset,   \
            biases, epilogue                                                                                           \
    }

INLINE floatv loadBias(const Output* out, int channel)
{
    return *(global const floatv*)(out->biases + channel);
}

INLINE floatv loadResidual(const Output* out, int pixel, int channel)
{
    return loadVector(out->residual + (pixel * out->is.residualPitch + channel));
}
