// What has to be done with the outputs of a schedule before they are the model's.
#pragma once

#include "graph/schedule.hpp"

namespace cv::oclnet::graph {

struct OutputForm
{
    Shape shape;                     ///< at capacity. If it is empty, the schedule has one number in its place
    DataType type = DataType::Float; ///< in the model
    ByteKind bytes = ByteKind::None; ///< such integers leave the schedule as floats
    int countedAxis = -1;            ///< along which the report tells how many rows there are
};

struct LoweredNet
{
    /// Its outputs are one for each form, and then the *report*, if there is anything to report: floats that hold the
    /// count of each output that has one, and then for each fault whether it has happened.
    Schedule schedule;
    std::vector<OutputForm> forms;
    std::vector<std::string> faults;
};

} // namespace cv::oclnet::graph
