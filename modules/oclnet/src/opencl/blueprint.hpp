// A plan before it touches the device: what memory it needs and what it launches.
#pragma once

#include "graph/profile.hpp"
#include "opencl/view.hpp"
#include "runtime/kernel.hpp"

#include <functional>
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
    StorageId nullIfWith = -1; ///< the buffer is passed as null if it also holds this storage
};

/// Any other argument, as its bytes.
using Argument = std::variant<MemoryArgument, std::string>;

/// Work that the host does between two launches, on copies of dense float tensors.
using HostFunction = std::function<void(const std::vector<std::vector<float>>& inputs, std::vector<float>& output)>;

struct Launch
{
    runtime::ProgramSpec program;
    std::string kernel;
    runtime::WorkSize size;
    std::vector<Argument> arguments;
    graph::StepProfile profile;
    std::string programName; ///< as in Candidate::programs, if the planner may do without the program

    HostFunction onHost;         ///< instead of a kernel
    std::vector<View> hostViews; ///< its inputs, then its output
};

struct Blueprint
{
    std::vector<Storage> storages;
    std::vector<Launch> launches;
    std::vector<View> inputs, outputs;
};

} // namespace cv::oclnet::opencl
