#ifndef OPENCV_OCLNET_DEPTH_ESTIMATOR_HPP
#define OPENCV_OCLNET_DEPTH_ESTIMATOR_HPP

#include "opencv2/oclnet/frame_task.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief Tells how far each pixel of a frame is from the camera.

@code
Ptr<DepthEstimator> estimator = DepthEstimator::create(readNet("depth.onnx"));
Mat depth, colours;
estimator->estimate(frame, depth);
drawDepth(depth, colours);
@endcode

The model gives a map of one channel and any size, which is enlarged to the frame by linear interpolation, with a
letterbox undone. The values stay the model's own. For most models they are relative, and rise towards the camera.

A model is refused unless its files, or setInputParams(), give the order of its colours and their range.

A call from a UMat into a reused UMat stays on the device and does not wait for it. See checkResults() for its errors.
*/
class CV_EXPORTS_W DepthEstimator : public FrameTask
{
public:
    /** @brief Makes an estimator of a net.
    @param net It is used, not copied.
    @param tensor The map. The default is the first output that is a map of one channel.
    */
    CV_WRAP static Ptr<DepthEstimator> create(const Ptr<Net>& net, const String& tensor = String());

    /** @brief The depth of a frame. It advances the state of a recurrent model.
    @param frame One picture, as for Net::apply.
    @param depth CV_32F, of the frame's size.
    */
    CV_WRAP virtual void estimate(InputArray frame, OutputArray depth) = 0;

    /** @brief Estimates each frame of a source, as #runPipeline runs it. The sink's result is the depth. */
    virtual PipelineStats run(const FrameSource& source, const FrameSink& sink,
                              const PipelineParams& params = PipelineParams()) = 0;

    /** @brief As run(), for several sources that share the net's batches: see oclnet::runStreams.

    A `batchSize` of 0 is what pays on the device. A recurrent model is refused, since its state is one stream's.
    */
    virtual std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams, const StreamSink& sink,
                                                  int batchSize = 0) = 0;

    /** @brief As Segmenter::checkResults. */
    CV_WRAP virtual void checkResults(bool wait = true) = 0;
};

/** @brief Makes a picture of a depth map, from dark for its lowest value to bright for its highest.

@param depth CV_32F.
@param picture 8-bit BGR, or grey.
@param inColour False makes it grey, from black to white.
*/
CV_EXPORTS_W void drawDepth(InputArray depth, OutputArray picture, bool inColour = true);

//! @}

} // namespace oclnet
} // namespace cv

#endif
