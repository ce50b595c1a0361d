// Doubles a video file or a camera's picture, with the built-in model or another one.
//
//     sample_upscale_video VIDEO|CAMERA_NUMBER OUTPUT.avi [MODEL]
#include <csignal>
#include <filesystem>
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>

namespace {
volatile std::sig_atomic_t interrupted = 0;
}

int main(int argc, char** argv)
try
{
    if (argc != 3 && argc != 4)
    {
        std::cerr << "usage: " << argv[0] << " VIDEO|CAMERA_NUMBER OUTPUT.avi [MODEL]\n";
        return 2;
    }
    const std::string source = argv[1], output = argv[2];
    if (std::error_code missing; std::filesystem::equivalent(source, output, missing))
        throw std::runtime_error(output + " is the input");

    cv::oclnet::selectDevice();
    const std::string device = cv::oclnet::getDeviceName();
    std::cerr << "running on " << (device.empty() ? "the CPU path" : device) << "\n";
    const auto upscaler = cv::oclnet::Upscaler::create(argc == 4 ? cv::oclnet::readNet(argv[3]) : nullptr);

    cv::oclnet::PipelineParams params;
    params.live = source.size() == 1 && std::isdigit(static_cast<unsigned char>(source[0]));
    cv::VideoCapture video = params.live ? cv::VideoCapture(std::stoi(source)) : cv::VideoCapture(source);
    if (!video.isOpened())
        throw std::runtime_error("cannot open " + source);
    const double rate = video.get(cv::CAP_PROP_FPS) > 0 ? video.get(cv::CAP_PROP_FPS) : 30;

    // Ctrl-C ends the frames, so that the file is closed properly.
    std::signal(SIGINT, [](int) { interrupted = 1; });
    cv::VideoWriter writer;
    const cv::oclnet::PipelineStats stats =
        cv::oclnet::runPipeline([&](cv::Mat& frame) { return video.read(frame); },
                                [&](const cv::UMat& frame, cv::UMat& result) { upscaler->upscale(frame, result); },
                                [&](int64, cv::Mat&, cv::Mat& result) {
                                    const int codec = cv::VideoWriter::fourcc('M', 'J', 'P', 'G');
                                    if (!writer.isOpened() && !writer.open(output, codec, rate, result.size()))
                                        throw std::runtime_error("cannot write " + output);
                                    writer.write(result);
                                    return !interrupted;
                                },
                                params);
    std::cout << stats.frames << " frames, " << stats.frames / stats.seconds << " a second\n";
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
