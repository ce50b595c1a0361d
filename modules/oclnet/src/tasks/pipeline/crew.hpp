#pragma once

#include <functional>
#include <future>
#include <memory>

namespace cv::oclnet::tasks {

/// The threads of one run of a pipeline. They are kept for later runs, since OpenCV and some drivers never free what
/// they hold for a thread.
class Crew
{
public:
    Crew();
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    /// Its jobs must have ended.
    ~Crew();

    /// The same member of a crew is the same thread in each run. The crew grows to have that member.
    std::future<void> start(size_t member, std::function<void()> job);

    struct Threads;

private:
    std::unique_ptr<Threads> threads_;
};

} // namespace cv::oclnet::tasks
