#pragma once

#include "net/net_impl.hpp"

#include <iostream>

namespace cv::oclnet::app {

/// What `oclnet verify` does with a graph that was lowered with fusion and without. Prints each error that it measures,
/// and fails at the first that is over its bound. Returns that of the whole net.
double verify(graph::Schedule fused, graph::Schedule unfused, std::vector<Mat> inputs, bool half,
              std::ostream& log = std::cout);

/// The same for a net on OpenCL, in its own precision.
double verify(net::NetImpl& net, const std::vector<Mat>& blobs, std::ostream& log);

} // namespace cv::oclnet::app
