#include "net/tensors.hpp"
#include "support/device.hpp"
#include "tasks/upscaler/geometry.hpp"
#include "upscaler_nets.hpp"

#include <opencv2/core/ocl.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet/upscaler.hpp>

namespace cv::oclnet::test::upscaling {
namespace {

using graph::PadMode;
using graph::ResizeCoordinates;
using graph::ResizeMode;

double rangeOf(int type)
{
    return CV_MAT_DEPTH(type) == CV_8U ? 255 : CV_MAT_DEPTH(type) == CV_16U ? 65535 : 1;
}

Mat noise(Size size, int type = CV_8UC3, int seed = 1)
{
    return randomMat({size.height, size.width}, seed, type, 0, rangeOf(type));
}

/// Each pixel is more than half opaque, and so keeps its colour.
Mat visibleNoise(Size size, int depth)
{
    Mat bgra = noise(size, CV_MAKETYPE(depth, 4));
    insertChannel(randomMat({size.height, size.width}, 2, depth, 0.6 * rangeOf(depth), rangeOf(depth)), bgra, 3);
    return bgra;
}

Mat upscaled(const Ptr<Upscaler>& upscaler, InputArray picture)
{
    Mat result;
    upscaler->upscale(picture, result);
    return result;
}

/// In 8-bit levels, whatever the depth.
testing::AssertionResult within(double levels, InputArray actual, const Mat& expected)
{
    if (actual.size() != expected.size() || actual.type() != expected.type())
        return testing::AssertionFailure() << actual.size() << " of type " << actual.type() << ", not "
                                           << expected.size() << " of type " << expected.type();
    const double difference = norm(actual.getMat(), expected, NORM_INF) * 255 / rangeOf(expected.type());
    return testing::AssertionResult(difference <= levels) << "differs by " << difference << " levels";
}

Mat resized(const Mat& picture, double scale, int interpolation)
{
    Mat result;
    resize(picture, result, Size(Size2d(picture.size()) * scale), 0, 0, interpolation);
    return result;
}

/// One pass by Net and OpenCV alone, on a picture that has the net's channels.
Mat byHand(Net& net, const Mat& picture, int margin)
{
    Mat padded, blob, result;
    copyMakeBorder(picture, padded, margin, margin, margin, margin, BORDER_REPLICATE | BORDER_ISOLATED);
    InputParams params;
    params.scale = Scalar::all(1 / rangeOf(picture.type()));
    params.swapRB = true;
    blobFromFrames(padded, blob, params);
    net.forward(blob, blob);
    framesFromBlob(blob, result, picture.depth(), params);
    return result;
}

/// Doubles, and takes a margin of 1.
Ptr<Net> doubler(int channels, int backend)
{
    return PictureNet(channels).conv(4 * channels, 3, 0).add(graph::DepthToSpace{}).finish(backend);
}

Mat converted(const Mat& picture, int code)
{
    Mat result;
    cvtColor(picture, result, code);
    return result;
}

TEST(UpscalerGeometry, ComesFromTheLayers)
{
    const upscaler::Geometry padded =
        upscaler::measure(tasks::TaskNet(PictureNet().conv(4, 5, 2).conv(3, 3, 3, 1, 3).finish()));
    EXPECT_EQ(std::tuple(1, 0, 1, 5, 5),
              std::tie(padded.scale, padded.x.shrink, padded.x.alignment, padded.x.lostBefore, padded.y.lostAfter));
    const upscaler::Geometry unpadded =
        upscaler::measure(tasks::TaskNet(PictureNet().conv(4, 3, 0).deconv(3, 4, 3).finish()));
    EXPECT_EQ(std::tuple(2, 8, 0), std::tie(unpadded.scale, unpadded.y.shrink, unpadded.y.lostBefore));
    EXPECT_EQ(4, upscaler::measure(tasks::TaskNet(uNet().finish())).x.alignment);
    EXPECT_EQ(1, upscaler::measure(tasks::TaskNet(unpaddedUNet().finish())).x.length % 2);
}

TEST(Upscaler, TilesLeaveNoSeams)
{
    const std::map<std::string, PictureNet> nets = {
        {"padded", PictureNet().conv(4, 5, 2).conv(12, 3, 2, 1, 2).add(graph::DepthToSpace{2, true})},
        {"even kernel", PictureNet().conv(3, 2, 0).conv(27, 3, 0).add(graph::DepthToSpace{3})},
        {"odd deconvolution", PictureNet().conv(4, 3, 1).deconv(3, 3, 1)},
        {"growing deconvolution", PictureNet().deconv(3, 4, 0)},
        {"reflected", PictureNet().pad(PadMode::Reflect, 3).conv(3, 7, 0)},
        {"cubic", PictureNet().resize(ResizeMode::Cubic, ResizeCoordinates::HalfPixel, 3).conv(3, 3, 1)},
        {"stride 3", PictureNet().conv(27, 3, 1, 3).add(graph::DepthToSpace{3})},
        {"unshuffled", PictureNet().add(graph::SpaceToDepth{}).add(graph::Softmax{}).add(graph::DepthToSpace{})},
        {"local norm", PictureNet().add(graph::Lrn{4, 9, 0.75f, 1, graph::LrnRegion::WithinChannel})},
        {"U", uNet()},
        {"unpadded U", unpaddedUNet()}};
    for (auto [name, layers] : nets)
    {
        const Ptr<net::NetImpl> net = layers.finish();
        EXPECT_TRUE(upscaler::measure(tasks::TaskNet(net)).tileable) << name;
        const Ptr<Upscaler> upscaler = Upscaler::create(net);
        for (const Size size : {Size(83, 70), Size(64, 5), Size(1, 1)})
        {
            const Mat picture = noise(size, CV_32FC3);
            upscaler->setTileSize(1000);
            const Mat whole = upscaled(upscaler, picture);
            EXPECT_EQ(size * cvRound(upscaler->getScale()), whole.size()) << name;
            for (const int side : {5, 24})
            {
                upscaler->setTileSize(side);
                EXPECT_TRUE(within(0.01, upscaled(upscaler, picture), whole))
                    << name << size << " in tiles of " << side;
            }
        }
    }
}

TEST(Upscaler, GivesWhatTheNetGivesForTheWholePicture)
{
    const Mat picture = noise({72, 56});
    for (auto [layers, margin] : {std::pair(uNet(), 0), {PictureNet().conv(4, 5, 0).deconv(3, 4, 3), 3}})
    {
        const Ptr<Upscaler> upscaler = Upscaler::create(layers.finish());
        upscaler->setTileSize(16);
        EXPECT_TRUE(within(1, upscaled(upscaler, picture), byHand(*upscaler->getNet(), picture, margin)));
    }
}

TEST(Upscaler, TilesANetOfFixedSize)
{
    const Ptr<Upscaler> fixed = Upscaler::create(fixedSizeNet().finish());
    const Ptr<Net> free = PictureNet().conv(4, 5, 2).conv(27, 3, 1).add(graph::DepthToSpace{3, true}).finish();
    const Mat picture = noise({77, 51});
    EXPECT_TRUE(within(1, upscaled(fixed, picture), byHand(*free, picture, 0)));
    EXPECT_EQ(Size(15, 9), upscaled(fixed, noise({5, 3})).size());
}

TEST(Upscaler, RunsANetThatSeesTheWholePictureWholeOrNotAtAll)
{
    PictureNet excited;
    excited.conv(3, 3, 1)
        .add(graph::Pool{graph::PoolKind::Average, {}, {}, true})
        .add(graph::Binary{}, {excited.input});
    const Mat picture = noise({120, 100});
    for (PictureNet layers : {excited, PictureNet().conv(3, 3, 1).add(graph::Normalize{}),
                              PictureNet().resize(ResizeMode::Linear, ResizeCoordinates::AlignCorners),
                              PictureNet().pad(PadMode::Wrap, 1).conv(3, 3, 0)})
    {
        const Ptr<Upscaler> upscaler = Upscaler::create(layers.finish());
        upscaler->setTileSize(16);
        EXPECT_TRUE(within(1, upscaled(upscaler, picture), byHand(*upscaler->getNet(), picture, 0)));
        upscaler->setMemoryBudget(200'000);
        EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, picture); }, {"whole picture", "120x100", "budget"}));
    }
}

TEST(KernelUpscaler, TakesAndGivesChannelsLast)
{
    const Mat picture = noise({21, 13});
    for (const int backend : backends())
    {
        PictureNet last = PictureNet::withChannelsLast();
        last.conv(12, 3, 0).add(graph::DepthToSpace{}).add(graph::Transpose{{0, 2, 3, 1}});
        const Ptr<Upscaler> upscaler = Upscaler::create(last.finish(backend));
        upscaler->setTileSize(8);
        EXPECT_TRUE(within(1, upscaled(upscaler, picture), byHand(*doubler(3, BACKEND_CPU), picture, 1)));
    }
}

/// Adds the mean of all that it sees to each pixel. With a size, it is bound to that.
PictureNet addingItsMean(Size size = {-1, -1})
{
    PictureNet net(3, size);
    net.add(graph::Pool{graph::PoolKind::Average, {}, {}, true}).add(graph::Binary{}, {net.input});
    return size.empty() ? net : net.add(graph::Reshape{}, {net.list({1, 3, size.height, size.width})});
}

TEST(KernelUpscaler, BlendsTheTilesOfANetOfOneSizeThatSeesAllOfThem)
{
    // Each tile adds its own constant, and neighbours differ by up to 12 / 64.
    Mat1f ramp(37, 45);
    ramp.forEach([](float& value, const int* place) { value = static_cast<float>(place[0] + place[1]) / 64; });
    const Mat picture = converted(ramp, COLOR_GRAY2BGR);
    for (const int backend : backends())
    {
        const Mat added = upscaled(Upscaler::create(addingItsMean({16, 16}).finishAsItIs(backend)), picture) - picture;
        EXPECT_NEAR(added.at<Vec3f>(0, 0)[0], 15. / 64, 1e-5);
        EXPECT_NEAR(added.at<Vec3f>(36, 44)[0], (80 - 15.) / 64, 1e-5);
        EXPECT_LT(norm(added.colRange(1, 45), added.colRange(0, 44), NORM_INF), 4.5 / 64);
        EXPECT_LT(norm(added.rowRange(1, 37), added.rowRange(0, 36), NORM_INF), 4.5 / 64);
    }
}

TEST(Upscaler, BlendsTilesOverTheBudgetOnlyIfAllowed)
{
    const Mat picture(100, 120, CV_8UC3, Scalar(10, 50, 90));
    const Ptr<Upscaler> upscaler = Upscaler::create(addingItsMean().finishAsItIs());
    upscaler->setMemoryBudget(100'000);
    EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, picture); }, {"blended tiles"}));
    upscaler->setBlendTiles(true);
    EXPECT_TRUE(within(0, upscaled(upscaler, picture), picture * 2));
}

TEST(Upscaler, PadsAPictureToWindowsOfSeven)
{
    const Mat picture = noise({30, 17});
    const Ptr<Net> net = PictureNet().add(graph::SpaceToDepth{7}).add(graph::DepthToSpace{7}).finishAsItIs();
    EXPECT_TRUE(within(0, upscaled(Upscaler::create(net), picture), picture));
}

TEST(Upscaler, FindsOrIsToldAnOutputRangeThatIsNotTheInputs)
{
    const Mat picture = noise({9, 7});
    const auto giving = [](float black, float white) {
        return Upscaler::create(PictureNet()
                                    .add(graph::Unary{graph::UnaryKind::Affine, white - black, black})
                                    .finishAsItIs(BACKEND_AUTO, "ONNX"));
    };
    for (const auto& [black, white] : {std::pair(0.f, 255.f), {-1, 1}, {0, 1}})
        EXPECT_TRUE(within(0, upscaled(giving(black, white), picture), picture)) << black << " to " << white;
    const Ptr<Upscaler> odd = giving(16, 235);
    odd->setOutputRange(16, 235);
    EXPECT_TRUE(within(0, upscaled(odd, picture), picture));
    EXPECT_TRUE(refusedWith([&] { odd->setOutputRange(1, 1); }, {"different"}));
}

TEST(KernelUpscaler, GivesAnErrorAndNoBlackPictureForANaN)
{
    const Mat good(4, 6, CV_32FC3, Scalar::all(0.25)), bad = -good;
    for (const int backend : backends())
    {
        const Ptr<Upscaler> upscaler =
            Upscaler::create(PictureNet().add(graph::Unary{graph::UnaryKind::Sqrt}).finishAsItIs(backend));
        EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, bad); }, {"NaN"}));
        EXPECT_TRUE(within(0.01, upscaled(upscaler, good), good * 2));
        UMat result;
        const auto keepGoing = [&] {
            for (int call = 0; call < 20; ++call)
            {
                upscaler->upscale(bad, result);
                ocl::finish();
            }
        };
        EXPECT_TRUE(refusedWith(keepGoing, {"NaN"}));
    }
}

TEST(KernelUpscaler, TakesGreyColourAndAlphaAtEachDepth)
{
    for (const int backend : backends())
        for (const int depth : {CV_8U, CV_16U, CV_32F})
        {
            SCOPED_TRACE(testing::Message() << "backend " << backend << ", depth " << depth);
            const double tolerance = depth == CV_8U ? 1 : 0.01;
            const Ptr<Upscaler> rgb = Upscaler::create(doubler(3, backend));
            rgb->setTileSize(6);
            const Mat bgra = visibleNoise({9, 7}, depth), bgr = converted(bgra, COLOR_BGRA2BGR);
            const Mat grey = converted(bgr, COLOR_BGR2GRAY), colour = byHand(*rgb->getNet(), bgr, 1);
            EXPECT_TRUE(within(tolerance, upscaled(rgb, bgr), colour));

            Mat withAlpha = resized(bgra, 2, INTER_CUBIC);
            mixChannels(colour, withAlpha, {0, 0, 1, 1, 2, 2});
            EXPECT_TRUE(within(tolerance, upscaled(rgb, bgra), withAlpha));

            const Mat ofGrey = byHand(*rgb->getNet(), converted(grey, COLOR_GRAY2BGR), 1);
            EXPECT_TRUE(within(tolerance, upscaled(rgb, grey), converted(ofGrey, COLOR_BGR2GRAY)));
        }
}

TEST(KernelUpscaler, GivesLumaToANetOfOneChannelAndAlphaToOneOfFour)
{
    const Mat bgra = visibleNoise({9, 7}, CV_32F), bgr = converted(bgra, COLOR_BGRA2BGR);
    for (const int backend : backends())
    {
        const Ptr<Upscaler> luma = Upscaler::create(doubler(1, backend));
        const Mat grey = converted(bgr, COLOR_BGR2GRAY), sharp = byHand(*luma->getNet(), grey, 1);
        EXPECT_TRUE(within(0.01, upscaled(luma, grey), sharp));
        Mat yCrCb = resized(converted(bgr, COLOR_BGR2YCrCb), 2, INTER_CUBIC);
        insertChannel(sharp, yCrCb, 0);
        EXPECT_TRUE(within(0.2, upscaled(luma, bgr), converted(yCrCb, COLOR_YCrCb2BGR))); // its factors have 3 digits

        const Ptr<Upscaler> four = Upscaler::create(doubler(4, backend));
        EXPECT_TRUE(within(0.01, upscaled(four, bgra), byHand(*four->getNet(), bgra, 1)));
    }
}

TEST(KernelUpscaler, WhatTransparentPixelsHideLeavesNoFringe)
{
    const Rect shape(9, 7, 7, 6);
    for (const int backend : backends())
        for (const auto& [channels, depth, scale] :
             {std::tuple(3, CV_8U, 2.), {1, CV_16U, 1.5}, {3, CV_32F, 0.1}, {4, CV_8U, 2.}})
        {
            SCOPED_TRACE(testing::Message() << "backend " << backend << ", scale " << scale);
            const auto hiding = [&, depth = depth](int seed) {
                Mat picture = noise({24, 20}, CV_MAKETYPE(depth, 4), seed);
                insertChannel(Mat::zeros(picture.size(), depth), picture, 3);
                picture(shape) = Scalar(0.9, 0.5, 0.1, 1) * rangeOf(depth);
                return picture;
            };
            const Ptr<Upscaler> any = Upscaler::create(doubler(channels, backend));
            any->setScale(scale);
            EXPECT_TRUE(within(0, upscaled(any, hiding(1)), upscaled(any, hiding(2))));

            const Ptr<Upscaler> smooth = Upscaler::create(
                PictureNet(channels).resize(ResizeMode::Cubic, ResizeCoordinates::HalfPixel, 2).finishAsItIs(backend));
            smooth->setScale(scale);
            Mat4f result;
            upscaled(smooth, hiding(1)).convertTo(result, CV_32F, 1 / rangeOf(depth));
            double fringe = 0;
            for (const Vec4f& pixel : result)
                if (pixel[3] > 0.02f)
                    fringe = std::max(fringe, norm(pixel - Vec4f(0.9f, 0.5f, 0.1f, pixel[3]), NORM_INF));
            EXPECT_LT(fringe, 0.01);
            EXPECT_NEAR(mean(result)[3], shape.area() / (24. * 20), 0.015);
        }
}

TEST(KernelUpscaler, APictureThatIsFaintAllOverKeepsItsDetail)
{
    Mat faint = noise({9, 7}, CV_8UC4);
    insertChannel(Mat(faint.size(), CV_8U, Scalar(20)), faint, 3);
    for (const int backend : backends())
    {
        const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, backend));
        EXPECT_TRUE(within(0, converted(upscaled(upscaler, faint), COLOR_BGRA2BGR),
                           upscaled(upscaler, converted(faint, COLOR_BGRA2BGR))));
    }
}

TEST(KernelUpscaler, ReachesAnyScaleByPassesAndALastResize)
{
    const Mat picture = noise({10, 6}, CV_32FC3);
    for (const int backend : backends())
    {
        const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, backend));
        const Mat twice = byHand(*upscaler->getNet(), picture, 1), fourfold = byHand(*upscaler->getNet(), twice, 1);
        for (const double scale : {0.5, 1., 1.5, 2., 3., 4.})
        {
            upscaler->setScale(scale);
            const Mat expected =
                scale > 2 ? resized(fourfold, scale / 4, INTER_AREA) : resized(twice, scale / 2, INTER_AREA);
            EXPECT_TRUE(within(0.01, upscaled(upscaler, picture), expected)) << scale;
        }
    }
}

TEST(KernelUpscaler, EnlargesBeforeOrAfterANetThatKeepsTheSize)
{
    const Mat picture = noise({10, 6}, CV_32FC3);
    for (const int backend : backends())
    {
        const Ptr<Net> net = PictureNet().conv(3, 3, 0).finish(backend);
        const Ptr<Upscaler> upscaler = Upscaler::create(net);
        upscaler->setScale(2.5);
        EXPECT_TRUE(within(0.01, upscaled(upscaler, picture), resized(byHand(*net, picture, 1), 2.5, INTER_CUBIC)));
        upscaler->setScale(0);
        upscaler->setTileSize(16);
        for (const int interpolation : {INTER_NEAREST, INTER_CUBIC})
        {
            upscaler->setPreEnlargement(3, interpolation);
            EXPECT_TRUE(within(0.01, upscaled(upscaler, picture), byHand(*net, resized(picture, 3, interpolation), 1)));
        }
    }
}

TEST(Upscaler, TellsANamelessWaifu2xScaleModelFromANoiseModel)
{
    const auto scaleOf = [](const std::string& taps) {
        const std::string json =
            R"([{"nInputPlane": 1, "nOutputPlane": 1, "kW": 3, "kH": 1, "bias": [0], "weight": [[[)" + taps + "]]]}]";
        return Upscaler::create(readNet(std::vector<uchar>(json.begin(), json.end())))->getScale();
    };
    EXPECT_EQ(scaleOf("[0.25, 0.5, 0.25]"), 2);
    EXPECT_EQ(scaleOf("[0.01, 0.98, 0.01]"), 1);
}

TEST(KernelUpscaler, SkipsUnchangedTilesWithTheSameResult)
{
    for (const int backend : backends())
    {
        const Ptr<Upscaler> skipping = Upscaler::create(doubler(1, backend)),
                            plain = Upscaler::create(doubler(1, backend));
        for (const Ptr<Upscaler>& upscaler : {skipping, plain})
        {
            upscaler->setTileSize(8);
            upscaler->setScale(onSimulator() ? 2 : 3);
        }
        skipping->setSkipUnchanged(true);
        Mat frame = noise({29, 19});
        for (int index = 0; index < (onSimulator() ? 3 : 29); ++index)
        {
            frame.at<Vec3b>(index * 7 % frame.rows, index)[index % 3] ^= 0x80;
            ASSERT_TRUE(within(0, upscaled(skipping, frame), upscaled(plain, frame))) << "frame " << index;
        }
    }
}

TEST(Upscaler, ComputesOnlyTheTilesThatChanged)
{
    SKIP_WITHOUT_OPENCL();
    const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, BACKEND_OPENCL));
    upscaler->setTileSize(32);
    upscaler->setSkipUnchanged(true);
    Mat frame = noise({128, 96}), result;
    const auto launches = [&] { return costOf([&] { upscaler->upscale(frame, result); }).launches; };
    const int64_t all = launches();
    EXPECT_EQ(1, launches());
    frame.at<Vec3b>(48, 48)[0] ^= 1;
    EXPECT_EQ(1 + all / 12, launches());

    InputParams params = upscaler->getNet()->getInputParams();
    params.swapRB = false;
    upscaler->getNet()->setInputParams(params);
    EXPECT_EQ(all, launches());
}

TEST(Upscaler, AllocatesNothingAndStaysOnTheDeviceOnceWarm)
{
    SKIP_WITHOUT_OPENCL();
    const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, BACKEND_OPENCL));
    upscaler->setScale(3);
    upscaler->setTileSize(24);
    const UMat picture = onDevice(noise({50, 40}));
    UMat result;
    upscaler->upscale(picture, result);
    const runtime::Counters cost = costOf([&] { upscaler->upscale(picture, result); });
    EXPECT_GT(cost.launches, 0);
    EXPECT_EQ(0, cost.allocations + cost.hostTransfers + cost.compilations);
}

TEST(Upscaler, KeepsToTheMemoryBudget)
{
    SKIP_WITHOUT_OPENCL();
    const Mat picture = noise({400, 300});
    const Mat expected = byHand(*doubler(3, BACKEND_CPU), picture, 1);
    // The smaller has no room for the pictures themselves.
    for (const size_t budget : {4'000'000, 500'000})
    {
        const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, BACKEND_OPENCL));
        upscaler->setTileSize(1000);
        upscaler->setMemoryBudget(budget);
        Mat result;
        const int64_t bytes = costOf([&] { upscaler->upscale(picture, result); }).allocatedBytes;
        EXPECT_LE(bytes, budget);
        EXPECT_GT(bytes, budget / 3);
        EXPECT_TRUE(within(1, result, expected));
    }
}

TEST(Upscaler, WorksOnRoisAndInPlace)
{
    for (const int backend : backends())
    {
        const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, backend));
        upscaler->setTileSize(8);
        const Rect from(3, 2, 20, 12), to(9, 5, 40, 24);
        Mat expected = noise({60, 40});
        UMat canvas = onDevice(expected);
        byHand(*upscaler->getNet(), expected(from), 1).copyTo(expected(to));
        upscaler->upscale(canvas(from), canvas(to));
        EXPECT_TRUE(within(1, canvas, expected));

        Mat picture = noise({20, 12});
        expected = upscaled(upscaler, picture);
        upscaler->upscale(picture, picture);
        EXPECT_TRUE(within(0, picture, expected));
    }
}

TEST(Upscaler, RefusesWhatItCannotDo)
{
    EXPECT_TRUE(refusedWith([] { Upscaler::create(Net::create()); }, {"net"}));
    EXPECT_TRUE(refusedWith([] { Upscaler::create(PictureNet().conv(8, 3, 1).finish()); }, {"same channels"}));
    EXPECT_TRUE(refusedWith([] { Upscaler::create(PictureNet().conv(3, 3, 1, 2).finish()); }, {"times as large"}));
    const Ptr<Upscaler> upscaler = Upscaler::create(doubler(3, BACKEND_CPU));
    EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, Mat()); }, {"src", "empty"}));
    EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, noise({4, 4}, CV_8UC2)); }, {"CV_8UC2"}));
    EXPECT_TRUE(refusedWith([&] { upscaler->setScale(NAN); }, {"scale"}));
    upscaler->setMemoryBudget(1000);
    EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, noise({64, 64})); }, {"smallest tile", "budget"}));
    upscaler->setScale(1e6);
    EXPECT_TRUE(refusedWith([&] { upscaled(upscaler, noise({64, 64})); }, {"too large"}));
}

/// The PSNR of halving a picture and enlarging it again; with bicubic if there is no upscaler.
double restoredPsnr(const Ptr<Upscaler>& upscaler, const std::string& name, int jpegQuality)
{
    Mat picture = imread(dataPath("models/images/" + name));
    picture = picture(Rect(0, 0, picture.cols / 2 * 2, picture.rows / 2 * 2));
    Mat half = resized(picture, 0.5, INTER_AREA);
    if (std::vector<uchar> file; jpegQuality > 0 && imencode(".jpg", half, file, {IMWRITE_JPEG_QUALITY, jpegQuality}))
        half = imdecode(file, IMREAD_COLOR);
    return PSNR(picture, upscaler ? upscaled(upscaler, half) : resized(half, 2, INTER_CUBIC));
}

TEST(Upscaler, BuiltInModelBeatsBicubicOnCleanAndOnCompressedPictures)
{
    SKIP_WITHOUT(dataPath("models/images"));
    const Ptr<Upscaler> upscaler = Upscaler::create();
    for (const auto& [quality, least] : {std::pair(0, 1.3), {50, 0.4}})
    {
        double gain = 0;
        for (const char* name : {"dog.jpg", "horses.jpg", "astronaut.jpg"})
            gain += (restoredPsnr(upscaler, name, quality) - restoredPsnr(nullptr, name, quality)) / 3;
        EXPECT_GE(gain, least) << "JPEG quality " << quality;
    }
}

} // namespace
} // namespace cv::oclnet::test::upscaling
