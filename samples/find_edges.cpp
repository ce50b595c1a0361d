// Builds a small net in code, which blurs a picture and measures its gradient, and runs it on a video.
//
//     sample_find_edges VIDEO OUTPUT.avi
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>

using namespace cv;
using namespace cv::oclnet;

static Ptr<Net> makeEdgeNet()
{
    const Mat gauss = getGaussianKernel(5, 1.0, CV_32F), blur = gauss * gauss.t();
    const Mat sobel = Mat_<float>({2, 9}, {-1, 0, 1, -2, 0, 2, -1, 0, 1, -1, -2, -1, 0, 0, 0, 1, 2, 1});

    Ptr<Net> net = Net::create();
    net->addInput("grey", {-1, 1, -1, -1}); // any batch and size; one channel, so apply() turns frames grey
    net->addLayer("padded", Layer::pad(3, 3, 3, 3, BORDER_REPLICATE));
    net->addLayer("blurred", Layer::conv2d(blur.reshape(1, {1, 1, 5, 5})));
    net->addLayer("gradient", Layer::conv2d(sobel.reshape(1, {2, 1, 3, 3})));
    net->addLayer("squares", Layer::arithmetic(ARITHMETIC_MULTIPLY), {"gradient", "gradient"});
    net->addLayer("sum", Layer::conv2d(Mat({1, 2, 1, 1}, CV_32F, Scalar(1))));
    net->addConstant("half", 0.5);
    net->addLayer("magnitude", Layer::arithmetic(ARITHMETIC_POWER), {"sum", "half"});
    return net;
}

int main(int argc, char** argv)
try
{
    if (argc != 3)
    {
        std::cerr << "usage: " << argv[0] << " VIDEO OUTPUT.avi\n";
        return 2;
    }
    selectDevice();
    std::cerr << "running on " << (getDeviceName().empty() ? "the CPU path" : getDeviceName()) << "\n";
    const Ptr<Net> net = makeEdgeNet();

    VideoCapture input(argv[1]);
    UMat frame, magnitude, edges;
    if (!input.read(frame))
        throw std::runtime_error(std::string("cannot read ") + argv[1]);
    VideoWriter output(argv[2], VideoWriter::fourcc('M', 'J', 'P', 'G'), input.get(CAP_PROP_FPS), frame.size(), false);
    if (!output.isOpened())
        throw std::runtime_error(std::string("cannot write ") + argv[2]);

    TickMeter clock;
    do
    {
        clock.start();
        net->apply(frame, magnitude);
        framesFromBlob(magnitude, edges, CV_8U, InputParams());
        output.write(edges);
        clock.stop();
    } while (input.read(frame));
    std::cout << clock.getCounter() << " frames, " << cvRound(clock.getFPS()) << " a second\n";
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
