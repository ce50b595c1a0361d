#include "opencl/device_plan.hpp"

#include "base/error.hpp"
#include "opencl/chain/chain.hpp"
#include "opencl/guard_zones.hpp"
#include "runtime/submission.hpp"

#include <chrono>

namespace cv::oclnet::opencl {
namespace {

runtime::Kernel kernelFor(runtime::Device& device, const Launch& launch)
{
    runtime::Kernel kernel(device.programs().get(launch.program), launch.kernel);
    const auto& [x, y, z] = launch.size.local;
    const int wanted = static_cast<int>(x * y * z), limit = wanted > 1 ? kernel.maxWorkGroupSize(device) : 1;
    if (wanted > limit)
        throw GroupTooLarge{launch.kernel, wanted, limit};
    return kernel;
}

class DevicePlan final : public Plan
{
public:
    DevicePlan(Blueprint blueprint, const Target& target, std::shared_ptr<runtime::Device> device,
               ConstantStore& constants, std::shared_ptr<Arena> arena);
    ~DevicePlan() override
    {
        // The newest first: PoCL searches a list for each kernel, from that end.
        while (!kernels_.empty())
            kernels_.pop_back();
    }

    void run(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs,
             std::vector<graph::StepProfile>* profile) override;
    void poison() override { memory_.poison(); }
    void guard() override;
    const PlanSummary& summary() const override { return summary_; }

private:
    void layOut();
    void makeKernels();
    void setArguments(size_t launch);
    void bind(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs);
    /// Any launch, on its own.
    void start(size_t launch, cl_command_queue queue, runtime::Owned<cl_event>* event = nullptr);
    void startAll(cl_command_queue queue);
    void runOnHost(const Launch& launch, cl_command_queue queue);
    void giveHeadStart(cl_command_queue queue);
    void runProfiled(std::vector<graph::StepProfile>& profile);

    std::shared_ptr<runtime::Device> device_;
    Blueprint blueprint_;
    PlanMemory memory_;
    int chainGroups_;
    bool guarded_ = false, argumentsSet_ = false;
    std::vector<std::optional<runtime::Kernel>> kernels_;
    std::vector<std::shared_ptr<Chain>> chains_; ///< for each launch, the one that it is in
    std::set<size_t> externalLaunches_; ///< those that take the caller's arrays, which change from call to call
    std::string joined_;                ///< for setArguments(), which then allocates nothing
    PlanSummary summary_;
};

DevicePlan::DevicePlan(Blueprint blueprint, const Target& target, std::shared_ptr<runtime::Device> device,
                       ConstantStore& constants, std::shared_ptr<Arena> arena)
    : device_(std::move(device)), blueprint_(std::move(blueprint)),
      memory_(blueprint_, *device_, std::move(arena), target.maxBufferBytes),
      chainGroups_(target.emulatedTensorCores ? 1 : target.computeUnits)
{
    device_->programs().prepare(programsOf(blueprint_), [&] { memory_.uploadConstants(constants); });
    for (Storage& storage : blueprint_.storages)
        storage.content = nullptr;
    summary_.weightBytes = memory_.constantBytes();
    layOut();
    makeKernels();
}

void DevicePlan::layOut()
{
    memory_.layOutArena(guarded_);
    summary_.arenaBytes = memory_.arenaBytes();
    chains_.clear();
    for (size_t launch = 0; launch < blueprint_.launches.size(); launch = chains_.size())
    {
        const auto chain = blueprint_.launches[launch].chained
                               ? std::make_shared<Chain>(blueprint_, memory_, *device_, launch, chainGroups_)
                               : nullptr;
        chains_.resize(chain ? chain->end() : launch + 1, chain);
    }
}

void DevicePlan::makeKernels()
{
    for (size_t index = 0; index < blueprint_.launches.size(); ++index)
    {
        const Launch& launch = blueprint_.launches[index];
        std::optional<runtime::Kernel>& kernel = kernels_.emplace_back();
        if (!launch.onHost)
            kernel =
                withPlace(text("layer \"", launch.profile.layer, '"'), [&] { return kernelFor(*device_, launch); });

        graph::StepProfile& profile = summary_.launches.emplace_back(launch.profile);
        for (const Argument& argument : launch.arguments)
        {
            const auto* memory = std::get_if<MemoryArgument>(&argument);
            const Storage::Kind kind =
                memory && memory->storage >= 0 ? blueprint_.storages[memory->storage].kind : Storage::Kind::Arena;
            if (kind == Storage::Kind::Constant)
                profile.bytes += static_cast<double>(memory_[memory->storage].bytes);
            else if (kind != Storage::Kind::Arena)
                externalLaunches_.insert(index);
        }
    }
}

void DevicePlan::setArguments(size_t launch)
{
    if (chains_[launch] || !kernels_[launch])
        return;
    runtime::Kernel& kernel = *kernels_[launch];
    int index = 0;
    joined_.clear();
    const auto setNumbers = [&](const void* bytes, size_t size) {
        if (blueprint_.launches[launch].joinsNumbers)
            joined_.append(static_cast<const char*>(bytes), size);
        else
            kernel.setArgument(index++, bytes, size);
    };
    for (const Argument& argument : blueprint_.launches[launch].arguments)
    {
        if (const auto* bytes = std::get_if<std::string>(&argument))
        {
            setNumbers(bytes->data(), bytes->size());
            continue;
        }
        const auto& memory = std::get<MemoryArgument>(argument);
        const auto bufferOf = [&](StorageId storage) { return storage < 0 ? nullptr : memory_[storage].buffer; };
        cl_mem buffer = bufferOf(memory.storage) == bufferOf(memory.nullIfWith) ? nullptr : bufferOf(memory.storage);
        kernel.setArgument(index++, &buffer, sizeof(void*));
        if (memory.offset)
        {
            const size_t start = memory_[memory.storage].byteOffset / bytesOf(memory.type);
            const int offset = static_cast<int>(start) + *memory.offset;
            setNumbers(&offset, sizeof(offset));
        }
    }
    if (!joined_.empty())
        kernel.setArgument(index, joined_.data(), joined_.size());
}

void DevicePlan::bind(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs)
{
    if (memory_.bind(inputs, outputs))
        argumentsSet_ = false;
    if (argumentsSet_)
        for (const size_t launch : externalLaunches_)
            setArguments(launch);
    else
        for (size_t launch = 0; launch < kernels_.size(); ++launch)
            setArguments(launch);
    argumentsSet_ = true;
}

void DevicePlan::runOnHost(const Launch& launch, cl_command_queue queue)
{
    const auto byteOffset = [&](const View& view) {
        return memory_[view.storage].byteOffset + view.offset * sizeof(float);
    };
    std::vector<std::vector<float>> inputs;
    for (auto view = launch.hostViews.begin(); view + 1 != launch.hostViews.end(); ++view)
    {
        std::vector<float>& values = inputs.emplace_back(graph::elementCount(view->shape));
        runtime::readBuffer(queue, memory_[view->storage].buffer, byteOffset(*view), values.size() * sizeof(float),
                            values.data());
    }
    const View& view = launch.hostViews.back();
    std::vector<float> output(graph::elementCount(view.shape));
    launch.onHost(inputs, output);
    runtime::writeBuffer(queue, memory_[view.storage].buffer, byteOffset(view), output.size() * sizeof(float),
                         output.data());
}

void DevicePlan::start(size_t launch, cl_command_queue queue, runtime::Owned<cl_event>* event)
{
    if (chains_[launch])
        chains_[launch]->enqueue(*kernels_[launch], memory_, launch, launch + 1, queue, event);
    else if (kernels_[launch])
        kernels_[launch]->enqueue(queue, blueprint_.launches[launch].size, event);
    else
        runOnHost(blueprint_.launches[launch], queue);
}

void DevicePlan::startAll(cl_command_queue queue)
{
    for (size_t launch = 0, end = 0; launch < kernels_.size(); launch = end)
    {
        Chain* chain = chains_[launch].get();
        end = chain ? chain->end() : launch + 1;
        if (chain)
            chain->enqueue(*kernels_[launch], memory_, launch, end, queue, nullptr);
        else
            start(launch, queue);
    }
}

/// A GPU that waits for the host counts part of that wait as a launch's time, so it is kept busy while they are
/// enqueued.
void DevicePlan::giveHeadStart(cl_command_queue queue)
{
    if (device_->facts().isCpu)
        return;
    constexpr int turnsALaunch = 10000; // some 20 microseconds
    cl_mem unused = nullptr;
    runtime::Kernel::shared(*device_, runtime::ProgramSpec("ops/idle.cl"), "idle")
        .set(unused, turnsALaunch * std::min(static_cast<int>(kernels_.size()) + 1, 1000))
        .enqueue(queue, {});
}

void DevicePlan::runProfiled(std::vector<graph::StepProfile>& profile)
{
    cl_command_queue queue = memory_.arena().profilingQueue(*device_);
    memory_.arena().moveTo(queue);
    giveHeadStart(queue);
    std::vector<graph::StepProfile> measured = summary_.launches;
    std::vector<runtime::Owned<cl_event>> events(kernels_.size());
    for (size_t launch = 0; launch < kernels_.size(); ++launch)
    {
        if (!kernels_[launch])
            runtime::check(clFinish(queue), "clFinish");
        const auto before = std::chrono::steady_clock::now();
        start(launch, queue, &events[launch]);
        measured[launch].milliseconds =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - before).count();
    }
    memory_.arena().moveTo(device_->queue());
    for (size_t launch = 0; launch < events.size(); ++launch)
        if (events[launch])
            measured[launch].milliseconds = runtime::deviceMilliseconds(events[launch].get());
    profile.insert(profile.end(), measured.begin(), measured.end());
}

void DevicePlan::run(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs,
                     std::vector<graph::StepProfile>* profile)
{
    const auto holdsAll = [&](const UMat& array, const View& view) {
        return array.total() * array.elemSize() == blueprint_.storages[view.storage].bytes;
    };
    CV_Assert(std::equal(inputs.begin(), inputs.end(), blueprint_.inputs.begin(), blueprint_.inputs.end(), holdsAll));
    CV_Assert(
        std::equal(outputs.begin(), outputs.end(), blueprint_.outputs.begin(), blueprint_.outputs.end(), holdsAll));

    cl_command_queue queue = device_->queue();
    memory_.arena().moveTo(queue);
    runtime::submit(*device_, [&] {
        bind(inputs, outputs);
        if (profile)
            runProfiled(*profile);
        else if (guarded_)
            runBetweenGuardZones(blueprint_, memory_, queue, [&](size_t launch) { start(launch, queue); });
        else
            startAll(queue);
        memory_.written(outputs);
    });
    runtime::check(clFlush(queue), "clFlush");
}

void DevicePlan::guard()
{
    guarded_ = true;
    layOut();
}

} // namespace

std::vector<runtime::ProgramSpec> programsOf(const Blueprint& blueprint)
{
    std::vector<runtime::ProgramSpec> programs;
    for (const Launch& launch : blueprint.launches)
        if (!launch.onHost)
            programs.push_back(launch.program);
    return programs;
}

std::unique_ptr<Plan> realize(Blueprint blueprint, const Target& target, std::shared_ptr<runtime::Device> device,
                              ConstantStore& constants, std::shared_ptr<Arena> arena)
{
    return std::make_unique<DevicePlan>(std::move(blueprint), target, std::move(device), constants, std::move(arena));
}

} // namespace cv::oclnet::opencl
