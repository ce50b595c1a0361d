// An LSTM or a GRU, unrolled over time. Gates and states are (batch, channels, 1, 1), so that each product is a
// convolution and each gate a slice of channels.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

constexpr int maxTimeSteps = 1 << 13;

enum Input : size_t
{
    Sequence,
    Weights,
    Recurrence,
    Bias,
    Lengths,
    FirstHidden,
    FirstCell,
    Peepholes
};

/// An LSTM's, in the order of the weights.
enum Gate
{
    InputGate,
    OutputGate,
    ForgetGate,
    CellInput
};

/// The settings of either kind. A GRU has no use for `coupled`.
struct Recurrent : Lstm
{
    bool isGru = false, resetAfterProduct = false;

    int gates() const { return isGru ? 3 : 4; }
    int functionsOfADirection() const { return isGru ? 2 : 3; }
};

struct Sizes
{
    int time, batch, input, hidden, directions;
};

struct State
{
    ValueId hidden, cell; ///< a GRU hands its cell state on untouched
};

ValueId activate(ScheduleBuilder& builder, ValueId x, const GateFunction& function)
{
    const float alpha = function.alpha, beta = function.beta;
    const auto affine = [&](ValueId value, float scale, float shift) {
        return builder.unary(value, {UnaryKind::Affine, scale, shift});
    };
    switch (function.kind)
    {
    case GateKind::Sigmoid: return builder.unary(x, {UnaryKind::Sigmoid});
    case GateKind::Tanh: return builder.unary(x, {UnaryKind::Tanh});
    case GateKind::Relu: return builder.unary(x, {UnaryKind::Relu});
    case GateKind::Affine: return affine(x, alpha, beta);
    case GateKind::LeakyRelu: return builder.unary(x, {UnaryKind::LeakyRelu, alpha});
    case GateKind::ThresholdedRelu:
        return builder.binary(BinaryKind::KeepIf, x, builder.unary(affine(x, 1, -alpha), {UnaryKind::Relu}));
    case GateKind::ScaledTanh: return affine(builder.unary(affine(x, beta, 0), {UnaryKind::Tanh}), alpha, 0);
    case GateKind::HardSigmoid: return builder.unary(x, {UnaryKind::HardSigmoid, alpha, beta});
    case GateKind::Elu: return builder.unary(x, {UnaryKind::Elu, alpha, 1});
    case GateKind::Softsign: return builder.unary(x, {UnaryKind::Softsign});
    case GateKind::Softplus: return builder.unary(x, {UnaryKind::Softplus});
    }
    fail("unknown activation");
}

Sizes checkedSizes(const Recurrent& op, const ScheduleBuilder& builder, const NodeInputs& in)
{
    const Shape &x = builder.shape(in.real(Sequence)), &recurrence = in.weights(Recurrence, "recurrence").shape();
    if (x.size() != 3 || elementCount(x) == 0 || recurrence.size() != 3)
        fail("needs an input and weights of rank 3, not ", toString(x), " and ", toString(recurrence));
    const Sizes sizes{x[op.batchFirst ? 1 : 0], x[op.batchFirst ? 0 : 1], x[2], op.hidden ? op.hidden : recurrence[2],
                      op.direction == LstmDirection::Both ? 2 : 1};
    if (sizes.time > maxTimeSteps)
        fail("a sequence of ", sizes.time, " is over the limit of ", maxTimeSteps, " steps");
    if (op.functions.size() != static_cast<size_t>(op.functionsOfADirection()) * sizes.directions)
        fail("needs ", op.isGru ? "two" : "three", " activations for each direction, not ", op.functions.size(),
             " in all");
    if (!(op.clip >= 0))
        fail("the clip of ", op.clip, " is not positive");

    const auto check = [&](Input input, const char* role, const Shape& expected) {
        if (in.has(input) && builder.shape(input == Lengths ? in[input] : in.real(input)) != expected)
            fail("the ", role, " should be ", toString(expected), ", not ", toString(builder.shape(in[input])));
    };
    const int directions = sizes.directions, hidden = checkedSize(8 * int64_t{sizes.hidden}) / 8;
    const Shape state = op.batchFirst ? Shape{sizes.batch, directions, hidden} : Shape{directions, sizes.batch, hidden};
    check(Weights, "weights", {directions, op.gates() * hidden, sizes.input});
    check(Recurrence, "recurrence", {directions, op.gates() * hidden, hidden});
    check(Bias, "bias", {directions, 2 * op.gates() * hidden});
    check(Lengths, "sequence lengths", {sizes.batch});
    check(FirstHidden, "first hidden state", state);
    check(FirstCell, "first cell state", state);
    check(Peepholes, "peepholes", {directions, 3 * hidden});
    in.known(Weights, "weights");
    if (in.has(Bias))
        in.known(Bias, "bias");
    return sizes;
}

/// One direction of a layer.
class Pass
{
public:
    Pass(const Recurrent& op, ScheduleBuilder& builder, const NodeInputs& in, const Sizes& sizes, int direction)
        : op_(op), builder_(builder), in_(in), sizes_(sizes), direction_(direction),
          recurrence_(ownPart(Recurrence, {op.gates() * sizes.hidden, sizes.hidden})),
          bias_(in.has(Bias) ? ownPart(Bias, {2, op.gates() * sizes.hidden}) : noValue)
    {
    }

    /// Returns the hidden states as (time * batch, hidden, 1, 1), and leaves the last state in `state`.
    ValueId run(ValueId sequence, State& state)
    {
        const ValueId projected = project(sequence), lengths = unevenLengths();
        const bool reverse = op_.direction == LstmDirection::Reverse || direction_ == 1;
        state = {firstState(FirstHidden), firstState(FirstCell)};
        std::vector<ValueId> outputs(sizes_.time);
        for (int count = 0; count < sizes_.time; ++count)
        {
            const int time = reverse ? sizes_.time - 1 - count : count;
            const ValueId now = builder_.slice(projected, 0, time * sizes_.batch, sizes_.batch);
            State next = op_.isGru ? State{advanceGru(now, state.hidden), state.cell} : advanceLstm(now, state);
            outputs[time] = next.hidden;
            if (lengths != noValue)
            {
                const ValueId left = builder_.unary(lengths, {UnaryKind::Affine, 1, -static_cast<float>(time)});
                const ValueId running = builder_.unary(left, {UnaryKind::Relu});
                outputs[time] = builder_.binary(BinaryKind::KeepIf, next.hidden, running);
                next = {builder_.select(running, next.hidden, state.hidden),
                        builder_.select(running, next.cell, state.cell)};
            }
            state = next;
        }
        if (lengths != noValue) // an empty sequence ends on zeros, not on its first state
            state = {builder_.binary(BinaryKind::KeepIf, state.hidden, lengths),
                     builder_.binary(BinaryKind::KeepIf, state.cell, lengths)};
        return builder_.concat(outputs, 0);
    }

private:
    Tensor known(ValueId value) const
    {
        if (!builder_.constant(value))
            fail("the weights are over the limit on computed constants");
        return builder_.constant(value);
    }

    ValueId ownPart(Input input, const Shape& shape, int axis = 0) const
    {
        return builder_.reshape(builder_.slice(in_[input], axis, direction_, 1), shape);
    }

    /// The inputs' share of the gates, for all times in one product.
    ValueId project(ValueId sequence) const
    {
        const Tensor weights = known(ownPart(Weights, {op_.gates() * sizes_.hidden, sizes_.input}));
        if (bias_ == noValue)
            return multiplyRows(builder_, sequence, weights, {});
        const ValueId bias = op_.isGru ? builder_.slice(bias_, 0, 0, 1) : builder_.reduce(ReduceKind::Sum, bias_, 0, 1);
        return multiplyRows(builder_, sequence, weights, known(bias));
    }

    /// noValue if every sequence is known to run to the end.
    ValueId unevenLengths() const
    {
        if (!in_.has(Lengths))
            return noValue;
        if (builder_.constant(in_[Lengths]))
        {
            const std::vector<int64_t>& lengths = in_.integers(Lengths, "sequence lengths");
            builder_.constants().spend(sizes_.batch);
            const auto [shortest, longest] = std::minmax_element(lengths.begin(), lengths.end());
            if (*shortest < 0 || *longest > sizes_.time)
                fail("a sequence length is not between 0 and ", sizes_.time);
            if (*shortest == sizes_.time)
                return noValue;
        }
        return builder_.reshape(in_[Lengths], {sizes_.batch, 1, 1, 1});
    }

    ValueId firstState(Input input) const
    {
        const Shape shape = {sizes_.batch, sizes_.hidden, 1, 1};
        if (in_.has(input))
            return ownPart(input, shape, op_.batchFirst ? 1 : 0);
        // A step, because a folded constant would be kept for each batch size.
        const prim::Strided everywhere{{0, 0, 0, 0}, {{0, 0}, {1, 0}, {2, 0}, {3, 0}}};
        return builder_.step(everywhere, {builder_.withRank(builder_.scalar(0), 4)}, shape);
    }

    ValueId open(ValueId gates, Gate gate, ValueId cell) const
    {
        const int hidden = sizes_.hidden;
        ValueId x = builder_.slice(gates, 1, gate * hidden, hidden);
        if (in_.has(Peepholes) && gate != CellInput)
        {
            const ValueId weights = builder_.slice(ownPart(Peepholes, {1, 3 * hidden, 1, 1}), 1, gate * hidden, hidden);
            x = builder_.binary(BinaryKind::Add, x, builder_.binary(BinaryKind::Mul, cell, weights));
        }
        return clipAndActivate(x, gate == CellInput ? 1 : 0);
    }

    ValueId clipAndActivate(ValueId x, int function) const
    {
        if (op_.clip != 0)
            x = builder_.unary(x, {UnaryKind::Clip, -op_.clip, op_.clip});
        return activate(builder_, x, op_.functions[op_.functionsOfADirection() * direction_ + function]);
    }

    ValueId advanceGru(ValueId projected, ValueId state) const
    {
        const int hidden = sizes_.hidden;
        const auto recur = [&](ValueId x, int first, int count) {
            const Tensor bias =
                bias_ == noValue ? Tensor() : known(builder_.slice(builder_.slice(bias_, 0, 1, 1), 1, first, count));
            return multiplyRows(builder_, x, known(builder_.slice(recurrence_, 0, first, count)), bias);
        };
        const auto plusInput = [&](ValueId x, int first, int count) {
            return builder_.binary(BinaryKind::Add, x, builder_.slice(projected, 1, first, count));
        };
        const ValueId gates = clipAndActivate(plusInput(recur(state, 0, 2 * hidden), 0, 2 * hidden), 0);
        const ValueId update = builder_.slice(gates, 1, 0, hidden), reset = builder_.slice(gates, 1, hidden, hidden);
        const ValueId recalled = op_.resetAfterProduct
                                     ? builder_.binary(BinaryKind::Mul, recur(state, 2 * hidden, hidden), reset)
                                     : recur(builder_.binary(BinaryKind::Mul, state, reset), 2 * hidden, hidden);
        const ValueId candidate = clipAndActivate(plusInput(recalled, 2 * hidden, hidden), 1);
        const ValueId kept =
            builder_.binary(BinaryKind::Mul, builder_.binary(BinaryKind::Sub, state, candidate), update);
        return builder_.binary(BinaryKind::Add, kept, candidate);
    }

    State advanceLstm(ValueId projected, const State& state) const
    {
        const ValueId gates =
            builder_.binary(BinaryKind::Add, multiplyRows(builder_, state.hidden, known(recurrence_), {}), projected);
        const ValueId input = open(gates, InputGate, state.cell);
        const ValueId forget =
            op_.coupled ? builder_.unary(input, {UnaryKind::Affine, -1, 1}) : open(gates, ForgetGate, state.cell);
        const ValueId kept = builder_.binary(BinaryKind::Mul, forget, state.cell);
        const ValueId added = builder_.binary(BinaryKind::Mul, input, open(gates, CellInput, state.cell));
        const ValueId cell = builder_.binary(BinaryKind::Add, kept, added);
        const ValueId output = open(gates, OutputGate, cell);
        return {builder_.binary(BinaryKind::Mul, output, activate(builder_, cell, op_.functions[3 * direction_ + 2])),
                cell};
    }

    const Recurrent& op_;
    ScheduleBuilder& builder_;
    const NodeInputs& in_;
    Sizes sizes_;
    int direction_;
    ValueId recurrence_, bias_;
};

Results unroll(const Recurrent& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    const Sizes sizes = checkedSizes(op, builder, in);
    const ValueId sequence = op.batchFirst ? builder.transpose(in[Sequence], {1, 0, 2}) : in[Sequence];

    std::vector<ValueId> all, hidden, cell;
    for (int direction = 0; direction < sizes.directions; ++direction)
    {
        State last{};
        const ValueId states = Pass(op, builder, in, sizes, direction).run(sequence, last);
        all.push_back(states);
        hidden.push_back(last.hidden);
        cell.push_back(last.cell);
    }

    // The directions are joined as channels, which costs no copy, and then moved to their axis.
    const ValueId everyState =
        builder.reshape(builder.concat(all, 1), {sizes.time, sizes.batch, sizes.directions, sizes.hidden});
    const auto lastState = [&](const std::vector<ValueId>& parts) {
        const ValueId state = builder.reshape(builder.concat(parts, 1), {sizes.batch, sizes.directions, sizes.hidden});
        return op.batchFirst ? state : builder.transpose(state, {1, 0, 2});
    };
    return {builder.transpose(everyState, op.batchFirst ? std::vector{1, 0, 2, 3} : std::vector{0, 2, 1, 3}),
            lastState(hidden), lastState(cell)};
}

} // namespace

Results lower(const Lstm& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3, 5);
    return unroll({op}, builder, in);
}

Results lower(const Gru& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3, 3);
    const Lstm settings{op.direction, op.functions, op.hidden, op.clip, false, op.batchFirst};
    const Results results = unroll({settings, true, op.resetAfterProduct}, builder, in);
    return {results[0], results[1]};
}

} // namespace cv::oclnet::graph
