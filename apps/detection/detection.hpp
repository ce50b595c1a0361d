// From a detector's outputs to boxes on a frame.
#pragma once

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::detection {

struct Detection
{
    int classId = 0;
    float score = 0;
    Rect2f box; ///< in the frame's pixels
};

/// Every box and class of a YOLO head that scores over `threshold`.
/// `head` is one picture's 1 x boxes x (5 + classes), and `input.size` is that of the net's input.
std::vector<Detection> decodeYoloHead(const Mat& head, float threshold, const InputParams& input, Size frame);

/// Best first, without those that overlap a better one of their class by more than `maxOverlap`, measured as
/// intersection over union.
std::vector<Detection> suppress(std::vector<Detection> candidates, float maxOverlap);

/// A name on each line. Takes CRLF, a byte-order mark, and blank lines at the end.
std::vector<std::string> readLabels(const std::string& path);

/// The class's number if it has no name.
std::string labelOf(int classId, const std::vector<std::string>& labels);

/// Draws each box in its class's colour, with its label and score. The frame is 8-bit BGR.
void draw(Mat& frame, const std::vector<Detection>& detections, const std::vector<std::string>& labels);

} // namespace cv::oclnet::detection
