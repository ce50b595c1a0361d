// DetectionOutput: an SSD's offsets and scores become its best boxes.
#include "graph/ssd.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

namespace {

constexpr int boxValues = 4, rowValues = 7;

struct Box
{
    float left, top, right, bottom;

    float width() const { return right - left; }
    float height() const { return bottom - top; }
};

struct Detection
{
    int label;
    float score;
    Box box;
};

Box decode(const DetectionOutput& op, const float* offsets, const float* corners, const float* variances)
{
    const Box prior = {corners[0], corners[1], corners[2], corners[3]};
    const auto offset = [&](int index) { return op.useVariances ? offsets[index] * variances[index] : offsets[index]; };
    if (op.coding == BoxCoding::CenterSize)
    {
        const float x = (prior.left + prior.right) / 2 + offset(0) * prior.width();
        const float y = (prior.top + prior.bottom) / 2 + offset(1) * prior.height();
        const float width = std::exp(offset(2)) * prior.width(), height = std::exp(offset(3)) * prior.height();
        return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
    }
    const float unitX = op.coding == BoxCoding::Corner ? 1 : prior.width();
    const float unitY = op.coding == BoxCoding::Corner ? 1 : prior.height();
    return {prior.left + offset(0) * unitX, prior.top + offset(1) * unitY, prior.right + offset(2) * unitX,
            prior.bottom + offset(3) * unitY};
}

Box clipped(const Box& box)
{
    const auto clip = [](float edge) { return std::clamp(edge, 0.f, 1.f); };
    return {clip(box.left), clip(box.top), clip(box.right), clip(box.bottom)};
}

float intersectionOverUnion(const Box& a, const Box& b)
{
    const Box common = {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                        std::min(a.bottom, b.bottom)};
    if (!(common.width() > 0 && common.height() > 0))
        return 0;
    const float area = common.width() * common.height();
    return area / (a.width() * a.height() + b.width() * b.height() - area);
}

/// Sorts by score, equal ones staying in order, and keeps `count`; -1 keeps all.
void keepBest(std::vector<Detection>& detections, int count)
{
    std::stable_sort(detections.begin(), detections.end(),
                     [](const Detection& a, const Detection& b) { return a.score > b.score; });
    if (count >= 0 && detections.size() > static_cast<size_t>(count))
        detections.resize(count);
}

/// Appends those of `candidates`, best first, that no better one overlaps.
void suppress(const DetectionOutput& op, const std::vector<Detection>& candidates, std::vector<Detection>& kept)
{
    const auto first = static_cast<ptrdiff_t>(kept.size());
    float threshold = op.nmsThreshold;
    for (const Detection& candidate : candidates)
    {
        const auto overlaps = [&](const Detection& other) {
            return intersectionOverUnion(candidate.box, other.box) > threshold;
        };
        if (std::any_of(kept.begin() + first, kept.end(), overlaps))
            continue;
        kept.push_back(candidate);
        if (op.nmsDecay < 1 && threshold > 0.5f)
            threshold *= op.nmsDecay;
    }
}

std::vector<Detection> detectInPicture(const DetectionOutput& op, int boxes, const float* offsets, const float* scores,
                                       const float* priors)
{
    std::vector<Detection> kept, candidates;
    for (int label = 0; label < op.classes; ++label)
    {
        if (label == op.background)
            continue;
        candidates.clear();
        for (int box = 0; box < boxes; ++box)
        {
            const int entry = box * op.classes + label;
            if (!(scores[entry] > op.scoreThreshold))
                continue;
            const Box found = decode(op, offsets + (op.sharedBoxes ? box : entry) * boxValues, priors + box * boxValues,
                                     priors + (boxes + box) * boxValues);
            candidates.push_back({label, scores[entry], op.clip ? clipped(found) : found});
        }
        keepBest(candidates, op.candidates);
        suppress(op, candidates, kept);
    }
    keepBest(kept, op.keep);
    std::stable_sort(kept.begin(), kept.end(),
                     [](const Detection& a, const Detection& b) { return a.label < b.label; });
    return kept;
}

/// No more than there are scores, so it fits.
int rowCount(const DetectionOutput& op, int pictures, int boxes)
{
    const int labels = op.classes - (op.background >= 0 && op.background < op.classes);
    const int found = labels * (op.candidates < 0 ? boxes : std::min(boxes, op.candidates));
    return std::max(op.keep < 0 ? found : std::min(found, op.keep), 1) * pictures;
}

} // namespace

Shape outputShape(const DetectionOutput& op, const Shape& offsets, const Shape& scores, const Shape& priors)
{
    if (op.classes < 1)
        fail("needs one class or more");
    if (priors.size() < 3 || priors[0] != 1 || priors[1] != 2 || elementCount(priors) == 0 ||
        elementCount(priors, 2) % boxValues != 0)
        fail("the prior boxes must be 1x2x(4 * boxes), not ", toString(priors));
    if (offsets.empty() || scores.empty() || offsets[0] != scores[0] || scores[0] < 1)
        fail("the offsets, ", toString(offsets), ", and the scores, ", toString(scores), ", must have one batch size");
    const int boxes = elementCount(priors, 2) / boxValues;
    const int64_t entries = int64_t{boxes} * op.classes;
    if (elementCount(scores, 1) != entries)
        fail(boxes, " prior boxes and ", op.classes, " classes need ", entries, " scores, not ", toString(scores));
    if (const int64_t needed = (op.sharedBoxes ? boxes : entries) * boxValues; elementCount(offsets, 1) != needed)
        fail(boxes, " prior boxes need ", needed, " offsets, not ", toString(offsets));
    Shape shape = {1, 1, rowCount(op, scores[0], boxes), rowValues};
    elementCount(shape);
    return shape;
}

void detect(const DetectionOutput& op, int pictures, const Shape& priorsShape, const float* offsets,
            const float* scores, const float* priors, float* output)
{
    const int boxes = elementCount(priorsShape, 2) / boxValues;
    std::fill_n(output, rowCount(op, pictures, boxes) * rowValues, -1.f);
    for (int picture = 0; picture < pictures; ++picture)
    {
        for (const auto& [label, score, box] : detectInPicture(op, boxes, offsets, scores, priors))
            for (const float value : {static_cast<float>(picture), static_cast<float>(label), score, box.left, box.top,
                                      box.right, box.bottom})
                *output++ = value;
        offsets += boxes * (op.sharedBoxes ? 1 : op.classes) * boxValues;
        scores += boxes * op.classes;
    }
}

} // namespace cv::oclnet::graph
