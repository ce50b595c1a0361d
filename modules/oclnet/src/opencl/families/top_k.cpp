// TopK as one launch that selects, and for long lines a few that merge: see kernels/ops/top_k.cl.
#include "base/arithmetic.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

/// The sizes that are built into the kernels. They follow from the device alone, so one program serves every TopK.
struct Capacities
{
    int heapSize, lanes, sharedKeys, mergedKeys;

    explicit Capacities(const Target& target)
        : heapSize(target.cpu ? 1024 : 32), lanes(target.lanes(256)), sharedKeys(2048), mergedKeys(target.cpu ? 64 : 4)
    {
        while (sharedKeys > lanes && 2 * sharedKeys * sizeof(uint64_t) > target.localBytes)
            sharedKeys /= 2;
    }
};

/// How the first launch cuts up its work.
struct Selection
{
    bool together; ///< a work-group takes a span, and not a work-item
    int span;
};

Selection selectionFor(const Walk& walk, int k, const Capacities& capacities)
{
    // A work-group's barriers and sorting do not pay for a short line, nor if there are lines enough to fill a GPU.
    const bool isBetterAlone = k <= capacities.heapSize && (walk.length <= 32 || walk.nest.count / 8 >= walk.length);
    if (capacities.lanes == 1 || isBetterAlone)
        return {false, k <= capacities.heapSize ? 1 << 15 : capacities.heapSize};
    return {true, k <= capacities.sharedKeys / 2 ? 16 * capacities.sharedKeys : capacities.sharedKeys};
}

/// The sorted keys that a launch leaves for the next.
struct Runs
{
    View keys;
    int pitch = 0; ///< keys a line
};

void launchTopK(Builder& builder, const Step& step, const prim::TopK& op)
{
    const View src = builder.read(step.inputs[0]);
    const View values = builder.create(step.outputs[0]), indices = builder.create(step.outputs[1]);
    const Walk walk = walkLines({values, indices, src}, op.axis);
    const int k = values.shape[op.axis], lines = walk.nest.count;

    const Target& target = builder.target();
    const Capacities capacities(target);
    runtime::ProgramSpec program = target.anyLayoutProgram("ops/top_k.cl");
    program.define("HEAP_SIZE", capacities.heapSize).define("MERGED_KEYS", capacities.mergedKeys);
    program.define("LANES", capacities.lanes).define("SHARED_KEYS", capacities.sharedKeys);

    const auto makeRuns = [&](const char* kernel, const runtime::WorkSize& size, int span, const auto&... more) {
        Runs runs{indices}; // the last launch writes the results, and takes no notice of this
        if (span < walk.length)
        {
            runs.pitch = walk.length / span * std::min(span, k) + std::min(walk.length % span, k);
            runs.keys = builder.dense({lines, runs.pitch, 2}, ElementType::Float);
        }
        builder.launch(program, kernel, size, walk.nest, walk.length, values, walk.layouts[0], indices, walk.layouts[1],
                       src, walk.layouts[2], k, int{op.largest}, int{op.preferLast}, span, runs.keys, runs.pitch,
                       more...);
        return runs;
    };
    const auto spansOf = [&](int span) { return int64_t{lines} * blocksOf(walk.length, span); };

    auto [together, span] = selectionFor(walk, k, capacities);
    program.define("TOGETHER", together);
    Runs runs = together ? makeRuns("selectTogether", {{spansOf(span) * capacities.lanes}, {capacities.lanes}}, span)
                         : makeRuns("selectAlone", target.items(spansOf(span)), span);
    while (span < walk.length)
    {
        span *= 2;
        const int64_t items = spansOf(span) * blocksOf(std::min(span, k), capacities.mergedKeys);
        runs = makeRuns("mergeRuns", target.items(items), span, runs.keys, runs.pitch);
    }
}

} // namespace

OCLNET_FAMILY(top_k, OneKernel<prim::TopK>("top-k", launchTopK))

} // namespace cv::oclnet::opencl
