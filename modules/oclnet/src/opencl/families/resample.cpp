// kernels/ops/resample.cl, and resample_rows.cl for large maps on CPU devices.
#include "opencl/any_epilogue.hpp"
#include "opencl/family.hpp"
#include "opencl/taps.hpp"

namespace cv::oclnet::opencl {
namespace {

runtime::ProgramSpec programForRows(Walk walk, const std::vector<View>& views, const Target& target)
{
    const auto hasVectors = [](const View& view) { return view.hasVectorsAlong(1); };
    walk.whole = walk.length % walk.width == 0 && std::all_of(views.begin(), views.end(), hasVectors);
    return walk.program("ops/resample_rows.cl", target).define("ONE_CHANNEL", walk.length == 1);
}

void launchResample(Builder& builder, const Step& step, const prim::Resample& op)
{
    const Target& target = builder.target();
    const AnyEpilogue epilogue = anyEpilogueOf(builder, step);
    const View src = builder.read(step.inputs[0]);

    // The walk sees the input's strides, to know if its vectors are whole, but the taps move along rows and columns.
    View stretched = src;
    stretched.shape = builder.shape(step.outputs[0]);
    Walk walk = walkVectors(epilogue.with({stretched}), 1, target, true);
    kernel::Layout& layout = walk.layouts.back();
    layout.strides[1] = layout.strides[2] = 0;
    constexpr int worthAProgram = 1 << 14; // elements, where programs build slowly
    const bool unrolled = !target.cpu || walk.nest.count >= worthAProgram / walk.width;
    const int taps = unrolled && op.rows.taps == op.columns.taps && op.rows.taps <= 2 ? op.rows.taps : 0;
    const bool inRows = target.cpu && taps > 0;
    auto program =
        inRows ? programForRows(walk, epilogue.with({src}), target) : walk.program("ops/resample.cl", target);
    const runtime::WorkSize size =
        inRows ? target.shares(stretched.shape[0] * stretched.shape[2]) : target.items(walk.nest.count);
    Launch& launch = builder.launch(program.define("TAPS", taps), "resample", size, walk.nest, walk.length, src, layout,
                                    packTaps(builder, op, src), op.rows.taps, op.columns.taps, op.fill);
    appendEpilogue(builder, launch, src, epilogue, walk);
}

} // namespace

OCLNET_FAMILY(resample, OneKernel<prim::Resample>("resample", launchResample))

} // namespace cv::oclnet::opencl
