#include "runtime/fault_flag.hpp"

#include "runtime/counters.hpp"

namespace cv::oclnet::runtime {
namespace {

constexpr int mostReadings = 64, callsBetweenReadings = 16;

bool isDone(cl_event event)
{
    cl_int state = CL_QUEUED;
    runtime::check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, nullptr),
                   "clGetEventInfo");
    return state <= CL_COMPLETE;
}

} // namespace

Fault FaultFlag::begin(const std::shared_ptr<Device>& device)
{
    if (device != device_ && !isReported_ && check(true) != Fault::None)
        return known_;
    if (isReported_ || device != device_)
    {
        abandonReadings();
        device_ = nullptr;
        if (const int none = 0; device)
        {
            buffer_ = Buffer(*device, sizeof(none), &none);
            pinned_.release();
            TransferQueue(device).createPinned(pinned_, 2, std::array{1, mostReadings}.data(), CV_32S);
        }
        device_ = device;
        known_ = Fault::None;
        unreadCalls_ = 0;
        wasRead_ = isReported_ = false;
    }
    if (device && queue_.get() != device->queue())
    {
        runtime::check(clRetainCommandQueue(device->queue()), "clRetainCommandQueue");
        queue_.reset(device->queue());
    }
    ++unreadCalls_;
    return collect(false);
}

void FaultFlag::end()
{
    // What goes wrong mostly does so from the first frame on.
    if (device_ && (!wasRead_ || unreadCalls_ >= callsBetweenReadings) && readings_.empty())
        startReading();
}

Fault FaultFlag::check(bool wait)
{
    if (readings_.size() == mostReadings)
        collect(wait);
    if (device_ && unreadCalls_ > 0 && readings_.size() < mostReadings)
        startReading();
    return collect(wait);
}

void FaultFlag::startReading()
{
    lastRead_.reset();
    int* const value = pinned_.ptr<int>() + started_;
    Reading& reading = readings_.emplace_back(Reading{nullptr, value});
    cl_event done = nullptr;
    const cl_int status =
        clEnqueueReadBuffer(queue_.get(), buffer(), CL_FALSE, 0, sizeof(int), value, 0, nullptr, &done);
    reading.done.reset(done);
    if (status != CL_SUCCESS)
        readings_.pop_back();
    runtime::check(status, "clEnqueueReadBuffer");
    ++counters().hostTransfers;
    started_ = (started_ + 1) % mostReadings;
    unreadCalls_ = 0;
    wasRead_ = true;
    runtime::check(clFlush(queue_.get()), "clFlush");
}

Fault FaultFlag::collect(bool wait)
{
    while (!readings_.empty() && (wait || isDone(readings_.front().done.get())))
    {
        cl_event done = readings_.front().done.get();
        const cl_int status = clWaitForEvents(1, &done);
        if (status != CL_SUCCESS)
            abandonReadings();
        runtime::check(status, "checking a result");
        raise(static_cast<Fault>(*readings_.front().value));
        lastRead_ = std::move(readings_.front().done);
        readings_.pop_front();
    }
    isReported_ = known_ != Fault::None;
    return known_;
}

/// The device must be done with the pinned memory before that goes.
void FaultFlag::abandonReadings() noexcept
{
    for (const Reading& reading : readings_)
    {
        cl_event done = reading.done.get();
        clWaitForEvents(1, &done);
    }
    readings_.clear();
}

} // namespace cv::oclnet::runtime
