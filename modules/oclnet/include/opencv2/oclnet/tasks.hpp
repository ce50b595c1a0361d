#ifndef OPENCV_OCLNET_TASKS_HPP
#define OPENCV_OCLNET_TASKS_HPP

// From frames to answers.

#include "opencv2/oclnet/classifier.hpp"
#include "opencv2/oclnet/depth_estimator.hpp"
#include "opencv2/oclnet/detector.hpp"
#include "opencv2/oclnet/pipeline.hpp"
#include "opencv2/oclnet/segmenter.hpp"
#include "opencv2/oclnet/tracker.hpp"
#include "opencv2/oclnet/upscaler.hpp"

#endif
