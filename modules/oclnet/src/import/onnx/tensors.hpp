#pragma once

#include "graph/tensor.hpp"
#include "import/onnx/proto.hpp"

#include <filesystem>
#include <set>

namespace cv::oclnet::importers::onnx {

/// Fails on a type that is neither a float of 16 bits or more, nor an integer of 8 bits or more, nor a boolean.
graph::DataType dataTypeOf(ElementType type);

/// Decodes the tensors of one model. None takes more memory than a small multiple of the bytes behind it.
class TensorReader
{
public:
    explicit TensorReader(std::optional<std::filesystem::path> folder) : folder_(std::move(folder)) {}

    graph::Tensor read(TensorProto proto);
    graph::Tensor read(SparseTensorProto proto);

private:
    std::filesystem::path locate(std::string_view location) const;
    std::string readExternal(const TensorProto& proto, uint64_t size);

    std::optional<std::filesystem::path> folder_;
    std::set<std::filesystem::path> externalFiles_;
    uint64_t externalBytesLeft_ = 0;
    int64_t sparseElementsLeft_ = int64_t{1} << 26;
};

} // namespace cv::oclnet::importers::onnx
