// kernels/ops/resample.cl
#include "opencl/any_epilogue.hpp"
#include "opencl/family.hpp"

#include <climits>

namespace cv::oclnet::opencl {
namespace {

struct Tap
{
    int offset;
    float weight;
};

void appendTaps(std::vector<Tap>& table, const prim::ResampleAxis& axis, int stride)
{
    for (size_t tap = 0; tap < axis.positions.size(); ++tap)
        table.push_back({axis.positions[tap] < 0 ? INT_MIN : axis.positions[tap] * stride, axis.weights[tap]});
}

void launchResample(Builder& builder, const Step& step, const prim::Resample& op)
{
    const Target& target = builder.target();
    const AnyEpilogue epilogue = anyEpilogueOf(builder, step);
    const View src = builder.read(step.inputs[0]);
    std::vector<Tap> table;
    appendTaps(table, op.rows, src.strides[2]);
    appendTaps(table, op.columns, src.strides[3]);

    // The walk sees the input's strides, to know if its vectors are whole, but the taps move along rows and columns.
    View stretched = src;
    stretched.shape = builder.shape(step.outputs[0]);
    Walk walk = walkVectors(epilogue.with({stretched}), 1, target, true);
    kernel::Layout& layout = walk.layouts.back();
    layout.strides[1] = layout.strides[2] = 0;
    constexpr int worthAProgram = 1 << 13; // vectors, where programs build slowly
    const bool unrolled = !target.cpu || walk.nest.count >= worthAProgram;
    const int taps = unrolled && op.rows.taps == op.columns.taps && op.rows.taps <= 2 ? op.rows.taps : 0;
    Launch& launch = builder.launch(walk.program("ops/resample.cl", target).define("TAPS", taps), "resample",
                                    target.items(walk.nest.count), walk.nest, walk.length, src, layout,
                                    builder.table(table), op.rows.taps, op.columns.taps, op.fill);
    appendEpilogue(builder, launch, src, epilogue, walk);
}

} // namespace

OCLNET_FAMILY(resample, OneKernel<prim::Resample>("resample", launchResample))

} // namespace cv::oclnet::opencl
