#include "opencl/chain/layer.hpp"

#include "base/arithmetic.hpp"
#include "opencl/chain/phases.hpp"
#include "opencl/product/ring.hpp"

namespace cv::oclnet::opencl {
namespace {

// As in the kernels: a part of a product with the depth of its steps, and what a lane and a warp hold.
constexpr TileShape part = {32, 32, 32, 32, 32};
constexpr int vectorWidth = 8, slots = 4, lanes = 32, tapsAStep = 9;

kernel::Product argumentOf(const ChainLayer& layer, const View& src)
{
    kernel::Product product = productOf(layer.sizes, src, vectorWidth, part);
    product.steps = workOf(layer).steps;
    if (layer.how.kind == kernel::CHAINED_PRODUCT)
        return product;
    product.chunksPerTap = divisor(blocksOf(layer.sizes.outChannels, vectorWidth));
    product.columnTiles =
        divisor(layer.how.kind == kernel::CHAINED_UNFOLD ? src.shape[1] : blocksOf(src.shape[1], part.columns));
    return product;
}

} // namespace

ChainedWork workOf(const ChainLayer& layer)
{
    const ConvProblem& sizes = layer.sizes;
    const auto partsFor = [&](int lanesARow) {
        return static_cast<int>(blocksOf(int64_t{sizes.rows()} * lanesARow, lanes));
    };
    const int vectorParts = partsFor(blocksOf(sizes.outChannels, vectorWidth));
    const int kind = layer.how.kind;
    switch (kind)
    {
    case kernel::CHAINED_PRODUCT:
        return {kind, static_cast<int>(tileCountOf(sizes, part)),
                blocksOf(sizes.taps() * padTo(sizes.groupIn, vectorWidth), part.depth), true, 1};
    case kernel::CHAINED_DEPTHWISE: return {kind, vectorParts, blocksOf(sizes.taps(), tapsAStep), true, 4};
    case kernel::CHAINED_MEAN:
        return {kind, sizes.rows() * blocksOf(sizes.outChannels, part.columns), blocksOf(sizes.taps(), lanes), true,
                0.5};
    case kernel::CHAINED_NORM: return {kind, partsFor(1 << layer.how.laneShift), 1, false, 1};
    default: return {kind, vectorParts, blocksOf(sizes.taps(), tapsAStep), false, sizes.taps() > 1 ? 2 : 0.5};
    }
}

std::optional<kernel::ChainedOp> normOver(int channels, const prim::Normalize& op)
{
    const int vectors = blocksOf(channels, vectorWidth);
    kernel::ChainedOp how{kernel::CHAINED_NORM, 0, op.centred, op.epsilon};
    // Up to four lanes are better than fewer even for a short row: their loads are longer.
    while (slots << how.laneShift < vectors || (how.laneShift < 2 && 2 << how.laneShift <= vectors))
        ++how.laneShift;
    return 1 << how.laneShift <= lanes ? std::optional(how) : std::nullopt;
}

void addLaunch(Builder& builder, const ChainLayer& layer, const View& src, const ProductOutput& output,
               const MemoryArgument& weights, const MemoryArgument& front)
{
    constexpr const char* names[] = {"product",  "depthwise", "pool", "elementwise",
                                     "resample", "unfold",    "mean", "norm"};
    const Target& target = builder.target();
    auto program = partProgram(target, "chain/chain.cl", vectorWidth, true, false);
    program.define("EMULATED", target.emulatedTensorCores);
    Launch& launch = builder.launch(program, "runChain", {{0}, {chainItems}}, layer.how, argumentOf(layer, src), src,
                                    weights, front);
    launch.profile.kernel = std::string("chained ") + names[layer.how.kind];
    if (layer.how.kind == kernel::CHAINED_PRODUCT || layer.how.kind == kernel::CHAINED_DEPTHWISE)
        launch.profile.flops = layer.sizes.flops();

    ChainedWork& work = launch.chained.emplace(workOf(layer));
    work.read = {src.storage};
    for (const View& operand : output.operands)
        work.read.push_back(operand.storage);
    work.written = output.dst.storage;
    appendOutput(builder, launch, src, output, true);
}

MemoryArgument packFragments(Builder& builder, const Filter& filter, const ChainLayer& product)
{
    const size_t columns = padTo(product.sizes.groupOut, part.columns),
                 groupIn = padTo(product.sizes.groupIn, vectorWidth);
    const size_t depth = size_t{32} * workOf(product).steps;
    const auto ofColumn = [=](size_t column) { return column / 32 * 32 * depth + laneOrdered(column % 32) * 32; };
    const auto ofDepth = [=](size_t tap, size_t in) {
        const size_t at = tap * groupIn + in;
        return at / 32 * 32 * 32 + at % 32;
    };
    return {packFilter(builder, filter, product.sizes, {"fragments", columns, depth * columns, 0, ofColumn, ofDepth})
                .storage};
}

ChainLayer channelwise(int kind, const Shape& in, const Shape& out, const graph::Window& window)
{
    return {{kind}, {out[0], out[1], out[1], 1, 1, {in[2], in[3]}, {out[2], out[3]}, window, true}};
}

} // namespace cv::oclnet::opencl
