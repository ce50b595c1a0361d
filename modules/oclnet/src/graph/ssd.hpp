// The two operations that end an SSD detector. Each is computed on the host, by the one function here.
#pragma once

#include "graph/tensor.hpp"

#include <limits>

namespace cv::oclnet::graph {

/// map, picture: both NCHW, and only their sizes count, so the result is a constant.
/// It is (1, 2, boxes * 4): left, top, right and bottom of each box as fractions of the picture, then four variances
/// for each. A cell of the map has, for each min size, a square of that size, a square of sqrt(min * max) if there are
/// max sizes, and a box of the first square's area for each aspect ratio.
struct PriorBox
{
    std::vector<float> minSizes, maxSizes;   ///< in pixels
    std::vector<float> aspectRatios;         ///< width over height
    std::vector<float> variances = {0.1f};   ///< one or four
    int pictureHeight = 0, pictureWidth = 0; ///< if 0, those of the second input
    float stepY = 0, stepX = 0;              ///< pixels from cell to cell; if 0, the cells span the picture
    float offset = 0.5f;                     ///< of a box's centre within its cell
    bool clip = false;
};

/// What the four numbers that a net gives for a box are offsets of.
enum class BoxCoding
{
    Corner,     ///< the edges, in fractions of the picture
    CornerSize, ///< the edges, in fractions of the prior box
    CenterSize  ///< the centre, in fractions of the prior box, and the logarithm of the size
};

/// offsets (n, boxes * 4), scores (n, boxes * classes), priors as from PriorBox. To (1, 1, rows, 7): a row of picture,
/// class, score, left, top, right and bottom for each detection, ordered by picture, by class, and best first.
/// There are as many rows as there could be detections; those left over come last and hold -1 throughout.
struct DetectionOutput
{
    int classes = 0;
    int background = 0; ///< the class that is never reported, or -1
    BoxCoding coding = BoxCoding::Corner;
    bool sharedBoxes = true;  ///< or else the offsets are (n, boxes * classes * 4)
    bool useVariances = true; ///< whether they multiply the offsets
    bool clip = false;        ///< boxes are cut to the picture, before suppression
    float scoreThreshold = std::numeric_limits<float>::lowest();
    int candidates = -1;       ///< the best of a class that go into suppression; -1 for all
    float nmsThreshold = 0.3f; ///< the largest intersection over union that two boxes of a class may have
    float nmsDecay = 1;        ///< multiplies that threshold after each kept box, while it is over 0.5
    int keep = -1;             ///< the best of a picture that are reported; -1 for all
};

/// The shape of the result. Each checks the operation and its inputs, and fails with the cause.
Shape outputShape(const PriorBox& op, const Shape& map, const Shape& picture);
Shape outputShape(const DetectionOutput& op, const Shape& offsets, const Shape& scores, const Shape& priors);

Tensor priorBoxes(const PriorBox& op, const Shape& map, const Shape& picture);

/// On dense row-major values whose shapes outputShape has passed; `priorsShape` gives the number of boxes.
void detect(const DetectionOutput& op, int pictures, const Shape& priorsShape, const float* offsets,
            const float* scores, const float* priors, float* output);

} // namespace cv::oclnet::graph
