// How each value lies in memory, and where. Both follow from what reads and writes it, not from its rank.
#pragma once

#include "opencl/family.hpp"

namespace cv::oclnet::opencl {

struct Layouts
{
    std::vector<int> axes;    ///< for each value, as Builder takes them
    std::vector<bool> needed; ///< whether a reader needs vectors along that axis
};

/// Tokens and maps both get their channels innermost, whichever axis those are.
Layouts chooseLayouts(const Network& network, const std::vector<Fusion>& fusions);

/// Tells the builder where values should be written so that the outputs, concatenations, reshapes and transposes that
/// follow find them in place. `outputs` are the caller's arrays.
void chooseDestinations(Builder& builder, const Layouts& layouts, const std::vector<View>& outputs);

} // namespace cv::oclnet::opencl
