#include "opencl/tuning/matrix_unit_trial.hpp"

#include "base/error.hpp"
#include "graph/lowering.hpp"
#include "opencl/device_plan.hpp"
#include "opencl/second_try.hpp"
#include "opencl/tuning/test_bench.hpp"
#include "runtime/device_scope.hpp"
#include "runtime/disk_cache.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

struct TrialLayer
{
    int in, out, window;
    bool pooled;
};

/// Ragged in every direction.
constexpr TrialLayer trialLayers[] = {{61, 123, 3, false}, {253, 123, 1, false}, {29, 61, 3, true}};

/// On a map that keeps every core busy.
Schedule scheduleOf(const TrialLayer& layer, const Target& target)
{
    const int side = static_cast<int>(10 * std::sqrt(target.computeUnits)) | 1, pad = layer.window / 2;
    const Shape input = {1, layer.in, side, side}, filter = {layer.out, layer.in, layer.window, layer.window};
    std::vector<float> weights(elementCount(filter));
    RNG(1).fill(weights, RNG::UNIFORM, -0.1, 0.1);

    const auto net = std::make_shared<Graph>();
    const Conv conv{{{layer.window, layer.window}, {}, {}, {pad, pad, pad, pad}}};
    ValueId value = net->addNode("conv", "", conv,
                                 {net->addInput("x", input), net->addConstant(Tensor::ofFloats(filter, weights))});
    if (layer.pooled)
        value = net->addNode("pool", "", Pool{PoolKind::Max, {{2, 2}, {2, 2}}}, {value});
    net->addOutput("y", value);
    LoweringRequest request;
    request.inputs = {input};
    return Lowering(net).lower(request);
}

/// How many times faster the unit is on the layer, or 1 if it has no tile for it. Fails if one of its kernels is wrong.
double speedupOn(const TrialLayer& layer, Engine& engine, const Architecture& architecture)
{
    PlanOptions options{true, KernelStyle::Gpu};
    const Schedule schedule = scheduleOf(layer, plainTarget(engine.device().facts(), options));
    const Planner without = engine.plannerFor(schedule, options);
    options.architecture = &architecture;
    const Planner planner = engine.plannerFor(schedule, options);
    const Fusion& fusion = planner.fusions()[0];
    const std::vector<Candidate>&all = planner.candidates().at(fusion.problem),
          &portable = without.candidates().at(fusion.problem);

    TestBench bench(engine.fork(), planner, fusion, all.back());
    double best = INFINITY;
    // Pairs of halves are plain OpenCL C, with many tiles. What is in doubt is their speed, which one tile shows.
    const size_t most = architecture.matrixUnit == MatrixUnit::HalfPairs ? 1 : all.size();
    std::set<std::string> tried;
    for (const Candidate& candidate : all)
    {
        const auto isSame = [&](const Candidate& other) { return other.name == candidate.name; };
        if (tried.size() < most && std::none_of(portable.begin(), portable.end(), isSame) &&
            tried.insert(candidate.programs[0]).second)
            best = std::min(best, withPlace(candidate.name, [&] { return bench.measure(candidate); }));
    }
    return tried.empty() ? 1 : bench.measure(portable[0]) / best;
}

MatrixUnitTrial cachedTrial(const std::shared_ptr<runtime::Device>& device, const Architecture& architecture)
{
    const char* file = architecture.matrixUnit == MatrixUnit::HalfPairs ? "conv/half_pairs.cl" : "conv/matrix_units.cl";
    const std::string key =
        text("trial\n", device->facts().identity(), '\n', architecture.name, '\n', runtime::ProgramSpec(file).source());
    MatrixUnitTrial trial;
    if (const auto known = runtime::loadCachedProgram(key))
    {
        std::istringstream stream(*known);
        int percent = 0;
        stream >> percent >> std::quoted(trial.fault);
        trial.speedup = percent / 100.;
        return trial;
    }
    passesInTwoTries(*device, [&] {
        trial = tryMatrixUnit(device, architecture);
        return trial.fault.empty();
    });
    const int percent = cvRound(100 * trial.speedup);
    runtime::storeCachedProgram(key, text(percent, ' ', std::quoted(trial.fault)));
    return {trial.fault, percent / 100.};
}

} // namespace

MatrixUnitTrial tryMatrixUnit(const std::shared_ptr<runtime::Device>& device, const Architecture& architecture)
{
    const runtime::DeviceScope onDevice(*device);
    Engine engine(device);
    try
    {
        double product = 1;
        for (const TrialLayer& layer : trialLayers)
            product *= speedupOn(layer, engine, architecture);
        return {{}, std::pow(product, 1. / std::size(trialLayers))};
    }
    catch (const Exception& error)
    {
        return {error.err};
    }
    catch (const GroupTooLarge& group)
    {
        return {text("the device runs ", group.kernel, " in work-groups of at most ", group.limit)};
    }
}

std::optional<MatrixUnitTrial> matrixUnitVerdict(const std::shared_ptr<runtime::Device>& device)
{
    const Architecture& architecture = architectureOf(device->facts());
    if (device->facts().isCpu || !hasMatrixUnit(device->facts(), architecture.matrixUnit))
        return std::nullopt;
    static std::mutex mutex;
    static std::map<std::string, MatrixUnitTrial> known;
    const std::lock_guard lock(mutex);
    const std::string identity = device->facts().identity();
    const auto found = known.find(identity);
    return found != known.end() ? found->second
                                : known.emplace(identity, cachedTrial(device, architecture)).first->second;
}

MatrixUnit provenMatrixUnit(const std::shared_ptr<runtime::Device>& device)
{
    const std::optional<MatrixUnitTrial> trial = matrixUnitVerdict(device);
    return trial && trial->passed() ? architectureOf(device->facts()).matrixUnit : MatrixUnit::None;
}

} // namespace cv::oclnet::opencl
