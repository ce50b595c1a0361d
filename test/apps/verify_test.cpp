// What `oclnet verify` must see, with the faults planted in its schedules, and what it must let pass.
#include "base/error.hpp"
#include "reports/deviation.hpp"
#include "reports/reports.hpp"
#include "support/device.hpp"
#include "support/targets.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

double errorOf(const Mat& result, const Mat& reference)
{
    return app::Scales(reference).errorOf(result, reference, 1e-30);
}

TEST(Scales, SeeOneWrongValueAndWhatIsNotFinite)
{
    Mat_<float> reference(1, 200000, 1.f);
    reference(5) = NAN;
    reference(6) = INFINITY;
    reference(70000) = -4;
    Mat_<float> result = reference.clone();
    EXPECT_EQ(errorOf(result, reference), 0);
    result(199999) = 2;
    EXPECT_EQ(errorOf(result, reference), 0.25);
    result(0) = NAN;
    EXPECT_EQ(errorOf(result, reference), INFINITY);
}

TEST(Scales, JudgeAScoreByTheScoresWhereverTheChannelsAre)
{
    for (const auto& [shape, axis] :
         {std::pair{Shape{1, 84, 400}, 1}, {{1, 400, 85}, 2}, {{400, 6}, 1}, {{2, 5, 9, 9}, 1}})
    {
        const Array head(shape, [axis = axis](const Index& i) { return i[axis] < 4 ? 640 : 1; });
        Mat reference;
        Mat(shape, CV_64F, const_cast<double*>(head.values.data())).convertTo(reference, CV_32F);
        Mat result = reference.clone();
        result.ptr<float>()[result.total() - 1] = 0.75;
        EXPECT_EQ(errorOf(result, reference), 0.25) << toString(shape);
    }
}

/// A net of 1x1 convolutions on two channels, each with a gain and a bias for each channel, and then a ReLU.
class TwoChannels
{
public:
    TwoChannels() : last_(made_.input(Random(1).floats({1, 2, 4, 5}, 0.5, 1))) {}

    TwoChannels& layer(const std::vector<float>& weights, const std::vector<float>& biases = {0, 0})
    {
        last_ = made_.node(Conv{}, {last_, made_.constant(Tensor::ofFloats({2, 2, 1, 1}, weights)),
                                    made_.constant(Tensor::ofFloats({2}, biases))});
        last_ = made_.node(Unary{UnaryKind::Relu}, {last_});
        made_.graph.names[text("result", last_)] = last_;
        return *this;
    }

    const std::vector<float>& input() const { return made_.inputs[0].floats(); }

    /// With `meant` as the graph from which this one was rewritten.
    void verify(bool half, const TwoChannels& meant) const
    {
        app::verify(lowered(true), meant.lowered(false), {Mat(input(), true).reshape(1, {1, 2, 4, 5})},
                    half ? PRECISION_FP16 : PRECISION_FP32);
    }
    void verify(bool half) const { verify(half, *this); }

private:
    Schedule lowered(bool fuse) const
    {
        Graph graph = made_.graph;
        graph.addOutput("y", last_);
        return lower(graph, made_.inputs, fuse);
    }

    Case made_;
    ValueId last_;
};

const std::vector<float> same = {1, 0, 0, 1}, coordinatesAndScores = {640, 0, 0, 1};

TEST(Verify, NamesAWrongRewriteThatBothBackEndsShare)
{
    SKIP_WITHOUT_OPENCL();
    const auto netWithBias = [](float bias) {
        return TwoChannels().layer(coordinatesAndScores).layer(same, {0, bias}).layer(same);
    };
    for (const bool half : {false, true})
    {
        netWithBias(0.01f).verify(half);
        EXPECT_TRUE(refusedWith([&] { netWithBias(0).verify(half, netWithBias(0.01f)); },
                                {"fusion changes", "layer \"node2\""}));
    }
}

TEST(Verify, SeesScoresStrayBesideCoordinates)
{
    SKIP_WITHOUT_OPENCL();
    // Half rounds the scores' weight to 1, so that they end some 8% too low.
    TwoChannels net;
    net.layer(coordinatesAndScores);
    for (int left = 160; left > 0; --left)
        net.layer({1, 0, 0, 1.00048f});
    net.verify(false);
    EXPECT_TRUE(refusedWith([&] { net.verify(true); }, {"the whole net strays"}));
}

TEST(Verify, PassesChannelsThatAreDeadOrNearlySo)
{
    SKIP_WITHOUT_OPENCL();
    TwoChannels net;
    const float highest = 10.3f * *std::max_element(net.input().begin(), net.input().begin() + 20);
    for (const float margin : {-1.f, -1e-3f, -1e-5f, 1e-5f, 1e-3f, 0.03f})
        for (const bool half : {false, true})
            EXPECT_NO_THROW(TwoChannels().layer({1, 1, 10.3f, 0}, {0, margin - highest}).layer(same).verify(half))
                << margin;
    EXPECT_NO_THROW(TwoChannels().layer({100, 0, 0, 100}).layer({1, 0, 1e-7f, 1e-7f}).verify(true));
}

} // namespace
} // namespace cv::oclnet::test
