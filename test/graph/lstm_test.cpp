#include "support/environment.hpp"
#include "support/targets.hpp"

#include <cmath>

namespace cv::oclnet::test {
namespace {

using namespace graph;

double activated(const GateFunction& function, double x)
{
    const double alpha = function.alpha, beta = function.beta;
    switch (function.kind)
    {
    case GateKind::Sigmoid: return 1 / (1 + std::exp(-x));
    case GateKind::Tanh: return std::tanh(x);
    case GateKind::Relu: return std::max(x, 0.);
    case GateKind::Affine: return alpha * x + beta;
    case GateKind::LeakyRelu: return x < 0 ? alpha * x : x;
    case GateKind::ThresholdedRelu: return x > alpha ? x : 0;
    case GateKind::ScaledTanh: return alpha * std::tanh(beta * x);
    case GateKind::HardSigmoid: return std::clamp(alpha * x + beta, 0., 1.);
    case GateKind::Elu: return x < 0 ? alpha * std::expm1(x) : x;
    case GateKind::Softsign: return x / (1 + std::abs(x));
    case GateKind::Softplus: return std::log1p(std::exp(x));
    }
    return NAN;
}

/// An LSTM with every input, of random sizes and settings, and its answers by plain loops.
class RandomLstm
{
public:
    explicit RandomLstm(int seed) : random_(seed)
    {
        op_.direction = static_cast<LstmDirection>(seed % 3);
        op_.clip = random_.oneIn(3) ? 0.7f : 0;
        op_.coupled = random_.oneIn(3);
        op_.batchFirst = random_.oneIn(2);
        const int directions = op_.direction == LstmDirection::Both ? 2 : 1;
        for (int i = 0; i < 3 * directions; ++i)
            op_.functions.push_back({static_cast<GateKind>((3 * seed + i) % 11), 0.4f, 0.3f});

        const int batch = random_.between(1, 3), inputs = random_.between(1, 9);
        const Tensor x = random_.floats(swapped({time_, batch, inputs})), lengths = random_.ints({batch}, 1, time_);
        const Shape state = swapped({directions, batch, hidden_});
        const std::vector<Tensor> operands = {x,
                                              random_.floats({directions, 4 * hidden_, inputs}, -0.5f, 0.5f),
                                              random_.floats({directions, 4 * hidden_, hidden_}, -0.3f, 0.3f),
                                              random_.floats({directions, 8 * hidden_}, -0.5f, 0.5f),
                                              lengths,
                                              random_.floats(state),
                                              random_.floats(state),
                                              random_.floats({directions, 3 * hidden_}, -0.3f, 0.3f)};
        std::vector<ValueId> ids;
        for (const Tensor& operand : operands)
        {
            const bool fed = ids.empty() || (ids.size() >= 4 && ids.size() <= 6 && random_.oneIn(2));
            ids.push_back(fed ? test.input(operand) : test.constant(operand));
            arrays_.emplace_back(operand);
        }
        expectAnswers(test.node(op_, ids, 3), directions, batch);
    }

    Case test;

private:
    using Row = std::vector<double>;
    struct Trace
    {
        std::vector<Row> outputs;
        Row hidden, cell;
    };

    std::vector<int> swapped(std::vector<int> index) const
    {
        if (op_.batchFirst)
            std::swap(index[0], index[1]);
        return index;
    }

    void advance(Trace& trace, int direction, int item, int time) const
    {
        const Array &x = arrays_[0], &weights = arrays_[1], &recurrence = arrays_[2], &bias = arrays_[3];
        const GateFunction* functions = &op_.functions[3 * direction];
        for (int unit = 0; unit < hidden_; ++unit)
        {
            double& cell = trace.cell[unit];
            const auto gate = [&](int number) {
                const int row = number * hidden_ + unit;
                double sum = bias[{direction, row}] + bias[{direction, 4 * hidden_ + row}];
                for (int i = 0; i < x.shape[2]; ++i)
                    sum += weights[{direction, row, i}] * x[swapped({time, item, i})];
                for (int i = 0; i < hidden_; ++i)
                    sum += recurrence[{direction, row, i}] * trace.hidden[i];
                sum += number < 3 ? arrays_[7][{direction, row}] * cell : 0;
                return activated(functions[number / 3],
                                 op_.clip > 0 ? std::clamp<double>(sum, -op_.clip, op_.clip) : sum);
            };
            cell = (op_.coupled ? 1 - gate(0) : gate(2)) * cell + gate(0) * gate(3);
            trace.outputs[time][unit] = gate(1) * activated(functions[2], cell);
        }
        trace.hidden = trace.outputs[time];
    }

    Trace traceOf(int direction, int item) const
    {
        Trace trace{std::vector<Row>(time_, Row(hidden_))};
        for (int unit = 0; unit < hidden_; ++unit)
        {
            trace.hidden.push_back(arrays_[5][swapped({direction, item, unit})]);
            trace.cell.push_back(arrays_[6][swapped({direction, item, unit})]);
        }
        const int length = static_cast<int>(arrays_[4][{item}]);
        const bool reverse = direction == 1 || op_.direction == LstmDirection::Reverse;
        for (int count = 0; count < length; ++count)
            advance(trace, direction, item, reverse ? length - 1 - count : count);
        return trace;
    }

    void expectAnswers(const std::vector<ValueId>& outputs, int directions, int batch)
    {
        const Shape all =
            op_.batchFirst ? Shape{batch, time_, directions, hidden_} : Shape{time_, directions, batch, hidden_};
        test.expect(outputs[0], {all, [&](const Index& i) {
                                     return op_.batchFirst ? traceOf(i[2], i[0]).outputs[i[1]][i[3]]
                                                           : traceOf(i[1], i[2]).outputs[i[0]][i[3]];
                                 }});
        const auto last = [&](const Index& i) { return traceOf(swapped(i)[0], swapped(i)[1]); };
        test.expect(outputs[1], {arrays_[5].shape, [&](const Index& i) { return last(i).hidden[i[2]]; }});
        test.expect(outputs[2], {arrays_[5].shape, [&](const Index& i) { return last(i).cell[i[2]]; }});
    }

    Random random_;
    Lstm op_;
    int time_ = random_.between(1, 4), hidden_ = random_.between(1, 6);
    std::vector<Array> arrays_;
};

TEST(Lstm, FollowsItsEquationsWithEverySetting)
{
    for (int seed = 0; seed < 33; ++seed)
        check(RandomLstm(seed).test, {cpuTargets()[0]});
}

TEST(Lstm, RunsInBothDirectionsOnOpenCL)
{
    check(RandomLstm(11).test, {openclTarget({})});
}

TEST(Lstm, WeightsOfAnotherSizeAreRefused)
{
    Case test = RandomLstm(0).test;
    std::get<Lstm>(test.graph.nodes[0].op).hidden = 50;
    EXPECT_TRUE(refusedWith([&] { lower(test.graph, test.inputs); }, {"node0", "weights should be 1x200x"}));
}

} // namespace
} // namespace cv::oclnet::test
