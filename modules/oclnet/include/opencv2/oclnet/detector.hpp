#ifndef OPENCV_OCLNET_DETECTOR_HPP
#define OPENCV_OCLNET_DETECTOR_HPP

#include "opencv2/oclnet/net.hpp"
#include "opencv2/oclnet/pipeline.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

//! How a detector's outputs hold its boxes, for N boxes and C classes. The first axis, the batch, is left out here.
enum DetectorLayout
{
    LAYOUT_AUTO = 0,    //!< told from the model; it is an error if more than one layout is possible
    LAYOUT_DARKNET = 1, //!< Darknet's `[yolo]` and `[region]` heads
    LAYOUT_YOLO_V1 = 2, //!< one vector for a grid of cells: Darknet's `[detection]`, and DeepSense's Tiny YOLO
    LAYOUT_YOLO_V5 = 3, //!< N x (5 + C): centre and size in the input's pixels, objectness, classes
    LAYOUT_YOLO_V8 = 4, //!< (4 + C) x N: as YOLOv5, without objectness
    LAYOUT_YOLOX = 5,   //!< as YOLOv5, with the centre as an offset from its cell and the size as a logarithm, in cells
    LAYOUT_SSD = 6,     //!< scores N x (1 + C) with the background first, and corners N x 4 as fractions of the input
    LAYOUT_DETECTION_OUTPUT = 7 //!< Caffe's rows of picture, class, score and corners
};

/** @brief An object in a frame. */
struct CV_EXPORTS_W_SIMPLE Detection
{
    CV_WRAP Detection();

    CV_PROP_RW int classId;  //!< from 0; #LAYOUT_DETECTION_OUTPUT keeps the model's numbers
    CV_PROP_RW String label; //!< the class's name, or its number if it has none
    CV_PROP_RW float score;  //!< the class's score, times the objectness where there is one
    CV_PROP_RW Rect2f box;   //!< in the frame's pixels, and cut to the frame
};

/** @brief Takes a frame and its objects. Otherwise as #FrameSink. */
typedef std::function<bool(int64 index, Mat& frame, const std::vector<Detection>& detections)> DetectionSink;

/** @brief Finds objects in frames.

@code
Ptr<Detector> detector = Detector::create(readNet("yolo-fastest-1.1.cfg"));
detector->setLabels(readLabels("coco.names"));
drawDetections(frame, detector->detect(frame));
@endcode

The net's back end, precision and input parameters apply. On OpenCL the scores are held against the threshold on the
device, and only those that pass come back. Threads take turns in one detector.
*/
class CV_EXPORTS_W Detector : public Algorithm
{
public:
    /** @brief Makes a detector of a net.
    @param net It is used, not copied.
    @param layout See #DetectorLayout. Outputs that do not fit it are refused at the first frame.
    */
    CV_WRAP static Ptr<Detector> create(const Ptr<Net>& net, int layout = LAYOUT_AUTO);

    /** @brief The objects in a frame, best first. A box is there once for each of its classes that passes.

    @param frame One picture, as for Net::apply.
    */
    CV_WRAP virtual std::vector<Detection> detect(InputArray frame) = 0;

    /** @brief Finds the objects in each frame of a source, as #runPipeline runs it. */
    virtual PipelineStats run(const FrameSource& source, const DetectionSink& sink,
                              const PipelineParams& params = PipelineParams()) = 0;

    /** @brief The layout in use. If it was left to be told, that is #LAYOUT_AUTO until the first frame. */
    CV_WRAP virtual int getLayout() const = 0;

    /** @brief Only scores above this are reported. The default is the model's own, if it has one, or else 0.25. */
    CV_WRAP virtual void setScoreThreshold(float threshold) = 0;
    CV_WRAP virtual float getScoreThreshold() const = 0; //!< See setScoreThreshold().

    /** @brief A box is dropped if its intersection over union with a better one of its class is above this.

    The default is the model's own, if it has one, or else 0.45. With 1, none is dropped.
    */
    CV_WRAP virtual void setNmsThreshold(float threshold) = 0;
    CV_WRAP virtual float getNmsThreshold() const = 0; //!< See setNmsThreshold().

    /** @brief Names the classes, in place of Net::getLabels. A first name for the background may be there or not. */
    CV_WRAP virtual void setLabels(const std::vector<String>& labels) = 0;
    CV_WRAP virtual std::vector<String> getLabels() const = 0; //!< See setLabels().
};

/** @brief Draws each box in its class's colour, with its label and score, at a size that suits the frame.

@param frame 8-bit grey, BGR or BGRA.
@param detections The first ones get the best places for their captions.
*/
CV_EXPORTS_W void drawDetections(InputOutputArray frame, const std::vector<Detection>& detections);

//! @}

} // namespace oclnet
} // namespace cv

#endif
