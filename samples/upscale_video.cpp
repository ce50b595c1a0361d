// Doubles a video file or a camera's picture, with the built-in model or another one.
//
//     sample_upscale_video VIDEO|CAMERA_NUMBER|URL OUTPUT.mp4 [MODEL]
#include <csignal>
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

namespace {
volatile std::sig_atomic_t interrupted = 0;
}

int main(int argc, char** argv)
try
{
    if (argc != 3 && argc != 4)
    {
        std::cerr << "usage: " << argv[0] << " VIDEO|CAMERA_NUMBER|URL OUTPUT.mp4 [MODEL]\n";
        return 2;
    }
    cv::oclnet::selectDevice();
    const std::string device = cv::oclnet::getDeviceName();
    std::cerr << "running on " << (device.empty() ? "the CPU path" : device) << "\n";
    const auto upscaler = cv::oclnet::Upscaler::create(argc == 4 ? cv::oclnet::readNet(argv[3]) : nullptr);

    // As stored, ten bits stay ten bits.
    cv::oclnet::MediaReaderParams reading;
    reading.pixels = cv::oclnet::PIXELS_AS_STORED;
    reading.interrupted = [] { return interrupted != 0; };
    const auto input = cv::oclnet::MediaReader::open(argv[1], reading);
    const auto output = cv::oclnet::MediaWriter::create(argv[2], input);
    output->checkSize({upscaler->getScale(), upscaler->getScale()});

    // Ctrl-C ends the frames, so that the file is closed properly.
    std::signal(SIGINT, [](int) { interrupted = 1; });
    const auto work = [&](const cv::UMat& frame, cv::UMat& result) { upscaler->upscale(frame, result); };
    const auto write = [&](int64 index, cv::Mat&, cv::Mat& result) {
        output->write(result, input->takeInfo(index));
        return true;
    };
    const cv::oclnet::PipelineStats stats =
        cv::oclnet::runPipeline(input->source(), work, write, input->pipelineParams());
    output->close();
    std::cout << stats.frames << " frames, " << stats.frames / stats.seconds << " a second\n";
    return input->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
