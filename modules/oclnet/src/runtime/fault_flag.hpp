#pragma once

#include "runtime/buffer.hpp"
#include "runtime/transfer_queue.hpp"

#include <deque>

namespace cv::oclnet::runtime {

/// What may be wrong with a result. Kernels use the same numbers.
enum class Fault
{
    None = 0,
    NotFinite = 1,
    OutOfRange = 2
};

/// A word on the device that kernels set when a result is wrong, and that the host learns of without waiting.
/// One thread at a time may use it.
class FaultFlag
{
public:
    FaultFlag() = default;
    FaultFlag(const FaultFlag&) = delete;
    FaultFlag& operator=(const FaultFlag&) = delete;
    ~FaultFlag() { abandonReadings(); }

    /// At the start of a call. Forgets a fault that has been reported, and then is as check() without a reading.
    Fault begin(const std::shared_ptr<Device>& device);
    /// For the call's kernels, or on the host for its loops.
    cl_mem buffer() const { return buffer_.handle(); }
    void raise(Fault fault) { known_ = std::max(known_, fault); }
    /// At the end of a call that does not wait: starts a reading now and then, since each costs the device some time.
    void end();

    /// Starts a reading if there have been calls since the last. Gives what is known, which counts as reported.
    Fault check(bool wait);

private:
    struct Reading
    {
        Owned<cl_event> done;
        const int* value;
    };

    void startReading();
    Fault collect(bool wait);
    void abandonReadings() noexcept;

    std::shared_ptr<Device> device_;
    Buffer buffer_;
    Owned<cl_command_queue> queue_; ///< of the latest call
    Mat pinned_;                    ///< a place for each reading
    std::deque<Reading> readings_;
    Owned<cl_event> lastRead_; ///< kept until the next reading, so that the number of events is steady
    int started_ = 0, unreadCalls_ = 0;
    bool wasRead_ = false, isReported_ = false;
    Fault known_ = Fault::None;
};

} // namespace cv::oclnet::runtime
