// A plan before it touches the device: what memory it needs and what it launches.
#pragma once

#include "graph/profile.hpp"
#include "opencl/view.hpp"
#include "runtime/kernel.hpp"

#include <functional>
#include <set>
#include <variant>

namespace cv::oclnet::opencl {

struct Storage
{
    enum class Kind
    {
        Arena,
        Constant,
        Input, ///< the caller's array, dense
        Output
    };

    Kind kind = Kind::Arena;
    ElementType type = ElementType::Float;
    size_t bytes = 0;
    int firstUse = -1, lastUse = -1; ///< launches; -1 if it is never used

    std::function<Mat()> content; ///< a constant's, made only if no plan has it yet
    std::string key;              ///< under which plans share a constant; empty if they do not
};

/// A storage as a kernel's argument: its buffer and, unless it is a whole constant, an offset as a second argument.
struct MemoryArgument
{
    StorageId storage = -1; ///< -1 for a null buffer
    std::optional<int> offset;
    ElementType type = ElementType::Float; ///< of the elements that the offset counts
    StorageId nullIfWith = -1;             ///< the buffer is passed as null if it also holds this storage
};

/// Any other argument, as its bytes.
using Argument = std::variant<MemoryArgument, std::string>;

/// Work that the host does between two launches, on copies of dense float tensors.
using HostFunction = std::function<void(const std::vector<std::vector<float>>& inputs, std::vector<float>& output)>;

/// What a launch is as a layer of a chain: see chain/phases.hpp.
struct ChainedWork
{
    int kind = 0;
    int parts = 0;          ///< each for one warp
    int steps = 0;          ///< of a part
    bool sliceable = false; ///< whether warps can share a part's steps
    double stepCost = 1;    ///< beside that of a product
    std::vector<StorageId> read;
    StorageId written = -1;

    int phase = 0, partsATile = 1, sliceShift = 0;
};

struct Launch
{
    runtime::ProgramSpec program;
    std::string kernel;
    runtime::WorkSize size;
    std::vector<Argument> arguments;
    graph::StepProfile profile;
    bool isTiledProduct = false; ///< the launch of a product family's own kernel, which another tile could replace
    std::string programName;     ///< as in Candidate::programs, if the planner may do without the program
    std::optional<ChainedWork> chained;
    /// The kernel takes only its buffers one by one, and then one struct with the offsets and all else, in their order.
    bool joinsNumbers = false;

    HostFunction onHost;         ///< instead of a kernel
    std::vector<View> hostViews; ///< its inputs, then its output
};

std::set<StorageId> storagesOf(const Launch& launch);

struct Blueprint
{
    std::vector<Storage> storages;
    std::vector<Launch> launches;
    std::vector<View> inputs, outputs;
};

} // namespace cv::oclnet::opencl
