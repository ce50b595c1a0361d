// The keys of Graph::metadata: what a model says about the use of its results. Saved nets store them by these names.
#pragma once

namespace cv::oclnet::importers::metadata {

/// A YOLO v1 output: cells along each side, boxes in a cell, classes, and 1 if it holds the square roots of the sizes.
constexpr const char* yoloV1Side = "yolo_v1_side";
constexpr const char* yoloV1Boxes = "yolo_v1_boxes";
constexpr const char* yoloV1Classes = "yolo_v1_classes";
constexpr const char* yoloV1Sqrt = "yolo_v1_sqrt";

/// A detector's customary thresholds.
constexpr const char* scoreThreshold = "score_threshold";
constexpr const char* nmsThreshold = "nms_threshold";

/// How many times larger a waifu2x model makes a picture, if its file says so.
constexpr const char* scaleFactor = "scale_factor";
/// 1 if the model expects a picture that was enlarged already, by nearest neighbour.
constexpr const char* enlargedInput = "enlarged_input";
/// The pixels that a waifu2x model takes from each edge of its result.
constexpr const char* offset = "offset";

} // namespace cv::oclnet::importers::metadata
