// A channel shuffle joins two tensors and deals their channels out in turn. As views of a concatenation it would take a
// copy for each part and one for the new order. As a choice between the two tensors, it is one element-wise step.
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <numeric>

namespace cv::oclnet::graph {
namespace {

/// With these sizes in place of one axis.
Shape unflattened(Shape shape, int axis, const Shape& sizes)
{
    shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
    return shape;
}

/// The concatenation of two equal parts that `step` interleaves, or null.
const Step* shuffledBy(const Step& step, const Rewriter& rewriter)
{
    const auto* order = std::get_if<prim::Strided>(&step.op);
    const Step* reshape = order ? rewriter.feeder(step.inputs[0]) : nullptr;
    const Step* concat = reshape && reshape->is<prim::Reshape>() ? rewriter.feeder(reshape->inputs[0]) : nullptr;
    if (!concat || !concat->is<prim::Concat>() || concat->inputs.size() != 2)
        return nullptr;
    const int axis = std::get<prim::Concat>(concat->op).axis;
    const Shape &part = rewriter.shape(concat->inputs[0]), &pair = rewriter.shape(step.inputs[0]);
    if (pair != unflattened(part, axis, {2, part[axis]}) || part != rewriter.shape(concat->inputs[1]) ||
        part.size() > 4)
        return nullptr;
    std::vector<int> swapped(pair.size());
    std::iota(swapped.begin(), swapped.end(), 0);
    std::swap(swapped[axis], swapped[axis + 1]);
    const auto isFloat = [&](ValueId value) { return rewriter.type(value) == DataType::Float; };
    return order->asTransposition(pair, rewriter.shape(step.outputs[0])) == swapped && isFloat(concat->inputs[0]) &&
                   isFloat(concat->inputs[1]) && isFloat(step.outputs[0])
               ? concat
               : nullptr;
}

/// Its halves get an axis of their own, so that a back end can put padding between them.
ValueId interleave(Rewriter& rewriter, const Step& concat)
{
    const int axis = std::get<prim::Concat>(concat.op).axis;
    const Shape& part = rewriter.shape(concat.inputs[0]);
    const int halves = part[axis] % 2 == 0 ? 2 : 1, length = part[axis] / halves;
    const auto spread = [&](ValueId x) { return rewriter.reshape(x, unflattened(part, axis, {halves, length, 1})); };
    const ValueId isFirst =
        rewriter.addConstant(Tensor::ofFloats(unflattened(Shape(part.size(), 1), axis, {1, 1, 2}), {1, 0}));
    return rewriter.elementwise({{Binary{BinaryKind::KeepIf}, Expression::result, Expression::operand(1)},
                                 {Binary{BinaryKind::KeepUnless}, Expression::operand(0), Expression::operand(1)},
                                 {Binary{BinaryKind::Add}, Expression::term(0), Expression::term(1)}},
                                {spread(concat.inputs[0]), spread(concat.inputs[1]), isFirst},
                                unflattened(part, axis, {halves, length, 2}), DataType::Float);
}

/// If `step` takes one half of an axis of a shuffle's result, takes it by that axis of the halves.
void takeHalf(Rewriter& rewriter, const Step& step, const std::unordered_map<ValueId, int>& shuffledAxes)
{
    const auto* slice = std::get_if<prim::Strided>(&step.op);
    ValueId source = step.inputs[0];
    for (const Step* view = rewriter.producer(source); slice && view && view->is<prim::Reshape>();
         view = rewriter.producer(source))
        source = view->inputs[0];
    const auto found = shuffledAxes.find(source);
    if (!slice || found == shuffledAxes.end())
        return;
    const auto [shuffled, axis] = *found;
    const Shape &whole = rewriter.shape(step.inputs[0]), &half = rewriter.shape(step.outputs[0]);
    if (half.size() != whole.size() || axis >= rewriter.rank(step.inputs[0]) ||
        whole != unflattened(half, axis, {2 * half[axis]}) || slice->start[axis] % half[axis] != 0)
        return;
    prim::Strided fromStart = *slice;
    fromStart.start[axis] = 0;
    if (!fromStart.keepsOrder(half))
        return;
    const ValueId halves = rewriter.reshape(shuffled, unflattened(half, axis, {2, half[axis]}));
    rewriter.replace(step.outputs[0],
                     rewriter.reshape(rewriter.slice(halves, axis, slice->start[axis] / half[axis], 1), half));
}

} // namespace

void recogniseShuffles(Schedule& schedule, Constants& constants)
{
    std::unordered_map<ValueId, int> shuffledAxes;
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) {
        if (const Step* concat = shuffledBy(step, rewriter))
        {
            const ValueId shuffled = interleave(rewriter, *concat);
            shuffledAxes[shuffled] = std::get<prim::Concat>(concat->op).axis;
            rewriter.replace(step.outputs[0], rewriter.reshape(shuffled, rewriter.shape(step.outputs[0])));
        }
        else
            takeHalf(rewriter, step, shuffledAxes);
    });
}

} // namespace cv::oclnet::graph
