#ifndef OPENCV_OCLNET_LAYERS_HPP
#define OPENCV_OCLNET_LAYERS_HPP

#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief How a convolution's window moves. The weights give its size. */
struct CV_EXPORTS_W_SIMPLE ConvParams
{
    /** @brief A stride and a dilation of 1, no padding, and one group. */
    CV_WRAP ConvParams();

    CV_PROP_RW Size stride;   //!< from one window to the next
    CV_PROP_RW Size dilation; //!< from one tap to the next
    CV_PROP_RW int padTop;    //!< rows of zeros
    CV_PROP_RW int padLeft;   //!< columns of zeros
    CV_PROP_RW int padBottom; //!< rows of zeros
    CV_PROP_RW int padRight;  //!< columns of zeros
    CV_PROP_RW int groups;    //!< as many as there are channels make it depthwise
};

//! What a pooling window gives.
enum PoolType
{
    POOL_MAX = 0,
    POOL_AVERAGE = 1
};

/** @brief A pooling window. */
struct CV_EXPORTS_W_SIMPLE PoolParams
{
    /** @brief The maximum of 2 x 2 cells at a stride of 2, with no padding and every flag off. */
    CV_WRAP PoolParams();

    CV_PROP_RW int type;           //!< see #PoolType
    CV_PROP_RW Size kernel;        //!< the window's size
    CV_PROP_RW Size stride;        //!< from one window to the next
    CV_PROP_RW int padTop;         //!< rows of padding, which never wins a maximum
    CV_PROP_RW int padLeft;        //!< columns of padding
    CV_PROP_RW int padBottom;      //!< rows of padding
    CV_PROP_RW int padRight;       //!< columns of padding
    CV_PROP_RW bool globalPooling; //!< the window is the whole map
    CV_PROP_RW bool ceilMode;      //!< the output's size is rounded up
    CV_PROP_RW bool countPadding;  //!< padded cells count in an average's divisor
};

/** @brief Local response normalisation: y = x * (bias + alpha * mean of x^2 over the neighbours) ^ -beta. */
struct CV_EXPORTS_W_SIMPLE LrnParams
{
    /** @brief Across 5 channels, with alpha 1e-4, beta 0.75 and bias 1. */
    CV_WRAP LrnParams();

    CV_PROP_RW int size;    //!< the neighbours run from -(size - 1) / 2 to size / 2, and are zero beyond the edges
    CV_PROP_RW float alpha; //!< the factor of the mean
    CV_PROP_RW float beta;  //!< the exponent, without its minus
    CV_PROP_RW float bias;  //!< is added before the power is taken
    CV_PROP_RW bool withinChannel; //!< the neighbours are a square of the same map, not the next channels
};

//! A function of each element. Some take parameters, which are a number, a Scalar, a Vec or an array.
enum Activation
{
    ACTIVATION_RELU = 0,       //!< max(x, 0)
    ACTIVATION_LEAKY_RELU = 1, //!< x < 0 ? slope * x : x. One slope (default 0.1), or one for each channel (PReLU)
    ACTIVATION_RAMP = 2,       //!< max(x, 0) + slope * x. The default slope is 0.1
    ACTIVATION_CLIP = 3,       //!< min(max(x, low), high). The default is Vec2f(0, 6)
    ACTIVATION_LOGISTIC = 4,   //!< 1 / (1 + e^-x)
    ACTIVATION_TANH = 5,       //!< tanh(x)
    ACTIVATION_SWISH = 6,      //!< x / (1 + e^-x)
    ACTIVATION_MISH = 7        //!< x * tanh(log(1 + e^x))
};

//! A function of two tensors' elements.
enum Arithmetic
{
    ARITHMETIC_ADD = 0,
    ARITHMETIC_SUBTRACT = 1,
    ARITHMETIC_MULTIPLY = 2,
    ARITHMETIC_DIVIDE = 3,
    ARITHMETIC_POWER = 4,
    ARITHMETIC_MIN = 5,
    ARITHMETIC_MAX = 6
};

/** @brief One layer with its weights: run it alone with forward(), or pass it to Net::addLayer.

Alone, it keeps its packed weights and its plans from call to call, which the free functions below cannot. Tensors and
threads are as for Net. Weights are copied when the layer is made, and may be of any depth. A negative axis counts from
the end.
*/
class CV_EXPORTS_W Layer : public Algorithm
{
public:
    /** @brief Runs the layer in single precision: on OpenCL without waiting if `src` is a UMat, else on the CPU.

    @param src A `CV_32F` tensor, or a vector of them for a layer that reads several.
    @param dst The result, or a vector for a layer that has several. It may be `src`.
    */
    CV_WRAP virtual void forward(InputArrayOfArrays src, OutputArrayOfArrays dst) = 0;

    /** @brief See cv::oclnet::conv2d. */
    CV_WRAP static Ptr<Layer> conv2d(InputArray weights, InputArray bias = noArray(),
                                     const ConvParams& params = ConvParams());

    /** @brief See cv::oclnet::pool2d. */
    CV_WRAP static Ptr<Layer> pool2d(const PoolParams& params);

    /** @brief See cv::oclnet::lrn. */
    CV_WRAP static Ptr<Layer> lrn(const LrnParams& params = LrnParams());

    /** @brief See cv::oclnet::fullyConnected. */
    CV_WRAP static Ptr<Layer> fullyConnected(InputArray weights, InputArray bias = noArray());

    /** @brief See cv::oclnet::softmax. */
    CV_WRAP static Ptr<Layer> softmax(int axis = 1);

    /** @brief See cv::oclnet::activation. */
    CV_WRAP static Ptr<Layer> activation(int type, InputArray parameters = noArray());

    /** @brief See cv::oclnet::filterPlanes. It reads a tensor for each input plane, and has a result for each bias. */
    CV_WRAP static Ptr<Layer> filterPlanes(InputArrayOfArrays kernels, InputArray bias, double slope = 0.1);

    /** @brief y = (x - mean) / sqrt(variance + epsilon) * scale + bias, with a value of each for every channel. */
    CV_WRAP static Ptr<Layer> batchNorm(InputArray scale, InputArray bias, InputArray mean, InputArray variance,
                                        double epsilon = 1e-5);

    /** @brief Combines two tensors, which are broadcast as in NumPy.

    @param operation See #Arithmetic.
    */
    CV_WRAP static Ptr<Layer> arithmetic(int operation);

    /** @brief Joins any number of tensors along an axis. */
    CV_WRAP static Ptr<Layer> concat(int axis = 1);

    /** @brief Takes `start:end:step` of an axis, as Python does. */
    CV_WRAP static Ptr<Layer> slice(int axis, int start, int end, int step = 1);

    /** @brief The same values under another shape, in which 0 is the input's size there and -1 is what remains. */
    CV_WRAP static Ptr<Layer> reshape(const std::vector<int>& shape);

    /** @brief Axis i of the result is axis `order[i]` of the input. */
    CV_WRAP static Ptr<Layer> transpose(const std::vector<int>& order);

    /** @brief Pads each map as cv::copyMakeBorder does, with `BORDER_CONSTANT`, `BORDER_REPLICATE`,
    `BORDER_REFLECT_101` or `BORDER_WRAP`. */
    CV_WRAP static Ptr<Layer> pad(int top, int bottom, int left, int right, int borderType = BORDER_CONSTANT,
                                  double value = 0);

    /** @brief Resizes each map as cv::resize does, with `INTER_NEAREST`, `INTER_LINEAR` or `INTER_CUBIC`.

    If `size` is empty, it is the input's times `fx` and `fy`, rounded down.
    */
    CV_WRAP static Ptr<Layer> resize(Size size, double fx = 0, double fy = 0, int interpolation = INTER_LINEAR);
};

/** @brief Convolves a tensor: a correlation, as in every network.

Like the other layer functions, it runs on OpenCL if `src` is a UMat and on the CPU if it is a Mat, and it plans and
packs its weights on every call. In a loop, keep a Layer instead.

@param src N x C x H x W, `CV_32F`.
@param dst N x outputs x H' x W'.
@param weights outputs x (C / groups) x height x width.
@param bias A value for each output, or noArray().
@param params Stride, dilation, padding and groups.
*/
CV_EXPORTS_W void conv2d(InputArray src, OutputArray dst, InputArray weights, InputArray bias,
                         const ConvParams& params = ConvParams());

/** @brief Takes the maximum or the average of each window of an N x C x H x W tensor. */
CV_EXPORTS_W void pool2d(InputArray src, OutputArray dst, const PoolParams& params);

/** @brief Local response normalisation of an N x C x H x W tensor. */
CV_EXPORTS_W void lrn(InputArray src, OutputArray dst, const LrnParams& params = LrnParams());

/** @brief dst = src * weights^T + bias

@param src N x inputs. Further axes are flattened into the second.
@param dst N x outputs.
@param weights outputs x inputs. Further axes are flattened into the second.
@param bias A value for each output, or noArray().
*/
CV_EXPORTS_W void fullyConnected(InputArray src, OutputArray dst, InputArray weights, InputArray bias);

/** @brief Turns scores into probabilities along an axis; by default, across the channels. */
CV_EXPORTS_W void softmax(InputArray src, OutputArray dst, int axis = 1);

/** @brief Applies an activation function to each element of a tensor.

@param src A `CV_32F` tensor. Its channels are axis 1.
@param dst Of the same shape.
@param type See #Activation.
@param parameters Those that the type takes, or noArray() for their defaults.
*/
CV_EXPORTS_W void activation(InputArray src, OutputArray dst, int type, InputArray parameters = noArray());

/** @brief Filters a set of planes into another: the step of waifu2x and its kin.

`dst[o] = leakyRelu(bias[o] + sum over i of filter2D(src[i], kernels[src.size() * o + i]))`, with filter2D's default
anchor and `BORDER_REPLICATE | BORDER_ISOLATED`.

@param src Planes of one size, `CV_32FC1`.
@param dst A plane of that size for each bias.
@param kernels One for each pair of an output and an input plane, all of one size.
@param bias A value for each output plane.
@param slope Of the leaky ReLU below zero. 1 leaves the sums as they are.
*/
CV_EXPORTS_W void filterPlanes(InputArrayOfArrays src, OutputArrayOfArrays dst, InputArrayOfArrays kernels,
                               InputArray bias, double slope = 0.1);

//! @}

} // namespace oclnet
} // namespace cv

#endif
