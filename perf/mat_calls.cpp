// The C++ side of python_overhead.py, which runs it. For each name that it reads, it times that call once.
//
//     perf_mat_calls BACKEND DETECTOR PHOTO
#include <chrono>
#include <iostream>
#include <map>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>

using namespace cv;
using namespace cv::oclnet;

int main(int argc, char** argv)
try
{
    if (argc != 4)
    {
        std::cerr << "usage: " << argv[0] << " cpu|opencl DETECTOR PHOTO\n";
        return 2;
    }
    const int backend = std::string(argv[1]) == "cpu" ? BACKEND_CPU : BACKEND_OPENCL;
    if (backend == BACKEND_OPENCL)
        selectDevice();
    const Ptr<Detector> detector = Detector::create(readNet(argv[2]));
    const Ptr<Upscaler> upscaler = Upscaler::create();
    detector->getNet()->setBackend(backend);
    upscaler->getNet()->setBackend(backend);
    const Mat photo = imread(argv[3]), corner = photo(Rect(0, 0, 128, 128)).clone();
    const Mat tensor = Mat::zeros(4, std::vector<int>{1, 3, 12, 12}.data(), CV_32F);

    // Each makes a new result, as a call from Python does.
    const std::map<std::string, std::function<void(Mat&)>> calls = {
        {"detect", [&](Mat&) { detector->detect(photo); }},
        {"upscale", [&](Mat& result) { upscaler->upscale(corner, result); }},
        {"forward", [&](Mat& result) { upscaler->getNet()->forward(tensor, result); }},
        {"blur", [&](Mat& result) { gaussianBlur(corner, result, Size(), 1); }}};

    for (std::string name; std::cin >> name;)
    {
        const auto& call = calls.at(name);
        Mat warmUp, result;
        call(warmUp);
        warmUp.release();
        const auto start = std::chrono::steady_clock::now();
        call(result);
        result.release();
        std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << std::endl;
    }
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << '\n';
    return 1;
}
