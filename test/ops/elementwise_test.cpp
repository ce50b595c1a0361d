// The operations that compute each value from the values at the same place.
#include "ops/seeds.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

const std::vector<Unary> unaries = {{UnaryKind::Identity},
                                    {UnaryKind::Relu},
                                    {UnaryKind::LeakyRelu, 0.1f},
                                    {UnaryKind::LeakyRelu, 1.5f},
                                    {UnaryKind::Ramp, 0.1f},
                                    {UnaryKind::Clip, -0.5f, 6},
                                    {UnaryKind::Affine, -1.5f, 0.25f},
                                    {UnaryKind::Elu, 1.67f, 1.05f},
                                    {UnaryKind::Sigmoid},
                                    {UnaryKind::HardSigmoid, 0.2f, 0.5f},
                                    {UnaryKind::HardSwish},
                                    {UnaryKind::Swish},
                                    {UnaryKind::Mish},
                                    {UnaryKind::Tanh},
                                    {UnaryKind::Softplus},
                                    {UnaryKind::Gelu},
                                    {UnaryKind::GeluTanh},
                                    {UnaryKind::Erf},
                                    {UnaryKind::Abs},
                                    {UnaryKind::Exp},
                                    {UnaryKind::Log},
                                    {UnaryKind::Sqrt},
                                    {UnaryKind::Reciprocal},
                                    {UnaryKind::Floor},
                                    {UnaryKind::Ceil},
                                    {UnaryKind::Truncate},
                                    {UnaryKind::Round},
                                    {UnaryKind::Sign},
                                    {UnaryKind::Celu, 2},
                                    {UnaryKind::Softsign},
                                    {UnaryKind::Sin},
                                    {UnaryKind::Cos},
                                    {UnaryKind::Tan},
                                    {UnaryKind::Asin},
                                    {UnaryKind::Acos},
                                    {UnaryKind::Atan}};

const std::vector<BinaryKind> binaryKinds = {
    BinaryKind::Add,        BinaryKind::Sub,       BinaryKind::Mul,         BinaryKind::Div,   BinaryKind::Pow,
    BinaryKind::Min,        BinaryKind::Max,       BinaryKind::PRelu,       BinaryKind::Equal, BinaryKind::KeepIf,
    BinaryKind::KeepUnless, BinaryKind::Less,      BinaryKind::LessOrEqual, BinaryKind::And,   BinaryKind::Or,
    BinaryKind::Xor,        BinaryKind::Remainder, BinaryKind::Modulo};

/// Each function of x as an output of its own, in the order of `unaries`.
Case allUnariesOf(const Tensor& x, const std::function<bool(const Unary&)>& applies)
{
    Case result;
    const ValueId input = result.input(x);
    for (const Unary& op : unaries)
        if (applies(op))
            result.expect(result.node(op, {input}), reference::unary(op, x));
    result.tolerances = {1e-5, 1e-3, 0.1};
    return result;
}

TEST(Unary, GivesEachFunctionOnAnyShape)
{
    checkSeeds(4, [](Random& random) {
        const Tensor x = random.sprinkled(random.quarters(randomShape(random), 9), {NAN, 1.f / 1024, -1.f / 1024});
        return allUnariesOf(x, [](const Unary&) { return true; });
    });
}

TEST(Unary, DoesNotOverflowOnTheWayToAFiniteResult)
{
    const Tensor x = Tensor::ofFloats({8}, {-30000, -1000, -100, -20, 20, 100, 1000, 30000});
    check(allUnariesOf(x, [](const Unary& op) { return op.kind != UnaryKind::Exp; }));
}

TEST(Unary, GivesItsLimitAtInfinity)
{
    // Left out: where the definition multiplies infinity by zero.
    check(allUnariesOf(Tensor::ofFloats({2}, {INFINITY, -INFINITY}),
                       [](const Unary& op) { return !std::isnan(reference::unary(op, -INFINITY)); }));
}

/// The shape with some sizes made 1, and perhaps without some axes in front.
Shape broadcastable(Random& random, Shape shape)
{
    if (random.oneIn(3))
        return shape;
    for (int& size : shape)
        size = random.oneIn(2) ? 1 : size;
    return {shape.begin() + (random.oneIn(2) ? 0 : random.between(0, rankOf(shape) - 1)), shape.end()};
}

TEST(Binary, GivesEachFunctionOfOperandsThatBroadcast)
{
    checkSeeds(12, [](Random& random) {
        const Shape shape = randomShape(random);
        const Tensor a = random.sprinkled(random.quarters(broadcastable(random, shape)), {NAN, INFINITY});
        const Tensor b = random.quarters(broadcastable(random, shape));
        Case result;
        const ValueId first = result.input(a), second = random.oneIn(3) ? result.constant(b) : result.input(b);
        for (const BinaryKind kind : binaryKinds)
            result.expect(result.node(Binary{kind}, {first, second}), reference::binary(kind, a, b));
        return result;
    });
}

TEST(Binary, KeepsANanOnEitherSideOfMinAndMax)
{
    const Tensor a = Tensor::ofFloats({3}, {NAN, 1, NAN}), b = Tensor::ofFloats({3}, {1, NAN, NAN});
    Case both;
    const std::vector<ValueId> operands = {both.input(a), both.input(b)};
    for (const BinaryKind kind : {BinaryKind::Min, BinaryKind::Max})
        both.expect(both.node(Binary{kind}, operands), reference::binary(kind, a, b));
    check(both);
}

TEST(KernelElementwise, RunsAChainWithOperandsOnEitherSide)
{
    checkSeeds(
        20,
        [](Random& random) {
            const Shape shape = randomShape(random);
            const Tensor x = random.quarters(broadcastable(random, shape));
            const Tensor a = random.quarters(broadcastable(random, shape)),
                         b = random.quarters(broadcastable(random, shape));
            const Unary tanh{UnaryKind::Tanh};
            Case chain;
            const ValueId input = chain.input(x);
            const ValueId difference = chain.node(Binary{BinaryKind::Sub}, {chain.input(a), input});
            const ValueId product =
                chain.node(Binary{BinaryKind::Mul}, {chain.node(tanh, {difference}), chain.constant(b)});
            chain.expect(product,
                         reference::binary(BinaryKind::Mul,
                                           reference::unary(tanh, reference::binary(BinaryKind::Sub, a, x)), b));
            return chain;
        },
        3);
}

TEST(Select, IgnoresWhatItDoesNotChoose)
{
    checkSeeds(10, [](Random& random) {
        const Shape shape = randomShape(random);
        const Tensor condition = random.ints(broadcastable(random, shape), 0, 1);
        const Tensor a = random.sprinkled(random.floats(shape), {NAN, INFINITY});
        const Tensor b = random.sprinkled(random.floats(broadcastable(random, shape)), {-INFINITY});
        const Array chooses = condition, first = a, second = b;
        Case result;
        result.expect(result.node(Select{}, {result.input(condition), result.input(a), result.input(b)}),
                      Array(shape, [&](const Index& i) { return chooses[i] != 0 ? first[i] : second[i]; }));
        result.tolerances = exact;
        return result;
    });
}

TEST(KernelCast, CutsFloatsTowardZeroAndKeepsLargeIntegers)
{
    checkSeeds(4, [](Random& random) {
        const Tensor floats = random.quarters(randomShape(random), 9),
                     ints = random.ints(randomShape(random), -100000, 100000);
        Case result;
        const ValueId whole = result.input(ints);
        result.expect(result.node(Cast{DataType::Int}, {result.input(floats)}),
                      reference::unary({UnaryKind::Truncate}, floats));
        result.expect(result.node(Binary{BinaryKind::Add}, {whole, whole}),
                      reference::binary(BinaryKind::Add, ints, ints));
        const Tensor small = random.ints({5}, -2000, 2000);
        result.expect(result.node(Cast{DataType::Float}, {result.input(small)}), small);
        result.tolerances = {0, 0};
        return result;
    });
}

TEST(BatchNorm, NormalizesEachChannelOfAnyRank)
{
    checkSeeds(12, [](Random& random) {
        const Tensor x = random.floats(randomShape(random, 2));
        const Shape channels = {x.shape()[1]};
        const Tensor scale = random.floats(channels), bias = random.floats(channels), mean = random.floats(channels);
        const Tensor variance = random.floats(channels, 0.5f, 2);
        const BatchNorm op{0.1f};
        const Array values = x, answer(x.shape(), [&](const Index&i) {
            const auto of = [&](const Tensor& tensor) { return double(tensor.floats()[i[1]]); };
            return (values[i] - of(mean)) / std::sqrt(of(variance) + op.epsilon) * of(scale) + of(bias);
        });
        Case result;
        result.expect(result.node(op, {result.input(x), result.constant(scale), result.constant(bias),
                                       result.constant(mean), result.constant(variance)}),
                      answer);
        return result;
    });
}

double yoloField(const YoloHead& op, const Array& x, const Shape& picture, const Index& index)
{
    const int anchors = static_cast<int>(op.anchors.size() / 2), fields = x.shape[1] / anchors, field = index[2];
    const int anchor = index[1] % anchors, cell[] = {index[1] / anchors % x.shape[3], index[1] / anchors / x.shape[3]};
    const auto raw = [&](int i) { return x.at(index[0], anchor * fields + i, cell[1], cell[0]); };
    const auto activated = [&](int i) { return op.activated ? raw(i) : 1 / (1 + std::exp(-raw(i))); };
    if (field < 2)
        return (cell[field] + activated(field) * op.scaleXY - (op.scaleXY - 1) / 2) / x.shape[3 - field];
    if (field < 4)
        return (op.activated ? std::pow(2 * raw(field), 2) : std::exp(raw(field))) *
               op.anchors[2 * anchor + field - 2] / (op.anchorsInCells ? x.shape : picture)[5 - field];
    if (field == 4 || !op.softmax)
        return activated(4) * (field == 4 ? 1 : activated(field));
    double sum = 0;
    for (int i = 5; i < fields; ++i)
        sum += std::exp(raw(i));
    return activated(4) * std::exp(raw(field)) / sum;
}

TEST(KernelYoloHead, GivesARowForEachCellAndAnchor)
{
    checkSeeds(
        16,
        [](Random& random) {
            const int anchors = random.between(1, 3), fields = 5 + randomChannels(random);
            YoloHead op{random.floats({2 * anchors}, 1, 9).floats(), random.oneIn(2), random.oneIn(3),
                        random.pick<float>({1, 1.2f})};
            op.activated = !op.softmax && random.oneIn(2);
            const Tensor x = random.quarters(with(randomMap(random), 1, anchors * fields), 3),
                         picture = random.floats({1, 1, 6, 10});
            const Array values = x, answer({x.shape()[0], elementCount(x.shape(), 2) * anchors, fields},
                                           [&](const Index&i) { return yoloField(op, values, picture.shape(), i); });
            Case result;
            result.input(picture);
            result.expect(result.node(op, {result.input(x)}), answer);
            result.tolerances.scale = 0.1;
            return result;
        },
        2);
}

} // namespace
} // namespace cv::oclnet::test
