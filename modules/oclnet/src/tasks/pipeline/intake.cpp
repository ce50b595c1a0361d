#include "tasks/pipeline/intake.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>
#include <utility>

namespace cv::oclnet::tasks {
namespace {

/// From upload to sink. Two let the device and the sink work side by side, and each more would only add to the delay.
constexpr int liveFramesUnderWay = 2;

/// A batch each for the upload, the work and the sink, and two frames for the source.
int slotsFor(int batchSize)
{
    return 3 * batchSize + 2;
}

} // namespace

Intake::Intake(const std::vector<FrameStream>& streams)
    : streams_(streams.size()), openStreams_(static_cast<int>(streams.size()))
{
    for (size_t stream = 0; stream < streams.size(); ++stream)
        streams_[stream].isLive = streams[stream].params.live;
}

void Intake::setBatchSize(int size)
{
    const std::lock_guard lock(mutex_);
    batchSize_ = size;
    wakeAll();
}

size_t Intake::slotsForEach() const
{
    return std::max<size_t>(slotsFor(1), blocksOf(slotsFor(batchSize_), openStreams_));
}

Slot* Intake::vacant(int stream)
{
    std::unique_lock lock(mutex_);
    Stream& own = streams_[stream];
    const auto mayGrow = [&] { return own.slots.size() < (own.isLive ? slotsFor(1) : slotsForEach()); };
    own.hasRoom.wait(lock, [&] { return isClosed_ || mayGrow() || !own.free.empty(); });
    if (isClosed_)
        return nullptr;
    // New slots come first, so that all memory is allocated at the start.
    if (mayGrow())
        return &own.slots.emplace_back(Slot{stream});
    Slot* slot = own.free.front();
    own.free.pop_front();
    return slot;
}

std::optional<int64> Intake::admit(Slot& slot)
{
    const std::lock_guard lock(mutex_);
    if (isClosed_)
        return std::nullopt;
    Stream& own = streams_[slot.stream];
    const auto isOwn = [&](const Slot* other) { return other->stream == slot.stream; };
    const auto stale = own.isLive ? std::find_if(waiting_.begin(), waiting_.end(), isOwn) : waiting_.end();
    if (stale != waiting_.end())
        return own.free.emplace_back(std::exchange(*stale, &slot))->index;
    waiting_.push_back(&slot);
    hasFrame_.notify_one();
    return std::nullopt;
}

void Intake::end()
{
    const std::lock_guard lock(mutex_);
    isClosed_ |= --openStreams_ == 0;
    wakeAll();
}

Slot* Intake::next(bool wait)
{
    std::unique_lock lock(mutex_);
    const auto hasTurn = [&](const Slot* slot) {
        const Stream& stream = streams_[slot->stream];
        return !stream.isLive || stream.underWay < liveFramesUnderWay;
    };
    for (;; hasFrame_.wait(lock))
    {
        if (const auto found = std::find_if(waiting_.begin(), waiting_.end(), hasTurn); found != waiting_.end())
        {
            Slot* slot = *found;
            waiting_.erase(found);
            ++streams_[slot->stream].underWay;
            return slot;
        }
        if (!wait || (isClosed_ && waiting_.empty()))
            return nullptr;
    }
}

void Intake::recycle(Slot& slot)
{
    const std::lock_guard lock(mutex_);
    Stream& own = streams_[slot.stream];
    --own.underWay;
    own.free.push_back(&slot);
    // A live stream has more slots than it can fill, so its reader never waits.
    (own.isLive ? hasFrame_ : own.hasRoom).notify_one();
}

void Intake::close()
{
    const std::lock_guard lock(mutex_);
    isClosed_ = true;
    wakeAll();
}

void Intake::cancel()
{
    const std::lock_guard lock(mutex_);
    isClosed_ = true;
    waiting_.clear();
    wakeAll();
}

void Intake::wakeAll()
{
    hasFrame_.notify_one();
    for (Stream& stream : streams_)
        stream.hasRoom.notify_one();
}

} // namespace cv::oclnet::tasks
