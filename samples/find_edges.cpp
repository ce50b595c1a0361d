// Builds a small net in code, which blurs a picture and measures its gradient, and runs it on a video.
//
//     sample_find_edges VIDEO OUTPUT.mp4
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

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
        std::cerr << "usage: " << argv[0] << " VIDEO OUTPUT.mp4\n";
        return 2;
    }
    selectDevice();
    std::cerr << "running on " << (getDeviceName().empty() ? "the CPU path" : getDeviceName()) << "\n";
    const Ptr<Net> net = makeEdgeNet();

    const Ptr<MediaReader> input = MediaReader::open(argv[1]);
    const Ptr<MediaWriter> output = MediaWriter::create(argv[2], input);
    UMat frame, magnitude, edges;
    TickMeter clock;
    for (FrameInfo info; input->read(frame, info);)
    {
        clock.start();
        net->apply(frame, magnitude);
        framesFromBlob(magnitude, edges, CV_8U, InputParams());
        output->write(edges, info);
        clock.stop();
    }
    output->close();
    std::cout << clock.getCounter() << " frames, " << cvRound(clock.getFPS()) << " a second\n";
    return input->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
