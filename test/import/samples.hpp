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

} // namespace cv::oclnet::test
