// kernels/ops/pool.cl
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchPool(Builder& builder, const Step& step, const prim::Pool& op)
{
    const Target& target = builder.target();
    const ElementType type = builder.type(step.outputs[0]);
    const View src = builder.asVectors(builder.read(step.inputs[0]), 1, type);
    const View dst = builder.createVectors(step.outputs[0], 1,
                                           [&](const View& view) { return view.type == type && view.pixelPitch(); });
    const bool half = type == ElementType::Half;
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int width = target.widestVector(half, dst.shape[1]);
    const int vectors = blocksOf(dst.shape[1], width), items = pixels.count * vectors;

    // A large window on few outputs is shared among work-items.
    constexpr int itemsAGroup = 4; // ITEMS_A_GROUP in the kernel
    const graph::Extent window = op.window.kernel;
    const int64_t taps = int64_t{window.y} * window.x;
    if (taps > INT32_MAX / 2)
        fail("a window of ", taps, " cells is too large");
    const bool shared = taps >= 32 && items < 256 * target.computeUnits;
    const int lanes = shared ? std::max(1, target.lanes(taps >= 1024 ? 256 : 64) / itemsAGroup) : 1;
    const bool unrolled = !target.cpu && window.y == window.x && (window.x == 2 || window.x == 3 || window.x == 5);

    auto program = target.program("ops/pool.cl", width).define("HALF", half);
    program.define("AVERAGE", op.kind == graph::PoolKind::Average).define("WINDOW", unrolled ? window.x : 0);
    builder.launch(program.define("LANES", lanes), "pool",
                   lanes > 1 ? runtime::WorkSize({items, lanes}, {itemsAGroup, lanes}) : target.items(items), src,
                   planesOf(src), slidingOf(op.window), divisor(window.x), int{op.countPadding}, pixels,
                   divisor(vectors), dst, *dst.pixelPitch());
}

} // namespace

OCLNET_FAMILY(pool, OneKernel<prim::Pool>("pool", launchPool, 1))

} // namespace cv::oclnet::opencl
