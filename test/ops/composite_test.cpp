// The operations that are small programs of their own: LSTM, and the end of an SSD detector.
#include "ops/seeds.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

double gate(const GateFunction& function, double x)
{
    switch (function.kind)
    {
    case GateKind::Sigmoid: return 1 / (1 + std::exp(-x));
    case GateKind::Tanh: return std::tanh(x);
    case GateKind::Relu: return std::max(x, 0.);
    case GateKind::Affine: return function.alpha * x + function.beta;
    case GateKind::LeakyRelu: return x < 0 ? function.alpha * x : x;
    case GateKind::ThresholdedRelu: return x > function.alpha ? x : 0;
    case GateKind::ScaledTanh: return function.alpha * std::tanh(function.beta * x);
    case GateKind::HardSigmoid: return std::clamp(function.alpha * x + function.beta, 0., 1.);
    case GateKind::Elu: return x < 0 ? function.alpha * std::expm1(x) : x;
    case GateKind::Softsign: return x / (1 + std::abs(x));
    case GateKind::Softplus: return std::log1p(std::exp(x));
    }
    return NAN;
}

/// The tensors of an LSTM with time as the first axis. The states start as given, and end as results.
struct NaiveLstm
{
    Lstm op;
    Array x, weights, recurrence, bias, lengths, hiddenState, cellState, peepholes;
    Array history = {};

    double intoGate(int direction, int time, int sample, int row) const
    {
        double sum = bias[{direction, row}] + bias[{direction, 4 * op.hidden + row}];
        for (int i = 0; i < x.shape[2]; ++i)
            sum += weights[{direction, row, i}] * x[{time, sample, i}];
        for (int i = 0; i < op.hidden; ++i)
            sum += recurrence[{direction, row, i}] * hiddenState[{direction, sample, i}];
        return sum;
    }

    void advance(int direction, int time, int sample)
    {
        const GateFunction* functions = &op.functions[3 * direction];
        const auto clipped = [&](double value) {
            return op.clip > 0 ? std::clamp<double>(value, -op.clip, op.clip) : value;
        };
        const int state = (direction * x.shape[1] + sample) * op.hidden;
        std::vector<double> next(op.hidden);
        for (int unit = 0; unit < op.hidden; ++unit)
        {
            double& cell = cellState.values[state + unit];
            const auto opening = [&](int index) {
                const int row = index * op.hidden + unit;
                return gate(functions[0],
                            clipped(intoGate(direction, time, sample, row) + peepholes[{direction, row}] * cell));
            };
            const double input = opening(0), forget = op.coupled ? 1 - input : opening(2);
            cell = forget * cell +
                   input * gate(functions[1], clipped(intoGate(direction, time, sample, 3 * op.hidden + unit)));
            next[unit] = opening(1) * gate(functions[2], cell);
        }
        std::copy(next.begin(), next.end(), &hiddenState.values[state]);
        std::copy(next.begin(), next.end(), &history.values[time * hiddenState.values.size() + state]);
    }

    void run()
    {
        history = Array({x.shape[0], weights.shape[0], x.shape[1], op.hidden}, [](const Index&) { return 0; });
        forEachIndex({weights.shape[0], x.shape[1]}, [&](const Index& i) {
            const int length = static_cast<int>(lengths.values[i[1]]);
            const bool backward = op.direction == LstmDirection::Reverse || i[0] == 1;
            for (int step = 0; step < length; ++step)
                advance(i[0], backward ? length - 1 - step : step, i[1]);
        });
    }
};

Lstm randomLstm(Random& random)
{
    Lstm op{LstmDirection(random.between(0, 2)), {}, random.between(1, 9), random.oneIn(3) ? 0.7f : 0, random.oneIn(3)};
    const std::vector<GateFunction> gates = {{GateKind::Sigmoid}, {GateKind::HardSigmoid, 0.2f, 0.5f}};
    const std::vector<GateFunction> others = {{GateKind::Tanh},
                                              {GateKind::Relu},
                                              {GateKind::Affine, 0.5f, 0.1f},
                                              {GateKind::LeakyRelu, 0.1f},
                                              {GateKind::ThresholdedRelu},
                                              {GateKind::ScaledTanh, 1.2f, 0.7f},
                                              {GateKind::Elu, 0.8f},
                                              {GateKind::Softsign},
                                              {GateKind::Softplus}};
    for (int direction = op.direction == LstmDirection::Both ? 2 : 1; direction > 0; --direction)
        op.functions.insert(op.functions.end(), {random.pick(gates), random.pick(others), random.pick(others)});
    return op;
}

TEST(Lstm, RunsEachSequenceForItsLengthInEitherDirection)
{
    checkSeeds(12, [](Random& random) {
        const Lstm op = randomLstm(random);
        const int steps = random.between(1, 4), batch = random.between(1, 3), size = random.between(1, 9);
        const int directions = static_cast<int>(op.functions.size() / 3), rows = 4 * op.hidden;
        const Tensor x = random.floats({steps, batch, size}),
                     weights = random.floats({directions, rows, size}, -0.5f, 0.5f);
        const Tensor recurrence = random.floats({directions, rows, op.hidden}, -0.5f, 0.5f);
        const Tensor bias = random.floats({directions, 2 * rows}, -0.5f, 0.5f),
                     lengths = random.ints({batch}, 1, steps);
        const Tensor hidden = random.floats({directions, batch, op.hidden}), cell = random.floats(hidden.shape());
        const Tensor peepholes = random.floats({directions, 3 * op.hidden}, -0.5f, 0.5f);
        NaiveLstm naive{op, x, weights, recurrence, bias, lengths, hidden, cell, peepholes};
        naive.run();

        Case result;
        const std::vector<ValueId> outputs =
            result.node(op,
                        {result.input(x), result.constant(weights), result.constant(recurrence), result.constant(bias),
                         result.input(lengths), result.input(hidden), result.input(cell), result.constant(peepholes)},
                        3);
        result.expect(outputs[0], naive.history);
        result.expect(outputs[1], naive.hiddenState);
        result.expect(outputs[2], naive.cellState);
        return result;
    });
}

TEST(KernelDetectionOutput, SuppressesOverlappingPriorBoxesOfAClass)
{
    // Three cells in a row, each with a square of half the picture's side. Neighbours overlap by a fifth of their
    // union.
    PriorBox squares;
    squares.minSizes = {6};
    squares.variances = {0.5f};
    DetectionOutput detection;
    detection.classes = 2;
    detection.scoreThreshold = 0.1f;
    detection.nmsThreshold = 0.15f;

    Random random(1);
    Case ssd;
    const ValueId picture = ssd.input(random.floats({1, 1, 12, 12})), map = ssd.input(random.floats({1, 1, 1, 3}));
    const ValueId offsets = ssd.input(Tensor::ofFloats({1, 12}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0.25f, 0, 0}));
    const ValueId scores = ssd.input(Tensor::ofFloats({1, 6}, {0.5f, 0.75f, 0.5f, 0.5f, 0.5f, 0.875f}));
    // A step on the device on either side of the one on the host.
    const Unary relu{UnaryKind::Relu}, twice{UnaryKind::Affine, 2, 0};
    const ValueId rows = ssd.node(detection, {offsets, ssd.node(relu, {scores}), ssd.node(squares, {map, picture})});
    // clang-format off
    const Tensor answer = Tensor::ofFloats({1, 1, 3, 7}, {
         0,  1, 0.875f,  7 / 12.f, 0.375f, 13 / 12.f, 0.75f,
         0,  1, 0.75f,  -1 / 12.f, 0.25f,   5 / 12.f, 0.75f,
        -1, -1, -1,     -1,        -1,     -1,        -1});
    // clang-format on
    ssd.expect(ssd.node(twice, {rows}), reference::unary(twice, answer));
    check(ssd);
}

} // namespace
} // namespace cv::oclnet::test
