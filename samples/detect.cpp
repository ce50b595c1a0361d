// Finds the objects in each frame of a video file or a camera, and writes the video with their boxes drawn in.
//
//     sample_detect MODEL LABELS VIDEO|CAMERA_NUMBER|URL OUTPUT.mp4
#include <csignal>
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

using namespace cv;
using namespace cv::oclnet;

static volatile std::sig_atomic_t interrupted = 0;

int main(int argc, char** argv)
try
{
    if (argc != 5)
    {
        std::cerr << "usage: " << argv[0] << " MODEL LABELS VIDEO|CAMERA_NUMBER|URL OUTPUT.mp4\n";
        return 2;
    }
    selectDevice();
    std::cerr << "running on " << (getDeviceName().empty() ? "the CPU path" : getDeviceName()) << "\n";

    // A Darknet model says what pixels it takes. Tell others with Net::setInputParams.
    const Ptr<Detector> detector = Detector::create(readNet(argv[1]));
    detector->setLabels(readLabels(argv[2]));

    MediaReaderParams reading;
    reading.interrupted = [] { return interrupted != 0; };
    const Ptr<MediaReader> input = MediaReader::open(argv[3], reading);
    const Ptr<MediaWriter> output = MediaWriter::create(argv[4], input);

    // Decoding, the device and encoding all work at the same time. Ctrl-C ends the run.
    std::signal(SIGINT, [](int) { interrupted = 1; });
    const auto write = [&](int64 index, Mat& frame, const std::vector<Detection>& detections) {
        for (const Detection& found : detections)
            std::cout << "frame " << index << ": " << found.label << " " << found.box << "\n";
        drawDetections(frame, detections);
        output->write(frame, input->takeInfo(index));
        return true;
    };
    const PipelineStats stats = detector->run(input->source(), write, input->pipelineParams());
    output->close();
    std::cout << stats.frames << " frames in " << stats.seconds << " s, " << stats.dropped << " dropped\n";
    return input->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
