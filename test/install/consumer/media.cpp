// A user's program, in C++11: it doubles a picture from file to file, and exits with 0 if the result is right.
#include <fstream>
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

using namespace cv;
using namespace cv::oclnet;

int main(int argc, char** argv)
try
{
    CV_Assert(argc == 2);
    const std::string small = std::string(argv[1]) + "/small.pgm", large = std::string(argv[1]) + "/large.png";
    std::ofstream(small) << "P5 8 6 255\n" << std::string(48, 'd');

    const Ptr<MediaReader> input = MediaReader::open(small);
    const Ptr<MediaWriter> output = MediaWriter::create(large, input);
    const Ptr<Upscaler> upscaler = Upscaler::create();
    upscaler->getNet()->setBackend(BACKEND_CPU);
    Mat frame;
    FrameInfo info;
    CV_Assert(input->read(frame, info));
    upscaler->upscale(frame, frame);
    output->write(frame, info);
    output->close();

    CV_Assert(MediaReader::open(large)->read(frame, info));
    CV_Assert(norm(frame, Mat(12, 16, CV_8UC3, Scalar::all('d')), NORM_INF) < 4);
    std::cout << "a right picture from oclnet::media\n";
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}
