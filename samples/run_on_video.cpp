// Runs a model on each frame of a video file or a camera, and prints the largest value of each output.
//
//     sample_run_on_video MODEL VIDEO|CAMERA_NUMBER|URL
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

int main(int argc, char** argv)
try
{
    if (argc != 3)
    {
        std::cerr << "usage: " << argv[0] << " MODEL VIDEO|CAMERA_NUMBER|URL\n";
        return 2;
    }

    // Before the first UMat, so that the frames are made on the net's device.
    cv::oclnet::selectDevice();
    const std::string device = cv::oclnet::getDeviceName();
    std::cerr << "running on " << (device.empty() ? "the CPU path" : device) << "\n";
    const cv::Ptr<cv::oclnet::Net> net = cv::oclnet::readNet(argv[1]);

    const cv::Ptr<cv::oclnet::MediaReader> video = cv::oclnet::MediaReader::open(argv[2]);

    // The arrays are reused, so after the first frame apply() only enqueues kernels.
    cv::UMat frame;
    std::vector<cv::UMat> outputs;
    for (cv::oclnet::FrameInfo info; video->read(frame, info);)
    {
        net->apply(frame, outputs);

        std::cout << "frame " << info.number << ":";
        for (const cv::UMat& output : outputs)
        {
            double largest = 0;
            cv::minMaxIdx(output.getMat(cv::ACCESS_READ), nullptr, &largest);
            std::cout << " " << largest;
        }
        std::cout << "\n";
    }
    return video->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
