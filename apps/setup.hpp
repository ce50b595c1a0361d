// From the options that all subcommands share to a device, a net and its inputs.
#pragma once

#include "commands.hpp"
#include "reports/made_up_inputs.hpp"
#include "stopwatch.hpp"

#include <opencv2/oclnet/frame_task.hpp>

namespace cv::oclnet::app {

/// Selects the OpenCL device, or switches OpenCL off if the back end has no use for it.
void openDevice(const ModelOptions& options);

enum class MissingWeights
{
    Refuse,
    Invent ///< and say so
};

struct LoadedNet
{
    std::shared_ptr<net::NetImpl> net;
    bool inventedWeights = false;
};

LoadedNet loadNet(const ModelOptions& options, MissingWeights missing);

/// The back end, the precisions, the values and the state. loadNet() does this itself.
void applyModelOptions(const ModelOptions& options, Net& net);

/// For the subcommands that examine a device's kernels: opens the device, loads the net and announces both.
std::shared_ptr<net::NetImpl> loadOnOpenCl(ModelOptions options);

/// Sets what the options give. For a task, all else is left to the model.
void applyInputOptions(const InputOptions& options, Net& net);
void applyInputOptions(const InputOptions& options, FrameTask& task);

/// For the subcommands that take frames: opens the device, loads the net and announces the target.
Ptr<Net> loadForFrames(const ModelOptions& model);

/// Where and how a net runs.
struct RunsOn
{
    std::string backend, device, precision;
};

/// Says on standard error what it returns.
RunsOn announceTarget(const Net& net);

/// From a .npy file for each input, or for each of inputShapes(), or random ones if there is no file.
Inputs readInputs(const net::NetImpl& net, const std::vector<std::string>& files, const SizeOptions& options);

} // namespace cv::oclnet::app
