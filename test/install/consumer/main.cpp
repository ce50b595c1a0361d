// A user's program, in C++11: it runs networks on a frame, and exits with 0 if the answers are right.
#include <iostream>
#include <opencv2/oclnet.hpp>

using namespace cv;
using namespace cv::oclnet;

static Mat makeFrame()
{
    Mat frame(24, 32, CV_8UC3);
    RNG(1).fill(frame, RNG::UNIFORM, 0, 256);
    GaussianBlur(frame, frame, Size(), 2);
    return frame;
}

/// A convolution whose weights are those of cv::cvtColor.
static void checkNet(const Mat& frame)
{
    const int weightShape[] = {1, 3, 1, 1};
    float weights[] = {0.114f, 0.587f, 0.299f};
    const Ptr<Net> net = Net::create();
    net->addInput("frame", {1, 3, -1, -1});
    net->addLayer("grey", Layer::conv2d(Mat(4, weightShape, CV_32F, weights)));

    UMat input, output;
    frame.copyTo(input);
    net->apply(input, output);
    CV_Assert(net->getActiveBackend() == (getDeviceName().empty() ? BACKEND_CPU : BACKEND_OPENCL));

    Mat result, expected;
    output.copyTo(result);
    frame.convertTo(expected, CV_32F);
    cvtColor(expected, expected, COLOR_BGR2GRAY);
    CV_Assert(norm(result.reshape(1, frame.rows), expected, NORM_INF) < 1e-3);

    const Ptr<Algorithm> algorithm = net;
    CV_Assert(algorithm.dynamicCast<Net>() && !algorithm.dynamicCast<Layer>());
}

/// The built-in model is an ONNX file inside the library.
static void checkBuiltInModel(const Mat& frame)
{
    const Ptr<Upscaler> upscaler = Upscaler::create();
    upscaler->getNet()->setBackend(BACKEND_CPU);
    Mat large, bicubic;
    upscaler->upscale(frame, large);
    resize(frame, bicubic, Size(), 2, 2, INTER_CUBIC);
    CV_Assert(PSNR(large, bicubic) > 35);
}

int main()
try
{
    selectDevice();
    checkNet(makeFrame());
    checkBuiltInModel(makeFrame());
    std::cout << "right answers on " << (getDeviceName().empty() ? "the CPU path" : getDeviceName()) << "\n";
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
