#ifndef OPENCV_OCLNET_FRAME_TASK_HPP
#define OPENCV_OCLNET_FRAME_TASK_HPP

#include "opencv2/oclnet/net.hpp"
#include "opencv2/oclnet/pipeline.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

//! The members of InputParams, as bits that may be joined.
enum InputSetting
{
    SETTING_SIZE = 1,           //!< with `fitSize`
    SETTING_MEAN = 2,           //!< `mean`
    SETTING_SCALE = 4,          //!< `scale`
    SETTING_SWAP_RB = 8,        //!< `swapRB`
    SETTING_FIT = 16,           //!< `fit`
    SETTING_PAD_VALUE = 32,     //!< `padValue`
    SETTING_INTERPOLATION = 64, //!< `interpolation`
    SETTING_TRANSPOSE = 128,    //!< `transpose`
    SETTING_YUV = 256,          //!< `yuv`
    SETTING_ALL = 511           //!< all of them
};

/** @brief One setting of a task, for people to read. */
struct CV_EXPORTS_W_SIMPLE TaskSetting
{
    CV_PROP String name;   //!< as the command's flag has it, such as "mean"
    CV_PROP String value;  //!< as that flag takes it
    CV_PROP String origin; //!< "the user", "the model", the name of a file beside it, "the layout" or "the default"
};

/** @brief What Detector, Classifier, Segmenter and DepthEstimator share: a net, and how a frame becomes its input.

A task takes each setting from the first of these that has it:

1. The user: setInputParams(), and then whatever was changed with Net::setInputParams. There, `mean` and `scale` count
   as one setting.
2. The model, such as the metadata of an Ultralytics export, or a Darknet cfg's `letter_box`.
3. `preprocessor_config.json` or `config.json` beside an ONNX model, as transformers and timm save them.
4. For a detector, what is usual for its layout.
5. The defaults of InputParams.

A model with free sizes, to which none of these gives a size, gets the frame as it is, padded to the model's stride.
The net's back end and precision apply, and its own input parameters are never changed. Threads take turns in one task.

Sizes and positions in a frame are those of its picture, also where it is YUV and its array has more rows.
*/
class CV_EXPORTS_W FrameTask : public Algorithm
{
public:
    /** @brief The net that the task runs. */
    CV_WRAP virtual Ptr<Net> getNet() const = 0;

    /** @brief Overrides what the model says, in place of any earlier call.

    @param params The values.
    @param settings Which of them count: see #InputSetting.
    */
    CV_WRAP virtual void setInputParams(const InputParams& params, int settings = SETTING_ALL) = 0;

    /** @brief What is done to a frame of this size. */
    CV_WRAP virtual InputParams getInputParams(Size frame) const = 0;

    /** @brief Each setting for a frame of this size, with where it comes from. */
    CV_WRAP virtual std::vector<TaskSetting> getSettings(Size frame) const = 0;
};

//! @}

} // namespace oclnet
} // namespace cv

#endif
