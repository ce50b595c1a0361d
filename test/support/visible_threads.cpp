// ThreadSanitizer cannot see how OpenCV's thread pool orders its work, and would report every parallel loop. Under it,
// the loops run on plain threads.
#if defined(__SANITIZE_THREAD__)
#define OCLNET_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define OCLNET_THREAD_SANITIZER
#endif
#endif

#ifdef OCLNET_THREAD_SANITIZER
#include <future>
#include <opencv2/core.hpp>
#include <opencv2/core/parallel/parallel_backend.hpp>

namespace {

class TwoThreads final : public cv::parallel::ParallelForAPI
{
public:
    void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override
    {
        const auto second = std::async(std::launch::async, [&] {
            number() = 1;
            body(tasks / 2, tasks, data);
        });
        body(0, tasks / 2, data);
    }

    int getThreadNum() const override { return number(); }
    int getNumThreads() const override { return 2; }
    int setNumThreads(int /*count*/) override { return 2; }
    const char* getName() const override { return "two threads"; }

private:
    static int& number()
    {
        thread_local int own = 0;
        return own;
    }
};

[[maybe_unused]] const bool installed = (cv::parallel::setParallelForBackend(std::make_shared<TwoThreads>()), true);

} // namespace
#endif
