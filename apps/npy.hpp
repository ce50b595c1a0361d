// NumPy's file format for one array.
#pragma once

#include "graph/tensor.hpp"
#include "media/output_file.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::app {

struct NpyArray
{
    graph::Shape shape; ///< the file's own: it may have one axis, or none
    Mat values;         ///< as a Net takes them
};

/// Reads little-endian floats, integers or booleans, in C's order or Fortran's, as `type`. A failure names the file.
NpyArray readNpy(const std::string& path, graph::DataType type);

/// Writes a continuous array of CV_32F, CV_32S, CV_8U or CV_8S.
void writeNpy(media::OutputFile& file, const NpyArray& array);
void writeNpy(const std::string& path, const NpyArray& array);

} // namespace cv::oclnet::app
