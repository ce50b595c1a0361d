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

/** @brief How a frame becomes a network's input: value = (pixel - mean) * scale. */
struct CV_EXPORTS_W_SIMPLE InputParams
{
    CV_WRAP InputParams() {}

    CV_PROP_RW Size size;                        //!< empty: the model's own, or else the frame's
    CV_PROP_RW Scalar mean;                      //!< in the network's channel order
    CV_PROP_RW Scalar scale = Scalar::all(1);    //!< in the network's channel order
    CV_PROP_RW Scalar padValue;                  //!< the pixel that a letterbox is padded with
    CV_PROP_RW int fit = FIT_STRETCH;            //!< see #Fit
    CV_PROP_RW int interpolation = INTER_LINEAR; //!< see #InterpolationFlags
    CV_PROP_RW bool swapRB = false;              //!< the network takes RGB
    CV_PROP_RW bool transpose = false;           //!< the network takes rows and columns exchanged

    /** @brief Takes a box in the pixels of the network's input to the pixels of a frame of the given size. */
    CV_WRAP Rect2f toFrame(const Rect2f& box, Size frame) const;
};

/** @brief Resizes, reorders and normalises frames into an NCHW tensor of floats. */
CV_EXPORTS_W void blobFromFrames(InputArrayOfArrays frames, OutputArray blob, const InputParams& params);

/** @brief The inverse of #blobFromFrames. */
CV_EXPORTS_W void framesFromBlob(InputArray blob, OutputArrayOfArrays frames, int ddepth, const InputParams& params);

//! @}

} // namespace oclnet
} // namespace cv

#endif
