// The upscale subcommand and its sample.
#include "apps/command.hpp"

namespace cv::oclnet::test::upscaling {
namespace {

Mat bicubic(const Mat& picture, double scale)
{
    Mat result;
    resize(picture, result, Size(), scale, scale, INTER_CUBIC);
    return result;
}

/// Smooth, so that any sound way of enlarging it gives about the same.
Mat blobs(int type)
{
    Mat coarse(5, 6, type);
    const double range = CV_MAT_DEPTH(type) == CV_8U ? 255 : 65535;
    RNG(1).fill(coarse, RNG::UNIFORM, 0.3 * range, 0.7 * range);
    return bicubic(coarse, 8);
}

TEST_F(Command, UpscaleKeepsTheChannelsAndDepthOfEachPictureInAFolder)
{
    const std::map<std::string, int> types = {{"grey.png", CV_8UC1}, {"alpha.png", CV_8UC4}, {"deep.png", CV_16UC3}};
    std::filesystem::create_directory(path("in"));
    for (const auto& [name, type] : types)
        imwrite(path("in/" + name), blobs(type));
    ASSERT_TRUE(oclnet("upscale in -o out --scale 3 --json --backend cpu").ended(0, {"grey.png", "\"width\":144"}));
    for (const auto& [name, type] : types)
    {
        const Mat result = imread(path("out/" + name), IMREAD_UNCHANGED);
        ASSERT_EQ(type, result.type()) << name;
        EXPECT_GT(PSNR(result, bicubic(blobs(type), 3), result.depth() == CV_8U ? 255 : 65535), 40) << name;
    }
}

TEST_F(Command, AColonInAVideosNameIsPartOfTheName)
{
    saveVideo({red, blue});
    ASSERT_TRUE(oclnet("upscale in.avi -o file:in.avi --backend cpu").ended(0));
    EXPECT_EQ(red.size(), readVideo("in.avi").at(0).size());
    ASSERT_TRUE(oclnet("upscale file:in.avi -o 12:30.avi --backend cpu").ended(0));
    EXPECT_EQ(red.size() * 4, readVideo("12:30.avi").at(0).size());
}

TEST_F(Command, APictureGetsTheChannelsAndRangeOfItsFormat)
{
    imwrite(path("colour.png"), Mat(16, 16, CV_8UC3, Scalar::all(128)));
    imwrite(path("grey.png"), Mat(16, 16, CV_8UC1, Scalar(128)));
    for (const auto& [files, type, white] : {std::tuple{"colour.png -o out.pgm", CV_8UC1, 255},
                                             {"grey.png -o out.ppm", CV_8UC3, 255},
                                             {"grey.png -o out.pfm", CV_32FC1, 1}})
    {
        ASSERT_TRUE(oclnet(text("upscale ", files, " --backend cpu")).ended(0));
        const Mat result = imread(path(std::strrchr(files, ' ') + 1), IMREAD_UNCHANGED);
        EXPECT_EQ(type, result.type()) << files;
        EXPECT_NEAR(0.5, mean(result)[0] / white, 0.01) << files;
    }
}

TEST_F(Command, UpscaleDoublesARealVideoBesideBicubic)
{
    SKIP_WITHOUT(streetVideo);
    ASSERT_TRUE(oclnet("upscale " + streetVideo + " --frames 2 --compare -o out.avi").ended(0));
    const std::vector<Mat> frames = readVideo("out.avi");
    ASSERT_EQ(2, frames.size());
    ASSERT_EQ(Size(4 * 768, 2 * 576), frames[1].size());
    EXPECT_EQ(10, VideoCapture(path("out.avi")).get(CAP_PROP_FPS));
    const Mat expected = bicubic(readVideo(streetVideo, 2)[1], 2);
    const Rect belowCaption(0, 100, 1536, 1000);
    EXPECT_GT(PSNR(frames[1](belowCaption), expected(belowCaption)), 33);
    EXPECT_GT(PSNR(frames[1](belowCaption + Point(1536, 0)), expected(belowCaption)), 30);
}

TEST_F(Command, UpscaleGivesTheSameFramesWhenItSkipsTiles)
{
    std::vector<Mat> clip;
    for (int index = 0; index < 4; ++index)
        circle(clip.emplace_back(bicubic(blobs(CV_8UC3), 7)), {20 + 45 * index, 60}, 9, Scalar::all(255), FILLED);
    saveVideo(clip);
    ASSERT_TRUE(oclnet("upscale in.avi -o all/ --backend cpu").ended(0));
    ASSERT_TRUE(oclnet("upscale in.avi -o some/ --backend cpu --skip-unchanged").ended(0));
    for (const std::string name : {"000001.png", "000002.png", "000003.png"})
        EXPECT_EQ(0, norm(imread(path("all/" + name)), imread(path("some/" + name)), NORM_INF)) << name;
}

TEST_F(Command, UpscaleReproducesWaifu2x)
{
    const std::string packed = dataPath("models/waifu2x-vgg7/scale2.0x_model.json.gz");
    SKIP_WITHOUT(packed);
    ASSERT_EQ(0, std::system(text("gzip -dc '", packed, "' >'", path("renamed.json"), "'").c_str()));
    const Mat kitten = imread(dataPath("models/images/kitten_224.png"));
    Mat half;
    resize(kitten, half, kitten.size() / 2, 0, 0, INTER_AREA);
    imwrite(path("half.png"), half);
    for (const auto& [model, psnr] :
         {std::pair(path("renamed.json"), 30.63), {dataPath("models/waifu2x-upconv7/scale2.0x_model.prototxt"), 30.68}})
    {
        ASSERT_TRUE(oclnet("upscale half.png -o out.png --backend cpu --model '" + model + "'").ended(0));
        EXPECT_NEAR(psnr, PSNR(kitten, imread(path("out.png"))), 0.05) << model;
    }
}

TEST_F(Command, UpscaleRefusesWhatItCannotDoAndWritesNothing)
{
    imwrite(path("in.png"), blobs(CV_8UC3));
    saveRedDetector();
    EXPECT_TRUE(oclnet("upscale in.png").ended(2, {"-o"}));
    EXPECT_TRUE(oclnet("upscale in.png -o out.png --scale 0").ended(2, {"--scale"}));
    EXPECT_TRUE(oclnet("upscale in.png -o in.png").ended(1, {"is the input"}));
    EXPECT_TRUE(oclnet("upscale in.png -o out.png --model red.cfg").ended(1, {"red.cfg", "an upscaler needs"}));
    EXPECT_FALSE(std::filesystem::exists(path("out.png")));
}

TEST_F(Command, UpscalingSampleDoublesAVideo)
{
    saveVideo({red, blue, red});
    ASSERT_TRUE(call("sample_upscale_video in.avi out.avi").ended(0, {"3 frames"}));
    const std::vector<Mat> frames = readVideo("out.avi");
    ASSERT_EQ(3, frames.size());
    EXPECT_GT(PSNR(frames[1], bicubic(blue, 2)), 35);
}

} // namespace
} // namespace cv::oclnet::test::upscaling
