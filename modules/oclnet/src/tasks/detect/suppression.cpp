#include "tasks/detect/suppression.hpp"

#include <map>

namespace cv::oclnet::tasks {
namespace {

/// The covariance of the points of a turned box.
Matx22d spreadOf(const image::Candidate& box)
{
    const double cosine = std::cos(*box.extras()), sine = std::sin(*box.extras());
    const Matx22d turn(cosine, -sine, sine, cosine);
    return turn * Matx22d(box.width * box.width / 12., 0, 0, box.height * box.height / 12.) * turn.t();
}

/// One less the Hellinger distance of two Gaussians with the boxes' spreads ("ProbIoU"). The models of turned boxes
/// were trained on that measure, and their threshold is meant for it.
double turnedOverlap(const image::Candidate& a, const image::Candidate& b)
{
    const Matx22d first = spreadOf(a), second = spreadOf(b), mean = (first + second) * 0.5;
    const Vec2d apart(a.centreX - b.centreX, a.centreY - b.centreY);
    const double distance = apart.dot(mean.inv() * apart) / 8 +
                            std::log(determinant(mean) / std::sqrt(determinant(first) * determinant(second))) / 2;
    return 1 - std::sqrt(1 - std::exp(-std::max(distance, 0.)));
}

struct Box
{
    Rect2f bounds;
    const image::Candidate* candidate;

    Point2f centre() const { return (bounds.tl() + bounds.br()) / 2; }
};

bool hides(const Box& better, const Box& box, const Suppression& rule)
{
    const Rect2f &a = better.bounds, &b = box.bounds;
    const float across = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
    const float down = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
    if (across <= 0 || down <= 0)
        return false;
    if (rule.turned)
        return turnedOverlap(*better.candidate, *box.candidate) > rule.mostOverlap;
    const float overlap = across * down / (a.area() + b.area() - across * down);
    if (overlap <= rule.mostOverlap || rule.distancePower <= 0)
        return overlap > rule.mostOverlap;
    const Point2f apart = better.centre() - box.centre(), diagonal(Size2f((a | b).size()));
    return overlap - std::pow(apart.dot(apart) / diagonal.dot(diagonal), rule.distancePower) > rule.mostOverlap;
}

/// One direction of a Shelf.
struct ShelfAxis
{
    float shortest = FLT_MAX, longest = 0;  ///< of the boxes' sides
    float first = FLT_MAX, last = -FLT_MAX; ///< of their centres
    int cells = 1;

    void include(float centre, float side)
    {
        shortest = std::min(shortest, side);
        longest = std::max(longest, side);
        first = std::min(first, centre);
        last = std::max(last, centre);
    }

    int cellOf(float position) const
    {
        const float share = last > first ? (position - first) / (last - first) : 0;
        return std::min(static_cast<int>(std::clamp(share, 0.f, 1.f) * static_cast<float>(cells)), cells - 1);
    }

    /// The cells that may have a box which shares with this one more than `share` of the longer of their sides.
    Range near(float centre, float side, float share) const
    {
        if (longest < share * side || side < share * shortest)
            return {0, 0};
        const float reach = (side + longest) / 2 - share * std::max(side, shortest);
        return {cellOf(centre - reach), cellOf(centre + reach) + 1};
    }
};

/// The boxes whose sides lie between the same powers of two, in a grid by their centres.
class Shelf
{
public:
    /// Call this for each box that may be added, and then layOut().
    void expect(const Box& box)
    {
        x_.include(box.centre().x, box.bounds.width);
        y_.include(box.centre().y, box.bounds.height);
        ++expected_;
    }

    void layOut()
    {
        const auto cellsFor = [](const ShelfAxis& axis, int most) {
            return static_cast<int>(std::clamp<double>(2. * (axis.last - axis.first) / axis.longest, 1, most));
        };
        x_.cells = cellsFor(x_, expected_);
        y_.cells = cellsFor(y_, expected_);
        const double surplus = std::sqrt(std::max(1. * x_.cells * y_.cells / (2. * expected_), 1.));
        x_.cells = cvCeil(x_.cells / surplus);
        y_.cells = cvCeil(y_.cells / surplus);
        newest_.assign(static_cast<size_t>(x_.cells) * y_.cells, -1);
    }

    void add(const Box& box)
    {
        int& newest = newest_[y_.cellOf(box.centre().y) * x_.cells + x_.cellOf(box.centre().x)];
        entries_.push_back({box, newest});
        newest = static_cast<int>(entries_.size()) - 1;
    }

    bool anyHides(const Box& box, const Suppression& rule) const
    {
        // Upright boxes share at least their overlap of each side. A little less leaves room for rounding.
        const float share = rule.turned ? 0 : rule.mostOverlap * 0.99f;
        const Range columns = entries_.empty() ? Range(0, 0) : x_.near(box.centre().x, box.bounds.width, share);
        const Range rows = columns.empty() ? columns : y_.near(box.centre().y, box.bounds.height, share);
        for (int row = rows.start; row < rows.end; ++row)
            for (int column = columns.start; column < columns.end; ++column)
                for (int index = newest_[row * x_.cells + column]; index >= 0; index = entries_[index].earlier)
                    if (hides(entries_[index].box, box, rule))
                        return true;
        return false;
    }

private:
    struct Entry
    {
        Box box;
        int earlier; ///< in the same cell, or -1
    };

    ShelfAxis x_, y_;
    int expected_ = 0;
    std::vector<int> newest_; ///< for each cell
    std::vector<Entry> entries_;
};

/// Sets those of one class to null that are dropped.
void suppressClass(const std::vector<image::Candidate**>& places, const Suppression& rule)
{
    std::map<std::pair<int, int>, Shelf> shelves;
    std::vector<std::pair<Box, Shelf*>> boxes;
    for (image::Candidate* const* place : places)
    {
        const Box box{rule.turned ? boundsOfTurned(**place) : (*place)->box(), *place};
        Shelf& shelf = shelves[{std::ilogb(box.bounds.width), std::ilogb(box.bounds.height)}];
        shelf.expect(box);
        boxes.emplace_back(box, &shelf);
    }
    std::vector<const Shelf*> all;
    for (auto& entry : shelves)
    {
        entry.second.layOut();
        all.push_back(&entry.second);
    }
    for (size_t index = 0; index < boxes.size(); ++index)
    {
        const Box& box = boxes[index].first;
        Shelf* const own = boxes[index].second;
        const auto hidesIt = [&](const Shelf* shelf) { return shelf != own && shelf->anyHides(box, rule); };
        if (own->anyHides(box, rule) || std::any_of(all.begin(), all.end(), hidesIt))
            *places[index] = nullptr;
        else
            own->add(box);
    }
}

} // namespace

Rect2f boundsOfTurned(const image::Candidate& candidate)
{
    const float cosine = std::abs(std::cos(*candidate.extras())), sine = std::abs(std::sin(*candidate.extras()));
    const Size2f size(candidate.width * cosine + candidate.height * sine,
                      candidate.width * sine + candidate.height * cosine);
    return {Point2f(candidate.centreX, candidate.centreY) - Point2f(size) / 2, size};
}

void suppress(std::vector<image::Candidate*>& candidates, const Suppression& rule)
{
    if (rule.mostOverlap >= 1)
        return;
    std::map<int, std::vector<image::Candidate**>> classes;
    for (image::Candidate*& candidate : candidates)
        classes[candidate->classId].push_back(&candidate);
    for (const auto& entry : classes)
        suppressClass(entry.second, rule);
    candidates.erase(std::remove(candidates.begin(), candidates.end(), nullptr), candidates.end());
}

} // namespace cv::oclnet::tasks
