#include "support/device.hpp"

#include <opencv2/oclnet.hpp>

namespace cv::oclnet::test {
namespace {

using Labels = std::vector<String>;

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

Labels labelsIn(std::string_view content)
{
    const ScratchFolder folder;
    return readLabels(folder.write("labels.txt", content));
}

TEST(LabelFiles, LoadInEachOfTheirForms)
{
    for (const char* content : {
             "tench\ntraffic light\n",
             "\xef\xbb\xbftench \r\n traffic light\r\n\r\n",
             "tench\rtraffic light",
             "0 tench\n1  traffic light\n",
             "0,tench, Tinca tinca\n\n1,traffic light, stoplight\n",
             "0.0,tench\n1.0,traffic light\n",
             "0.00 tench\n1.00 traffic light\n",
             "tench\t0\ntraffic light\t1\n",
             "name,id\n\"tench, Tinca tinca\",0\ntraffic light, 1\n",
             "1\ttraffic light\n0\ttench\n",
             "\"0\";\"tench\"\n\"1\";\"traffic light\"\n",
             "id,name\n0,\"tench, Tinca tinca\"\n1,traffic light\n",
             "{0: 'tench, Tinca tinca',\n 1: \"traffic light\"}",
             "{\n0: 'tench',\n1: 'traffic light',\n}\n",
             "{0: 'tench, Tinca tinca', 1: 'traffic light'}\n",
             "n01440764 tench, Tinca tinca\nn06874185 traffic light, stoplight\n",
             R"(["tench", "traffic light"])",
             R"({"1": "traffic light", "0": "tench"})",
             R"({"0": ["n01440764", "tench"], "1": ["n06874185", "traffic light"]})",
             R"({"depth": 50, "id2label": {"0": "tench", "1": "traffic light"}})",
             "path: ../data # here\nnames:\n  0: tench\n  1: traffic light\ndownload: |\n  import os\n",
             "nc: 2\nnames: ['tench',\n  'traffic light']  # classes\nval: images\n",
             "names:\n- tench\n- \"traffic light\"\nnc: 2\n",
         })
        EXPECT_EQ(labelsIn(content), (Labels{"tench", "traffic light"})) << content;
}

TEST(LabelFiles, KeepGapsAndNamesThatStartWithANumber)
{
    EXPECT_EQ(labelsIn("0 person\n2 car\n"), (Labels{"person", "", "car"}));
    EXPECT_EQ(labelsIn("1: person\n2: car\n"), (Labels{"", "person", "car"}));
    EXPECT_EQ(labelsIn("person\n\ncar\n"), (Labels{"person", "", "car"}));
    EXPECT_EQ(labelsIn("1 euro\n2 euro\n"), (Labels{"1 euro", "2 euro"}));
    EXPECT_EQ(labelsIn("names: ['person, human', bicycle]\n"), (Labels{"person, human", "bicycle"}));
    EXPECT_EQ(labelsIn("0.0 mm\n0.5 mm\n1.0 mm\n"), (Labels{"0.0 mm", "0.5 mm", "1.0 mm"}));
    EXPECT_EQ(labelsIn("Paris,75\nLyon,69\n"), (Labels{"Paris,75", "Lyon,69"}));
    EXPECT_EQ(labelsIn("0\n1\n"), (Labels{"0", "1"}));
    EXPECT_EQ(labelsIn("[blank]\nParis, Texas\n"), (Labels{"[blank]", "Paris, Texas"}));
}

TEST(LabelFiles, AreRefusedWithTheCause)
{
    const std::pair<std::string, std::string> cases[] = {{"\n", "no labels"},
                                                         {std::string("\xff\xfe"
                                                                      "a\0",
                                                                      4),
                                                          "UTF-16"},
                                                         {"<!DOCTYPE html><html>", "web page"},
                                                         {R"(["tench", "gold)", "JSON"},
                                                         {R"({"tench": 0})", "tench"},
                                                         {"{\"0\": \"cat\",\n\"1\": \"dog\",}", "JSON"},
                                                         {"NaN,cat\n1,dog\n2,cow\n", "line 1"},
                                                         {"0 cat\n0 dog\n", "class 0"},
                                                         {"0 cat\n1 dog\ncow\n", "line 3"},
                                                         {"0 cat\n2000000000 dog\n", "2000000000"},
                                                         {"item {\n  id: 1\n}\n", "label map"}};
    for (const auto& refused : cases)
        EXPECT_TRUE(refusedWith([&] { labelsIn(refused.first); }, {"labels.txt", refused.second}));
    EXPECT_TRUE(refusedWith([] { readLabels("no such.names"); }, {"no such.names", "cannot be read"}));
}

} // namespace
} // namespace cv::oclnet::test
