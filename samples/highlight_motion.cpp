// Shows what moves in a video: it stays sharp, and the rest is blurred and dimmed.
// oclnet's image functions and OpenCV's own share the UMats and the queue, so a frame stays on the device throughout.
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>

int main(int argc, char** argv)
try
{
    if (argc != 3)
    {
        std::cerr << "usage: " << argv[0] << " VIDEO OUTPUT.avi\n";
        return 2;
    }
    cv::oclnet::selectDevice();
    const cv::String device = cv::oclnet::getDeviceName();
    std::cerr << "device: " << (device.empty() ? "none, so the CPU" : device) << "\n";

    cv::VideoCapture input(argv[1]);
    cv::UMat frame;
    if (!input.read(frame))
        throw std::runtime_error(std::string("cannot read ") + argv[1]);
    const double rate = input.get(cv::CAP_PROP_FPS);
    cv::VideoWriter output(argv[2], cv::VideoWriter::fourcc('M', 'J', 'P', 'G'), rate > 0 ? rate : 25, frame.size());
    if (!output.isOpened())
        throw std::runtime_error(std::string("cannot write ") + argv[2]);

    cv::UMat grey, current, background, difference, change, moving, result;
    do
    {
        cv::cvtColor(frame, grey, cv::COLOR_BGR2GRAY);
        cv::oclnet::convertTo(grey, current, CV_32F, 1. / 255);
        if (background.empty())
            current.copyTo(background);
        cv::accumulateWeighted(current, background, 0.05);
        cv::absdiff(current, background, difference);
        cv::oclnet::gaussianBlur(difference, change, cv::Size(), 3);
        cv::compare(change, 0.08, moving, cv::CMP_GT);

        const cv::Mat dimmingBox(1, 16, CV_32F, cv::Scalar(0.75 / 16));
        cv::oclnet::sepFilter(frame, result, -1, dimmingBox, dimmingBox);
        cv::oclnet::copyMasked(frame, result, moving);
        output.write(result);
    } while (input.read(frame));
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
