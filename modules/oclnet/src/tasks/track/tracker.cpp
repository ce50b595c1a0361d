// After Zhang et al., "ByteTrack: Multi-Object Tracking by Associating Every Detection Box", 2022.
#include "base/error.hpp"
#include "tasks/track/assignment.hpp"
#include "tasks/track/motion.hpp"

#include <algorithm>
#include <mutex>
#include <opencv2/oclnet/tracker.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

/// The least intersection over union of a track's box and a detection: one with a high score, one with a low score, and
/// one of another class, as when a detector wavers between "car" and "truck".
constexpr float leastOverlap = 0.2f, leastOverlapOfLow = 0.5f, leastOverlapAcrossClasses = 0.6f;

/// A new track with a lower score than this is reported from its second sighting on.
constexpr float sureScore = 0.6f;
constexpr int noTrack = 0;

struct Track
{
    int id; ///< noTrack until it is reported
    int classId;
    Motion motion;
    bool isConfirmed; ///< by a second sighting
    int missed = 0;   ///< calls since the last sighting
    int unseen = 0;   ///< frames since then
};

float overlapOf(const Rect2f& a, const Rect2f& b)
{
    const float common = (a & b).area();
    return common > 0 ? common / (a.area() + b.area() - common) : 0;
}

/// A box shrinks as its object goes behind another, and its centre then seems to slow down. So where a side is shorter
/// than expected, and another object covers what is missing, that part is put back: nearly all, in case it is not
/// there.
Rect2f withHiddenPart(const Rect2f& seen, const Rect2f& expected, const std::vector<Detection>& detections)
{
    Rect2f whole = seen;
    for (const auto& [start, side] : {std::pair(&Rect2f::x, &Rect2f::width), std::pair(&Rect2f::y, &Rect2f::height)})
    {
        Rect2f missing = seen;
        missing.*side = 0.95f * (expected.*side - seen.*side);
        const bool isBefore = seen.*start + seen.*side / 2 > expected.*start + expected.*side / 2;
        missing.*start += isBefore ? -(missing.*side) : seen.*side;
        const auto covers = [&](const Detection& other) { return 2 * (other.box & missing).area() > missing.area(); };
        if (!missing.empty() && std::any_of(detections.begin(), detections.end(), covers))
            whole |= missing;
    }
    return whole;
}

class TrackerImpl final : public Tracker
{
public:
    explicit TrackerImpl(const TrackerParams& params) : params_(params)
    {
        if (!(params.lowScore >= 0 && params.highScore >= 0 && params.lowScore <= 1 && params.highScore <= 1))
            fail("params: the scores must be between 0 and 1, not ", params.lowScore, " and ", params.highScore);
        if (params.patience < 0)
            fail("params.patience: expected 0 or more frames, not ", params.patience);
    }

    std::vector<Detection> update(const std::vector<Detection>& detections, int frames) override
    {
        if (frames < 1)
            fail("frames: expected 1 or more, not ", frames);
        for (const Detection& detection : detections)
            if (!std::isfinite(detection.box.x + detection.box.y + detection.box.area()))
                fail("detections: a box holds NaN or infinity");
        const std::lock_guard lock(mutex_);
        advance(frames);

        std::vector<int> ids(detections.size());
        const auto isHigh = [&](const Detection& detection) { return detection.score > params_.highScore; };
        const auto isLow = [&](const Detection& detection) {
            return !isHigh(detection) && detection.score > params_.lowScore;
        };
        match(
            detections, isHigh, [](const Track& track) { return track.isConfirmed; }, leastOverlap, ids);
        match(
            detections, isLow, [](const Track& track) { return track.isConfirmed && track.missed == 1; },
            leastOverlapOfLow, ids);
        // A track that was seen once may be a false alarm, so it takes only what the others have left.
        match(
            detections, isHigh, [](const Track& track) { return !track.isConfirmed; }, leastOverlap, ids);
        drop([](const Track& track) { return !track.isConfirmed && track.missed > 0; });

        std::vector<Detection> tracked;
        for (size_t index = 0; index < detections.size(); ++index)
        {
            const Detection& detection = detections[index];
            if (ids[index] == noTrack && isHigh(detection) && !detection.box.empty())
            {
                // What is there from the start needs no second sighting.
                ids[index] = detection.score > sureScore || !hasStarted_ ? nextId() : noTrack;
                tracks_.push_back({ids[index], detection.classId, Motion(detection.box), !hasStarted_});
            }
            if (ids[index] != noTrack)
                tracked.emplace_back(detection).trackId = ids[index];
        }
        hasStarted_ = true;
        return tracked;
    }

    void reset() override
    {
        const std::lock_guard lock(mutex_);
        tracks_.clear();
        lastId_ = 0;
        hasStarted_ = false;
    }

    TrackerParams getParams() const override { return params_; }

private:
    int nextId() { return lastId_ = lastId_ % INT_MAX + 1; }

    template <class Predicate>
    void drop(const Predicate& isOver)
    {
        tracks_.erase(std::remove_if(tracks_.begin(), tracks_.end(), isOver), tracks_.end());
    }

    void advance(int frames)
    {
        drop([&](const Track& track) { return frames - 1 > params_.patience - track.unseen; });
        for (Track& track : tracks_)
        {
            if (track.missed++ > 0)
                track.motion.keepSize();
            track.unseen += frames;
            for (int frame = 0; frame < frames; ++frame)
                track.motion.predict();
        }
    }

    /// Pairs the detections that have no id with the tracks that have not been seen in this frame.
    template <class TakesDetection, class TakesTrack>
    void match(const std::vector<Detection>& detections, const TakesDetection& takesDetection,
               const TakesTrack& takesTrack, float least, std::vector<int>& ids)
    {
        std::vector<std::pair<float, int>> byCentre;
        for (int index = 0; index < static_cast<int>(detections.size()); ++index)
            if (ids[index] == noTrack && takesDetection(detections[index]))
                byCentre.emplace_back(detections[index].box.x + detections[index].box.width / 2, index);
        std::sort(byCentre.begin(), byCentre.end());

        std::vector<Offer> offers;
        for (int row = 0; row < static_cast<int>(tracks_.size()); ++row)
        {
            const Track& track = tracks_[row];
            if (track.missed == 0 || !takesTrack(track))
                continue;
            // A box that overlaps by enough is at most so much wider.
            const Rect2f box = track.motion.box();
            const float reach = box.width / least / 2;
            for (auto near = std::lower_bound(byCentre.begin(), byCentre.end(), std::pair(box.x - reach, 0));
                 near != byCentre.end() && near->first <= box.br().x + reach; ++near)
            {
                const Detection& detection = detections[near->second];
                const float needed = detection.classId == track.classId ? least : leastOverlapAcrossClasses;
                if (const float overlap = overlapOf(box, detection.box); overlap > needed)
                    offers.push_back({row, near->second, overlap - needed});
            }
        }

        const std::vector<int> columns =
            assign(static_cast<int>(tracks_.size()), static_cast<int>(detections.size()), offers);
        for (size_t row = 0; row < tracks_.size(); ++row)
            if (Track& track = tracks_[row]; columns[row] >= 0)
            {
                track.motion.correct(withHiddenPart(detections[columns[row]].box, track.motion.box(), detections));
                track.classId = detections[columns[row]].classId;
                track.isConfirmed = true;
                track.missed = track.unseen = 0;
                ids[columns[row]] = track.id = track.id == noTrack ? nextId() : track.id;
            }
    }

    const TrackerParams params_;
    std::mutex mutex_;
    std::vector<Track> tracks_;
    int lastId_ = 0;
    bool hasStarted_ = false;
};

} // namespace
} // namespace tasks

TrackerParams::TrackerParams() : highScore(0.25f), lowScore(0.1f), patience(30) {}

Ptr<Tracker> Tracker::create(const TrackerParams& params)
{
    return makePtr<tasks::TrackerImpl>(params);
}

} // namespace cv::oclnet
