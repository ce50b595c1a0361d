// What the command and the Python package tell of a net, as text.
#pragma once

#include "reports/made_up_inputs.hpp"

#include <iostream>

namespace cv::oclnet::app {

/// Its inputs and outputs, its settings for frames, and its steps.
void inspect(const std::shared_ptr<net::NetImpl>& net, const SizeOptions& size, std::ostream& out);

/// Tunes a net that is on the thread's device, and prints each layer's winner.
void tune(net::NetImpl& net, const SizeOptions& size, bool exhaustive, std::ostream& out);

/// What `oclnet verify` does with a graph that was lowered with fusion and without. Prints each error that it measures,
/// and fails at the first that is over its bound. Returns that of the whole net.
double verify(graph::Schedule fused, graph::Schedule unfused, std::vector<Mat> inputs, int precision,
              std::ostream& log = std::cout);

/// The same for a net on OpenCL, in its own precision.
double verify(net::NetImpl& net, const std::vector<Mat>& blobs, std::ostream& log);

} // namespace cv::oclnet::app
