// Values, state, and the forms in which a model may take its frames.
#include "base/files.hpp"
#include "net/graph_fixture.hpp"

#ifdef __unix__
#include <csignal>
#include <sys/resource.h>
#endif

namespace cv::oclnet::test {
namespace {

using namespace graph;

class NetInputs : public GraphFixture
{
protected:
    /// total = state + frame * gain, and y = -total. The state may be one number, as in Robust Video Matting.
    Ptr<net::NetImpl> accumulator(const std::string& in = "r1i", const std::string& out = "r1o")
    {
        graph = {};
        const ValueId state = graph.addInput(in, Shape(4, -1)), x = graph.addInput("x", Shape{-1, 1, -1, -1});
        const ValueId scaled = add(Binary{BinaryKind::Mul}, {x, graph.addInput("gain", Shape{1})});
        const ValueId total = add(Binary{}, {add(Expand{}, {state, add(ShapeOf{}, {x})}), scaled});
        graph.addOutput(out, total);
        graph.addOutput("y", add(Unary{UnaryKind::Affine, -1}, {total}));
        const auto net = build();
        net->setInputValue("gain", {2});
        return net;
    }

    static float next(Net& net, Size size = {5, 3})
    {
        Mat y;
        net.apply(Mat(size, CV_8U, Scalar(1)), y);
        EXPECT_EQ(y.total(), static_cast<size_t>(size.area()));
        return y.ptr<float>()[y.total() - 1];
    }
};
INSTANTIATE_TEST_SUITE_P(Each, NetInputs, testing::ValuesIn(backends()), GraphFixture::nameOf);

TEST_P(NetInputs, StateGoesFromFrameToFrameUntilItIsReset)
{
    const auto net = accumulator();
    EXPECT_EQ(next(*net), -2);
    EXPECT_EQ(next(*net), -4);
    EXPECT_EQ(next(*net->clone()), -2);
    net->setInputValue("gain", {3});
    EXPECT_EQ(next(*net), -7);
    net->setBackend(BACKEND_CPU);
    EXPECT_EQ(next(*net), -10);
    net->setBackend(GetParam());
    EXPECT_EQ(next(*net), -13);
    net->resetState();
    EXPECT_EQ(next(*net), -3);
    EXPECT_EQ(next(*net, {4, 4}), -3);
}

TEST_P(NetInputs, OnlyACallThatCountsAdvancesTheState)
{
    const auto net = accumulator();
    const Mat x({1, 1, 3, 5}, CV_32F, Scalar(1));
    std::vector<Mat> outputs;
    EXPECT_EQ(next(*net), -2);
    net->profile(x);
    EXPECT_TRUE(refusedWith([&] { net->forward(x, outputs, {"absent"}); }, {"absent"}));
    net->forward(std::vector<Mat>{x, x, Mat(1, 1, CV_32F, Scalar(9))}, outputs);
    EXPECT_EQ(outputs.at(1).ptr<float>()[0], -10);
    EXPECT_EQ(next(*net), -4);
    net->rewindState();
    EXPECT_EQ(next(*net), -4);
    net->forward(x, outputs);
    EXPECT_EQ(outputs.at(0).ptr<float>()[0], -6);
    EXPECT_EQ(net->getOutputShapes({{1, 1, 3, 5}}), (std::vector<Shape>{{1, 1, 3, 5}}));
}

TEST_P(NetInputs, ASteadyFrameStaysOnTheDevice)
{
    const auto net = accumulator();
    const UMat frame = onDevice(Mat(3, 5, CV_8U, Scalar(1)));
    UMat y;
    net->apply(frame, y);
    net->apply(frame, y);
    const auto cost = costOf([&] { net->apply(frame, y); });
    EXPECT_TRUE(GetParam() == BACKEND_CPU || cost.hostTransfers + cost.allocatedBytes == 0);
    EXPECT_TRUE(near(y, Mat({1, 1, 3, 5}, CV_32F, Scalar(-6))));
}

TEST_P(NetInputs, NamesPairUpUnlessTheUserSaysOtherwise)
{
    for (const auto& [in, out] : {std::pair{"h_in", "h_out"}, {"input_c", "output_c"}, {"stateIn.1", "stateOut.1"}})
        EXPECT_EQ(accumulator(in, out)->getStateSource(in), out);
    for (const auto& [in, out] : {std::pair{"input_1", "output_1"}, {"spin", "spout"}})
        EXPECT_EQ(accumulator(in, out)->getStateSource(in), "");

    const auto net = accumulator("before", "after");
    EXPECT_TRUE(refusedWith([&] { next(*net); }, {"has no value", "--set"}));
    EXPECT_TRUE(refusedWith([&] { net->setState("after", "befor"); }, {"\"befor\"", "\"before\""}));
    net->setState("after", "before");
    next(*net);
    EXPECT_EQ(next(*net), -4);

    const ScratchFolder folder;
    const std::string path = (folder.path() / "net.json").string();
    net->save(path);
    const Ptr<Net> copy = readNet(path);
    next(*copy);
    EXPECT_EQ(next(*copy), -4);
}

TEST_P(NetInputs, AnInputThatAShapeDependsOnIsPartOfThePlan)
{
    const ValueId x = graph.addInput("x", Shape{-1}), target = graph.addInput("target", Shape{2}, DataType::Int);
    graph.addOutput("y", add(Reshape{}, {x, target}));
    const auto net = build();
    Mat y;
    for (const Vec2i& sizes : {Vec2i(2, 3), Vec2i(3, 2), Vec2i(2, 3)})
    {
        net->forward(std::vector<UMat>{onDevice(randomMat({6, 1}, 1)), onDevice(Mat(sizes))}, y);
        EXPECT_EQ(y.size(), Size(sizes[1], sizes[0]));
    }
    EXPECT_TRUE(refusedWith([&] { net->getOutputShapes({{6}, {2}}); }, {"\"target\"", "setInputValue"}));
    EXPECT_TRUE(refusedWith([&] { net->setInputValue("target", {1, 2, 3}); }, {"\"target\"", "3 numbers"}));
    EXPECT_TRUE(refusedWith([&] { net->setInputValue("target", {1.5}); }, {"integers", "1.5"}));
    net->setInputValue("target", {1, 6});
    EXPECT_EQ(net->getOutputShapes({{6}}), (std::vector<Shape>{{1, 6}}));
}

TEST_P(NetInputs, FramesGoInChannelsLastAsIntegersAndInAFixedBatch)
{
    const ValueId x = graph.addInput("x", Shape{3, 4, 5, 3}, DataType::Int);
    graph.addOutput("y", add(Cast{}, {add(Reshape{}, {x, list({3, 60})})}));
    const auto net = build();
    EXPECT_EQ(net->getInputParams().size, Size(5, 4));
    const std::vector<Mat> frames = {randomMat({4, 5}, 1, CV_8UC3, 0, 256), randomMat({4, 5}, 2, CV_8UC3, 0, 256)};
    Mat y, expected;
    net->apply(frames, y);
    vconcat(frames[0].reshape(1, 1), frames[1].reshape(1, 1), expected);
    EXPECT_TRUE(near(y, expected, 0));
    EXPECT_TRUE(refusedWith([&] { net->forward(Mat({3, 3, 4, 5}, CV_32S), y); }, {"channels first"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(Mat({3, 4, 5, 4}, CV_32S), y); }, {"has 4 channels", "takes 3"}));
}

TEST_P(NetInputs, OneNumberIsForAllChannels)
{
    graph.addOutput("y", graph.addInput("x", Shape{1, 3, 1, 1}));
    const auto net = build();
    InputParams params;
    params.mean = 2;
    for (const ChannelValues& scale : {ChannelValues(0.5), ChannelValues(Scalar(0.5))})
    {
        params.scale = scale;
        net->setInputParams(params);
        Mat y;
        net->apply(Mat(1, 1, CV_8UC3, Scalar(4, 6, 8)), y);
        EXPECT_TRUE(near(y, Tensor::ofFloats({1, 3, 1, 1}, {1, 2, 3})));
    }
}

TEST_P(NetInputs, AnotherSizeRunsOnlyWhereTheGraphFollowsIt)
{
    const auto runs = [&](const Shape& shape, const std::function<ValueId(ValueId)>& body) {
        graph = {};
        graph.addOutput("y", body(graph.addInput("x", Shape{1, 2, 4, 6})));
        const auto net = build();
        net->getOutputShapes({{1, 2, 4, 6}});
        return !refusedWith([&] { net->getOutputShapes({shape}); }, {"made for 1x2x4x6"});
    };
    const auto upTo = [&](int64_t end) {
        return [this, end](ValueId x) { return add(Slice{}, {x, list({0}), list({end}), list({3})}); };
    };
    const auto flat = [&](ValueId x) { return add(Reshape{}, {x, list({0, 2, -1})}); };
    const Shape larger = {1, 2, 8, 12}, turned = {1, 2, 6, 4};
    EXPECT_FALSE(runs(larger, upTo(6)));
    EXPECT_FALSE(runs(larger, upTo(3)));
    EXPECT_TRUE(runs(larger, upTo(-1)));
    EXPECT_TRUE(runs(larger, upTo(INT64_MAX)));
    EXPECT_FALSE(runs({1, 2, 5, 7}, [&](ValueId x) { return add(Pool{PoolKind::Average, {{4, 6}, {4, 6}}}, {x}); }));
    EXPECT_TRUE(runs(larger, [&](ValueId x) { return add(Pool{PoolKind::Average, {{2, 2}, {2, 2}}}, {x}); }));
    EXPECT_FALSE(runs(larger, [&](ValueId x) { return add(Gather{3}, {x, list({5, 4, 3, 2, 1, 0})}); }));
    EXPECT_TRUE(runs(turned, flat));
    EXPECT_FALSE(runs(turned, [&](ValueId x) {
        return add(Binary{}, {flat(x), graph.addConstant(Tensor::ofFloats({24}, std::vector<float>(24)))});
    }));
}

TEST(NetSaving, AFailureThrowsAndLeavesTheOldFile)
{
    const ScratchFolder folder;
    const Ptr<Net> net = Net::create();
    net->addInput("x");
    net->addLayer("y", Layer::fullyConnected(randomMat({50, 50}, 1)));
    const std::string model = folder.write("m.onnx", "old"), saved = folder.write("m.yml", "old");
    EXPECT_TRUE(refusedWith([&] { net->save(model); }, {"m.onnx", ".yml"}));
    EXPECT_TRUE(refusedWith([&] { net->save((folder.path() / "absent/m.yml").string()); }, {"cannot be written"}));
#ifdef __unix__
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{1000, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const auto refusal = refusedWith([&] { net->save(saved); }, {"m.yml", "cannot be written"});
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);
    EXPECT_TRUE(refusal);
#endif
    EXPECT_EQ(tryReadFile(model), "old");
    EXPECT_EQ(tryReadFile(saved), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

} // namespace
} // namespace cv::oclnet::test
