#pragma once

#include "graph/tensor.hpp"

#include <optional>

namespace cv::oclnet::opencl {

using graph::Shape;

enum class ElementType
{
    Float,
    Half,
    Int ///< only in the caller's arrays
};

constexpr size_t bytesOf(ElementType type)
{
    return type == ElementType::Half ? 2 : 4;
}

/// The axis along which kernels move vectors, such as a map's channels, is padded to a multiple of this, which is the
/// widest vector of any kernel.
constexpr int channelAlignment = 8;
constexpr int noAxis = -1;

/// An index into Blueprint::storages.
using StorageId = int;

/// A tensor on the device: a shape laid over a storage. Transposes, slices, broadcasts and most reshapes only make
/// another view, and cost no launch. Offset and strides are in elements.
struct View
{
    StorageId storage = -1;
    ElementType type = ElementType::Float;
    int offset = 0;
    Shape shape;
    std::vector<int> strides;

    /// The same elements in row-major order under another shape, if strides can say that.
    std::optional<View> reshaped(const Shape& to) const;
    /// With a stride of 0 where this has size 1 and `to` does not.
    View broadcast(const Shape& to) const;
    View sliced(int axis, int first, int count) const;
    /// Axis i of the result is axis order[i] of this.
    View transposed(const std::vector<int>& order) const;
    /// With size 1 on each axis along which it repeats.
    View withoutRepeats() const;

    /// Whether it is in row-major order, without gaps.
    bool isDense() const { return *this == View{storage, type, offset, shape, graph::denseStrides(shape)}; }
    /// Whether the elements along `axis` are neighbours, and each such line starts on a multiple of channelAlignment.
    bool hasVectorsAlong(int axis) const;
    /// For an NCHW view whose pixels lie evenly, each with its channels together and aligned: the distance between
    /// pixels.
    std::optional<int> pixelPitch() const;

    /// Whether both are the same elements of the same storage.
    bool operator==(const View& other) const;
};

} // namespace cv::oclnet::opencl
