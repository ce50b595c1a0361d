#pragma once

#include "graph/ops.hpp"
#include "import/saved/record.hpp"

namespace cv::oclnet::importers::saved {

/// The key "op", with the operation's name, and a key for each of its settings.
void opFields(Record& record, graph::Op& op);

} // namespace cv::oclnet::importers::saved
