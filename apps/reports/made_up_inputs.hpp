#pragma once

#include "net/net_impl.hpp"
#include "reports/size_options.hpp"

namespace cv::oclnet::app {

/// The shapes that the model declares, changed by the options, for the inputs that have no value and are not state.
/// Says what it takes for a size that neither gives.
std::vector<graph::Shape> inputShapes(const net::NetImpl& net, const SizeOptions& options);

struct Inputs
{
    std::vector<graph::Shape> shapes;
    std::vector<Mat> blobs;
};

/// Seeded floats in [0, 1), and zeros for integers.
Inputs randomInputs(const net::NetImpl& net, const SizeOptions& options);

} // namespace cv::oclnet::app
