// What lowering checks, folds and keeps. That each operation gives the right numbers is tested in test/ops.
#include "graph/lowering.hpp"
#include "support/environment.hpp"
#include "support/targets.hpp"

#include <thread>

namespace cv::oclnet::test {
namespace {

using namespace graph;

class Lowered : public testing::Test, public Case
{
protected:
    ValueId declare(const Shape& shape) { return graph.addInput("x", shape); }
    ValueId integer(int64_t value) { return constant(Tensor::ofInts({}, {value})); }
    ValueId binary(BinaryKind kind, ValueId a, ValueId b) { return node(Binary{kind}, {a, b}); }

    /// Lowers the graph with `output` as its only output.
    Schedule at(const std::vector<Shape>& shapes, ValueId output, bool fuse = true) const
    {
        auto copy = std::make_shared<Graph>(graph);
        copy->source = "net.bin";
        copy->addOutput("y", output);
        return Lowering(copy).lower({shapes, {}, fuse});
    }

    Shape shapeAt(const Shape& shape, ValueId output) const
    {
        const Schedule schedule = at({shape}, output);
        return schedule.shape(schedule.outputs[0]);
    }

    testing::AssertionResult refusedAt(const Shape& shape, ValueId output, const std::vector<std::string>& words) const
    {
        return refusedWith([&] { at({shape}, output); }, words);
    }

    std::vector<float> folded(ValueId output) const
    {
        const Schedule schedule = at({{2, 3, 4, 5}}, output);
        EXPECT_TRUE(schedule.steps.empty());
        return schedule.values[schedule.outputs[0]].constant.floats();
    }

    Random random{1};
};

/// The ids of all the weights and other constants that a back end would pack.
std::vector<uint64_t> constantIds(const Schedule& schedule)
{
    std::vector<uint64_t> ids;
    for (const Step& step : schedule.steps)
        if (const auto* conv = std::get_if<prim::Conv>(&step.op))
            ids.insert(ids.end(), {conv->weights.id(), conv->bias.id()});
    for (const SizedValue& value : schedule.values)
        if (value.constant)
            ids.push_back(value.constant.id());
    return ids;
}

TEST_F(Lowered, AnInputKeepsItsRankAndChannelsButNotItsSize)
{
    const ValueId y = node(Conv{}, {declare({1, 3, 8, 8}), constant(random.weights({4, 3, 3, 3}))});
    EXPECT_EQ(shapeAt({5, 3, 10, 20}, y), (Shape{5, 4, 8, 18}));
    EXPECT_TRUE(refusedAt({1, 4, 8, 8}, y, {"net.bin", "\"x\"", "4 channels"}));
    EXPECT_TRUE(refusedAt({3, 8, 8}, y, {"rank 3"}));
    EXPECT_TRUE(refusedAt({0, 3, 8, 8}, y, {"empty"}));
    EXPECT_TRUE(refusedAt({1, 3, 2, 8}, y, {"node0", "too small", "made for 1x3x8x8"}));
    EXPECT_TRUE(refusedWith([&] { at({}, y); }, {"1 inputs, not 0"}));
}

TEST_F(Lowered, ABrokenGraphIsRefused)
{
    const ValueId x = declare({4}), y = node(Unary{UnaryKind::Relu}, {x});
    for (const ValueId bad : {y, 99, -7})
    {
        graph.nodes[0].inputs = {bad};
        EXPECT_TRUE(refusedAt({4}, y, {"node0", "nothing before it computes"}));
    }
    graph.nodes[0].inputs = {};
    EXPECT_TRUE(refusedAt({4}, y, {"input 0 is missing"}));
    graph.nodes[0].inputs = {x, x};
    EXPECT_TRUE(refusedAt({4}, y, {"at most 1"}));
    graph.nodes[0].inputs = {x};
    EXPECT_TRUE(refusedAt({4}, graph.addValue(), {"nothing computes"}));
    graph.nodes[0].outputs = {y, x};
    EXPECT_TRUE(refusedAt({4}, y, {"not a tensor of its own"}));
}

TEST_F(Lowered, ArgumentsThatDoNotFitAreRefusedWithTheirNode)
{
    const Shape shape = {1, 4, 6, 6};
    const ValueId x = declare(shape), weights = constant(random.weights({4, 4, 1, 1}));
    const auto refused = [&](const Op& op, const std::vector<ValueId>& operands, const std::string& cause) {
        const ValueId y = node(op, operands);
        return refusedAt(shape, y, {describe(graph.nodes.back()), cause});
    };
    EXPECT_TRUE(refused(Conv{{}, 2}, {x, weights}, "channels"));
    EXPECT_TRUE(refused(Conv{{}, 0}, {x, weights}, "groups"));
    EXPECT_TRUE(refused(Conv{Window{{}, {0, 1}}}, {x, weights}, "stride"));
    EXPECT_TRUE(refused(Conv{}, {x, weights, constant(random.floats({3}))}, "bias"));
    EXPECT_TRUE(refused(Conv{}, {x, x}, "must be constant"));
    EXPECT_TRUE(refused(Pool{PoolKind::Max, Window{{}, {}, {}, {-1}}}, {x}, "pad"));
    EXPECT_TRUE(refused(FullyConnected{}, {x, constant(random.weights({2, 100}))}, "144"));
    EXPECT_TRUE(refused(MatMul{}, {x, weights}, "inner sizes"));
    EXPECT_TRUE(refused(Binary{}, {x, constant(random.floats({4}))}, "broadcast"));
    EXPECT_TRUE(refused(Softmax{4}, {x}, "axis 4"));
    EXPECT_TRUE(refused(Concat{}, {x, weights}, "cannot join"));
    EXPECT_TRUE(refused(Reshape{}, {x, list({-1, 5})}, "cannot reshape"));
    EXPECT_TRUE(refused(Transpose{{0, 1, 1, 2}}, {x}, "twice"));
    EXPECT_TRUE(refused(Squeeze{}, {x, list({1})}, "not 1"));
    EXPECT_TRUE(refused(Split{}, {x, list({3})}, "add up"));
    EXPECT_TRUE(refused(Slice{}, {x, list({0}), list({1}), list({0}), list({0})}, "step of 0"));
    EXPECT_TRUE(refused(Gather{1}, {x, list({4})}, "out of range"));
    EXPECT_TRUE(refused(TopK{}, {x, list({7})}, "between 0 and 6"));
    EXPECT_TRUE(refused(DepthToSpace{3}, {x}, "4 channels"));
}

TEST_F(Lowered, JoiningOnlyEmptyTensorsGivesAnEmptyOne)
{
    const ValueId x = declare({2, 3}), none = node(Slice{}, {x, list({0}), list({0})});
    EXPECT_EQ(shapeAt({2, 3}, node(Concat{0}, {node(Concat{0}, {none, none}), x})), (Shape{2, 3}));
}

TEST_F(Lowered, HugeSizesAreRefusedBeforeMemoryIsTaken)
{
    const Shape shape = {1, 1, 4, 4};
    const ValueId x = declare(shape), one = constant(Tensor::ofFloats({}, {1}));
    const int million = 1 << 20, billion = 1 << 30;
    EXPECT_TRUE(refusedAt(shape, node(Expand{}, {one, list({million, million})}), {"limit"}));
    EXPECT_TRUE(refusedAt(shape, node(Tile{}, {x, list({1, 1, billion, 1})}), {"limit"}));
    EXPECT_TRUE(refusedAt(shape, node(Range{}, {integer(0), integer(billion), integer(1)}), {"limit"}));
    EXPECT_TRUE(refusedAt(shape, node(Pad{}, {x, list({0, 0, 0, billion, 0, 0, 0, 0})}), {"limit"}));
    EXPECT_TRUE(refusedAt(shape, node(Resize{}, {x, noValue, list({1, 1, 1, billion})}), {"limit"}));
    EXPECT_TRUE(refusedAt(shape, node(Unsqueeze{}, {x, list({0, 1, 2, 3, 4})}), {"rank 9"}));

    const ValueId wide = node(Expand{}, {one, list({billion, 1, 1, 1})});
    EXPECT_EQ(at({shape}, wide).steps.size(), 1) << "left to the back end";
    EXPECT_TRUE(refusedAt(shape, node(Conv{}, {x, wide}), {"limit on computed constants"}));
}

TEST_F(Lowered, ATensorPastThirtyTwoBitsIsRefusedWhereverItArises)
{
    // Each result has 2^32 elements or a few more, which in 32 bits would pass for none or a few.
    const Shape shape = {1, 1, 1 << 15, 1 << 15};
    const ValueId x = declare({-1, 1, -1, -1}), column = node(Reshape{}, {x, list({-1, 1})});
    const ValueId four = constant(random.floats({1, 4}));
    const Window everyOther{{}, {2, 2}};
    const int half = 1 << 14;
    for (const ValueId y :
         {node(Conv{}, {x, constant(random.weights({4, 1, 1, 1}))}),
          node(ConvTranspose{everyOther}, {x, constant(random.weights({1, 1, 2, 2}))}),
          node(Pool{PoolKind::Max, Window{{}, {}, {}, {half, half, half, half + 1}}}, {x}),
          node(FullyConnected{}, {column, constant(random.weights({4, 1}))}), node(MatMul{}, {column, four}),
          node(MatMul{}, {column, node(Transpose{}, {column})}), binary(BinaryKind::Add, column, four),
          node(Concat{0}, {x, x, x, x}), node(Concat{0}, {column, column, column, column}),
          node(Tile{}, {x, list({1, 1, 2, 2})}), node(Expand{}, {x, list({4, 1, 1, 1})}),
          node(Gather{0}, {x, list({0, 0, 0, 0})}), node(Pad{}, {x, list({0, 0, 0, 0, 3, 0, 0, 0})}),
          node(Pad{}, {x, list({0, 0, half, half, 0, 0, half, half})}),
          node(Resize{}, {x, constant(Tensor::ofFloats({4}, {1, 1, 2, 2}))})})
        EXPECT_TRUE(refusedAt(shape, y, {"net.bin", "node", "2147483647"})) << y;
    EXPECT_TRUE(refusedAt({4, 1, 1 << 15, 1 << 15}, x, {"input \"x\"", "2147483647"}));
    EXPECT_EQ(shapeAt({1, 1, 1, INT_MAX}, column), (Shape{INT_MAX, 1}));
}

TEST_F(Lowered, ShapeArithmeticIsFoldedInSixtyFourBits)
{
    const ValueId sizes = node(ShapeOf{}, {declare({-1, 3, -1, -1})}), large = integer((int64_t{1} << 60) + 1);
    EXPECT_EQ(folded(binary(BinaryKind::Sub, binary(BinaryKind::Add, sizes, large), large)),
              (std::vector<float>{2, 3, 4, 5}));
    EXPECT_EQ(folded(binary(BinaryKind::Div, sizes, integer(-2))), (std::vector<float>{-1, -1, -2, -2}));
    EXPECT_EQ(folded(node(Gather{}, {sizes, list({-1, 0})})), (std::vector<float>{5, 2}));
    EXPECT_EQ(folded(node(Reduce{ReduceKind::Mean}, {sizes})), (std::vector<float>{3}));
    EXPECT_EQ(folded(node(Pad{PadMode::Reflect}, {sizes, list({2, -1})})), (std::vector<float>{4, 3, 2, 3, 4}));
    EXPECT_EQ(folded(node(Select{}, {binary(BinaryKind::Equal, sizes, integer(3)), integer(-1), sizes})),
              (std::vector<float>{2, -1, 4, 5}));

    const ValueId nothing = node(Slice{}, {sizes, list({2}), list({2})});
    EXPECT_EQ(folded(node(Concat{0}, {nothing, list({7})})), (std::vector<float>{7}));
    EXPECT_TRUE(refusedAt({2, 3, 4, 5}, nothing, {"empty"}));
    EXPECT_TRUE(refusedAt({2, 3, 4, 5}, binary(BinaryKind::Div, sizes, integer(0)), {"by zero"}));
}

TEST_F(Lowered, FoldingGivesWhatTheBackEndWould)
{
    const Tensor values = random.floats({3, 40, 37}, 0.1f, 3);
    const ValueId x = input(values), known = constant(values), row = constant(random.floats({37}, 0.5f, 2));
    const auto compare = [&](const Op& op, std::vector<ValueId> operands) {
        operands.insert(operands.begin(), x);
        const Tensor computed = run(at({values.shape()}, node(op, operands), false), inputs, cpuTargets()[0])[0];
        operands[0] = known;
        const Schedule schedule = at({values.shape()}, node(op, operands));
        ASSERT_TRUE(schedule.steps.empty());
        EXPECT_TRUE(matches(schedule.values[schedule.outputs[0]].constant, computed, {1e-5})) << graph.nodes.size();
    };
    for (int kind = 0; kind < static_cast<int>(unaryFunctions().size()); ++kind)
        compare(Unary{static_cast<UnaryKind>(kind), 0.3f, 0.6f}, {});
    for (int kind = 0; kind < static_cast<int>(binaryFunctions().size()); ++kind)
        compare(Binary{static_cast<BinaryKind>(kind)}, {row});
    for (int kind = 0; kind <= static_cast<int>(ReduceKind::L2); ++kind)
        compare(Reduce{static_cast<ReduceKind>(kind)}, {list({0, 2})});
    compare(Transpose{{0, 2, 1}}, {});
    compare(Concat{1}, {known});
    compare(MatMul{false, true}, {known});
}

TEST_F(Lowered, IntegersBeyond32BitsAreRefusedAtRunTime)
{
    const ValueId x = node(Cast{DataType::Int}, {declare({4})});
    EXPECT_EQ(shapeAt({4}, binary(BinaryKind::Add, x, integer(1 << 24))), Shape{4});
    EXPECT_TRUE(refusedAt({4}, binary(BinaryKind::Add, x, integer(int64_t{1} << 31)), {"must fit 32 bits"}));
    EXPECT_TRUE(refusedAt({4}, node(Unary{UnaryKind::Sigmoid}, {x}), {"must hold floats"}));
}

TEST_F(Lowered, IntegerDivisionAtRunTimeCutsTowardZero)
{
    const Tensor a = random.ints({500}, -300, 300), b = random.ints({500}, 1, 49);
    expect(binary(BinaryKind::Div, input(a), input(b)),
           {{500}, [&](const Index& i) { return static_cast<double>(std::div(a.ints()[i[0]], b.ints()[i[0]]).quot); }});
    check(*this, {cpuTargets()[0], openclTarget({})});
}

TEST_F(Lowered, AScalarIsAListOfOne)
{
    const ValueId sum = node(Reduce{ReduceKind::Sum, false}, {declare({2, 3})});
    EXPECT_EQ(shapeAt({2, 3}, node(Unary{UnaryKind::Exp}, {sum})), Shape{1});
    EXPECT_EQ(shapeAt({2, 3}, node(Unsqueeze{}, {sum, list({0, 1})})), (Shape{1, 1}));
}

TEST_F(Lowered, SizesThatWereBakedInAreFollowedOrRefused)
{
    const ValueId x = declare({1, 8, 4, 4});
    const auto reshape = [&](const std::vector<int>& target) { return node(Reshape{}, {x, list(target)}); };
    EXPECT_EQ(shapeAt({1, 8, 6, 5}, reshape({1, 8, -1})), (Shape{1, 8, 30}));
    EXPECT_EQ(shapeAt({3, 8, 4, 4}, reshape({-1, 128})), (Shape{3, 128}));
    EXPECT_EQ(shapeAt({3, 8, 6, 5}, reshape({0, 2, -1})), (Shape{3, 2, 120}));
    EXPECT_EQ(shapeAt({3, 8, 6, 5}, node(Reshape{}, {x, node(ShapeOf{}, {x})})), (Shape{3, 8, 6, 5}));
    EXPECT_TRUE(refusedAt({3, 8, 4, 4}, reshape({1, -1}), {"dynamic axes"}));
    EXPECT_TRUE(refusedAt({1, 8, 8, 4}, reshape({-1, 128}), {"dynamic axes"}));
    EXPECT_TRUE(refusedAt({1, 8, 2, 8}, reshape({1, 2, 4, 4, 4}), {"dynamic axes"}));

    const ValueId resized = node(Resize{}, {x, noValue, list({1, 8, 8, 8})});
    EXPECT_TRUE(refusedAt({1, 8, 6, 6}, resized, {"dynamic axes"}));
    graph.inputs[0].shape = {1, 8, -1, -1};
    EXPECT_EQ(shapeAt({1, 8, 6, 6}, resized), (Shape{1, 8, 8, 8}));
}

TEST_F(Lowered, DerivedWeightsAreTheSameForEverySizeAndThread)
{
    const auto channels = [&] { return constant(random.floats({4}, 0.5f, 1)); };
    const ValueId weights = binary(BinaryKind::Mul, constant(random.weights({4, 3, 1, 1})), integer(2));
    ValueId y = node(Conv{}, {declare({-1, 3, -1, -1}), weights});
    y = node(BatchNorm{}, {y, channels(), channels(), channels(), channels()});
    y = node(ConvTranspose{Window{{}, {2, 2}}}, {y, constant(random.weights({4, 4, 2, 2})), channels()});
    y = node(BatchNorm{}, {node(Reduce{}, {y, list({2, 3})}), channels(), channels(), channels(), channels()});
    graph.addOutput("y", node(MatMul{}, {node(Flatten{}, {y}), constant(random.weights({4, 2}))}));

    const Lowering lowering(std::make_shared<Graph>(graph));
    std::vector<uint64_t> theirs;
    std::thread other([&] { theirs = constantIds(lowering.lower({{{2, 3, 9, 7}}})); });
    const std::vector<uint64_t> ours = constantIds(lowering.lower({{{1, 3, 5, 5}}}));
    other.join();
    EXPECT_EQ(ours, theirs);
}

TEST_F(Lowered, AFlattenedMapIsReadWhereItLiesWithTheWeightsAsTheyAre)
{
    const Tensor weights = random.weights({10, 60});
    const ValueId flat = node(Flatten{}, {declare({2, 3, 4, 5})});
    const Schedule schedule = at({{2, 3, 4, 5}}, node(MatMul{false, true}, {flat, constant(weights)}));
    const Step& step = schedule.steps.front();
    EXPECT_EQ(describe(step), "Conv 4x5");
    EXPECT_EQ(step.inputs, schedule.inputs);
    EXPECT_EQ(std::get<prim::Conv>(step.op).weights.id(), weights.id());
    EXPECT_EQ(flopCount(schedule, step), 2 * 2 * 10 * 60);
}

TEST_F(Lowered, OnlyWhatTheOutputsNeedIsLoweredAndValuesKeepTheirNames)
{
    const ValueId early = node(Unary{UnaryKind::Exp}, {declare({4})});
    graph.names["early"] = early;
    graph.addOutput("late", node(Softmax{5}, {early}));
    const Lowering lowering(std::make_shared<Graph>(graph));
    const Schedule schedule = lowering.lower({{{4}}, {"early", "x"}});
    EXPECT_EQ(schedule.steps.size(), 1);
    EXPECT_EQ(schedule.values[schedule.outputs[0]].name, "early");
    EXPECT_EQ(schedule.outputs[1], schedule.inputs[0]);
    EXPECT_TRUE(refusedWith([&] { lowering.lower({{{4}}, {"never"}}); }, {"no tensor named \"never\""}));
}

} // namespace
} // namespace cv::oclnet::test
