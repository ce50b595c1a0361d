// What a model says about its pictures and its results: the keys of Graph::metadata, by which saved nets store it.
#pragma once

#include "graph/graph.hpp"

#include <string_view>

namespace cv::oclnet::graph::metadata {

/// A YOLO v1 output: cells along each side, boxes in a cell, classes, and 1 if it holds the square roots of the sizes.
constexpr const char* yoloV1Side = "yolo_v1_side";
constexpr const char* yoloV1Boxes = "yolo_v1_boxes";
constexpr const char* yoloV1Classes = "yolo_v1_classes";
constexpr const char* yoloV1Sqrt = "yolo_v1_sqrt";

/// A detector's customary thresholds.
constexpr const char* scoreThreshold = "score_threshold";
constexpr const char* nmsThreshold = "nms_threshold";
/// Suppression takes (distance of the centres / diagonal around both boxes) ^ (2 * this) off the overlap.
constexpr const char* nmsDistancePower = "nms_distance_power";
/// 1 if a box is reported with its best class alone.
constexpr const char* bestClassOnly = "best_class_only";
/// What follows a box's scores: the number of key points and of the values of each, or 1 for an angle.
constexpr const char* keypoints = "keypoints";
constexpr const char* turnedBoxes = "turned_boxes";
/// For a detector of queries: 1 if its scores are a softmax whose last class is "no object", and 0 if each is a
/// sigmoid.
constexpr const char* softmaxQueries = "softmax_queries";
/// The number of the model's own labels, if it is from Ultralytics, whose heads have as many classes.
constexpr const char* ultralyticsClasses = "ultralytics_classes";

/// The input's width and height, for a model that leaves them free.
constexpr const char* inputSize = "input_size";
/// "Resize, then crop": the width and height that a frame is fitted to, before `inputSize` is cut from the middle.
constexpr const char* fitSize = "fit_size";
/// In place of a size: the frame is scaled until its shorter side has the first length, or its longer the second.
constexpr const char* sides = "sides";
/// Free sizes are multiples of this.
constexpr const char* stride = "stride";
/// One of Fit below.
constexpr const char* fit = "fit";
/// 1 if a letterbox of free size is no larger than its frame needs.
constexpr const char* tightLetterbox = "tight_letterbox";
/// The side of the square of pixels that one of Pillow's filters reads: 1 for nearest, 2 for linear and 4 for cubic.
constexpr const char* pillowTaps = "pillow_taps";
/// value = (pixel - mean) * scale for 8-bit pixels, with one number or one for each channel.
constexpr const char* mean = "mean";
constexpr const char* scale = "scale";
constexpr const char* padValue = "pad_value";
constexpr const char* rgb = "rgb";
/// 1 for the file beside the model that Graph::labels are from.
constexpr const char* givesLabels = "gives_labels";
/// 1 if PyTorch wrote the file.
constexpr const char* fromPyTorch = "from_pytorch";

/// How many times larger a waifu2x model makes a picture, if its file says so.
constexpr const char* scaleFactor = "scale_factor";
/// 1 if the model expects a picture that was enlarged already, by nearest neighbour.
constexpr const char* enlargedInput = "enlarged_input";
/// The pixels that a waifu2x model takes from each edge of its result.
constexpr const char* offset = "offset";

enum Fit
{
    Stretch,
    Crop,
    Letterbox
};

/// Who says it: the model's own file, or one beside it. The earlier here counts for more.
constexpr std::string_view ownFile = "the model", preprocessorFile = "preprocessor_config.json",
                           configFile = "config.json";
inline constexpr std::array<std::string_view, 3> sources = {ownFile, preprocessorFile, configFile};

/// Enters what one source says. The keys of a file beside the model have its name in front.
class Writer
{
public:
    Writer(Graph& graph, std::string_view source) : graph_(graph), source_(source) {}

    void set(const char* key, double value) const;
    void setList(const char* key, const std::vector<double>& values) const;
    /// Says why some of it cannot be read.
    void setUnread(const std::string& reason) const;

private:
    Graph& graph_;
    std::string_view source_;
};

std::optional<double> find(const Graph& graph, const char* key, std::string_view source = ownFile);
/// Empty if the source has none.
std::vector<double> findList(const Graph& graph, const char* key, std::string_view source = ownFile);
std::string_view sourceOfLabels(const Graph& graph);
/// The reason that Writer::setUnread was given; empty if there is none.
std::string findUnread(const Graph& graph);

} // namespace cv::oclnet::graph::metadata
