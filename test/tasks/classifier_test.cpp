#include "support/device.hpp"

#include <opencv2/oclnet.hpp>

namespace cv::oclnet::test {
namespace {

/// The parameter is the back end.
class Classifying : public testing::TestWithParam<int>
{
protected:
    /// Its three scores are the blue, green and red of a picture of one pixel.
    static Ptr<Net> colourNet()
    {
        Ptr<Net> net = Net::create();
        net->addInput("x", {-1, 3, 1, 1});
        net->addLayer("scores", Layer::reshape({0, -1}));
        net->setBackend(GetParam());
        return net;
    }

    static Mat pixel(const Scalar& colour) { return {1, 1, CV_32FC3, colour}; }
};

INSTANTIATE_TEST_SUITE_P(, Classifying, testing::ValuesIn(backends()),
                         [](const auto& backend) { return backend.param == BACKEND_CPU ? "Cpu" : "OpenCL"; });

TEST_P(Classifying, GivesTheBestClassesWithTheirNames)
{
    const Ptr<Classifier> classifier = Classifier::create(colourNet());
    classifier->setLabels({"blue", "green", "red"});
    EXPECT_EQ(classifier->classify(pixel({0.2, 0.1, 0.7})).size(), 3u);
    classifier->setTopK(2);
    const std::vector<Classification> best = classifier->classify(pixel({0.2, 0.1, 0.7}));
    ASSERT_EQ(best.size(), 2u);
    EXPECT_EQ(std::tie(best[0].classId, best[0].label, best[0].score), std::tuple(2, "red", 0.7f));
    EXPECT_EQ(std::tie(best[1].classId, best[1].label, best[1].score), std::tuple(0, "blue", 0.2f));

    classifier->setLabels({"__background__", "blue", "green", "red"});
    EXPECT_EQ(classifier->classify(pixel({0, 1, 0})).front().label, "green");
}

TEST_P(Classifying, TurnsLogitsIntoProbabilitiesAndLeavesThoseOfASigmoid)
{
    const Ptr<Net> net = colourNet();
    EXPECT_NEAR(Classifier::create(net)->classify(pixel({500, 500 + std::log(2), 500})).front().score, 0.5, 1e-4);
    net->addLayer("tags", Layer::activation(ACTIVATION_LOGISTIC));
    EXPECT_NEAR(Classifier::create(net)->classify(pixel({0, std::log(3), 0})).front().score, 0.75, 1e-5);
    EXPECT_NEAR(Classifier::create(net, "scores")->classify(pixel({0, std::log(3), 0})).front().score, 0.6, 1e-5);
}

TEST_P(Classifying, GivesEachFrameOfABatchItsOwnClasses)
{
    const FrameSource source = [index = 0](Mat& frame) mutable {
        Scalar colour;
        colour[index % 3] = 1;
        frame = pixel(colour);
        return index++ < 11;
    };
    const ClassificationSink sink = [](int64 index, Mat&, const std::vector<Classification>& classes) {
        EXPECT_EQ(classes.front().classId, index % 3);
        return true;
    };
    PipelineParams params;
    params.batchSize = 2;
    EXPECT_EQ(Classifier::create(colourNet())->run(source, sink, params).frames, 11);
}

TEST_P(Classifying, RefusesWhatIsNoListOfScores)
{
    const Ptr<Net> net = colourNet();
    EXPECT_TRUE(refusedWith([&] { Classifier::create(net)->classify(pixel({0, NAN, 0})); }, {"NaN"}));
    EXPECT_TRUE(refusedWith([&] { Classifier::create(net, "odds"); }, {"no tensor \"odds\""}));
    EXPECT_TRUE(refusedWith([&] { Classifier::create(net)->setTopK(0); }, {"1 or more"}));
    net->addLayer("map", Layer::concat(2), {"x", "x"});
    EXPECT_TRUE(refusedWith([&] { Classifier::create(net); }, {"2 outputs", "name the tensor"}));
    EXPECT_TRUE(refusedWith([&] { Classifier::create(net, "map")->classify(pixel({})); }, {"1x3x2x1"}));
}

} // namespace
} // namespace cv::oclnet::test
