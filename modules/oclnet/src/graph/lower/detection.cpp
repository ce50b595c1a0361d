// The heads of detectors.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

Results lower(const YoloHead& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const Shape& shape = builder.shape(in.real(0));
    const int anchors = static_cast<int>(op.anchors.size() / 2);
    if (anchors == 0 || op.anchors.size() % 2 != 0)
        fail("needs a width and a height for each anchor, not ", op.anchors.size(), " numbers");
    constexpr int boxAndObjectness = 5;
    if (shape.size() != 4 || shape[1] % anchors != 0 || shape[1] / anchors < boxAndObjectness)
        fail("an input of ", toString(shape), " does not have 5 + classes channels for each of ", anchors, " anchors");

    const Extent unit = op.anchorsInCells ? Extent{shape[2], shape[3]} : in.picture();
    prim::YoloHead head{op.anchors, op.softmax, op.activated, op.scaleXY};
    for (size_t i = 0; i < head.anchors.size(); ++i)
        head.anchors[i] /= static_cast<float>(i % 2 == 0 ? unit.x : unit.y);
    return {builder.step(std::move(head), {in[0]}, {shape[0], shape[2] * shape[3] * anchors, shape[1] / anchors})};
}

Results lower(const PriorBox& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const Shape &map = builder.shape(in[0]), &picture = builder.shape(in[1]);
    builder.constants().spend(elementCount(outputShape(op, map, picture)));
    return {builder.addConstant(priorBoxes(op, map, picture))};
}

Results lower(const DetectionOutput& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    const Shape result =
        outputShape(op, builder.shape(in.real(0)), builder.shape(in.real(1)), builder.shape(in.real(2)));
    return {builder.step(op, in.all(), result)};
}

} // namespace cv::oclnet::graph
