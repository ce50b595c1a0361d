#include "tasks/detect/answers.hpp"

#include "base/error.hpp"

namespace cv::oclnet {
namespace tasks {
namespace {

/// A model is not trained on the boxes of rows that it does not believe in.
bool scoresWell(const image::Candidate* candidate)
{
    return candidate->score > 0.25f;
}

bool isSpeck(const image::Candidate* box)
{
    constexpr float reach = 2;
    return std::max({std::abs(box->centreX), std::abs(box->centreY), box->width, box->height}) < reach;
}

bool isPossible(const image::Candidate* box, Size input)
{
    const auto fits = [](float centre, float side, int room) {
        const auto length = static_cast<float>(room);
        return side >= 0 && side < 16 * length && centre > -length && centre < 2 * length;
    };
    return fits(box->centreX, box->width, input.width) && fits(box->centreY, box->height, input.height);
}

} // namespace

bool areFractions(const std::vector<image::Candidate*>& candidates)
{
    const auto end = std::partition_point(candidates.begin(), candidates.end(), scoresWell);
    return !candidates.empty() &&
           std::all_of(candidates.begin(), end == candidates.begin() ? candidates.end() : end, isSpeck);
}

void fromFractions(const std::vector<image::Candidate*>& candidates, const image::Head& head, Size input)
{
    const Size2f unit = input;
    for (image::Candidate* candidate : candidates)
    {
        candidate->centreX *= unit.width;
        candidate->width *= unit.width;
        candidate->centreY *= unit.height;
        candidate->height *= unit.height;
        auto* const points = reinterpret_cast<Point3f*>(candidate + 1);
        for (int point = 0; head.hasPoints() && point < head.extraCount; ++point)
            points[point] = {points[point].x * unit.width, points[point].y * unit.height, points[point].z};
    }
}

void keepPossible(std::vector<image::Candidate*>& candidates, Size input, const char* layout)
{
    const auto end = std::partition_point(candidates.begin(), candidates.end(), scoresWell);
    const auto isWrong = [&](const image::Candidate* box) { return !isPossible(box, input) || isSpeck(box); };
    if (2 * std::count_if(candidates.begin(), end, isWrong) > end - candidates.begin())
    {
        const image::Candidate& box = **std::find_if(candidates.begin(), end, isWrong);
        fail("the boxes cannot be what the layout ", layout, " says: one that scores ", box.score, " would be ",
             box.width, "x", box.height, " pixels around (", box.centreX, ", ", box.centreY, ") in an input of ",
             input.width, "x", input.height, "; are the layout and the input's mean and scale right?");
    }
    const auto isUnfit = [&](const image::Candidate* box) { return !isPossible(box, input) || box->box().empty(); };
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), isUnfit), candidates.end());
}

Detection detectionOf(const image::Candidate& candidate, const image::Head& head, const InputParams& input, Size frame)
{
    const auto toFrame = [&](Point2f point) { return input.toFrame(Rect2f(point, Size2f()), frame).tl(); };
    Detection detection;
    detection.classId = candidate.classId;
    detection.score = candidate.score;
    detection.box = input.toFrame(candidate.box(), frame);
    const float* extras = candidate.extras();
    for (int point = 0; head.hasPoints() && point < head.extraCount; ++point, extras += 3)
    {
        const Point2f place = toFrame({extras[0], extras[1]});
        detection.keypoints.emplace_back(place.x, place.y, extras[2]);
    }
    if (head.extraForm == image::ExtraForm::Angle)
    {
        const Point2f centre(candidate.centreX, candidate.centreY), along(std::cos(*extras), std::sin(*extras));
        const Point2f length = along * (candidate.width / 2),
                      breadth = Point2f(-along.y, along.x) * (candidate.height / 2);
        detection.corners = {toFrame(centre - length - breadth), toFrame(centre + length - breadth),
                             toFrame(centre + length + breadth), toFrame(centre - length + breadth)};
        Point2f first = detection.corners.front(), last = first;
        for (const Point2f& corner : detection.corners)
        {
            first = {std::min(first.x, corner.x), std::min(first.y, corner.y)};
            last = {std::max(last.x, corner.x), std::max(last.y, corner.y)};
        }
        detection.box = {first, last};
    }
    detection.box &= Rect2f(Point2f(), Size2f(frame));
    return detection;
}

} // namespace tasks

Detection::Detection() : classId(0), score(0), trackId(0) {}

std::vector<std::vector<Point>> Detection::polygons() const
{
    std::vector<std::vector<Point>> contours;
    if (!mask.empty())
        findContours(mask, contours, RETR_EXTERNAL, CHAIN_APPROX_SIMPLE, maskArea.tl());
    return contours;
}

} // namespace cv::oclnet
