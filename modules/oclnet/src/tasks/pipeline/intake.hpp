// Where the frames of all streams wait for their upload, and where their memory comes from.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <opencv2/oclnet/pipeline.hpp>
#include <optional>

namespace cv::oclnet::tasks {

/// The memory of one frame on its way through a pipeline.
struct Slot
{
    int stream = 0;
    int64 index = 0;
    Mat frame, result;
    UMat deviceFrame, deviceResult;
    UMat snapshot;                  ///< of a result that cannot be downloaded from where it is
    const UMat* outgoing = nullptr; ///< the result or the snapshot
};

/// Each stream has slots of its own, so a fast one cannot starve the others, and a slot's size seldom changes.
class Intake
{
public:
    explicit Intake(const std::vector<FrameStream>& streams);

    /// Lets the streams have enough slots between them to keep batches of this size going.
    void setBatchSize(int size);

    // For a stream's reader.

    /// Waits for a slot to read into. Null once the intake is closed.
    Slot* vacant(int stream);
    /// Queues a frame. That of a live stream takes the place of one that still waits, whose index is returned.
    std::optional<int64> admit(Slot& slot);
    /// Says that one stream has no more frames.
    void end();

    /// The oldest frame whose turn has come. Null if there is none, which with `wait` means that none will come.
    Slot* next(bool wait);
    /// Takes back a slot from next().
    void recycle(Slot& slot);

    /// Ends all streams after the frames that wait.
    void close();
    /// Ends them at once.
    void cancel();

private:
    struct Stream
    {
        bool isLive = false;
        std::deque<Slot> slots;
        std::deque<Slot*> free;
        int underWay = 0; ///< between next() and recycle()
        std::condition_variable hasRoom;
    };

    size_t slotsForEach() const;
    void wakeAll();

    std::mutex mutex_;
    std::vector<Stream> streams_;
    std::deque<Slot*> waiting_;
    std::condition_variable hasFrame_;
    int batchSize_ = 1, openStreams_;
    bool isClosed_ = false;
};

} // namespace cv::oclnet::tasks
