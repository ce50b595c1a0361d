// Says what each frame of a video file or a camera shows, or what a picture does.
//
//     sample_classify MODEL LABELS PICTURE|VIDEO|CAMERA_NUMBER
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>

using namespace cv;
using namespace cv::oclnet;

int main(int argc, char** argv)
try
{
    if (argc != 4)
    {
        std::cerr << "usage: " << argv[0] << " MODEL LABELS PICTURE|VIDEO|CAMERA_NUMBER\n";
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

    const std::string source = argv[3];
    const bool isCamera = source.size() == 1 && std::isdigit(static_cast<unsigned char>(source[0]));
    VideoCapture video = isCamera ? VideoCapture(std::stoi(source)) : VideoCapture(source);
    if (!video.isOpened())
        throw std::runtime_error("cannot open " + source);

    // A frame at a time. Classifier::run would overlap the decoding with the device's work.
    Mat frame;
    for (int index = 0; video.read(frame); ++index)
    {
        std::cout << "frame " << index << ":";
        for (const Classification& found : classifier->classify(frame))
            std::cout << "  " << found.label << " " << cvRound(100 * found.score) << "%";
        std::cout << std::endl;
    }
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
