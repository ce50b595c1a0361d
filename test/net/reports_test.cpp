// What a net learns only while it runs: how many rows were found, and whether an integer has fitted. And bytes.
#include "net/graph_fixture.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;
using Numbers = std::vector<double>;

class NetReports : public GraphFixture
{
protected:
    /// The values of a list "x" that are above 0.
    ValueId positives()
    {
        x = graph.addInput("x", Shape{-1});
        places = add(Transpose{}, {add(NonZero{}, {add(Binary{BinaryKind::Less}, {real(0), x})})});
        return add(GatherNd{}, {x, places});
    }

    /// Each output for a list of inputs, by way of UMats and of Mats.
    static std::vector<Numbers> results(Net& net, const Mat& input)
    {
        std::vector<UMat> onDeviceOutputs;
        std::vector<Mat> outputs;
        net.forward(onDevice(input), onDeviceOutputs);
        net.forward(input, outputs);
        std::vector<Numbers> all;
        for (size_t index = 0; index < outputs.size(); ++index)
        {
            const auto numbers = [](const net::Array& array) {
                return array.empty() ? Numbers() : net::numbersOf(array);
            };
            EXPECT_EQ(numbers(net::Array(onDeviceOutputs[index])),
                      all.emplace_back(numbers(net::Array(outputs[index]))));
        }
        return all;
    }

    static Mat floats(const std::vector<float>& values) { return Mat(values, true); }
    static Mat ints(const std::vector<int>& values) { return Mat(values, true); }

    ValueId x = noValue, places = noValue;
};
INSTANTIATE_TEST_SUITE_P(Each, NetReports, testing::ValuesIn(backends()), GraphFixture::nameOf);

TEST_P(NetReports, OnePlanServesEveryNumberOfRows)
{
    graph.addOutput("kept", positives());
    graph.addOutput("places", add(Transpose{}, {places}));
    const auto net = build();
    EXPECT_EQ(net->getOutputShapes({{4}}), (std::vector<Shape>{{-1}, {1, -1}}));
    EXPECT_EQ(results(*net, floats({-1, 5, 0, 7})), (std::vector<Numbers>{{5, 7}, {1, 3}}));
    std::vector<Mat> outputs;
    const auto cost = costOf([&] { net->forward(floats({-1, -2, -3, -4}), outputs); });
    EXPECT_EQ(cost.allocatedBytes, 0);
    EXPECT_EQ(outputs.at(0).rows, 0);
    EXPECT_EQ(outputs.at(1).size(), Size(0, 1));
    EXPECT_EQ(results(*net, floats({4, 3, 2, 1})), (std::vector<Numbers>{{4, 3, 2, 1}, {0, 1, 2, 3}}));
}

TEST_P(NetReports, RowsThatWereNotFoundCountForNothing)
{
    const ValueId kept = positives(), count = add(ShapeOf{}, {kept});
    graph.addOutput("sum", add(Reduce{}, {kept}));
    graph.addOutput("mean", add(Reduce{ReduceKind::Mean}, {kept}));
    graph.addOutput("least", add(Reduce{ReduceKind::Min}, {kept}));
    graph.addOutput("last", add(Gather{}, {kept, list({-1})}));
    graph.addOutput("joined", add(Concat{0}, {kept, add(Slice{}, {kept, list({1}), list({100})}), x}));
    graph.addOutput("padded",
                    add(Pad{}, {kept, add(Concat{0}, {list({0}), add(Binary{BinaryKind::Sub}, {list({3}), count})})}));
    graph.addOutput("numbered", add(Range{}, {list({0}), count, list({1})}));
    graph.addOutput("sorted", add(TopK{}, {kept, count}));
    graph.addOutput("negated", add(ScatterNd{}, {x, places, add(Unary{UnaryKind::Affine, -1}, {kept})}));
    const auto net = build();
    EXPECT_EQ(
        results(*net, floats({-9, 2, 0, 6})),
        (std::vector<Numbers>{{8}, {4}, {2}, {6}, {2, 6, 6, -9, 2, 0, 6}, {2, 6, 0}, {0, 1}, {6, 2}, {-9, -2, 0, -6}}));
    EXPECT_TRUE(refusedWith([&] { results(*net, floats({0, 0, 0, 0})); }, {"index is beyond the rows"}));
}

TEST_P(NetReports, WhatCannotFollowACountIsRefusedByName)
{
    const ValueId kept = positives();
    graph.addOutput("y", add(Binary{}, {kept, x}));
    EXPECT_TRUE(refusedWith([&] { build()->getOutputShapes({{4}}); }, {"node 4", "NonZero"}));
}

TEST_P(NetReports, SuppressionKeepsTheBestOfBoxesThatOverlap)
{
    const ValueId scores = add(Reshape{}, {positives(), list({1, 1, -1})});
    const ValueId all = graph.addConstant(Tensor::ofFloats({3, 4}, {0, 0, 4, 4, 0, 1, 4, 5, 9, 9, 8, 8}));
    const ValueId boxes = add(Unsqueeze{}, {add(GatherNd{}, {all, places}), list({0})});
    const ValueId rows = add(NonMaxSuppression{}, {boxes, scores, list({INT64_MAX}), real(0.5f)});
    graph.addOutput("kept", add(GatherNd{}, {places, add(Slice{}, {rows, list({2}), list({3}), list({1})})}));
    const auto net = build();
    EXPECT_EQ(results(*net, floats({2, 3, 1}))[0], (Numbers{1, 2}));
    EXPECT_EQ(results(*net, floats({2, 0, 4}))[0], (Numbers{2, 0}));
    EXPECT_EQ(results(*net, floats({0, 0, 0}))[0], Numbers());
}

TEST_P(NetReports, AnIntegerThatDoesNotFitIsAnErrorUnlessItsTypeWraps)
{
    x = graph.addInput("x", Shape{-1}, DataType::Int);
    const ValueId square = add(Binary{BinaryKind::Mul}, {x, x});
    graph.addOutput("wrapped", add(Cast{DataType::Int, 32}, {square}));
    EXPECT_EQ(results(*build(), ints({46340, 65537}))[0], (Numbers{2147395600, 131073}));

    graph.addOutput("wide", square);
    EXPECT_EQ(results(*build(), ints({46340}))[1], Numbers{2147395600});
    EXPECT_TRUE(refusedWith([&] { results(*build(), ints({1, 46341})); }, {"node 0", "64-bit"}));

    graph.outputs = {{"quotient", add(Binary{BinaryKind::Div}, {list({7}), x})}};
    EXPECT_TRUE(refusedWith([&] { results(*build(), ints({1, 0})); }, {"divided by zero"}));
}

TEST_P(NetReports, BytesAndBooleansAreInputsAndOutputs)
{
    x = graph.addInput("x", Shape{-1}, DataType::Int);
    graph.inputs[0].bytes = ByteKind::Unsigned;
    graph.outputs = {{"sum", add(Cast{DataType::Int, 8}, {add(Binary{}, {x, list({100})})}), ByteKind::Signed},
                     {"small", add(Binary{BinaryKind::Less}, {x, list({100})}), ByteKind::Boolean}};
    const auto net = build();
    const Mat bytes(std::vector<uchar>{1, 100, 255}, true);
    const std::vector<Numbers> expected = {{101, -56, 99}, {1, 0, 0}};
    EXPECT_EQ(results(*net, bytes), expected);
    EXPECT_EQ(results(*net, ints({1, 100, 255})), expected);

    const ScratchFolder folder;
    const std::string path = (folder.path() / "net.yml").string();
    net->save(path);
    std::vector<Mat> outputs;
    readNet(path)->forward(bytes, outputs);
    EXPECT_EQ(outputs.at(0).type(), CV_8S);
    EXPECT_EQ(outputs.at(1).type(), CV_8U);
}

TEST_P(NetReports, HalfPrecisionClampsAQuantisedTensorAndDoesNotRoundIt)
{
    x = graph.addInput("x", Shape{-1});
    const ValueId coded = add(Quantize{}, {x, real(0.5f), list({2})});
    graph.addOutput("y", add(Dequantize{}, {add(Reshape{}, {coded, list({-1, 1})}), real(0.5f), list({2})}));
    graph.addOutput("coded", coded);
    const auto net = build();
    const Mat input = floats({-3, 0.625f, 200});
    EXPECT_EQ(results(*net, input), (std::vector<Numbers>{{-1, 0.5, 126.5}, {0, 3, 255}}));
    net->setPrecision(PRECISION_FP16);
    const double middle = GetParam() == BACKEND_CPU ? 0.5 : 0.625;
    EXPECT_EQ(results(*net, input), (std::vector<Numbers>{{-1, middle, 126.5}, {0, 3, 255}}));
}

} // namespace
} // namespace cv::oclnet::test
