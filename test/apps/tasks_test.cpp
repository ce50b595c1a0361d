// Tracks, segment and depth, and the settings that inspect shows.
#include "apps/command.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

class TaskCommand : public Command
{
protected:
    /// map.yml gives a frame's red, from 0 to 1, and in.png is red on the left and blue on the right.
    TaskCommand()
    {
        const Ptr<Net> net = Net::create();
        net->addInput("x", {1, 3, -1, -1});
        net->addLayer("red", Layer::slice(1, 2, 3));
        net->addLayer("map", Layer::activation(ACTIVATION_RELU));
        InputParams params;
        params.scale = Scalar::all(1 / 255.);
        net->setInputParams(params);
        net->save(path("map.yml"));
        hconcat(red, blue, picture);
        imwrite(path("in.png"), picture);
    }

    /// A pixel on the left, and one on the right.
    std::pair<Scalar, Scalar> written(const std::string& subcommand, const std::string& flags) const
    {
        EXPECT_TRUE(oclnet(subcommand + " in.png --model map.yml -o out.png " + flags).ended(0));
        const Mat result = imread(path("out.png"), IMREAD_UNCHANGED);
        EXPECT_EQ(result.size(), picture.size());
        return {sum(result(Rect(9, 9, 1, 1))), sum(result(Rect(result.cols - 9, 9, 1, 1)))};
    }

    Mat picture;
};

TEST_F(TaskCommand, SegmentWritesAMapOrAnotherBackground)
{
    const Scalar subject(0, 0, 255);
    imwrite(path("beach.png"), Mat(7, 5, CV_8UC3, Scalar(9, 8, 7)));
    EXPECT_EQ(written("segment", "--map"), std::pair(Scalar(255), Scalar(0)));
    EXPECT_EQ(written("segment", "--backend cpu"), std::pair(Scalar(30, 128, 158), Scalar(255, 0, 0)));
    EXPECT_EQ(written("segment", "--backend cpu --background 1,2,3"), std::pair(subject, Scalar(1, 2, 3)));
    EXPECT_EQ(written("segment", "--backend cpu --background beach.png"), std::pair(subject, Scalar(9, 8, 7)));
    EXPECT_EQ(written("segment", "--backend cpu --background blur --blur 40"), std::pair(subject, Scalar(255, 0, 0)));
    EXPECT_EQ(written("segment", "--backend cpu --background none").second[3], 0);

    const std::string segment = "segment in.png --backend cpu --model map.yml ";
    EXPECT_TRUE(oclnet(segment + "--background blurr").ended(1, {"blur, none, B,G,R or a picture", "blurr"}));
    EXPECT_TRUE(oclnet(segment + "--background beach.png -o beach.png").ended(1, {"beach.png"}));
    EXPECT_TRUE(oclnet(segment + "--background blur --map").ended(2));
    EXPECT_TRUE(oclnet(segment + "--std 1").ended(1, {"matte from 0 to 1"}));
}

TEST_F(TaskCommand, DepthSpreadsTheModelsValuesOverTheGreys)
{
    EXPECT_EQ(written("depth", "--backend cpu --map --std 2"), std::pair(Scalar(255), Scalar(0)));
    EXPECT_TRUE(oclnet("depth in.png --backend cpu --model map.yml --std 2 --json").ended(0, {R"("highest":127.5)"}));
}

TEST_F(TaskCommand, ASavedNetKeepsItsPrecisionUnlessAFlagGivesOne)
{
    SKIP_WITHOUT_OPENCL();
    const Ptr<Net> net = readNet(path("map.yml"));
    net->setPrecision(PRECISION_FP16);
    net->save(path("map.yml"));
    for (const auto& [flag, precision] :
         {std::pair("", ", fp16"), {"--precision fp32", ", fp32"}, {"--precision fp16-fast", ", fp16-fast"}})
    {
        const Outcome outcome = oclnet(text("depth in.png --model map.yml --json ", flag));
        EXPECT_TRUE(outcome.ended(0));
        EXPECT_NE(outcome.err.find(precision), std::string::npos) << outcome.err;
    }
}

TEST_F(TaskCommand, DetectTracksAnObjectThroughAGapAndFiltersClasses)
{
    saveRedDetector();
    saveVideo({red, blue, red});
    const std::string detect = "detect in.avi --backend cpu --model red.cfg --json ";
    const std::vector<FileStorage> lines = oclnet(detect + "--track --classes 0").jsonLines();
    ASSERT_EQ(lines.size(), 3u);
    EXPECT_EQ(static_cast<int>(lines[0]["detections"][0]["track"]), 1);
    EXPECT_EQ(static_cast<int>(lines[2]["detections"][0]["track"]), 1);
    EXPECT_TRUE(oclnet(detect + "--classes 0,person").ended(1, {"no class \"person\""}));
}

TEST_F(TaskCommand, InspectShowsEachSettingAndItsOrigin)
{
    saveRedDetector();
    Outcome outcome = oclnet("inspect red.cfg");
    const auto isDoubled = [](char first, char second) { return first == ' ' && second == ' '; };
    outcome.out.erase(std::unique(outcome.out.begin(), outcome.out.end(), isDoubled), outcome.out.end());
    EXPECT_TRUE(outcome.ended(0, {"std 255 the model", "layout darknet the model", "nms 0.45 the default"}));
}

TEST_F(TaskCommand, TheSampleCountsPeopleWhoCrossTheStreet)
{
    SKIP_WITHOUT(yolo);
    SKIP_WITHOUT(streetVideo);
    saveVideo(readVideo(streetVideo, 40));
    EXPECT_TRUE(call(text("sample_count_crossings '", yolo, "' in.avi out.avi '", cocoNames, "'"),
                     "OPENCV_OPENCL_RUNTIME=disabled")
                    .ended(0, {"1 to the right, 0 to the left"}));
}

} // namespace
} // namespace cv::oclnet::test
