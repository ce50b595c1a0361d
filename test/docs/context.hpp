// What a fragment of the manual may use without declaring it. Fragments are compiled, and not linked.
#pragma once

#include <iostream>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>
#include <opencv2/videoio.hpp>
#include <thread>
#ifdef OCLNET_WITH_DNN
#include <opencv2/dnn.hpp>
#endif

using namespace cv;
using namespace cv::oclnet;

extern VideoCapture video, camera;
extern VideoWriter writer;
extern UMat frame, small, large, src, dst;
extern Mat weights, bias;
extern ConvParams params;
extern Ptr<Net> net;
extern Ptr<Detector> detector;
