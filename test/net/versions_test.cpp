// What differs between versions of OpenCV, and must not show.
#include "net/tensors.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

namespace fs = std::filesystem;

/// It has each kind of thing that a saved net holds: odd names, fractions, infinity, and short and long tensors.
Ptr<Net> netToSave()
{
    Ptr<Net> net = Net::create();
    net->addInput("true", {-1, 3, -1, -1});
    net->addLayer("conv: \"1\"", Layer::conv2d(randomMat({40, 3, 3, 3}, 1), randomMat({40}, 2)));
    net->addLayer("12", Layer::activation(ACTIVATION_CLIP, Vec2f(-1 / 3.f, INFINITY)));
    net->addLayer("null", Layer::slice(1, 3, INT_MAX, 2));
    InputParams params;
    params.size = {9, 6};
    params.mean = {1.5, 2, 1e-7};
    params.scale = {1 / 255., 1 / 127., 1 / 3.};
    params.swapRB = true;
    net->setInputParams(params);
    net->setPrecision(PRECISION_FP16);
    return net;
}

void expectSameNet(Net& loaded, Net& original)
{
    EXPECT_EQ(loaded.getLayerNames(), original.getLayerNames());
    EXPECT_EQ(loaded.getPrecision(), original.getPrecision());
    EXPECT_EQ(loaded.getInputParams().mean, original.getInputParams().mean);
    EXPECT_EQ(loaded.getInputParams().scale, original.getInputParams().scale);
    const Mat frame = randomMat({20, 30}, 1, CV_8UC3, 0, 256);
    Mat expected, result;
    original.setBackend(BACKEND_CPU);
    original.apply(frame, expected);
    loaded.setBackend(BACKEND_CPU);
    loaded.apply(frame, result);
    EXPECT_TRUE(near(result, expected, 1e-4));
}

// scripts/platforms runs this in builds on different versions, with one folder for them all.
TEST(SavedNets, OpenWhicheverVersionOfOpenCvWroteThem)
{
    const ScratchFolder scratch;
    const char* shared = std::getenv("OCLNET_TEST_EXCHANGE");
    const fs::path folder = shared ? shared : scratch.path();
    fs::create_directories(folder);
    for (const std::string ending : {".yml", ".xml", ".json"})
        netToSave()->save((folder / (CV_VERSION + ending)).string());

    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    {
        const std::string file = entry.path().string();
        SCOPED_TRACE(file + " on OpenCV " CV_VERSION);
        expectSameNet(*readNet(file), *netToSave());
        expectSameNet(*Algorithm::load<Net>(file), *netToSave());
    }
}

/// On OpenCV 5 it has one axis, and before that it is a column.
template <class Array>
Array listOf(const std::vector<float>& values)
{
    Array list;
    Mat(values).copyTo(list);
    return list;
}

/// On OpenCV 5 it has no axes.
template <class Array>
Array scalarOf(float value)
{
    Array scalar;
    (CV_VERSION_MAJOR >= 5 ? Mat(0, nullptr, CV_32F, &value) : Mat(1, 1, CV_32F, &value)).copyTo(scalar);
    return scalar;
}

Mat column(const std::vector<float>& values)
{
    return Mat(values).reshape(1, {static_cast<int>(values.size()), 1}).clone();
}

template <class Array>
class FewAxes : public testing::Test
{
};
using ArrayTypes = testing::Types<Mat, UMat>;
TYPED_TEST_SUITE(FewAxes, ArrayTypes, );

TYPED_TEST(FewAxes, ANetTakesAListAndAScalarAndGivesAColumn)
{
    for (const int backend : backends())
    {
        const Ptr<Net> net = Net::create();
        net->setBackend(backend);
        net->addInput("list", {-1});
        net->addInput("factor", {1});
        net->addLayer("product", Layer::arithmetic(ARITHMETIC_MULTIPLY));
        const std::vector<TypeParam> inputs = {listOf<TypeParam>({1, 2, 3}), scalarOf<TypeParam>(10)};
        TypeParam product;
        net->forward(inputs, product);
        EXPECT_EQ(product.size(), Size(1, 3));
        EXPECT_TRUE(near(product, column({10, 20, 30}), 0));

        const TypeParam parent = listOf<TypeParam>({7, 7, 7, 7, 7});
        std::vector<Range> middle(parent.dims, Range::all());
        middle[0] = Range(1, 4);
        net->forward(inputs, parent(middle));
        EXPECT_TRUE(near(parent, column({7, 10, 20, 30, 7}), 0));
    }
}

TYPED_TEST(FewAxes, ElementWiseFunctionsKeepTheShape)
{
    const TypeParam list = listOf<TypeParam>({1, 2, 3});
    TypeParam mask, result;
    convertTo(list, mask, CV_8U, 1, -2);
    convertTo(list, result, -1, 2);
    EXPECT_EQ(result.size, list.size);
    setTo(result, scalarOf<TypeParam>(9), mask);
    EXPECT_TRUE(near(result, column({2, 4, 9}), 0));
    copyMasked(list, result, mask);
    EXPECT_TRUE(near(result, column({2, 4, 3}), 0));

    const TypeParam scalar = scalarOf<TypeParam>(5);
    convertTo(scalar, result, CV_16S, -1);
    EXPECT_EQ(result.size, scalar.size);
    EXPECT_TRUE(near(result, column({-5}), 0));
    setTo(result, 8);
    EXPECT_TRUE(near(result, column({8}), 0));
}

TYPED_TEST(FewAxes, WeightsAndTapsMayBeLists)
{
    TypeParam row, result;
    Mat(Matx13f(1, 10, 100)).copyTo(row);
    sepFilter(row, result, -1, listOf<TypeParam>({1, 2}), scalarOf<TypeParam>(1), {0, 0}, 0, BORDER_CONSTANT);
    EXPECT_TRUE(near(result, Mat(Matx13f(21, 210, 100)), 0));
    fullyConnected(row, result, Matx23f(1, 1, 1, 0, 0, 1), listOf<TypeParam>({1000, 2000}));
    EXPECT_TRUE(near(result, Mat(Matx12f(1111, 2100)), 0));
}

TEST(StdVector, IsARow)
{
    std::vector<float> result;
    softmax(std::vector<float>{3, 3}, result);
    EXPECT_EQ(result, (std::vector<float>{0.5f, 0.5f}));
    sepFilter(std::vector<float>{1, 10, 100}, result, -1, std::vector<float>{1, 2}, noArray(), {0, 0}, 0,
              BORDER_CONSTANT);
    EXPECT_EQ(result, (std::vector<float>{21, 210, 100}));
    Mat bytes;
    convertTo(result, bytes, CV_8U);
    EXPECT_EQ(bytes.size(), Size(3, 1));
}

#if CV_VERSION_MAJOR >= 5
TYPED_TEST(FewAxes, APictureNeedsTwo)
{
    TypeParam result;
    for (const TypeParam& picture : {listOf<TypeParam>({1, 2, 3}), scalarOf<TypeParam>(1)})
    {
        EXPECT_TRUE(refusedWith([&] { gaussianBlur(picture, result, {3, 3}, 0); }, {"two axes"}));
        EXPECT_TRUE(refusedWith([&] { blobFromFrames(std::vector{picture}, result, {}); }, {"two axes"}));
        EXPECT_TRUE(refusedWith([&] { netToSave()->apply(picture, result); }, {"two axes"}));
        EXPECT_TRUE(refusedWith([&] { Upscaler::create()->upscale(picture, result); }, {"two axes"}));
    }
}

TYPED_TEST(FewAxes, ADestinationOfOneAxisTakesARow)
{
    TypeParam row, result = listOf<TypeParam>({0, 0, 0});
    Mat(Matx13f(1, -2, 3)).copyTo(row);
    activation(row, result, ACTIVATION_RELU);
    EXPECT_TRUE(near(result, column({1, 0, 3}), 0));
    convertTo(row, result, -1, 2);
    EXPECT_TRUE(near(result, column({2, -4, 6}), 0));
    sepFilter(row, result, -1, Matx<float, 1, 1>(3), noArray());
    EXPECT_TRUE(near(result, column({3, -6, 9}), 0));
}

template <class Array>
using NewDepths = FewAxes<Array>;
TYPED_TEST_SUITE(NewDepths, ArrayTypes, );

TYPED_TEST(NewDepths, ServeAsWeightsAndAreOtherwiseRefusedByName)
{
    TypeParam floats(2, 2, CV_32F), result;
    setTo(floats, 3);
    for (const int depth : {CV_16BF, CV_Bool, CV_64U, CV_64S, CV_32U})
    {
        TypeParam ones;
        Mat(2, 2, depth, Scalar(1)).copyTo(ones);
        fullyConnected(floats, result, ones, noArray());
        EXPECT_TRUE(near(result, Mat(2, 2, CV_32F, Scalar(6)), 0));

        const std::function<void()> calls[] = {[&] { setTo(ones, 0); },
                                               [&] { copyMasked(ones, result, noArray()); },
                                               [&] { convertTo(ones, result, CV_32F); },
                                               [&] { convertTo(floats, result, depth); },
                                               [&] {
                                                   gaussianBlur(ones, result, {3, 3}, 0);
                                               },
                                               [&] { sepFilter(floats, result, depth, Matx12f(), noArray()); },
                                               [&] { blobFromFrames(ones, result, {}); },
                                               [&] { softmax(ones, result); },
                                               [&] { netToSave()->apply(ones, result); },
                                               [&] { Upscaler::create()->upscale(ones, result); }};
        for (const auto& call : calls)
            EXPECT_TRUE(refusedWith(call, {depthToString(depth)})) << "call " << &call - calls;
    }
}

TYPED_TEST(NewDepths, AMaskMayBeBoolean)
{
    TypeParam mask, values(1, 3, CV_32F);
    Mat_<bool>({1, 3}, {true, false, true}).copyTo(mask);
    setTo(values, 1);
    setTo(values, 5, mask);
    EXPECT_TRUE(near(values, Mat(Matx13f(5, 1, 5)), 0));
    TypeParam copy;
    copyMasked(values, copy, mask);
    EXPECT_TRUE(near(copy, Mat(Matx13f(5, 0, 5)), 0));
}
#endif

} // namespace
} // namespace cv::oclnet::test
