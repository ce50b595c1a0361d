// The operations of random graphs as naive loops in double precision, written from the definitions in graph/ops.hpp.
#pragma once

#include "support/reference.hpp"

namespace cv::oclnet::test::reference {

/// The outputs of a node. Knows the operations and attributes that random graphs have, and takes them to be valid.
std::vector<Array> evaluate(const graph::Op& op, const std::vector<Array>& inputs);

} // namespace cv::oclnet::test::reference
