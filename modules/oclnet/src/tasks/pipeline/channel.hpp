#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace cv::oclnet::tasks {

/// A queue from one thread to another.
template <class Item>
class Channel
{
public:
    void push(Item item)
    {
        change([&] { items_.push_back(std::move(item)); });
    }

    /// Waits for an item. None means that no more will come.
    std::optional<Item> pop()
    {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !items_.empty() || closed_ || cancelled_; });
        return cancelled_ ? std::nullopt : takeFirst();
    }

    /// An item if one is waiting.
    std::optional<Item> poll()
    {
        const std::lock_guard lock(mutex_);
        return cancelled_ ? std::nullopt : takeFirst();
    }

    /// Ends the channel after the items that wait.
    void close()
    {
        change([&] { closed_ = true; });
    }

    /// Ends the channel at once.
    void cancel()
    {
        change([&] { cancelled_ = true; });
    }

private:
    template <class Change>
    void change(const Change& body)
    {
        {
            const std::lock_guard lock(mutex_);
            body();
        }
        changed_.notify_all();
    }

    std::optional<Item> takeFirst()
    {
        if (items_.empty())
            return std::nullopt;
        Item item = std::move(items_.front());
        items_.pop_front();
        return item;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Item> items_;
    bool closed_ = false, cancelled_ = false;
};

} // namespace cv::oclnet::tasks
