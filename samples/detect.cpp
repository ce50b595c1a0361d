// Finds the objects in each frame of a video file or a camera, and writes the video with their boxes drawn in.
//
//     sample_detect MODEL LABELS VIDEO|CAMERA_NUMBER OUTPUT.avi
#include <csignal>
#include <filesystem>
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>

using namespace cv;
using namespace cv::oclnet;

static volatile std::sig_atomic_t interrupted = 0;

int main(int argc, char** argv)
try
{
    std::error_code ignored;
    if (argc != 5 || std::filesystem::equivalent(argv[3], argv[4], ignored))
    {
        std::cerr << "usage: " << argv[0] << " MODEL LABELS VIDEO|CAMERA_NUMBER OUTPUT.avi\n";
        return 2;
    }
    selectDevice();
    std::cerr << "running on " << (getDeviceName().empty() ? "the CPU path" : getDeviceName()) << "\n";

    // A Darknet model says what pixels it takes. Tell others with Net::setInputParams.
    const Ptr<Detector> detector = Detector::create(readNet(argv[1]));
    detector->setLabels(readLabels(argv[2]));

    const std::string source = argv[3];
    PipelineParams params;
    params.live = source.size() == 1 && std::isdigit(static_cast<unsigned char>(source[0]));
    VideoCapture input = params.live ? VideoCapture(std::stoi(source)) : VideoCapture(source);
    if (!input.isOpened())
        throw std::runtime_error("cannot open " + source);
    const Size size(cvRound(input.get(CAP_PROP_FRAME_WIDTH)), cvRound(input.get(CAP_PROP_FRAME_HEIGHT)));
    VideoWriter output(argv[4], VideoWriter::fourcc('M', 'J', 'P', 'G'), input.get(CAP_PROP_FPS), size);
    if (!output.isOpened())
        throw std::runtime_error(std::string("cannot write ") + argv[4]);

    // Decoding, the device and encoding all work at the same time. Ctrl-C ends the run.
    std::signal(SIGINT, [](int) { interrupted = 1; });
    const auto read = [&](Mat& frame) { return input.read(frame); };
    const auto write = [&](int64 index, Mat& frame, const std::vector<Detection>& detections) {
        for (const Detection& found : detections)
            std::cout << "frame " << index << ": " << found.label << " " << found.box << "\n";
        drawDetections(frame, detections);
        output.write(frame);
        return !interrupted;
    };
    const PipelineStats stats = detector->run(read, write, params);
    std::cout << stats.frames << " frames in " << stats.seconds << " s, " << stats.dropped << " dropped\n";
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
