// Runs a model on each frame of a video file or a camera, and prints the largest value of each output.
//
//     sample_run_on_video MODEL VIDEO|CAMERA_NUMBER
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>

int main(int argc, char** argv)
try
{
    if (argc != 3)
    {
        std::cerr << "usage: " << argv[0] << " MODEL VIDEO|CAMERA_NUMBER\n";
        return 2;
    }

    // Before the first UMat, so that the frames are made on the net's device.
    cv::oclnet::selectDevice();
    const std::string device = cv::oclnet::getDeviceName();
    std::cerr << "running on " << (device.empty() ? "the CPU path" : device) << "\n";
    const cv::Ptr<cv::oclnet::Net> net = cv::oclnet::readNet(argv[1]);

    const std::string source = argv[2];
    const bool isCamera = source.size() == 1 && std::isdigit(static_cast<unsigned char>(source[0]));
    cv::VideoCapture video = isCamera ? cv::VideoCapture(std::stoi(source)) : cv::VideoCapture(source);
    if (!video.isOpened())
    {
        std::cerr << "cannot open " << source << "\n";
        return 1;
    }

    // The arrays are reused, so after the first frame apply() only enqueues kernels.
    cv::UMat frame;
    std::vector<cv::UMat> outputs;
    for (int index = 0; video.read(frame); ++index)
    {
        net->apply(frame, outputs);

        std::cout << "frame " << index << ":";
        for (const cv::UMat& output : outputs)
        {
            double largest = 0;
            cv::minMaxIdx(output.getMat(cv::ACCESS_READ), nullptr, &largest);
            std::cout << " " << largest;
        }
        std::cout << "\n";
    }
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
