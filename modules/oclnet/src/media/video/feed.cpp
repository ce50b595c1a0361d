#include "media/video/feed.hpp"

#include "base/error.hpp"
#include "media/video/demuxer.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <opencv2/core.hpp>

namespace cv::oclnet::media {

using namespace std::chrono_literals;

/// All that the thread touches, since it may outlive the feed.
class Feed::Worker
{
public:
    explicit Worker(ConnectionParams params) : params_(std::move(params)) {}

    void run()
    {
        std::exception_ptr failure;
        try
        {
            readAll();
        }
        catch (...)
        {
            failure = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        failure_ = failure;
        isOver_ = true;
        changed_.notify_all();
    }

    std::optional<Event> next(const std::function<bool()>& interrupted)
    {
        std::unique_lock lock(mutex_);
        while (!changed_.wait_for(lock, 50ms, [&] { return !events_.empty() || isOver_; }))
            if (interrupted())
                return std::nullopt;
        if (events_.empty() && failure_)
            std::rethrow_exception(std::exchange(failure_, nullptr));
        if (events_.empty())
            return std::nullopt;
        Event event = std::move(events_.front());
        events_.pop_front();
        bytes_ -= bytesOf(event);
        if (bytes_ <= mostBytes_ / 2)
            changed_.notify_all();
        return event;
    }

    /// Whether the thread has ended. One that is looking up a host's name cannot be made to.
    bool stop()
    {
        std::unique_lock lock(mutex_);
        isStopped_ = true;
        changed_.notify_all();
        return changed_.wait_for(lock, 500ms, [&] { return isOver_; });
    }

private:
    static size_t bytesOf(const Event& event)
    {
        constexpr size_t overhead = 4096;
        return overhead + (event.packet ? event.packet->data->size : 0);
    }

    void push(Event event)
    {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return bytes_ < mostBytes_ || isStopped_; });
        bytes_ += bytesOf(event);
        events_.push_back(std::move(event));
        changed_.notify_all();
    }

    void note(const std::string& words) { push({{}, params_.address.name + ": " + words}); }

    std::unique_ptr<Demuxer> connect()
    {
        // The last try gets a moment, even if it starts at the end of the time.
        const auto stop = [this] {
            return isStopped_ || (outage_ && secondsSince(*outage_) > params_.reconnectSeconds + 1);
        };
        return std::make_unique<Demuxer>(params_, stop, end_);
    }

    void readConnection(Demuxer& demuxer)
    {
        while (!isStopped_)
        {
            std::optional<Packet> packet = demuxer.read();
            if (!packet)
                return;
            if (outage_ && packet->isVideo())
            {
                note("is back");
                outage_.reset();
            }
            end_ = demuxer.end() ? demuxer.end() : end_;
            push({std::move(packet), "", false, demuxer.takeMissing()});
        }
    }

    void readAll()
    {
        std::unique_ptr<Demuxer> demuxer = connect();
        const bool isLive = demuxer->contents()->isLive;
        if (isLive)
        {
            const std::lock_guard lock(mutex_);
            mostBytes_ = mostLiveBytes;
        }
        for (double pause = 0; !isStopped_;)
        {
            std::optional<std::string> breach;
            try
            {
                demuxer = demuxer ? std::move(demuxer) : connect();
                if (isLive && !demuxer->contents()->isLive)
                    return note("is over, and has become a recording");
                readConnection(*demuxer);
            }
            catch (const Exception& error)
            {
                breach = error.err;
            }
            if (demuxer)
                push({{}, "", true, demuxer->takeMissing()});
            demuxer.reset();
            if (!isLive || !end_)
                return breach ? refuse(*breach) : void();
            pause = awaitNextTry(breach.value_or("the connection was closed"), pause);
        }
    }

    /// Returns how long it has paused, or fails if the time is up.
    double awaitNextTry(const std::string& cause, double lastPause)
    {
        constexpr double firstPause = 0.01, secondPause = 0.25, longestPause = 5;
        const bool isNew = !outage_;
        if (isNew)
            outage_ = Clock::now();
        const double left = params_.reconnectSeconds - secondsSince(*outage_);
        if (left <= 0)
            fail(isNew ? cause : text("has not come back in ", params_.reconnectSeconds, " s"));
        if (isNew)
            note(text(cause, "; trying again for ", params_.reconnectSeconds, " s"));

        const double pause = isNew ? firstPause : std::clamp(2 * lastPause, secondPause, longestPause);
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::duration<double>(std::min(pause, left)),
                          [&] { return isStopped_.load(); });
        return pause;
    }

    /// What a camera sends while a model loads.
    static constexpr size_t mostLiveBytes = 1 << 25;

    // These belong to the thread.
    ConnectionParams params_;
    std::optional<Demuxer::End> end_;
    std::optional<Clock::time_point> outage_; ///< since when no frame has come, after a breach

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Event> events_;
    size_t bytes_ = 0, mostBytes_ = 1 << 20;
    std::atomic<bool> isStopped_ = false;
    bool isOver_ = false;
    std::exception_ptr failure_;
};

Feed::Feed(ConnectionParams params)
    : worker_(std::make_shared<Worker>(std::move(params))), thread_([worker = worker_] { worker->run(); })
{
}

Feed::~Feed()
{
    if (worker_->stop())
        thread_.join();
    else
        thread_.detach();
}

std::optional<Feed::Event> Feed::next(const std::function<bool()>& interrupted)
{
    return worker_->next(interrupted);
}

} // namespace cv::oclnet::media
