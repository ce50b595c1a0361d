#include "paths.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

struct Settings
{
    Mat kernelX, kernelY;
    Point anchor{-1, -1};
    double delta = 0;
    int border = BORDER_REFLECT;

    Call call(int depth) const
    {
        return [*this, depth](InputOutputArray dst, InputArray src, InputArray) {
            sepFilter(src, dst, depth, kernelX, kernelY, anchor, delta, border);
        };
    }
};

/// Rows `wanted` of an image of doubles, filtered along its columns.
Mat filteredDown(const Mat& image, Range wanted, const Mat& kernel, int anchor, int border)
{
    const Mat_<double> taps = kernel.empty() ? Mat_<double>(1, 1, 1.) : valuesOf(kernel);
    anchor = anchor < 0 || kernel.empty() ? taps.cols / 2 : anchor;
    Mat result(wanted.size(), image.cols, image.type(), Scalar());
    for (int y = 0; y < result.rows; ++y)
        for (int tap = 0; tap < taps.cols; ++tap)
            if (const int from = borderInterpolate(wanted.start + y + tap - anchor, image.rows, border); from >= 0)
                for (int index = 0; index < image.cols * image.channels(); ++index)
                    result.ptr<double>(y)[index] += taps(tap) * image.ptr<double>(from)[index];
    return result;
}

Mat filteredInDoubles(const View& source, const Settings& settings, int depth)
{
    const bool isolated = settings.border & BORDER_ISOLATED;
    const int border = settings.border & ~BORDER_ISOLATED;
    const auto wanted = [&](int axis) { return source.ranges[axis] - (isolated ? source.ranges[axis].start : 0); };
    Mat image;
    (isolated ? source.region() : source.parent).convertTo(image, CV_64F);
    image = filteredDown(image, wanted(0), settings.kernelY, settings.anchor.y, border).t();
    image = filteredDown(image, wanted(1), settings.kernelX, settings.anchor.x, border).t();
    return roundedTo(depth, image + Scalar::all(settings.delta));
}

/// Lopsided, with some negative taps, and a gain that lets some results clamp.
Mat randomKernel(RNG& rng, int taps)
{
    if (taps == 0)
        return {};
    Mat kernel(1, taps, oneOf(rng, {CV_32F, CV_64F}));
    rng.fill(kernel, RNG::UNIFORM, -0.4, 1);
    kernel *= 1.3 / norm(kernel, NORM_L1);
    return rng.uniform(0, 2) ? kernel : kernel.t();
}

double toleranceFor(int sourceDepth, int depth)
{
    return depth != CV_32F ? 1 : 1e-5 * (CV_ELEM_SIZE1(sourceDepth) == 2 ? 65536 : 256);
}

/// What work-group kernels are compiled for.
struct Case
{
    int type, depth, tapsX, tapsY;
    bool zeroBorder = false;
    int groupLimit = 256;
};

std::ostream& operator<<(std::ostream& stream, const Case& one)
{
    return stream << typeToString(one.type) << " to " << depthToString(one.depth) << ", " << one.tapsX << "x"
                  << one.tapsY << " taps";
}

Settings randomSettings(RNG& rng, const Case& one, int round)
{
    Settings settings{randomKernel(rng, one.tapsX), randomKernel(rng, one.tapsY)};
    if (round % 3)
        settings.anchor = Point(rng.uniform(0, std::max(one.tapsX, 1)), rng.uniform(0, std::max(one.tapsY, 1)));
    settings.delta = rng.uniform(-20, 20);
    // Only short kernels are compiled for a border of zeros.
    const int firstBorder = std::max(one.tapsX, one.tapsY) > 64 ? BORDER_CONSTANT : BORDER_REPLICATE;
    settings.border = one.zeroBorder ? BORDER_CONSTANT : firstBorder + round % (BORDER_REFLECT_101 + 1 - firstBorder);
    settings.border |= oneOf<int>(rng, {0, BORDER_ISOLATED});
    return settings;
}

class KernelFilter : public testing::TestWithParam<Case>
{
};

TEST_P(KernelFilter, MatchesALoopInDoubles)
{
    const Case one = GetParam();
    const int taps = std::max(one.tapsX, one.tapsY), channels = CV_MAT_CN(one.type);
    if (onSimulator() && taps > 100)
        GTEST_SKIP() << "too long for a simulator";
    // The first crosses the edges of tiles; the second is shorter than the kernel.
    const Size large = onSimulator() ? Size(taps > 20 ? 9 : 520 / channels, 18) : Size(taps > 100 ? 37 : 611, 141);
    RNG rng(taps + one.type);
    for (int round = 0; round < (onSimulator() ? 2 : taps > 100 ? 5 : 12); ++round)
    {
        const Size size = round == 0   ? large
                          : round == 1 ? Size(3, 1)
                                       : Size(rng.uniform(1, large.width), rng.uniform(1, 40));
        const Settings settings = randomSettings(rng, one, round);
        const View src = randomView(rng, {size.height, size.width}, one.type);
        const View dst = randomView(rng, {size.height, size.width}, CV_MAKETYPE(one.depth, channels));
        ASSERT_TRUE(givesEverywhere(settings.call(one.depth), {dst, src}, filteredInDoubles(src, settings, one.depth),
                                    toleranceFor(CV_MAT_DEPTH(one.type), one.depth), one.groupLimit))
            << "round " << round << ", border " << settings.border;
    }
}

const Case cases[] = {
    {CV_8UC1, CV_8U, 5, 5},
    {CV_8UC3, CV_8U, 16, 7},
    {CV_8UC4, CV_16S, 3, 2, true},
    {CV_16UC2, CV_16U, 0, 9},
    {CV_16SC3, CV_32F, 4, 0, true, 128},
    {CV_32FC1, CV_32F, 31, 31},
    {CV_32FC4, CV_32F, 64, 1, false, 64},
    {CV_32FC2, CV_8U, 1, 64, false, 64},
    {CV_8UC3, CV_8U, 65, 70},
    {CV_32FC1, CV_32F, 0, 99},
    {CV_16UC4, CV_16U, 4096, 3},
    {CV_32FC2, CV_32F, 2, 4095},
};
INSTANTIATE_TEST_SUITE_P(Cases, KernelFilter, testing::ValuesIn(cases));

TEST(KernelFilterInPlace, ReadsThePixelsAsTheyWere)
{
    RNG rng(1);
    for (const int taps : {5, 65})
    {
        const Settings settings{randomKernel(rng, taps), randomKernel(rng, taps)};
        const Mat parent = randomArray(rng, {onSimulator() ? 12 : 300, 24}, CV_8UC1);
        const View src{parent, {Range(0, parent.rows - 2), Range(1, 20)}};
        const View shifted{parent, {Range(2, parent.rows), Range(4, 23)}};
        const Mat expected = filteredInDoubles(src, settings, CV_8U);
        EXPECT_TRUE(givesEverywhere(settings.call(-1), {src, src}, expected, 1));
        EXPECT_TRUE(givesEverywhere(settings.call(-1), {shifted, src}, expected, 1));
    }
}

TEST(Filter, MatchesSepFilter2D)
{
    RNG rng(2);
    for (int round = 0; round < 16; ++round)
    {
        const Case one = round % 2 ? Case{CV_8UC3, CV_8U, 16, 7} : Case{CV_32FC1, CV_32F, 31, 31};
        Settings settings = randomSettings(rng, one, round / 2);
        if ((settings.border & ~BORDER_ISOLATED) == BORDER_WRAP)
            continue; // OpenCV does not have it
        const View src = randomView(rng, {70, 90}, one.type), dst = randomView(rng, {70, 90}, one.type);
        Mat expected;
        sepFilter2D(src.region(), expected, -1, valuesOf(settings.kernelX), valuesOf(settings.kernelY), settings.anchor,
                    settings.delta, settings.border);
        ASSERT_TRUE(givesEverywhere(settings.call(-1), {dst, src}, expected, toleranceFor(one.depth, one.depth)));
    }
}

TEST(Filter, RoundingDoesNotPileUpOverThousandsOfTaps)
{
    const Mat box(1, 4095, CV_32F, Scalar(1. / 4095));
    const View flat{Mat(9, 9, CV_16UC4, Scalar(65000, 54321, 43210, 33333)), {Range(0, 9), Range(0, 9)}};
    EXPECT_TRUE(givesEverywhere(Settings{box, box}.call(-1), {flat, flat}, flat.parent, 1));
}

TEST(Filter, ANaNReachesOnlyAsFarAsTheTaps)
{
    RNG rng(3);
    const Settings settings{randomKernel(rng, 31), randomKernel(rng, 31)};
    const View src = randomView(rng, {80, 80}, CV_32FC1);
    src.region().at<float>(40, 40) = NAN;
    EXPECT_TRUE(givesEverywhere(settings.call(-1), {src.clone(), src}, filteredInDoubles(src, settings, CV_32F), 2e-3));
}

TEST(Filter, AShortKernelIsOneLaunchAndNoTemporary)
{
    SKIP_WITHOUT_OPENCL();
    const UMat src(100, 100, CV_8UC1, Scalar(7));
    UMat dst(src.size(), src.type());
    gaussianBlur(src, dst, Size(5, 5), 0);
    const runtime::Counters before = runtime::counters();
    expectOnDevice([&] { gaussianBlur(src, dst, Size(5, 5), 2); });
    const runtime::Counters used = runtime::counters() - before;
    EXPECT_EQ(used.launches, 1);
    EXPECT_EQ(used.allocations + used.compilations, 0);
}

TEST(Filter, TakesAMatIntoAUMatAndBack)
{
    RNG rng(4);
    const Settings settings{randomKernel(rng, 5), randomKernel(rng, 5)};
    const View src = randomView(rng, {20, 30}, CV_8UC1);
    UMat onDevice;
    Mat onHost;
    settings.call(-1)(onDevice, src.region(), noArray());
    settings.call(-1)(onHost, DeviceView(src).region, noArray());
    EXPECT_TRUE(near(onDevice.getMat(ACCESS_READ), filteredInDoubles(src, settings, CV_8U), 1));
    EXPECT_TRUE(near(onHost, filteredInDoubles(src, settings, CV_8U), 1));
}

TEST(GaussianBlur, MatchesOpenCvOnFloats)
{
    RNG rng(5);
    const View src = randomView(rng, {60, 70}, CV_32FC1), dst = randomView(rng, {60, 70}, CV_32FC1);
    for (const auto& [size, sigma] : {std::pair(Size(31, 31), Vec2d(0, 0)), std::pair(Size(31, 0), Vec2d(2, 3.7)),
                                      std::pair(Size(), Vec2d(3.7, 0)), std::pair(Size(), Vec2d(20, 1))})
    {
        Mat expected;
        GaussianBlur(src.region(), expected, size, sigma[0], sigma[1], BORDER_REFLECT);
        const Call blur = [size = size, sigma = sigma](InputOutputArray out, InputArray in, InputArray) {
            gaussianBlur(in, out, size, sigma[0], sigma[1]);
        };
        EXPECT_TRUE(givesEverywhere(blur, {dst, src}, expected, 2e-3)) << size << sigma;
    }
}

TEST(Filter, WrongArgumentsAreNamedAndNothingIsMade)
{
    const Mat src(4, 4, CV_8UC1, Scalar()), taps(1, 3, CV_32F, Scalar(1));
    UMat dst;
    const auto refuses = [&](const Mat& image, int depth, const Settings& settings, const char* name,
                             const char* word) {
        return refusedWith([&] { settings.call(depth)(dst, image, noArray()); }, {name, word});
    };
    EXPECT_TRUE(refuses(Mat(), -1, {taps, taps}, "src", "empty"));
    EXPECT_TRUE(refuses(Mat(4, 4, CV_64F), -1, {taps, taps}, "src", "CV_32F"));
    EXPECT_TRUE(refuses(Mat(4, 4, CV_8UC(5)), -1, {taps, taps}, "src", "1 to 4 channels"));
    EXPECT_TRUE(refuses(src, CV_32S, {taps, taps}, "ddepth", "CV_32S"));
    EXPECT_TRUE(refuses(src, -1, {}, "kernelX", "at least one"));
    EXPECT_TRUE(refuses(src, -1, {Mat(3, 3, CV_32F), taps}, "kernelX", "row or column"));
    EXPECT_TRUE(refuses(src, -1, {taps, Mat(1, 4097, CV_32F)}, "kernelY", "4096"));
    EXPECT_TRUE(refuses(src, -1, {taps, taps, {0, 3}}, "anchor.y", "0 to 2"));
    EXPECT_TRUE(refuses(src, -1, {taps, taps, {0, 0}, 0, BORDER_TRANSPARENT}, "borderType", "BORDER_WRAP"));
    EXPECT_TRUE(refusedWith([&] { gaussianBlur(src, dst, Size(), 0); }, {"ksize", "sigma"}));
    EXPECT_TRUE(refusedWith([&] { gaussianBlur(src, dst, Size(), 1e12); }, {"sigmaX", "4096"}));
    EXPECT_TRUE(dst.empty());
}

} // namespace
} // namespace cv::oclnet::test
