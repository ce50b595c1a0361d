#ifndef OPENCV_OCLNET_DETECTOR_HPP
#define OPENCV_OCLNET_DETECTOR_HPP

#include "opencv2/oclnet/frame_task.hpp"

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
    LAYOUT_DETECTION_OUTPUT = 7, //!< Caffe's rows of picture, class, score and corners
    LAYOUT_END_TO_END = 8, //!< corners in pixels, a score and a class: YOLOv10, YOLO26, models with suppression inside
    LAYOUT_RT_DETR = 9,    //!< centre and size as fractions, with a score for each class, or a score and a class
    LAYOUT_DETR = 10,      //!< centre and size as fractions, and logits N x (C + 1) that end in "no object"
    LAYOUT_YOLO_NAS = 11,  //!< corners N x 4 in pixels, and scores N x C
    LAYOUT_YUNET = 12,     //!< class, objectness, box and five points for each of three strides
    LAYOUT_SCRFD = 13      //!< score, distances to the edges and maybe five points, for each of three or five strides
};

/** @brief An object in a frame. */
struct CV_EXPORTS_W_SIMPLE Detection
{
    CV_WRAP Detection();

    CV_PROP_RW int classId;  //!< from 0; #LAYOUT_DETECTION_OUTPUT keeps the model's numbers
    CV_PROP_RW String label; //!< the class's name, or its number if it has none
    CV_PROP_RW float score;  //!< the class's score, times the objectness where there is one
    CV_PROP_RW Rect2f box;   //!< in the frame's pixels, and cut to the frame

    /** For a model that has them: x and y in the frame's pixels, and a score, which is 1 if the model has none. */
    CV_PROP_RW std::vector<Point3f> keypoints;
    /** For a model of turned boxes: the four corners, one after the other. #box is the upright one around them. */
    CV_PROP_RW std::vector<Point2f> corners;
    /** For a model with masks: CV_8U, 255 on the object and 0 off it. It covers #maskArea of the frame. */
    CV_PROP_RW Mat mask;
    CV_PROP_RW Rect maskArea; //!< the pixels that #box touches, if there is a #mask
    CV_PROP_RW int trackId;   //!< from 1, once a Tracker has seen it; otherwise 0

    /** @brief The outer contours of #mask, in the frame's pixels. */
    CV_WRAP std::vector<std::vector<Point>> polygons() const;
};

/** @brief Takes a frame and its objects. Otherwise as #FrameSink. */
typedef std::function<bool(int64 index, Mat& frame, const std::vector<Detection>& detections)> DetectionSink;

/** @brief As #DetectionSink, with the number of the frame's stream. */
typedef std::function<bool(int stream, int64 index, Mat& frame, const std::vector<Detection>& detections)>
    StreamDetectionSink;

/** @brief Finds objects in frames.

@code
Ptr<Detector> detector = Detector::create(readNet("yolo26n.onnx"));
drawDetections(frame, detector->detect(frame));
@endcode

On OpenCL, boxes are held against the threshold and decoded on the device, and only those that pass come back. Masks are
made there too. Scores or boxes that cannot be what the layout says are an error, and so is a NaN.
*/
class CV_EXPORTS_W Detector : public FrameTask
{
public:
    /** @brief Makes a detector of a net.
    @param net It is used, not copied.
    @param layout See #DetectorLayout. Outputs that do not fit it are refused at the first frame.
    */
    CV_WRAP static Ptr<Detector> create(const Ptr<Net>& net, int layout = LAYOUT_AUTO);

    /** @brief The objects in a frame, best first.

    A box is there once for each of its classes that passes. Those of DETR and of an Ultralytics export have their best
    class alone.

    @param frame One picture, as for Net::apply.
    */
    CV_WRAP virtual std::vector<Detection> detect(InputArray frame) = 0;

    /** @brief Finds the objects in each frame of a source, as #runPipeline runs it. */
    virtual PipelineStats run(const FrameSource& source, const DetectionSink& sink,
                              const PipelineParams& params = PipelineParams()) = 0;

    /** @brief As run(), for several sources that share the net's batches: see oclnet::runStreams.

    A `batchSize` of 0 is what pays on the device. A recurrent model is refused, since its state is one stream's.
    */
    virtual std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams,
                                                  const StreamDetectionSink& sink, int batchSize = 0) = 0;

    /** @brief The layout in use. If it was left to be told, that is #LAYOUT_AUTO until the first frame. */
    CV_WRAP virtual int getLayout() const = 0;

    /** @brief Only scores above this are reported. The default is the model's own, or else 0.25 (DETR: 0.5). */
    CV_WRAP virtual void setScoreThreshold(float threshold) = 0;
    CV_WRAP virtual float getScoreThreshold() const = 0; //!< See setScoreThreshold().

    /** @brief A box is dropped if its intersection over union with a better one of its class is above this.

    With 1, none is dropped. That is the default for a layout whose boxes are final. For any other it is the model's
    own, or else 0.45.
    */
    CV_WRAP virtual void setNmsThreshold(float threshold) = 0;
    CV_WRAP virtual float getNmsThreshold() const = 0; //!< See setNmsThreshold().

    /** @brief Reports only these classes, each given by its label or its number. None, the default, stands for all. */
    CV_WRAP virtual void setClasses(const std::vector<String>& classes) = 0;
    CV_WRAP virtual std::vector<String> getClasses() const = 0; //!< See setClasses().

    /** @brief Names the classes, in place of Net::getLabels.

    A first name for the background may be there or not. Any other number of names is refused at the next frame.
    */
    CV_WRAP virtual void setLabels(const std::vector<String>& labels) = 0;
    CV_WRAP virtual std::vector<String> getLabels() const = 0; //!< See setLabels().
};

/** @brief Draws boxes, masks and key points in the colour of their track or class, at a size that suits the frame.

A caption has the track, the label and the score. It is cut down or left out where it would cover another caption, or
much of another object.

@param frame 8-bit grey, BGR or BGRA.
@param detections The first ones get the best places for their captions.
*/
CV_EXPORTS_W void drawDetections(InputOutputArray frame, const std::vector<Detection>& detections);

//! @}

} // namespace oclnet
} // namespace cv

#endif
