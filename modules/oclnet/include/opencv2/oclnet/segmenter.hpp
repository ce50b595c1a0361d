#ifndef OPENCV_OCLNET_SEGMENTER_HPP
#define OPENCV_OCLNET_SEGMENTER_HPP

#include "opencv2/oclnet/frame_task.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief Tells for each pixel of a frame whether it is the subject's, or of which class it is.

@code
Ptr<Segmenter> segmenter = Segmenter::create(readNet("selfie_segmentation.onnx"));
InputParams input;
input.swapRB = true;
input.scale = 1 / 255.;
segmenter->setInputParams(input, SETTING_SWAP_RB | SETTING_SCALE);
UMat blurred;
segmenter->blurBackground(frame, blurred);
@endcode

The model gives a map of any size, channels first or last. One channel is a matte, which goes through a sigmoid if it
holds logits. Several channels are a score for each class, of which class 0 is the background. Integers are the
classes' numbers. The map is enlarged to the frame by linear interpolation, with a letterbox undone. Each call runs the
net once, and advances the state of a recurrent model.

A model is refused unless its files, or setInputParams(), give the order of its colours and their range.

A call from a UMat into a reused UMat stays on the device and does not wait for it. See checkResults() for its errors.
*/
class CV_EXPORTS_W Segmenter : public FrameTask
{
public:
    /** @brief Makes a segmenter of a net.
    @param net It is used, not copied.
    @param tensor The map. The default is the first output that is a map of one channel, or else of several.
    */
    CV_WRAP static Ptr<Segmenter> create(const Ptr<Net>& net, const String& tensor = String());

    /** @brief The model's map, at the frame's size.
    @param frame One picture, as for Net::apply.
    @param map A matte is CV_32F, from 0 for the background to 1. Classes are CV_8U, or CV_16U if there are over 256.
    */
    CV_WRAP virtual void segment(InputArray frame, OutputArray map) = 0;

    /** @brief As segment(), but always a matte: of a model with classes, how likely a pixel is not the background. */
    CV_WRAP virtual void matte(InputArray frame, OutputArray matte) = 0;

    /** @brief Keeps the subject sharp and blurs the rest, with none of the subject's colours in the blur.
    @param frame 8-bit grey, BGR or BGRA.
    @param dst Of the same size and type. It may be `frame`.
    @param sigma The blur's standard deviation in pixels; a wider one costs no more. 0: an 80th of the longer side.
    */
    CV_WRAP virtual void blurBackground(InputArray frame, OutputArray dst, double sigma = 0) = 0;

    /** @brief Puts the subject in front of something else.
    @param frame 8-bit grey, BGR or BGRA.
    @param dst Of the same size and type. It may be `frame`.
    @param background A Scalar, or a picture of the frame's size and type.
    */
    CV_WRAP virtual void replaceBackground(InputArray frame, OutputArray dst, InputArray background) = 0;

    /** @brief Makes the background transparent.
    @param frame 8-bit grey, BGR or BGRA.
    @param dst BGRA, with the matte as its alpha.
    */
    CV_WRAP virtual void removeBackground(InputArray frame, OutputArray dst) = 0;

    /** @brief Segments each frame of a source, as #runPipeline runs it. The sink's result is what segment() gives. */
    virtual PipelineStats run(const FrameSource& source, const FrameSink& sink,
                              const PipelineParams& params = PipelineParams()) = 0;

    /** @brief As run(), for several sources that share the net's batches: see oclnet::runStreams.

    A `batchSize` of 0 is what pays on the device. A recurrent model is refused, since its state is one stream's.
    */
    virtual std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams, const StreamSink& sink,
                                                  int batchSize = 0) = 0;

    /** @brief Fails if the device has found a NaN, an infinity or an impossible value in a result so far.

    A call whose result is a Mat does this itself. One that leaves its result on the device cannot know yet, so its
    error comes from here, or else from a call some 16 later.

    @param wait False: only looks at what the device has reported, and has it report on the calls so far. In a pipeline,
    call it so at the end of the work and at the start of the sink.
    */
    CV_WRAP virtual void checkResults(bool wait = true) = 0;
};

/** @brief Tints a frame by what Segmenter::segment gave for it: the subject in green, or each class but 0 in its
colour.

@param frame 8-bit grey, BGR or BGRA.
@param map Of the same size.
*/
CV_EXPORTS_W void drawSegmentation(InputOutputArray frame, InputArray map);

//! @}

} // namespace oclnet
} // namespace cv

#endif
