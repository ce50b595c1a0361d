#include "net/state.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <utility>

namespace cv::oclnet::net {
namespace {

using graph::LoweringRequest;
using graph::Shape;

/// A free batch is the frames', a free side of a map is theirs over `stride`, and any other free size is 1.
Shape guessedShape(const graph::Input& state, const Shape& frames, int stride)
{
    Shape shape = state.shape.value_or(Shape(4, -1));
    const bool isMap = shape.size() == 4 && frames.size() == 4;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] < 0 && isMap && axis >= 2)
            shape[axis] = blocksOf(frames[axis], stride);
        else if (shape[axis] < 0)
            shape[axis] = !frames.empty() && (axis == 0 || (axis == 1 && shape.size() == 3)) ? frames[0] : 1;
    return shape;
}

/// The request of the frame after this one.
LoweringRequest following(const LoweringRequest& request, const Wiring& wiring, const graph::Lowering& lowering)
{
    const graph::Schedule schedule = lowering.lower(request);
    LoweringRequest next = request;
    for (size_t index = 0; index < wiring.states.size(); ++index)
    {
        const graph::Input& input = lowering.graph().inputs[wiring.states[index]];
        const graph::SizedValue& result = schedule.values[schedule.outputs[index]];
        if ((result.type == graph::DataType::Float) != (input.type == graph::DataType::Float))
            fail("\"", request.outputs[index], "\" cannot be the state of \"", input.name,
                 "\": one holds integers, and the other floats");
        next.inputs[wiring.states[index]] = result.shape;
    }
    return next;
}

} // namespace

void State::completeShapes(LoweringRequest& request, const Wiring& wiring, const graph::Lowering& lowering)
{
    if (wiring.states.empty())
        return;
    LoweringRequest trial = request;
    trial.fuse = false;
    trial.outputs.clear();
    trial.stateOutputs = wiring.states.size();
    for (const size_t state : wiring.states)
        trial.outputs.push_back(wiring.sources[state].stateOutput);

    // A model that leaves the sizes free either spreads one zero over its maps, or needs maps of a part of the frame.
    const Shape frames = wiring.open.empty() ? Shape() : request.inputs[wiring.frameInput.value_or(wiring.open[0])];
    std::exception_ptr firstFailure;
    for (const int stride : {INT32_MAX / 2, 1, 2, 4, 8, 16, 32, 64})
    {
        for (const size_t state : wiring.states)
            trial.inputs[state] = guessedShape(lowering.graph().inputs[state], frames, stride);
        try
        {
            // Zeros in the shapes that the state settles on let one plan serve every frame.
            const LoweringRequest second = following(trial, wiring, lowering);
            const bool settles =
                second.inputs == trial.inputs || following(second, wiring, lowering).inputs == second.inputs;
            request.inputs = settles ? second.inputs : trial.inputs;
            return;
        }
        catch (const Exception&)
        {
            firstFailure = firstFailure ? firstFailure : std::current_exception();
        }
    }
    std::rethrow_exception(firstFailure);
}

void State::join(Call& call, const Wiring& wiring, const graph::Lowering& lowering)
{
    const std::vector<graph::Input>& inputs = lowering.graph().inputs;
    LoweringRequest& request = call.request;
    if (current_.empty() || request.inputs != otherInputs_)
    {
        LoweringRequest first = request;
        completeShapes(first, wiring, lowering);
        reset();
        otherInputs_ = request.inputs;
        for (const size_t state : wiring.states)
        {
            const ArrayFormat format(first.inputs[state], inputs[state].type);
            current_.emplace_back(Mat(format.shape, format.type, Scalar(0)));
        }
    }
    canRewind_ = false;
    next_.resize(current_.size());
    for (size_t index = 0; index < current_.size(); ++index)
    {
        const size_t state = wiring.states[index];
        call.inputs[state] = current_[index];
        request.inputs[state] = tensorShape(current_[index], inputs[state]);
        request.outputs.push_back(wiring.sources[state].stateOutput);
    }
    request.stateOutputs = current_.size();
    call.nextState = &next_;
}

void State::advance()
{
    std::swap(current_, next_);
    canRewind_ = true;
}

void State::rewind()
{
    if (std::exchange(canRewind_, false))
        std::swap(current_, next_);
}

} // namespace cv::oclnet::net
