#include "paths.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

const std::vector<double> awkwardValues = {
    0.5,   1.5,   2.5,         -0.5,        -1.5,         127.5,       -128.5,       254.5,    255.5, 32767.5,
    65504, 65519, 65520,       65535.5,     2147483647.,  2147483648., -2147483649., 16777217, 1e20,  -1e20,
    1e300, 3e-8,  0.5 + 1e-12, 2049 + 1e-9, 2147483646.5, INFINITY,    -INFINITY,    NAN};

/// Images and arrays of up to five dimensions; regions with gaps, and whole arrays whose rows join.
class Shape
{
public:
    explicit Shape(RNG& rng) : rng_(rng), margin_(oneOf(rng, {0, 1, 3, 3})), sizes_(oneOf(rng, {2, 2, 2, 3, 5}))
    {
        for (int& size : sizes_)
            size = rng.uniform(1, onSimulator() ? 3 : 5);
        sizes_.back() = oneOf(rng, {1, 16, 48, rng.uniform(1, 100), rng.uniform(1, onSimulator() ? 100 : 5000)});
        if (sizes_.size() > 3)
        {
            sizes_.back() = sizes_.back() % 20 + 1;
            margin_ = std::min(margin_, 1);
        }
    }

    View view(int type) const { return randomView(rng_, sizes_, type, margin_); }

    View mask(int channels) const
    {
        View flags = view(CV_8UC(oneOf(rng_, {1, channels})));
        flags.parent &= Scalar::all(0x82);
        return flags;
    }

private:
    RNG& rng_;
    int margin_;
    std::vector<int> sizes_;
};

Mat doublesOf(const Mat& array)
{
    Mat doubles;
    array.convertTo(doubles, CV_64F);
    return doubles;
}

/// `chosen` where the mask selects, and `other` elsewhere.
Mat selected(const Mat& chosen, const Mat& other, const View& mask)
{
    if (mask.parent.empty())
        return chosen;
    const Mat from = chosen.clone(), flags = mask.region().clone();
    Mat result = other.clone();
    const size_t bytesPerFlag = result.elemSize() / flags.channels();
    for (size_t byte = 0; byte < result.total() * result.elemSize(); ++byte)
        if (flags.data[byte / bytesPerFlag])
            result.data[byte] = from.data[byte];
    return result;
}

const Call copy = [](InputOutputArray dst, InputArray src, InputArray mask) { copyMasked(src, dst, mask); };

Call fillWith(const Scalar& value)
{
    return [=](InputOutputArray dst, InputArray, InputArray mask) { setTo(dst, value, mask); };
}

Call convertWith(double alpha, double beta)
{
    return [=](InputOutputArray dst, InputArray src, InputArray) { convertTo(src, dst, dst.depth(), alpha, beta); };
}

bool hasDoubles()
{
    return !testsOpenCl() || image::traitsOf(runtime::Device::current()->facts()).hasDoubles;
}

/// The parameter is a depth.
class KernelElements : public testing::TestWithParam<int>
{
protected:
    RNG rng{static_cast<uint64>(GetParam()) + 1};
};

TEST_P(KernelElements, SetToIsExact)
{
    for (int round = 0; round < (onSimulator() ? 4 : 48); ++round)
    {
        const int channels = round % 4 + 1;
        const Shape shape(rng);
        const View dst = shape.view(CV_MAKETYPE(GetParam(), channels));
        const View mask = rng.uniform(0, 2) ? shape.mask(channels) : View();
        const Scalar value(rng.uniform(-300., 300.), awkwardValues[rng(awkwardValues.size())], rng(100), -7.5);
        const Mat region = dst.region();
        const Mat filled = roundedTo(GetParam(), Mat(region.dims, region.size.p, CV_64FC(channels), value));
        ASSERT_TRUE(givesEverywhere(fillWith(value), {dst, {}, mask}, selected(filled, region, mask))) << round;
    }
}

TEST_P(KernelElements, CopyMaskedIsExact)
{
    for (int round = 0; round < (onSimulator() ? 4 : 48); ++round)
    {
        const int channels = round % 4 + 1, type = CV_MAKETYPE(GetParam(), channels);
        const Shape shape(rng);
        const View src = shape.view(type), dst = shape.view(type),
                   mask = round % 7 == 6 ? View() : shape.mask(channels);
        const Mat expected = selected(src.region(), dst.region(), mask);
        ASSERT_TRUE(givesEverywhere(copy, {dst, src, mask}, expected)) << round;

        const Mat byOpenCv = dst.region().clone();
        src.region().copyTo(byOpenCv, mask.parent.empty() ? Mat() : mask.region());
        ASSERT_TRUE(near(byOpenCv, expected));
    }
}

TEST_P(KernelElements, PlainConversionsAreExactForTiesOverflowsAndNaN)
{
    const Mat row = roundedTo(GetParam(), Mat(awkwardValues).reshape(1, {1, static_cast<int>(awkwardValues.size())}));
    const View src{row, {Range::all(), Range::all()}};
    for (int depth = CV_8U; depth <= CV_16F; ++depth)
    {
        if (!hasDoubles() && (depth == CV_64F || GetParam() == CV_64F))
            continue;
        const View dst = randomView(rng, {1, row.cols}, depth);
        EXPECT_TRUE(givesEverywhere(convertWith(1, 0), {dst, src}, roundedTo(depth, doublesOf(row))))
            << depthToString(depth);
    }
}

TEST_P(KernelElements, ConversionsMatchALoopInDoubles)
{
    for (int round = 0; round < (onSimulator() ? 8 : 48); ++round)
    {
        const int depth = round % 8, channels = rng.uniform(1, 5);
        const bool scaled = rng.uniform(0, 3) > 0;
        if (!hasDoubles() && (CV_ELEM_SIZE1(depth) > 2 || CV_ELEM_SIZE1(GetParam()) > 2))
            continue;
        const double alpha = scaled ? rng.uniform(-0.9, 0.9) : 1, beta = scaled ? rng.uniform(-100., 100.) : 0;
        const Shape shape(rng);
        const View src = shape.view(CV_MAKETYPE(GetParam(), channels)), dst = shape.view(CV_MAKETYPE(depth, channels));
        Mat exact;
        doublesOf(src.region()).convertTo(exact, CV_64F, alpha, beta);
        // A half's own last bit is a thousandth of its value.
        const double range = std::min(norm(exact, NORM_INF) + std::abs(beta), depth == CV_16F ? 65504 : DBL_MAX);
        const double share = depth == CV_16F ? 1e-3 : depth == CV_32F ? 1e-5 : 1e-14;
        const double tolerance = !scaled ? 0 : depth <= CV_32S ? 1 : share * range;
        ASSERT_TRUE(givesEverywhere(convertWith(alpha, beta), {dst, src}, roundedTo(depth, exact), tolerance)) << round;

        if (GetParam() != CV_32S && depth != CV_64F)
        {
            Mat byOpenCv;
            src.region().convertTo(byOpenCv, depth, alpha, beta);
            ASSERT_TRUE(givesEverywhere(convertWith(alpha, beta), {dst, src}, byOpenCv, tolerance)) << round;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Depths, KernelElements, testing::Range(CV_8U, CV_16F + 1));

TEST(KernelOverlap, InputsAreReadAsTheyWere)
{
    RNG rng(1);
    const Mat parent = randomArray(rng, {onSimulator() ? 4 : 200, 90}, CV_8UC1) & 0x82;
    const View src{parent, {Range(0, parent.rows - 1), Range(0, 87)}},
        dst{parent, {Range(1, parent.rows), Range(3, 90)}};
    const Mat nines(dst.region().size(), CV_8U, Scalar(9));
    EXPECT_TRUE(givesEverywhere(copy, {dst, src, dst}, selected(src.region(), dst.region(), dst)));
    EXPECT_TRUE(givesEverywhere(fillWith(9), {dst, {}, src}, selected(nines, dst.region(), src)));
    EXPECT_TRUE(givesEverywhere(convertWith(1, 9), {dst, src}, src.region() + 9));
    EXPECT_TRUE(givesEverywhere(convertWith(1, 9), {dst, dst}, dst.region() + 9));
}

TEST(Elements, SmallWorkGroupsAndVeryManyRowsWork)
{
    RNG rng(2);
    const View src = randomView(rng, {70000, 3}, CV_8UC3), dst = randomView(rng, {70000, 3}, CV_8UC3);
    const View mask = randomView(rng, {70000, 3}, CV_8UC1);
    EXPECT_TRUE(givesEverywhere(copy, {dst, src, mask}, selected(src.region(), dst.region(), mask), 0, 64));
}

TEST(Elements, ScalingThatFloatsWouldGetWrongIsRight)
{
    if (!hasDoubles())
        GTEST_SKIP() << "the device has no doubles";
    const auto whole = [](const Mat& array) { return View{array, {Range::all(), Range::all()}}; };
    const View large = whole(Mat_<int>({1, 2}, {2000000001, 2000000003})), bytes = whole(Mat(1, 2, CV_8U));
    EXPECT_TRUE(givesEverywhere(convertWith(1, -2e9), {bytes, large}, Mat_<uchar>({1, 2}, {1, 3})));
    EXPECT_TRUE(givesEverywhere(convertWith(-1, 0), {large, large}, -large.parent));
    const View tiny = whole(Mat_<float>({1, 2}, {0, 2e-38f}));
    EXPECT_TRUE(givesEverywhere(convertWith(1e39, 5), {bytes, tiny}, Mat_<uchar>({1, 2}, {5, 25})));
}

TEST(Elements, WithoutDoublesWhatNeedsThemIsRefusedAndTheRestWorks)
{
    SKIP_WITHOUT_OPENCL();
    const image::AssumedTraits assumed({1, false});
    UMat doubles(2, 2, CV_64FC2), floats(2, 2, CV_32F), dst;
    EXPECT_TRUE(refusedWith([&] { convertTo(doubles, dst, CV_32F); }, {"CV_64F", "doubles"}));
    EXPECT_TRUE(refusedWith([&] { convertTo(floats, dst, CV_32S, 3); }, {"CV_32S", "doubles"}));
    EXPECT_TRUE(dst.empty());
    setTo(doubles, 0.1);
    convertTo(doubles, dst, -1);
    EXPECT_TRUE(near(dst.getMat(ACCESS_READ), Mat(2, 2, CV_64FC2, Scalar::all(0.1))));
}

TEST(Elements, WithOpenClSwitchedOffAUMatIsHostMemory)
{
    ocl::setUseOpenCL(false);
    UMat image(3, 3, CV_8UC1);
    EXPECT_NO_THROW({
        setTo(image, 8);
        convertTo(image, image, CV_32F, 0.5);
        sepFilter(image, image, CV_16S, Matx13f(1, 1, 1), noArray());
        blobFromFrames(image, image, {});
        framesFromBlob(image, image, CV_8U, {});
    });
    EXPECT_TRUE(near(image.getMat(ACCESS_READ), Mat(3, 3, CV_8U, Scalar(12))));
    ocl::setUseOpenCL(true);
}

template <class Array>
class MatAndUMat : public testing::Test
{
protected:
    static Mat onHost(InputArray array) { return array.getMat().clone(); }
};
using ArrayTypes = testing::Types<Mat, UMat>;
TYPED_TEST_SUITE(MatAndUMat, ArrayTypes, );

TYPED_TEST(MatAndUMat, AnEmptyRoiIsLeftAlone)
{
    const TypeParam parent(4, 4, CV_8U, Scalar(1));
    TypeParam none = parent(Rect(1, 1, 0, 2)), dst = parent;
    setTo(none, 5);
    copyMasked(none, dst, none);
    convertTo(none, dst, CV_32F);
    EXPECT_TRUE(near(this->onHost(dst), Mat(4, 4, CV_8U, Scalar(1))));
}

TYPED_TEST(MatAndUMat, AValueIsOneNumberOrOneForEachChannel)
{
    TypeParam dst(1, 1, CV_16SC3);
    setTo(dst, 7);
    EXPECT_EQ(this->onHost(dst).template at<Vec3s>(0), Vec3s(7, 7, 7));
    setTo(dst, Scalar(8));
    EXPECT_EQ(this->onHost(dst).template at<Vec3s>(0), Vec3s(8, 0, 0));
    setTo(dst, Vec3b(1, 2, 3));
    EXPECT_EQ(this->onHost(dst).template at<Vec3s>(0), Vec3s(1, 2, 3));
}

TYPED_TEST(MatAndUMat, AnEmptyDestinationStartsAsZeros)
{
    TypeParam dst;
    copyMasked(Mat_<short>({1, 3}, {4, 5, 6}), dst, Mat_<uchar>({1, 3}, {1, 0, 1}));
    EXPECT_TRUE(near(this->onHost(dst), Mat_<short>({1, 3}, {4, 0, 6})));
}

TYPED_TEST(MatAndUMat, AnArrayConvertsIntoItselfWithAnotherDepth)
{
    TypeParam array(2, 3, CV_8UC2, Scalar(3, 5));
    convertTo(array, array, CV_32F, 0.5);
    EXPECT_TRUE(near(this->onHost(array), Mat(2, 3, CV_32FC2, Scalar(1.5, 2.5))));
}

TYPED_TEST(MatAndUMat, WrongArgumentsAreNamedAndTheDestinationIsUntouched)
{
    TypeParam dst(4, 6, CV_8UC3, Scalar::all(1));
    const TypeParam mask(4, 6, CV_8UC1);
    EXPECT_TRUE(refusedWith([&] { setTo(dst, 0, TypeParam(4, 6, CV_8UC2)); }, {"mask", "CV_8UC3", "CV_8UC2"}));
    EXPECT_TRUE(refusedWith([&] { setTo(dst, 0, TypeParam(6, 4, CV_8UC1)); }, {"mask", "6x4", "4x6"}));
    EXPECT_TRUE(refusedWith([&] { setTo(dst, Vec2d()); }, {"value", "3 channels"}));
    EXPECT_TRUE(refusedWith([&] { copyMasked(TypeParam(4, 6, CV_32FC3), dst, mask); }, {"dst", "CV_32FC3"}));
    EXPECT_TRUE(refusedWith([&] { copyMasked(dst, dst, TypeParam(4, 6, CV_32F)); }, {"mask", "CV_32FC1"}));
    EXPECT_TRUE(refusedWith([&] { convertTo(TypeParam(4, 6, CV_8UC(5)), dst, CV_8U); }, {"src", "1 to 4"}));
    EXPECT_TRUE(refusedWith([&] { convertTo(mask, dst, 99); }, {"ddepth", "99"}));
    EXPECT_TRUE(near(this->onHost(dst), Mat(4, 6, CV_8UC3, Scalar::all(1))));
}

} // namespace
} // namespace cv::oclnet::test
