// The OpenCL path: turns a schedule into launches whose arguments are already set.
#pragma once

#include "graph/profile.hpp"
#include "graph/schedule.hpp"
#include "opencl/architecture.hpp"
#include "runtime/device.hpp"

#include <functional>
#include <opencv2/core.hpp>

namespace cv::oclnet::opencl {

/// Which kernels a plan picks from. Anything but Native is for tests, which check every family on every device.
enum class KernelStyle
{
    Native,     ///< the fastest for the device
    Cpu,        ///< vector code without barriers
    Gpu,        ///< portable work-group code
    TensorCores ///< as Gpu, with the tensor-core kernels for half; emulated where the device has none
};

struct Blueprint;
struct Candidate;
struct Fusion;
class Planner;

/// Picks how a fusion is computed.
using Chooser = std::function<Candidate(const Fusion&, const std::vector<Candidate>&)>;

struct PlanOptions
{
    bool half = false; ///< store tensors and weights as half, except where a layer must stay single
    KernelStyle style = KernelStyle::Native;
    Chooser choose; ///< for tests; none for the tuned or else the built-in choice
    /// To plan for in place of the device's own. The style Gpu then uses its matrix unit, untried, or emulates it.
    const Architecture* architecture = nullptr;
    /// For tests, with the style TensorCores: every layer that can runs in a chain. Only Native has chains otherwise.
    bool allChained = false;
    /// With `half` and the style Native: pairs of halves may stand in for a matrix unit.
    bool halfSums = false;
};

struct PlanSummary
{
    std::vector<graph::StepProfile> launches; ///< without times
    size_t weightBytes = 0;                   ///< packed weights and other constants
    size_t arenaBytes = 0;                    ///< intermediate tensors
};

/// A schedule made ready to run.
class Plan
{
public:
    virtual ~Plan() = default;

    /// Enqueues the launches on Device::queue() and returns without waiting. Each array is in the device's context and
    /// holds the elements of its value, as CV_32F or, for integers, CV_32S; it may be a ROI. Outputs are written in
    /// place, and may be the same memory as inputs. With `profile`, waits, and appends an entry for each launch.
    virtual void run(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs,
                     std::vector<graph::StepProfile>* profile = nullptr) = 0;

    /// Fills the intermediate tensors with NaN, so that a check shows what a kernel reads and nothing wrote.
    virtual void poison() = 0;
    /// For checks. From now on each intermediate tensor starts as NaN and lies between two guard zones, and run() waits
    /// for each launch and fails, naming it, if it wrote to one.
    virtual void guard() = 0;

    virtual const PlanSummary& summary() const = 0;
};

/// Makes plans that share packed weights and one arena. One thread at a time may use an engine and its plans.
class Engine
{
public:
    explicit Engine(std::shared_ptr<runtime::Device> device);
    /// An engine for another thread: the same packed weights, and an arena of its own.
    Engine fork() const;

    runtime::Device& device() const;
    std::unique_ptr<Plan> compile(const graph::Schedule& schedule, const PlanOptions& options);
    /// The first half of compile(), and the second, for a blueprint that is drawn by other means.
    Planner plannerFor(const graph::Schedule& schedule, const PlanOptions& options);
    std::unique_ptr<Plan> realize(Blueprint blueprint, const Planner& planner);
    /// The programs that compile() would need. It builds none, and takes no device memory.
    std::vector<runtime::ProgramSpec> programsFor(const graph::Schedule& schedule, const PlanOptions& options);

private:
    struct Impl;
    std::shared_ptr<Impl> impl_;
};

} // namespace cv::oclnet::opencl
