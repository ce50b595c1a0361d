#include "opencl/conv/launches.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/functions.hpp"

namespace cv::oclnet::opencl {
namespace {

using graph::UnaryKind;

struct Job
{
    Builder& builder;
    const ConvProblem& problem;
    const ConvChoice& choice;
    const View& src;
    MemoryArgument weights;
    ConvOutput output;
    const graph::prim::Conv* depthwise;

    runtime::ProgramSpec program(const char* file, int vectorWidth) const
    {
        return builder.target().program(file, vectorWidth).define("HALF", problem.half);
    }

    template <class... Arguments>
    Launch& launch(runtime::ProgramSpec spec, runtime::WorkSize size, const Arguments&... arguments) const
    {
        return launchWithEpilogue(builder, output, std::move(spec), "convolve", size, src, weights, arguments...);
    }
};

kernel::Product productOf(const Job& job, int chunk)
{
    const ConvProblem& problem = job.problem;
    const int shrink = problem.pooled ? 2 : 1, shifts = job.choice.tile.shifts;
    kernel::Product product{};
    product.input = planesOf(job.src);
    product.window = slidingOf(problem.window);
    product.pixels = {computedRowsOf(problem, job.choice.tile), divisor(problem.output.y / shrink),
                      divisor(problem.output.x / shrink + shifts - 1)};
    product.outputRows = problem.rows();
    product.groupIn = problem.groupIn;
    product.groupOut = problem.groupOut;
    product.chunksPerTap = divisor(blocksOf(problem.groupIn, chunk));
    product.tapsAcross = divisor(problem.filterSize().x / shifts);
    product.tapsDown = problem.filterSize().y;
    product.columnTiles = divisor(blocksOf(problem.groupOut, job.choice.tile.columns));
    product.packedOut = packedOutOf(problem, job.choice);
    product.steps = stepsOf(problem, job.choice);
    product.splits = divisor(job.choice.splits);
    product.stepsPerSplit = blocksOf(product.steps, job.choice.splits);
    return product;
}

/// A work-group for each tile, as include/product.cl expects.
runtime::WorkSize tilesOf(const Job& job)
{
    const int items = sliceItemsOf(job.choice), slices = job.choice.tile.slices;
    return {{tileCountOf(job.problem, job.choice.tile) * items, slices, job.problem.groups() * job.choice.splits},
            {items, slices}};
}

Launch& launchReference(const Job& job)
{
    const int width = job.builder.target().vectorWidth(), pixels = job.problem.rows() / (job.problem.pooled ? 4 : 1);
    return job.launch(job.program("conv/reference.cl", width),
                      job.builder.target().items(int64_t{pixels} * blocksOf(job.problem.outChannels, width)),
                      productOf(job, 1), divisor(pixels));
}

Launch& launchDepthwise(const Job& job)
{
    const ConvProblem& problem = job.problem;
    const Tile& tile = job.choice.tile;
    const bool unrolled = tile.depth > 1;
    const kernel::Pixels runs = pixelsOf(problem.batch, problem.output.y, blocksOf(problem.output.x, tile.partRows));
    const int vectors = blocksOf(problem.outChannels, tile.columns);
    auto program = job.program("conv/depthwise.cl", tile.columns).define("PART_ROWS", tile.partRows);
    program.define("WINDOW", unrolled ? problem.window.kernel.x : 0)
        .define("STRIDE", unrolled ? problem.window.stride.x : 0);
    return job.launch(program, job.builder.target().items(runs.count * vectors), planesOf(job.src),
                      slidingOf(problem.window), runs, problem.output.x, divisor(vectors));
}

Launch& launchFullyConnected(const Job& job)
{
    const Tile& tile = job.choice.tile;
    const int depth = stepsOf(job.problem, job.choice), splits = job.choice.splits;
    const int64_t vectors = blocksOf(job.problem.outChannels, tile.columns);
    return job.launch(job.program("conv/fully_connected.cl", tile.columns).define("LANES", tile.slices),
                      {{vectors * tile.slices, job.problem.batch, splits}, {tile.slices}}, job.src.strides[0], depth,
                      blocksOf(depth, splits));
}

Launch& launchVector(const Job& job)
{
    const Tile& tile = job.choice.tile;
    const std::optional<int> pitch = job.src.pixelPitch();
    auto program = job.program("conv/vector.cl", 8).define("TILE_ROWS", tile.rows).define("PLANAR", !pitch);
    program.define("PART_ROWS", tile.partRows).define("PART_VECTORS", tile.columns / 8);
    const kernel::Product product = productOf(job, 1);
    return job.launch(program, tilesOf(job), product, job.problem.isPointwise() ? pitch.value_or(0) : 0);
}

/// For the families that can have a depthwise layer in front.
Launch& launchTiles(const Job& job, runtime::ProgramSpec program, int chunk)
{
    const Tile& tile = job.choice.tile;
    program.define("TILE_ROWS", tile.rows).define("TILE_COLUMNS", tile.columns).define("SLICES", tile.slices);
    program.define("DEPTHWISE", job.depthwise ? job.problem.window.kernel.x : 0);
    kernel::Product product = productOf(job, chunk);
    if (!job.depthwise)
        return job.launch(program, tilesOf(job), MemoryArgument(), product);

    const auto [kind, alpha, beta] = job.depthwise->activation;
    product.firstSlope = kind == UnaryKind::LeakyRelu ? alpha : 1;
    product.firstLow = kind == UnaryKind::Clip ? alpha : kind == UnaryKind::Relu ? 0 : -INFINITY;
    product.firstHigh = kind == UnaryKind::Clip ? beta : INFINITY;
    return job.launch(program, tilesOf(job), packDepthwiseFirst(job.builder, *job.depthwise), product);
}

Launch& launchGemm(const Job& job)
{
    const Tile& tile = job.choice.tile;
    auto program = job.program("conv/gemm.cl", 4).define("TILE_DEPTH", tile.depth);
    return launchTiles(job, program.define("PART_ROWS", tile.partRows).define("PART_COLUMNS", tile.partColumns), 4);
}

Launch& launchTensorCores(const Job& job)
{
    const Tile& tile = job.choice.tile;
    const bool warpgroups = job.choice.family == Family::Warpgroups,
               emulated = job.builder.target().emulatedTensorCores;
    auto program =
        job.program(warpgroups ? "conv/warpgroups.cl" : "conv/tensor_cores.cl", 8).define("EMULATED", emulated);
    program.withHopperInstructions(warpgroups && !emulated).define("SHIFTS", tile.shifts);
    program.define("WARP_ROWS", tile.partRows).define("WARP_COLUMNS", tile.partColumns).define("STAGES", tile.stages);
    return launchTiles(job, program, 8);
}

Launch& launchKernel(const Job& job)
{
    switch (job.choice.family)
    {
    case Family::Depthwise: return launchDepthwise(job);
    case Family::FullyConnected: return launchFullyConnected(job);
    case Family::Vector: return launchVector(job);
    case Family::Gemm: return launchGemm(job);
    case Family::TensorCores:
    case Family::Warpgroups: return launchTensorCores(job);
    case Family::Reference: break;
    }
    return launchReference(job);
}

void joinSplits(const Job& job, const ConvOutput& output)
{
    const Target& target = job.builder.target();
    const ConvProblem& problem = job.problem;
    const View& sums = job.output.dst;
    const int width = target.vectorWidth(), vectors = blocksOf(problem.outChannels, width);
    launchWithEpilogue(job.builder, output, job.program("conv/join_splits.cl", width), "joinSplits",
                       target.items(problem.rows() / (problem.pooled ? 4 : 1) * vectors), sums, *sums.pixelPitch(),
                       problem.rows(), job.choice.splits, divisor(vectors));
}

/// The biases, padded to whole vectors, and then the slopes if there are any.
MemoryArgument packBiases(Builder& builder, const graph::prim::Conv& op, int padded)
{
    return builder.constant(text("biases ", op.bias.id(), ' ', op.slopes.id()),
                            [bias = op.bias, slopes = op.slopes, padded] {
                                Mat packed = Mat::zeros(slopes ? 2 : 1, padded, CV_32F);
                                std::copy(bias.floats().begin(), bias.floats().end(), packed.ptr<float>(0));
                                if (slopes)
                                    std::copy(slopes.floats().begin(), slopes.floats().end(), packed.ptr<float>(1));
                                return packed;
                            });
}

} // namespace

EpilogueArguments prepareEpilogue(Builder& builder, const ConvOutput& output, runtime::ProgramSpec& program)
{
    EpilogueArguments arguments{output.residual.value_or(output.dst)};
    kernel::Epilogue& epilogue = arguments.epilogue;
    epilogue.channels = output.dst.shape[1];
    epilogue.pitch = *output.dst.pixelPitch();
    epilogue.raw = !output.op;

    UnaryKind compiledIn = UnaryKind::Identity;
    if (const graph::prim::Conv* op = output.op)
    {
        const int padded = padTo(epilogue.channels, channelAlignment);
        const UnaryKind kind = op->slopes ? UnaryKind::LeakyRelu : op->activation.kind;
        arguments.biases = packBiases(builder, *op, padded);
        epilogue.residual = static_cast<int>(op->residual);
        epilogue.residualPitch = *arguments.residual.pixelPitch();
        epilogue.activation = static_cast<int>(kind);
        epilogue.alpha = op->activation.alpha;
        epilogue.beta = op->activation.beta;
        epilogue.slopesOffset = op->slopes ? padded : 0;
        if (kind != UnaryKind::Relu && kind != UnaryKind::LeakyRelu && kind != UnaryKind::Clip)
            compiledIn = kind;
    }
    program.define("ACTIVATION", static_cast<int>(compiledIn)).define("POOLED", output.pooled);
    program.withGenerated(functionSource(false));
    return arguments;
}

void launchFamily(Builder& builder, const ConvProblem& inner, const ConvChoice& choice, const Filter& filter,
                  const View& src, const ConvOutput& output, const graph::prim::Conv* depthwise)
{
    Job job{builder, inner, choice, src, packFilter(builder, filter, inner, choice), output, depthwise};
    if (choice.splits > 1)
        job.output = {builder.channelsLast({choice.splits, inner.outChannels, 1, inner.rows()}, ElementType::Float),
                      nullptr, std::nullopt, output.pooled};

    graph::StepProfile& profile = launchKernel(job).profile;
    profile.kernel = (depthwise ? "depthwise + " : "") + choice.name() + (output.pooled ? " + pool" : "");
    profile.flops = inner.flops();
    if (choice.splits > 1)
        joinSplits(job, output);
}

} // namespace cv::oclnet::opencl
