// What the tasks want to know about their net, beyond its public face.
#pragma once

#include "net/net_impl.hpp"

namespace cv::oclnet::tasks {

/// Refuses a null or an empty net.
std::shared_ptr<net::NetImpl> implementationOf(const Ptr<Net>& net);

/// Where a task should keep the net's results: on the thread's device, or with null on the host.
std::shared_ptr<runtime::Device> deviceFor(const Net& net);

/// Refuses a vector of frames.
void requireOneFrame(InputArray frame);

/// The nodes that computed a value's elements, past those that only move them about. In the order of concatenation.
std::vector<const graph::Node*> originsOf(const graph::Graph& graph, graph::ValueId value);

bool isSigmoid(const graph::Node* node);

} // namespace cv::oclnet::tasks
