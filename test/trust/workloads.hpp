// One small job for each way into the library, so that every promise is held against all of them.
#pragma once

#include "net/tensors.hpp"
#include "runtime/device.hpp"
#include "support/environment.hpp"

#include <atomic>
#include <future>

namespace cv::oclnet::test {

/// Turns a BGR frame of at least 8x8 into a result, with whatever it keeps from call to call.
using Worker = std::function<void(InputArray frame, OutputArray result)>;

struct Workload
{
    std::string name;
    std::function<Worker()> start;
};

const std::vector<Workload>& workloads();

inline void PrintTo(const Workload& workload, std::ostream* stream) // NOLINT(readability-identifier-naming)
{
    *stream << workload.name;
}

/// Convolutions of three kinds, a residual, pooling and resizing, from three channels to three, at any size.
Ptr<Net> smallNet(int backend = BACKEND_OPENCL, int precision = PRECISION_FP32);

inline Mat randomFrame(int seed, Size size = {24, 16})
{
    return randomMat({size.height, size.width}, seed, CV_8UC3, 0, 256);
}

/// A copy that the host can read.
Mat valuesOf(InputArray array);
/// What a new worker gives for a frame on the device.
Mat expectedOf(const Workload& workload, const Mat& frame);
/// Of the same shape and type, and equal bit for bit.
testing::AssertionResult identical(InputArray actual, const Mat& expected);

/// `brief`, or `thorough` if OCLNET_TEST_LONG is set.
template <class Amount>
Amount amount(Amount brief, Amount thorough)
{
    return std::getenv("OCLNET_TEST_LONG") ? thorough : brief;
}

/// A second context on the thread's device. Nothing is built there yet.
ocl::OpenCLExecutionContext newContext();

/// Runs `body` on a thread that is bound to `execution`. What the library keeps for that thread goes when it ends.
std::future<void> onThread(const ocl::OpenCLExecutionContext& execution, std::function<void()> body);

/// Has OpenCV reuse released buffers of the thread's context while it lives, as it does on Intel's devices, or not.
class Pooling
{
public:
    explicit Pooling(bool enabled);
    ~Pooling();
    Pooling(const Pooling&) = delete;
    Pooling& operator=(const Pooling&) = delete;

private:
    size_t before_;
};

/// Holds back what is enqueued on the thread's queue from now on, until it is destroyed or half a second has passed.
class Gate
{
public:
    Gate();
    ~Gate() { done_.set_value(); }
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;

    bool isOpen() const { return open_; }

private:
    runtime::Owned<cl_event> event_;
    std::atomic<bool> open_ = false;
    std::promise<void> done_;
    std::future<void> keeper_;
};

#define SKIP_WITHOUT_SPY()                                                                                             \
    if (!spy::isActive())                                                                                              \
    GTEST_SKIP() << "this OpenCL loader takes no layers; ocl-icd does from 2.3 on"

} // namespace cv::oclnet::test
