#pragma once

#include "media/video/connection.hpp"
#include "media/video/contents.hpp"

#include <thread>

namespace cv::oclnet::media {

/// An input's packets, which a thread reads ahead. So a camera's frames are timed as they come, whatever the reader is
/// doing, and no wait in the system holds up Ctrl-C. A live input that breaks off is opened again.
class Feed
{
public:
    /// One of a packet, a note, and the end of a connection. Or nothing but `missing`.
    struct Event
    {
        std::optional<Packet> packet;
        std::string note;
        bool endsConnection = false;
        int64_t missing = 0; ///< frames, before it
    };

    explicit Feed(ConnectionParams params);
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    ~Feed();

    /// None at the end, or if `interrupted` says so while it waits. After the events before a failure, it throws that.
    std::optional<Event> next(const std::function<bool()>& interrupted);

private:
    class Worker;
    std::shared_ptr<Worker> worker_;
    std::thread thread_;
};

} // namespace cv::oclnet::media
