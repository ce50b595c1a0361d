#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::runtime {

/// Hands one thread's device and queue to the worker threads that it starts.
class ThreadBinding
{
public:
    /// Takes the calling thread's queue. With null, the workers have OpenCL switched off.
    explicit ThreadBinding(const Device* device)
        : execution_(device ? device->execution() : ocl::OpenCLExecutionContext())
    {
    }

    /// Runs a job on a worker.
    template <class Job>
    void run(const Job& job) const
    {
        // The thread must not take a context into its next job, whose setUseOpenCL() would switch that one off.
        using Execution = ocl::OpenCLExecutionContext;
        const std::unique_ptr<Execution, void (*)(Execution*)> unbinder(&Execution::getCurrentRef(),
                                                                        [](Execution* own) { own->release(); });
        if (execution_.empty())
            ocl::setUseOpenCL(false);
        else
            execution_.bind();
        job();
    }

private:
    ocl::OpenCLExecutionContext execution_;
};

} // namespace cv::oclnet::runtime
