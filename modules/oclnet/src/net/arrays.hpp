// The arrays that a caller passes, whichever of OpenCV's kinds they are.
#pragma once

#include "base/array_kinds.hpp"
#include "graph/graph.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::net {

/// A Mat or a UMat. It holds a reference, so an input outlives the reallocation of an output that is the same array.
class Array
{
public:
    Array() = default;
    explicit Array(Mat mat) : mat_(std::move(mat)) {}
    explicit Array(UMat umat) : umat_(std::move(umat)) {}

    /// Empty for a Mat.
    const UMat& umat() const { return umat_; }
    bool empty() const { return mat_.empty() && umat_.empty(); }
    int type() const { return umat_.u ? umat_.type() : mat_.type(); }
    /// At least two axes, on every version of OpenCV.
    graph::Shape shape() const;

    /// The values for the host to read. The result must go before this object does.
    Mat onHost() const;
    /// Where the host is to write new values, for store(): the array itself if it can be, and continuous in any case.
    Mat hostTarget() const;
    void store(const Mat& target) const;

private:
    Mat mat_;
    UMat umat_;
};

/// The shape and type of a tensor's array.
struct ArrayFormat
{
    graph::Shape shape;
    int type = CV_32F;

    ArrayFormat(graph::Shape tensor, graph::DataType dataType, graph::ByteKind bytes = graph::ByteKind::None);

    bool isOf(const Array& array) const { return !array.empty() && array.type() == type && array.shape() == shape; }
};

/// One array, or those of a vector. Refuses an empty one, calling it `argument`.
std::vector<Array> unpack(InputArrayOfArrays arrays, const char* argument);

/// Gives the caller's array, or each of a vector, its format as OutputArray::create does. With `onDevice`, a new
/// UMat is on the thread's device or it is an error; otherwise it may be wherever OpenCV finds room.
std::vector<Array> createOutputs(OutputArrayOfArrays outputs, const std::vector<ArrayFormat>& formats,
                                 bool onDevice = false);

/// The shape of the tensor that an array stands for as this input. Refuses an array of the wrong type. An input of
/// bytes also takes them as CV_32S.
graph::Shape tensorShape(const Array& blob, const graph::Input& input);

/// Refuses a vector of arrays, an empty array and one with several channels, calling it `argument`.
Array onlyArray(InputArray array, const char* argument);

/// Copies of an array's values. The tensor has the array's own axes.
std::vector<double> numbersOf(const Array& array);
graph::Tensor toTensor(const Array& array, graph::DataType type);

/// A copy as floats, with the array's own axes. Refuses an empty array, calling it `argument`.
graph::Tensor toTensor(InputArray array, const char* argument);

/// The array if it is continuous, or else a copy that is.
inline Mat continuous(const Mat& array)
{
    return array.isContinuous() ? array : array.clone();
}

} // namespace cv::oclnet::net
