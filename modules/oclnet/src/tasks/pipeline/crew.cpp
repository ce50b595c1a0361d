#include "tasks/pipeline/crew.hpp"

#include "tasks/pipeline/channel.hpp"

#include <deque>
#include <thread>
#include <utility>
#include <vector>
#ifndef _WIN32
#include <pthread.h>
#endif

namespace cv::oclnet::tasks {

struct Crew::Threads
{
    struct Member
    {
        Channel<std::packaged_task<void()>> jobs;
        std::thread thread{[this] {
            while (std::optional<std::packaged_task<void()>> job = jobs.pop())
                (*job)();
        }};

        ~Member()
        {
            jobs.close();
            thread.join();
        }
    };

    std::deque<Member> members;
};

namespace {

constexpr size_t mostIdleCrews = 8;

struct IdleCrews
{
    std::mutex mutex;
    std::vector<std::unique_ptr<Crew::Threads>> crews;
};

/// Never destroyed: a thread that ends releases kernels, and when static objects go, the driver may be gone already.
IdleCrews& idleCrews()
{
    static IdleCrews* idle = [] {
#ifndef _WIN32
        pthread_atfork(nullptr, nullptr, [] { idle = new IdleCrews; }); // a child has none of the threads
#endif
        return new IdleCrews;
    }();
    return *idle;
}

} // namespace

Crew::Crew()
{
    IdleCrews& idle = idleCrews();
    const std::lock_guard lock(idle.mutex);
    if (idle.crews.empty())
        idle.crews.push_back(std::make_unique<Threads>());
    threads_ = std::move(idle.crews.back());
    idle.crews.pop_back();
}

Crew::~Crew()
{
    IdleCrews& idle = idleCrews();
    const std::lock_guard lock(idle.mutex);
    if (idle.crews.size() < mostIdleCrews)
        idle.crews.push_back(std::move(threads_));
}

std::future<void> Crew::start(size_t member, std::function<void()> job)
{
    // What the job holds goes before its future is ready.
    std::packaged_task<void()> task([job = std::move(job)]() mutable { std::exchange(job, nullptr)(); });
    std::future<void> done = task.get_future();
    while (threads_->members.size() <= member)
        threads_->members.emplace_back();
    threads_->members[member].jobs.push(std::move(task));
    return done;
}

} // namespace cv::oclnet::tasks
