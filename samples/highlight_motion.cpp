// Shows what moves in a video: it stays sharp, and the rest is blurred and dimmed.
// oclnet's image functions and OpenCV's own share the UMats and the queue, so a frame stays on the device throughout.
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

int main(int argc, char** argv)
try
{
    if (argc != 3)
    {
        std::cerr << "usage: " << argv[0] << " VIDEO OUTPUT.mp4\n";
        return 2;
    }
    cv::oclnet::selectDevice();
    const cv::String device = cv::oclnet::getDeviceName();
    std::cerr << "device: " << (device.empty() ? "none, so the CPU" : device) << "\n";

    const auto input = cv::oclnet::MediaReader::open(argv[1]);
    const auto output = cv::oclnet::MediaWriter::create(argv[2], input);
    cv::UMat frame, grey, current, background, difference, change, moving, result;
    for (cv::oclnet::FrameInfo info; input->read(frame, info);)
    {
        cv::cvtColor(frame, grey, cv::COLOR_BGR2GRAY);
        cv::oclnet::convertTo(grey, current, CV_32F, 1. / 255);
        if (background.size() != current.size())
            current.copyTo(background);
        cv::accumulateWeighted(current, background, 0.05);
        cv::absdiff(current, background, difference);
        cv::oclnet::gaussianBlur(difference, change, cv::Size(), 3);
        cv::compare(change, 0.08, moving, cv::CMP_GT);

        const cv::Mat dimmingBox(1, 16, CV_32F, cv::Scalar(0.75 / 16));
        cv::oclnet::sepFilter(frame, result, -1, dimmingBox, dimmingBox);
        cv::oclnet::copyMasked(frame, result, moving);
        output->write(result, info);
    }
    output->close();
    return input->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
