// Says what each frame of a video file or a camera shows, or what a picture does.
//
//     sample_classify MODEL LABELS PICTURE|VIDEO|CAMERA_NUMBER|URL
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

using namespace cv;
using namespace cv::oclnet;

int main(int argc, char** argv)
try
{
    if (argc != 4)
    {
        std::cerr << "usage: " << argv[0] << " MODEL LABELS PICTURE|VIDEO|CAMERA_NUMBER|URL\n";
        return 2;
    }
    selectDevice();
    std::cerr << "running on " << (getDeviceName().empty() ? "the CPU path" : getDeviceName()) << "\n";

    // ONNX and Caffe files do not say what pixels they take. Caffe's ImageNet models take BGR less this mean.
    const Ptr<Net> net = readNet(argv[1]);
    InputParams input = net->getInputParams();
    if (input.mean == Scalar() && input.scale == Scalar::all(1))
        input.mean = Scalar(104, 117, 123);
    net->setInputParams(input);

    const Ptr<Classifier> classifier = Classifier::create(net);
    classifier->setLabels(readLabels(argv[2]));
    classifier->setTopK(3);

    // A frame at a time. Classifier::run would overlap the decoding with the device's work.
    const Ptr<MediaReader> video = MediaReader::open(argv[3]);
    Mat frame;
    for (FrameInfo info; video->read(frame, info);)
    {
        std::cout << "frame " << info.number << ":";
        for (const Classification& found : classifier->classify(frame))
            std::cout << "  " << found.label << " " << cvRound(100 * found.score) << "%";
        std::cout << std::endl;
    }
    return video->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
