#pragma once

#include "cpu/engine.hpp"
#include "graph/lowering.hpp"
#include "opencl/engine.hpp"

#include <map>
#include <mutex>

namespace cv::oclnet::net {

/// What a net shares with its clones: the graph, and its weights as each back end packs them. Any thread may use it.
class Model
{
public:
    explicit Model(std::shared_ptr<const graph::Graph> graph) : lowering_(std::move(graph)) {}

    const graph::Lowering& lowering() const { return lowering_; }

    /// Each gives an engine with an arena of its own.
    cpu::Engine cpuEngine() const { return cpu_.fork(); }
    opencl::Engine openClEngine(const std::shared_ptr<runtime::Device>& device)
    {
        const std::lock_guard lock(mutex_);
        return openCl_.try_emplace(device.get(), device).first->second.fork();
    }

private:
    graph::Lowering lowering_;
    // These engines never run. They hold the packed weights for their forks.
    cpu::Engine cpu_;
    std::map<const runtime::Device*, opencl::Engine> openCl_;
    std::mutex mutex_;
};

} // namespace cv::oclnet::net
