#pragma once

#include "graph/schedule.hpp"

namespace cv::oclnet::cpu {

/// Where the floats of a value lie while a plan runs.
struct Place
{
    enum class Kind
    {
        Arena,
        Constant,
        Input, ///< in the caller's array
        Output ///< in the caller's array
    };
    Kind kind = Kind::Arena;
    size_t index = 0;  ///< an offset in floats, a value, or the number of an input or output
    size_t offset = 0; ///< from there, in floats
};

struct MemoryPlan
{
    std::vector<Place> values;
    std::vector<size_t> workspaces; ///< for each step, an offset in the arena
    std::vector<bool> isView;       ///< for each step: its result lies in its input, so it need not run
    size_t arenaSize = 0;           ///< in floats
};

/// Reshapes, and slices that are runs, lie in their source; parts that are runs lie in their concatenation.
/// Floats are read from the caller's inputs and computed straight into
/// the caller's outputs; integers pass through the arena. `workspaceSizes` has a number of floats for each step.
MemoryPlan placeValues(const graph::Schedule& schedule, const std::vector<size_t>& workspaceSizes);

} // namespace cv::oclnet::cpu
