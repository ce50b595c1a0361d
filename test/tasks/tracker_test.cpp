#include "support/environment.hpp"
#include "tasks/track/assignment.hpp"

#include <map>
#include <opencv2/oclnet/tracker.hpp>
#include <set>

namespace cv::oclnet::test {
namespace {

Detection seen(const Rect2f& box, float score = 0.9f, int classId = 0)
{
    Detection detection;
    detection.box = box;
    detection.score = score;
    detection.classId = classId;
    return detection;
}

struct Walker
{
    Rect2f start;
    Point2f pace;
};

/// What a detector makes of them: the later hide the earlier, whose boxes shrink and score less, or are missed.
std::vector<Detection> sightOf(const std::vector<Walker>& walkers, int time, RNG& random)
{
    Mat1b owners(360, 640, uchar{0});
    for (size_t index = 0; index < walkers.size(); ++index)
        rectangle(owners, walkers[index].start + walkers[index].pace * time, Scalar(static_cast<double>(index) + 1),
                  FILLED);
    std::vector<Detection> detections;
    for (size_t index = 0; index < walkers.size(); ++index)
    {
        const Mat visible = owners == static_cast<double>(index) + 1;
        const float share = static_cast<float>(countNonZero(visible)) / walkers[index].start.area();
        const Point2f jitter(random.uniform(-1.5f, 1.5f), random.uniform(-1.5f, 1.5f));
        if (share > 0.3f)
            detections.emplace_back(seen(Rect2f(boundingRect(visible)) + jitter, 0.9f * share * share)).label =
                std::to_string(index);
    }
    return detections;
}

TEST(Tracker, KeepsTheIdsOfObjectsThatCrossAndHideOneAnother)
{
    const std::vector<Walker> walkers = {{{20, 100, 40, 90}, {5, 0}},    {{560, 100, 44, 96}, {-5, 0}},
                                         {{60, 10, 50, 50}, {4, 2.5f}},  {{520, 10, 56, 56}, {-4, 2.5f}},
                                         {{20, 290, 30, 60}, {5.5f, 0}}, {{150, 285, 40, 70}, {2, 0}}};
    for (int seed = 1; seed <= 5; ++seed)
    {
        RNG random(seed);
        const Ptr<Tracker> tracker = Tracker::create();
        std::map<std::string, std::set<int>> ids;
        size_t fewest = walkers.size();
        for (int time = 0; time < 100; ++time)
        {
            const std::vector<Detection> tracked = tracker->update(sightOf(walkers, time, random));
            fewest = std::min(fewest, tracked.size());
            for (const Detection& detection : tracked)
                ids[detection.label].insert(detection.trackId);
        }
        EXPECT_LT(fewest, walkers.size() - 1) << "none was hidden";
        for (size_t index = 0; index < walkers.size(); ++index)
            EXPECT_EQ(ids[std::to_string(index)], std::set{static_cast<int>(index) + 1}) << "seed " << seed;
    }
}

TEST(Tracker, LetsALowScoreContinueATrackButNotStartOne)
{
    const Ptr<Tracker> tracker = Tracker::create();
    const Rect2f here(10, 10, 20, 20), there(90, 10, 20, 20);
    EXPECT_EQ(tracker->update({seen(here), seen(there, 0.2f)}).size(), 1u);
    const std::vector<Detection> next = tracker->update({seen(there, 0.2f), seen(here, 0.2f)});
    ASSERT_EQ(next.size(), 1u);
    EXPECT_EQ(std::tie(next[0].trackId, next[0].box), std::tuple(1, here));
    EXPECT_EQ(tracker->update({seen(here, 0.9f, 5)}).at(0).trackId, 1) << "a detector may waver between classes";
    EXPECT_TRUE(tracker->update({seen(there, 0.4f)}).empty()) << "it may be a false alarm";
    EXPECT_EQ(tracker->update({seen(there, 0.4f)}).at(0).trackId, 2);
}

TEST(Tracker, AllowsForDroppedFramesAndForgetsAfterItsPatience)
{
    TrackerParams params;
    params.patience = 10;
    const Ptr<Tracker> tracker = Tracker::create(params);
    const auto idAt = [&](float time, int frames) {
        return tracker->update({seen({8 * time, 0, 30, 30})}, frames).at(0).trackId;
    };
    for (int time = 0; time < 10; ++time)
        EXPECT_EQ(idAt(static_cast<float>(time), 1), 1);
    EXPECT_EQ(idAt(20, 11), 1);
    EXPECT_EQ(idAt(32, 12), 2);
    tracker->reset();
    EXPECT_EQ(idAt(0, 1), 1);
    EXPECT_TRUE(refusedWith([&] { idAt(0, 0); }, {"frames"}));
    EXPECT_TRUE(refusedWith([&] { idAt(NAN, 1); }, {"NaN"}));
}

double bestGain(const Mat1d& gains, int row, unsigned taken)
{
    if (row == gains.rows)
        return 0;
    double best = bestGain(gains, row + 1, taken);
    for (int column = 0; column < gains.cols; ++column)
        if (gains(row, column) > 0 && !(taken >> column & 1))
            best = std::max(best, gains(row, column) + bestGain(gains, row + 1, taken | 1U << column));
    return best;
}

TEST(Assignment, GainsAsMuchAsTryingEveryWay)
{
    RNG random(2);
    for (int round = 0; round < 300; ++round)
    {
        Mat1d gains(random.uniform(1, 7), random.uniform(1, 7));
        random.fill(gains, RNG::UNIFORM, -0.7, 1);
        std::vector<tasks::Offer> offers;
        for (auto gain = gains.begin(); gain != gains.end(); ++gain)
            if (*gain > 0)
                offers.push_back({gain.pos().y, gain.pos().x, *gain});
        const std::vector<int> columns = tasks::assign(gains.rows, gains.cols, offers);
        double total = 0;
        std::set<int> taken;
        for (int row = 0; row < gains.rows; ++row)
            if (columns[row] >= 0 && taken.insert(columns[row]).second)
                total += gains(row, columns[row]);
        ASSERT_NEAR(total, bestGain(gains, 0, 0), 1e-9) << gains;
    }
}

TEST(Drawing, LeavesACrowdInSight)
{
    std::vector<Detection> crowd;
    for (int y = 20; y < 340; y += 42)
        for (int x = 20; x < 600; x += 22)
            crowd.emplace_back(seen(Rect(x, y, 20, 40))).label = "person";
    Mat1b frame(360, 640, uchar{100}), boxesAlone = frame.clone();
    drawDetections(frame, crowd);
    for (const Detection& person : crowd)
        rectangle(boxesAlone, person.box, 255, 2);
    const Rect inside(20, 20, 590, 330);
    EXPECT_LT(countNonZero(frame(inside) != boxesAlone(inside)), inside.area() / 20);
}

} // namespace
} // namespace cv::oclnet::test
