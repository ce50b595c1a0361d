// Small valid models in the form that parsers.hpp describes.
#pragma once

#include <string>
#include <vector>

namespace cv::oclnet::test {

std::vector<std::string> darknetSamples();
std::vector<std::string> caffeSamples();
std::vector<std::string> waifu2xSamples();
std::vector<std::string> deepSenseSamples();
/// The single-operator models of ONNX's own test suite; none if that is not installed.
std::vector<std::string> onnxSamples();

/// The starts of saved nets that open this many levels, in each syntax, most with ends that a parser does not see.
std::vector<std::string> deeplyNestedNets(int levels);

} // namespace cv::oclnet::test
