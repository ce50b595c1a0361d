// Where each input of a net gets its tensor from: the call, a value that was set, or the frame before.
#pragma once

#include "net/arrays.hpp"

namespace cv::oclnet::net {

/// What the user has said about inputs, by their names.
struct InputSettings
{
    std::map<std::string, graph::Tensor> values;
    std::map<std::string, std::string> stateSources; ///< an empty one undoes a pairing by names
};

/// Refuses a name that no input has.
const graph::Input& inputNamed(const graph::Graph& graph, const std::string& name);

/// Numbers as a tensor for the input. A list takes the shape that the input declares, and one number fills it.
graph::Tensor valueFor(const graph::Input& input, graph::Shape shape, const std::vector<double>& numbers);

/// The settings as they work out for a graph.
struct Wiring
{
    struct Source
    {
        graph::Tensor value;     ///< if one was set
        Mat array;               ///< that value, as a plan takes it
        std::string stateOutput; ///< if the input is state

        bool isOpen() const { return !value && stateOutput.empty(); }
    };

    Wiring(const graph::Graph& graph, const InputSettings& settings);

    std::vector<Source> sources;           ///< for each input
    std::vector<size_t> open, states;      ///< the inputs that a call must bring, and those that are state
    std::optional<size_t> frameInput;      ///< the open one that takes pictures
    graph::Shape picture;                  ///< its declared sizes as NCHW, with -1 for a free one
    std::vector<std::string> plainOutputs; ///< those of the graph that are not state
};

} // namespace cv::oclnet::net
