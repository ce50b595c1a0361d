#pragma once

#include "net/task_access.hpp"
#include "runtime/device.hpp"

namespace cv::oclnet::tasks {

/// A task's hold on its net. Copies share the net.
class TaskNet
{
public:
    /// Refuses a null or an empty net.
    explicit TaskNet(Ptr<Net> net);

    const Ptr<Net>& net() const { return net_; }
    TaskAccess& access() const { return *access_; }
    const graph::Graph& graph() const { return access_->graph(); }
    /// For messages.
    std::string name() const { return graph().source.empty() ? "the net" : graph().source; }

    /// Where a task should keep the net's results: on the thread's device, or with null on the host.
    std::shared_ptr<runtime::Device> device() const;

    /// For one frame, without running anything. No `names` stands for the outputs that are not state.
    graph::Schedule lower(Size input, const std::vector<String>& names = {}) const;

    /// Fails with the likely causes of a NaN or an infinity in a result.
    [[noreturn]] void refuseNotFinite(const std::string& result) const;

private:
    Ptr<Net> net_;
    TaskAccess* access_;
};

/// Refuses a vector of frames, and an empty frame.
void requireOneFrame(InputArray frame);

} // namespace cv::oclnet::tasks
