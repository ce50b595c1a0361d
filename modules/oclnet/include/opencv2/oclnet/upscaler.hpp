#ifndef OPENCV_OCLNET_UPSCALER_HPP
#define OPENCV_OCLNET_UPSCALER_HPP

#include "opencv2/oclnet/net.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief Enlarges or restores pictures with an image-to-image network.

@code
selectDevice();
Ptr<Upscaler> upscaler = Upscaler::create();
upscaler->upscale(small, large);
@endcode

The net takes one picture of 1 (luma), 3 or 4 channels, first or last, and gives one with as many channels that is a
whole number of times as large, less any border that its layers take away. That factor, that border and how far the net
sees are worked out from its layers.

Pictures are cut into tiles that fit the memory budget. The tiles overlap by as much as the net sees, so the result
differs from an untiled one only by rounding. A net that sees the whole picture, as with instance normalisation or
global pooling, runs whole, and a picture that exceeds the budget is refused; but see setBlendTiles(). If such a net
takes only one size, it runs in tiles of that size, which overlap and are blended.

The first call with a size and type makes a plan. After that, a call from a UMat into a reused UMat allocates nothing
and returns without waiting, unless it skips unchanged tiles. Threads take turns in one upscaler.
*/
class CV_EXPORTS_W Upscaler
{
public:
    virtual ~Upscaler() {}

    /** @brief Makes an upscaler, or refuses a net that does not turn pictures into pictures.

    @param net Empty: the built-in model, which doubles photos and video. The net is shared, and its layers must not
    change from here on. If its input parameters would pass pixels on as they are, which is how ONNX and Caffe models
    load, they are set to what such models usually take: RGB in 0..1.
    */
    CV_WRAP static Ptr<Upscaler> create(const Ptr<Net>& net = Ptr<Net>());

    /** @brief The net, on which to set the back end, the precision and the input parameters.

    Of those parameters, `mean`, `scale` and `swapRB` count. They describe 8-bit pixels, whatever the picture's depth,
    and are undone on the net's result, unless that has another range: see setOutputRange().
    */
    CV_WRAP virtual Ptr<Net> getNet() const = 0;

    /** @brief Enlarges a picture. Whatever the net does not take, chroma or alpha, is resized with bicubic.

    Colour is weighted by alpha, so what transparent pixels hide leaves no fringe.

    @param src Grey, BGR or BGRA; CV_8U, CV_16U, or CV_32F in 0..1. Pixels around a ROI are not read.
    @param dst Of the same type, with each side getScale() times as long, rounded. It may be `src`.
    */
    CV_WRAP virtual void upscale(InputArray src, OutputArray dst) = 0;

    /** @brief As Segmenter::checkResults: fails if a result so far has held a NaN or an infinity. */
    CV_WRAP virtual void checkResults(bool wait = true) = 0;

    /** @brief Says what values the net gives for black and for white.

    Without this call, a net from an ONNX or Caffe file is tried on two flat greys. If it answers in 0 to 1, 0 to 255 or
    -1 to 1, that is its range. Otherwise it has the range of its input.
    */
    CV_WRAP virtual void setOutputRange(double black, double white) = 0;

    /** @brief Sets how many times larger the result is.

    The net runs once, and again until the picture is large enough, which is then reduced with INTER_AREA. A net that
    keeps the size runs once, and bicubic does the enlarging.

    @param scale Any positive number, or 0, the default, for what one pass gives.
    */
    CV_WRAP virtual void setScale(double scale) = 0;
    CV_WRAP virtual double getScale() const = 0; //!< See setScale().

    /** @brief Enlarges the picture before each pass, for a net that only adds the detail, such as SRCNN or VDSR.

    A waifu2x model that expects it gets 2 and INTER_NEAREST by itself.

    @param factor From 1, for none, to 16.
    @param interpolation INTER_NEAREST or INTER_CUBIC.
    */
    CV_WRAP virtual void setPreEnlargement(int factor, int interpolation = INTER_CUBIC) = 0;

    /** @brief Bounds the memory that the upscaler takes where the net runs, beside the caller's own arrays.

    It covers the weights, a tile's tensors, and whole pictures that the upscaler keeps on an OpenCL device. If those
    pictures would take more than half of it, they stay on the host, and only tiles go to the device.

    @param bytes The default is 1 GiB. No more than half of a device's memory is taken in any case.
    */
    CV_WRAP virtual void setMemoryBudget(size_t bytes) = 0;
    CV_WRAP virtual size_t getMemoryBudget() const = 0; //!< See setMemoryBudget().

    /** @brief Bounds the side of a tile, in pixels of the net's input and without the overlap. 0, the default, leaves
    it to the upscaler. */
    CV_WRAP virtual void setTileSize(int side) = 0;
    CV_WRAP virtual int getTileSize() const = 0; //!< See setTileSize().

    /** @brief Lets a net that sees the whole picture run in blended tiles if the picture exceeds the budget.

    The result then differs from that for the whole picture. Off by default.
    */
    CV_WRAP virtual void setBlendTiles(bool blend) = 0;
    CV_WRAP virtual bool getBlendTiles() const = 0; //!< See setBlendTiles().

    /** @brief For video: computes only the tiles whose input differs from that of the call before. Off by default.

    The result is the same, bit for bit, as from computing all the tiles. On a GPU, skipping makes the tiles smaller
    unless setTileSize() fixes them, and that may change the rounding. Each pass waits for the device once.
    */
    CV_WRAP virtual void setSkipUnchanged(bool skip) = 0;
    CV_WRAP virtual bool getSkipUnchanged() const = 0; //!< See setSkipUnchanged().
};

//! @}

} // namespace oclnet
} // namespace cv

#endif
