#ifndef OPENCV_OCLNET_IMAGE_HPP
#define OPENCV_OCLNET_IMAGE_HPP

#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

//! How a frame is brought to the network's size.
enum Fit
{
    FIT_STRETCH = 0,  //!< each direction is scaled on its own
    FIT_CROP = 1,     //!< the aspect ratio is kept, and what sticks out on both sides is cut
    FIT_LETTERBOX = 2 //!< the aspect ratio is kept, and what is missing on both sides is padded
};

//! Pillow's filters, beside cv::InterpolationFlags. Most models from PyTorch were trained on pictures resized with
//! them.
enum PillowInterpolation
{
    INTER_PILLOW_LINEAR = 64, //!< its BILINEAR
    INTER_PILLOW_CUBIC = 65   //!< its BICUBIC
};

/** @brief A cv::Scalar in which one number stands for all channels: `params.mean = 127.5`. */
struct ChannelValues : Scalar
{
    ChannelValues(double everyChannel = 0) : Scalar(Scalar::all(everyChannel)) {} //!< The same for each.
    ChannelValues(double v0, double v1, double v2 = 0, double v3 = 0) : Scalar(v0, v1, v2, v3) {} //!< As a Scalar.

    /** @brief From a Scalar or a Vec. */
    template <class T, int channels>
    ChannelValues(const Vec<T, channels>& values) : Scalar(values)
    {
    }
};

//! How the planes of an 8-bit 4:2:0 frame lie in its array. Both start with the rows of luma.
enum YuvLayout
{
    YUV_NONE = 0, //!< the frames are not YUV
    YUV_NV12 = 1, //!< then rows in which U and V take turns
    YUV_I420 = 2  //!< then all of U, and all of V, two rows of theirs to one of the array
};

//! The standard by which YUV becomes BGR.
enum YuvMatrix
{
    MATRIX_BT601 = 0, //!< standard definition, and JPEG
    MATRIX_BT709 = 1, //!< high definition
    MATRIX_BT2020 = 2 //!< with non-constant luminance
};

//! Where a sample of chroma lies among the 2x2 pixels that share it. Pixels between samples are interpolated linearly.
enum ChromaSiting
{
    CHROMA_LEFT = 0,     //!< halfway down the left column: MPEG-2, H.264 and HEVC, unless they say otherwise
    CHROMA_CENTER = 1,   //!< in the middle: JPEG
    CHROMA_TOP_LEFT = 2, //!< on the first pixel: BT.2020
    CHROMA_REPEATED = 3  //!< not interpolated: all four get it as it is, as in cv::cvtColor
};

/** @brief Says that frames are YUV, as a video decoder gives them.

A picture of W x H pixels, both even, is a CV_8UC1 array of W columns and H * 3 / 2 rows, as for cv::cvtColor. Frames of
three or four channels are still BGR or BGRA, so a source may fall back on those at any time.
*/
struct CV_EXPORTS_W_SIMPLE YuvFormat
{
    /** @brief #YUV_NONE, #MATRIX_BT709, limited range and #CHROMA_LEFT. */
    CV_WRAP YuvFormat();

    CV_PROP_RW int layout;     //!< see #YuvLayout
    CV_PROP_RW int matrix;     //!< see #YuvMatrix
    CV_PROP_RW bool fullRange; //!< luma is from 0 to 255, and not from 16 to 235
    CV_PROP_RW int chroma;     //!< see #ChromaSiting
};

/** @brief How a frame becomes a network's input: value = (pixel - mean) * scale.

A frame is grey, BGR or BGRA, of depth CV_8U, CV_16U, CV_16S or CV_32F. Or it is as #yuv says, and then stands for its
BGR picture, clamped to 0 to 255. These steps are taken in one pass and in floats, with no rounding between them:

1. With #transpose, rows and columns are exchanged.
2. The frame is resized to #size or, where the aspect ratio is kept, to the nearest whole size that just covers it or
   just fits it. The result is centred; an odd pixel is cut or padded at the right and at the bottom. Pixels around a
   ROI are not read. With #fitSize, the frame is fitted to that size instead, and then cut or padded to #size: a
   classifier's "resize to 256, then crop to 224" is a #fitSize of 256x256 under FIT_CROP.
3. The channels become the network's. Colour turns grey as in cv::cvtColor, grey is repeated, alpha is dropped, and a
   missing alpha is opaque (the depth's largest value, or 1 for floats). Then #swapRB exchanges blue and red.
4. #mean and #scale are applied, also to the padding. Pixels keep their range: 16-bit frames need their own scale.

INTER_NEAREST, INTER_LINEAR, INTER_CUBIC and INTER_AREA give what cv::resize gives for a frame of floats, except that
INTER_AREA always averages what a pixel covers, where cv::resize only approximates that when it enlarges a side. Those
of #PillowInterpolation widen as they reduce, and round an 8-bit frame after each direction, as Pillow does. Any other
interpolation is refused.
*/
struct CV_EXPORTS_W_SIMPLE InputParams
{
    typedef ChannelValues Scalar; //!< Other languages' bindings know it as a cv::Scalar.

    /** @brief No size, a mean and padding of 0, a scale of 1, FIT_STRETCH and INTER_LINEAR, nothing exchanged. */
    CV_WRAP InputParams();

    CV_PROP_RW Size size;         //!< of the network's input; empty: the model's, or else the frame's
    CV_PROP_RW Scalar mean;       //!< in the network's channel order
    CV_PROP_RW Scalar scale;      //!< in the network's channel order
    CV_PROP_RW Scalar padValue;   //!< the pixel around a letterbox, in the network's channel order
    CV_PROP_RW int fit;           //!< see #Fit
    CV_PROP_RW int interpolation; //!< see cv::InterpolationFlags
    CV_PROP_RW bool swapRB;       //!< the network takes RGB
    CV_PROP_RW bool transpose;    //!< the network takes rows and columns exchanged
    CV_PROP_RW Size fitSize;      //!< what the frame is fitted to; empty: #size
    CV_PROP_RW YuvFormat yuv;     //!< with a layout, frames of one channel are YUV and not grey

    /** @brief Takes a box in the pixels of the network's input to the pixels of a frame of the given size.

    The box is not clipped. An empty #size stands for the frame's. The size of a YUV frame is that of its picture.
    */
    CV_WRAP Rect2f toFrame(const Rect2f& box, Size frame) const;
};

/** @brief Resizes, reorders and normalises frames into an NCHW tensor of floats, as InputParams describes.

@param frames one frame or a vector. They may differ in size if `params.size` is set, and in channels if `channels` is.
@param blob the tensor. A UMat is filled on the OpenCL device, a Mat on the CPU.
@param params what to do.
@param channels of the tensor: 1, 3 or 4, or 0 for as many as the frames have.
*/
CV_EXPORTS_W void blobFromFrames(InputArrayOfArrays frames, OutputArray blob, const InputParams& params,
                                 int channels = 0);

/** @brief The inverse of #blobFromFrames: pixel = value / scale + mean, with `swapRB` and `transpose` undone.

Nothing is resized or cut: the frames have the tensor's size, and are never YUV. Integers are rounded and clamped, and
NaN becomes 0.

@param blob an NCHW tensor of floats with 1, 3 or 4 channels.
@param frames a vector, or one array for a batch of one. UMats are filled on the OpenCL device, Mats on the CPU.
@param ddepth CV_8U, CV_16U, CV_16S or CV_32F.
@param params what to undo.
*/
CV_EXPORTS_W void framesFromBlob(InputArray blob, OutputArrayOfArrays frames, int ddepth, const InputParams& params);

/** @brief Correlates an image with a row kernel and a column kernel, like cv::sepFilter2D.

Sums are taken in floats. Integer results are rounded to nearest even and clamped, and NaN becomes 0.

@param src CV_8U, CV_16U, CV_16S or CV_32F, with 1 to 4 channels.
@param dst of the same size and channels; it may be `src`. A UMat is filled on the OpenCL device, a Mat on the CPU.
@param ddepth the depth of `dst`: one of the same four, or -1 for that of `src`.
@param kernelX a row or column of 1 to 4096 taps, odd or even, that runs along each row. Empty leaves that direction
out.
@param kernelY the same along each column.
@param anchor the tap that lies on the pixel itself; -1 stands for `taps / 2`.
@param delta is added to each result.
@param borderType BORDER_REFLECT, BORDER_REFLECT_101, BORDER_REPLICATE, BORDER_WRAP or BORDER_CONSTANT (zeros). A ROI
reads its parent's pixels, unless BORDER_ISOLATED is added.
*/
CV_EXPORTS_W void sepFilter(InputArray src, OutputArray dst, int ddepth, InputArray kernelX, InputArray kernelY,
                            Point anchor = Point(-1, -1), double delta = 0, int borderType = BORDER_REFLECT);

/** @brief Blurs an image: #sepFilter with the kernels of cv::getGaussianKernel.

@param src as for #sepFilter.
@param dst of the same size and type; it may be `src`.
@param ksize the taps in each direction; 0 derives them from sigma, as cv::GaussianBlur does.
@param sigmaX the standard deviation along rows; 0 derives it from the taps.
@param sigmaY the same along columns; 0 stands for `sigmaX`.
@param borderType as for #sepFilter. cv::GaussianBlur's default is BORDER_REFLECT_101.
*/
CV_EXPORTS_W void gaussianBlur(InputArray src, OutputArray dst, Size ksize, double sigmaX, double sigmaY = 0,
                               int borderType = BORDER_REFLECT);

/** @brief Sets the elements of an array, or those that a mask selects.

@param dst of any depth and number of dimensions, with 1 to 4 channels. A UMat is filled on the OpenCL device, a Mat on
the CPU. An empty one is left alone.
@param value one number for all channels, one for each, or a Scalar. It is rounded as by #convertTo.
@param mask CV_8U of the same size, with one channel or as many as `dst`. It selects where it is not 0.
*/
CV_EXPORTS_W void setTo(InputOutputArray dst, InputArray value, InputArray mask = noArray());

/** @brief Copies the elements that a mask selects, and leaves the others as they are.

@param src of any depth and number of dimensions, with 1 to 4 channels. With an empty one, nothing happens.
@param dst of the same size and type, or else empty: then it starts as zeros. It may overlap `src`. A UMat is filled on
the OpenCL device, a Mat on the CPU.
@param mask as for #setTo. An empty one selects everything.
*/
CV_EXPORTS_W void copyMasked(InputArray src, InputOutputArray dst, InputArray mask);

/** @brief dst = src * alpha + beta, in another depth.

Results are rounded to nearest even. Integers are clamped, infinities too, and NaN becomes 0. Floats follow IEEE 754:
NaN stays NaN, and what is too large for the depth becomes infinite.

CV_16F works on every device. One without doubles refuses what floats would get wrong: conversions to and from CV_64F,
scaling into CV_32S, adding to CV_32S, and an `alpha` or `beta` too extreme for floats.

@param src of any depth and number of dimensions, with 1 to 4 channels. With an empty one, nothing happens.
@param dst of the same size and channels; it may be `src`. A UMat is filled on the OpenCL device, a Mat on the CPU.
@param ddepth the depth of `dst`, or -1 for that of `src`.
@param alpha the factor.
@param beta is added after it.
*/
CV_EXPORTS_W void convertTo(InputArray src, OutputArray dst, int ddepth, double alpha = 1, double beta = 0);

//! @}

} // namespace oclnet
} // namespace cv

#endif
