// Steps on NCHW tensors whose item is one vector of channels of one output pixel.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {
namespace {

/// Launches a kernel of any layout, whose arguments start with the pixels, the vectors, the output and the input.
template <class... Rest>
void launchOnPixels(Builder& builder, const Step& step, const std::string& name, const Rest&... rest)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int vectors = blocksOf(dst.shape[1], target.vectorWidth());
    builder.launch(target.anyLayoutProgram("ops/" + name + ".cl"), name, target.items(pixels.count * vectors), pixels,
                   divisor(vectors), dst, planesOf(dst), src, planesOf(src), rest...);
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

} // namespace

void plan(Builder& builder, const Step& step, const prim::Pool& op)
{
    const Target& target = builder.target();
    const ElementType type = builder.type(step.outputs[0]);
    const View src = builder.readChannelsLast(step.inputs[0], type), dst = builder.createChannelsLast(step.outputs[0]);
    const bool half = type == ElementType::Half;
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int vectors = blocksOf(dst.shape[1], target.vectorWidth(half)), items = pixels.count * vectors;

    // A large window on few outputs, as in global pooling, is shared among work-items.
    constexpr int itemsAGroup = 4; // ITEMS_A_GROUP in the kernel
    const graph::Extent window = op.window.kernel;
    const int64_t taps = int64_t{window.y} * window.x;
    if (taps > INT32_MAX / 2)
        fail("a window of ", taps, " cells is too large");
    const bool shared = taps >= 32 && items < 256 * target.computeUnits;
    const int lanes = shared ? std::max(1, target.lanes(taps >= 1024 ? 256 : 64) / itemsAGroup) : 1;
    const bool unrolled = !target.cpu && window.y == window.x && (window.x == 2 || window.x == 3);

    auto program = target.program("ops/pool.cl", target.vectorWidth(half)).define("HALF", half);
    program.define("AVERAGE", op.kind == graph::PoolKind::Average).define("WINDOW", unrolled ? window.x : 0);
    builder.launch(program.define("LANES", lanes), "pool",
                   lanes > 1 ? runtime::WorkSize({items, lanes}, {itemsAGroup, lanes}) : target.items(items), src,
                   planesOf(src), slidingOf(op.window), divisor(window.x), int{op.countPadding}, pixels,
                   divisor(vectors), dst, *dst.pixelPitch());
}

void plan(Builder& builder, const Step& step, const prim::Lrn& op)
{
    const bool within = op.region == graph::LrnRegion::WithinChannel;
    const float size = static_cast<float>(op.size);
    launchOnPixels(builder, step, "lrn", int{within}, (op.size - 1) / 2, op.size / 2,
                   op.alpha / (within ? size * size : size), op.beta, op.bias);
}

void plan(Builder& builder, const Step& step, const prim::Resample& op)
{
    launchOnPixels(builder, step, "resample", builder.table(joined(op.rows.positions, op.columns.positions)),
                   builder.table(joined(op.rows.weights, op.columns.weights)), op.rows.taps, op.columns.taps, op.fill);
}

} // namespace cv::oclnet::opencl
