// From the shapes of a detector's outputs to its heads.
#pragma once

#include "graph/graph.hpp"
#include "tasks/detect/head.hpp"

namespace cv::oclnet::tasks {

/// What one run of a detector's net gave.
struct NetOutputs
{
    const graph::Graph& graph;
    int pictures = 1;
    Size input;
    std::vector<graph::Shape> shapes; ///< of the graph's outputs
};

struct Heads
{
    std::vector<Head> list;
    int classes = 0; ///< 0 if the outputs do not tell
    bool firstIsBackground = false;
};

/// One of DetectorLayout. Fails, asking for the layout, if the model leaves a doubt.
int tellLayout(const NetOutputs& outputs);

/// Fails if the outputs do not fit the layout.
Heads headsOf(const NetOutputs& outputs, int layout);

} // namespace cv::oclnet::tasks
