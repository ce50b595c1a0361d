#include "detection/detection.hpp"

#include <algorithm>
#include <map>

namespace cv::oclnet::detection {

std::vector<Detection> suppress(std::vector<Detection> candidates, float maxOverlap)
{
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const Detection& a, const Detection& b) { return a.score > b.score; });
    std::vector<Detection> kept;
    std::map<int, std::vector<Rect2f>> keptOfClass;
    for (const Detection& candidate : candidates)
    {
        const auto hides = [&](const Rect2f& better) {
            const float common = (better & candidate.box).area();
            return common > maxOverlap * (better.area() + candidate.box.area() - common);
        };
        std::vector<Rect2f>& rivals = keptOfClass[candidate.classId];
        if (std::any_of(rivals.begin(), rivals.end(), hides))
            continue;
        rivals.push_back(candidate.box);
        kept.push_back(candidate);
    }
    return kept;
}

} // namespace cv::oclnet::detection
