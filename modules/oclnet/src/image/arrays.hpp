// What the image functions share: where a call runs, and the depths of pixels.
#pragma once

#include "base/array_kinds.hpp"
#include "runtime/device.hpp"

namespace cv::oclnet::image {

/// The device that a call with this destination runs on, or null for the CPU.
std::shared_ptr<runtime::Device> deviceFor(const _InputArray& destination);

/// An input as a Mat or a UMat of at least two axes; with `index`, one array of a vector.
template <class Array>
Array arrayOf(const _InputArray& argument, int index = -1);
template <>
Mat arrayOf(const _InputArray& argument, int index);
template <>
UMat arrayOf(const _InputArray& argument, int index);

/// As OutputArray::create, and gives the array: a Mat for the CPU, or a UMat on the thread's device.
template <class Array>
Array create(const _OutputArray& argument, int dims, const int* sizes, int type, int index = -1);
template <>
Mat create(const _OutputArray& argument, int dims, const int* sizes, int type, int index);
template <>
UMat create(const _OutputArray& argument, int dims, const int* sizes, int type, int index);

template <class Array>
Array create(const _OutputArray& argument, Size size, int type, int index = -1)
{
    const int sizes[] = {size.height, size.width};
    return create<Array>(argument, 2, sizes, type, index);
}

/// The UMats of an argument, if it has any. A Mat from getMat() does not keep its UMat alive, so hold these while
/// making a destination that may be the same object.
std::vector<UMat> ownersOf(const _InputArray& argument);

/// The buffer of an argument. A refusal starts with the argument's name.
cl_mem bufferOf(const runtime::Device& device, const UMat& array, AccessFlag access, const char* name);

/// An input as a UMat. Refuses one that the device cannot reach, so call it before making the destination.
UMat inputOn(const runtime::Device& device, const _InputArray& argument, const char* name);

/// Whether the arrays may have bytes in common.
bool overlap(const Mat& a, const Mat& b);
bool overlap(const UMat& a, const UMat& b);

/// "640x480" for an image, "2x3x8x8" for an array of more dimensions, and "(5)" or "()" for one of fewer.
std::string sizeText(const _InputArray& array);

/// OpenCL C's name for a depth: "uchar".
const char* kernelType(int depth);

/// "CV_8U", or the number if it is no depth.
std::string depthText(int depth);

/// Refuses all but the depths of frames and filters, which floats hold exactly: CV_8U, CV_16U, CV_16S and CV_32F.
void requirePixelDepth(int depth, const std::string& name);

/// Calls `body` with a value of the C++ type of one of those depths.
template <class Body>
void withPixelType(int depth, const Body& body)
{
    switch (depth)
    {
    case CV_8U: return body(uchar{});
    case CV_16U: return body(ushort{});
    case CV_16S: return body(short{});
    default: return body(float{});
    }
}

} // namespace cv::oclnet::image
