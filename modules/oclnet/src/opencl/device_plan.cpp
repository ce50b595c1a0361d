#include "opencl/device_plan.hpp"

#include "base/arena.hpp"
#include "base/error.hpp"
#include "opencl/external_array.hpp"
#include "opencl/poison.hpp"
#include "runtime/submission.hpp"

#include <chrono>
#include <numeric>
#include <set>

namespace cv::oclnet::opencl {
namespace {

constexpr size_t guardZoneBytes = 16 * arenaAlignment;

runtime::Kernel kernelFor(runtime::Device& device, const Launch& launch)
{
    runtime::Kernel kernel(device.programs().get(launch.program), launch.kernel);
    const auto& [x, y, z] = launch.size.local;
    const int wanted = static_cast<int>(x * y * z), limit = wanted > 1 ? kernel.maxWorkGroupSize(device) : 1;
    if (wanted > limit)
        throw GroupTooLarge{launch.kernel, wanted, limit};
    return kernel;
}

std::set<StorageId> storagesOf(const Launch& launch)
{
    std::set<StorageId> storages;
    for (const Argument& argument : launch.arguments)
        if (const auto* memory = std::get_if<MemoryArgument>(&argument); memory && memory->storage >= 0)
            storages.insert(memory->storage);
    for (const View& view : launch.hostViews)
        storages.insert(view.storage);
    return storages;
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
    void poison() override;
    void guard() override;
    const PlanSummary& summary() const override { return summary_; }

private:
    /// Where a storage is now.
    struct Place
    {
        cl_mem buffer = nullptr;
        size_t arenaIndex = 0, byteOffset = 0;
        size_t guardBytes = 0; ///< on either side of it
        std::shared_ptr<const runtime::Buffer> constant;
    };

    void uploadConstants(ConstantStore& constants);
    void layOutArena();
    void makeKernels();
    void setArguments(size_t launch);
    void bind(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs);
    void start(size_t launch, cl_command_queue queue, runtime::Owned<cl_event>* event = nullptr);
    void runOnHost(const Launch& launch, cl_command_queue queue);
    void runGuarded(size_t launch, cl_command_queue queue);
    void giveHeadStart(cl_command_queue queue);
    void runProfiled(std::vector<graph::StepProfile>& profile);

    std::shared_ptr<runtime::Device> device_;
    std::shared_ptr<Arena> arena_;
    Blueprint blueprint_;
    size_t maxBufferBytes_;
    bool guarded_ = false;
    std::vector<Place> places_;
    std::vector<std::optional<runtime::Kernel>> kernels_;
    std::vector<size_t> arenaBytes_;
    std::vector<ExternalArray> inputs_, outputs_;
    std::vector<UMatData*> outputMemories_; ///< kept so that a run allocates nothing
    std::set<size_t> externalLaunches_;     ///< those that take the caller's arrays, which change from call to call
    int boundGeneration_ = -1;
    PlanSummary summary_;
};

DevicePlan::DevicePlan(Blueprint blueprint, const Target& target, std::shared_ptr<runtime::Device> device,
                       ConstantStore& constants, std::shared_ptr<Arena> arena)
    : device_(std::move(device)), arena_(std::move(arena)), blueprint_(std::move(blueprint)),
      maxBufferBytes_(target.maxBufferBytes), places_(blueprint_.storages.size()), inputs_(blueprint_.inputs.size()),
      outputs_(blueprint_.outputs.size())
{
    device_->programs().prepare(programsOf(blueprint_), [&] { uploadConstants(constants); });
    layOutArena();
    makeKernels();
}

void DevicePlan::uploadConstants(ConstantStore& constants)
{
    std::set<const runtime::Buffer*> counted;
    for (size_t id = 0; id < places_.size(); ++id)
    {
        Storage& storage = blueprint_.storages[id];
        if (storage.kind == Storage::Kind::Constant && storage.firstUse >= 0)
        {
            Place& place = places_[id];
            place.constant = withPlace(text("layer \"", blueprint_.launches[storage.firstUse].profile.layer, '"'),
                                       [&] { return constants.get(*device_, storage); });
            place.buffer = place.constant->handle();
            if (counted.insert(place.constant.get()).second)
                summary_.weightBytes += place.constant->bytes();
        }
        storage.content = nullptr;
    }
}

void DevicePlan::layOutArena()
{
    std::vector<ArenaBlock> blocks;
    std::vector<Place*> owners;
    for (size_t id = 0; id < places_.size(); ++id)
    {
        const Storage& storage = blueprint_.storages[id];
        if (storage.kind == Storage::Kind::Arena && storage.firstUse >= 0)
        {
            Place& place = places_[id];
            place.guardBytes = guarded_ && storage.bytes + 2 * guardZoneBytes <= maxBufferBytes_ ? guardZoneBytes : 0;
            blocks.push_back({storage.bytes + 2 * place.guardBytes, storage.firstUse, storage.lastUse});
            owners.push_back(&place);
        }
    }
    const std::vector<size_t> offsets = placeBlocks(blocks, arenaAlignment, maxBufferBytes_);
    arenaBytes_.clear();
    for (size_t block = 0; block < blocks.size(); ++block)
    {
        Place& place = *owners[block];
        const size_t start = offsets[block] % maxBufferBytes_;
        place.arenaIndex = offsets[block] / maxBufferBytes_;
        place.byteOffset = start + place.guardBytes;
        arenaBytes_.resize(std::max(arenaBytes_.size(), place.arenaIndex + 1));
        arenaBytes_[place.arenaIndex] = std::max(arenaBytes_[place.arenaIndex], start + blocks[block].bytes);
    }
    summary_.arenaBytes = std::accumulate(arenaBytes_.begin(), arenaBytes_.end(), size_t{0});
    boundGeneration_ = -1;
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
                profile.bytes += static_cast<double>(places_[memory->storage].constant->bytes());
            else if (kind != Storage::Kind::Arena)
                externalLaunches_.insert(index);
        }
    }
}

void DevicePlan::setArguments(size_t launch)
{
    int index = 0;
    for (const Argument& argument : blueprint_.launches[launch].arguments)
    {
        runtime::Kernel& kernel = *kernels_[launch];
        if (const auto* bytes = std::get_if<std::string>(&argument))
        {
            kernel.setArgument(index++, bytes->data(), bytes->size());
            continue;
        }
        const auto& memory = std::get<MemoryArgument>(argument);
        const auto bufferOf = [&](StorageId storage) { return storage < 0 ? nullptr : places_[storage].buffer; };
        cl_mem buffer = bufferOf(memory.storage) == bufferOf(memory.nullIfWith) ? nullptr : bufferOf(memory.storage);
        kernel.setArgument(index++, &buffer, sizeof(void*));
        if (memory.offset)
        {
            const size_t start = places_[memory.storage].byteOffset / bytesOf(blueprint_.storages[memory.storage].type);
            const int offset = static_cast<int>(start) + *memory.offset;
            kernel.setArgument(index++, &offset, sizeof(offset));
        }
    }
}

void DevicePlan::bind(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs)
{
    // An array that shares memory with an output is staged, since launches write outputs before all inputs are read.
    outputMemories_.resize(outputs.size());
    std::transform(outputs.begin(), outputs.end(), outputMemories_.begin(), [](const UMat& array) { return array.u; });
    std::sort(outputMemories_.begin(), outputMemories_.end(), std::less<>());
    const auto sharers = [&](const UMat& array) {
        const auto [first, end] =
            std::equal_range(outputMemories_.begin(), outputMemories_.end(), array.u, std::less<>());
        return end - first;
    };
    for (size_t i = 0; i < inputs.size(); ++i)
        places_[blueprint_.inputs[i].storage].buffer = inputs_[i].read(*device_, inputs[i], sharers(inputs[i]) > 0);
    for (size_t i = 0; i < outputs.size(); ++i)
        places_[blueprint_.outputs[i].storage].buffer =
            outputs_[i].write(*device_, outputs[i], sharers(outputs[i]) > 1);

    arena_->reserve(*device_, arenaBytes_);
    if (boundGeneration_ == arena_->generation())
    {
        for (const size_t launch : externalLaunches_)
            setArguments(launch);
        return;
    }
    for (size_t id = 0; id < places_.size(); ++id)
        if (blueprint_.storages[id].kind == Storage::Kind::Arena && blueprint_.storages[id].firstUse >= 0)
            places_[id].buffer = arena_->buffer(places_[id].arenaIndex);
    for (size_t launch = 0; launch < kernels_.size(); ++launch)
        setArguments(launch);
    boundGeneration_ = arena_->generation();
}

void DevicePlan::runOnHost(const Launch& launch, cl_command_queue queue)
{
    const auto byteOffset = [&](const View& view) {
        return places_[view.storage].byteOffset + view.offset * sizeof(float);
    };
    std::vector<std::vector<float>> inputs;
    for (auto view = launch.hostViews.begin(); view + 1 != launch.hostViews.end(); ++view)
    {
        std::vector<float>& values = inputs.emplace_back(graph::elementCount(view->shape));
        runtime::readBuffer(queue, places_[view->storage].buffer, byteOffset(*view), values.size() * sizeof(float),
                            values.data());
    }
    const View& view = launch.hostViews.back();
    std::vector<float> output(graph::elementCount(view.shape));
    launch.onHost(inputs, output);
    runtime::writeBuffer(queue, places_[view.storage].buffer, byteOffset(view), output.size() * sizeof(float),
                         output.data());
}

void DevicePlan::start(size_t launch, cl_command_queue queue, runtime::Owned<cl_event>* event)
{
    if (kernels_[launch])
        kernels_[launch]->enqueue(queue, blueprint_.launches[launch].size, event);
    else
        runOnHost(blueprint_.launches[launch], queue);
}

void DevicePlan::runGuarded(size_t launch, cl_command_queue queue)
{
    const Launch& planned = blueprint_.launches[launch];
    std::vector<StorageId> guarded;
    for (const StorageId id : storagesOf(planned))
        if (places_[id].guardBytes > 0)
            guarded.push_back(id);

    for (const StorageId id : guarded)
        if (const Place& place = places_[id]; blueprint_.storages[id].firstUse == static_cast<int>(launch))
            fillWithPoison(queue, place.buffer, place.byteOffset - place.guardBytes,
                           blueprint_.storages[id].bytes + 2 * place.guardBytes, id);
    start(launch, queue);
    for (const StorageId id : guarded)
    {
        const Place& place = places_[id];
        const size_t bytes = blueprint_.storages[id].bytes;
        for (const auto& [side, offset] :
             {std::pair{"before", place.byteOffset - place.guardBytes}, {"after", place.byteOffset + bytes}})
            if (!holdsPoison(queue, place.buffer, offset, place.guardBytes, id))
                fail("layer \"", planned.profile.layer, "\": kernel ", planned.kernel, " writes ", side,
                     " a tensor of ", bytes, " bytes");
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
    cl_command_queue queue = arena_->profilingQueue(*device_);
    arena_->moveTo(queue);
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
    arena_->moveTo(device_->queue());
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
    arena_->moveTo(queue);
    runtime::submit(*device_, [&] {
        bind(inputs, outputs);
        if (profile)
            runProfiled(*profile);
        else
            for (size_t launch = 0; launch < kernels_.size(); ++launch)
                guarded_ ? runGuarded(launch, queue) : start(launch, queue);
        for (size_t i = 0; i < outputs.size(); ++i)
            outputs_[i].written(*device_, outputs[i]);
    });
    runtime::check(clFlush(queue), "clFlush");
}

void DevicePlan::poison()
{
    arena_->moveTo(device_->queue());
    arena_->reserve(*device_, arenaBytes_);
    for (size_t index = 0; index < arenaBytes_.size(); ++index)
        fillWithPoison(device_->queue(), arena_->buffer(index), 0, arenaBytes_[index]);
}

void DevicePlan::guard()
{
    guarded_ = true;
    layOutArena();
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
