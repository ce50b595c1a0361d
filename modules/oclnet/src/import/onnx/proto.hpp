// The messages of onnx.proto that a model needs. Strings and nested messages point into the file's bytes.
// Damaged bytes make these functions throw protozero::exception.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cv::oclnet::importers::onnx {

/// TensorProto.DataType. Files may hold other numbers.
enum class ElementType : int32_t
{
    Undefined = 0,
    Float = 1,
    Uint8 = 2,
    Int8 = 3,
    Uint16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Float16 = 10,
    Double = 11,
    Uint32 = 12,
    Uint64 = 13,
    Bfloat16 = 16
};

struct TensorProto
{
    std::string_view name;
    std::vector<int64_t> dims;
    ElementType type = ElementType::Undefined;
    std::optional<std::string_view> raw;
    std::vector<float> floats;     ///< float_data and double_data
    std::vector<int64_t> integers; ///< the other typed fields, which also hold the bits of 16-bit floats
    bool external = false;
    std::string_view location, offset, length;
};

struct SparseTensorProto
{
    TensorProto values, indices;
    std::vector<int64_t> dims;
};

/// A single number is a list of one.
struct AttributeProto
{
    std::string_view name;
    std::vector<float> floats;
    std::vector<int64_t> integers;
    std::vector<std::string_view> strings;
    std::optional<std::string_view> tensor, sparseTensor, graph;
    std::string_view reference; ///< in a function: the attribute of the call that this one stands for
    size_t bytes = 0;           ///< of the message
};

struct NodeProto
{
    std::string_view name, type, domain, overload;
    std::vector<std::string_view> inputs, outputs, attributes;
};

struct ValueInfoProto
{
    std::string_view name;
    bool isTensor = true;
    ElementType type = ElementType::Undefined;
    std::optional<std::vector<int64_t>> dims; ///< -1 for one that is symbolic or left open
};

struct Initializer
{
    std::string_view name, message;
    bool sparse = false;
};

struct GraphProto
{
    std::vector<NodeProto> nodes;
    std::vector<Initializer> initializers;
    std::vector<ValueInfoProto> inputs, outputs;
};

struct FunctionProto
{
    std::string_view name, domain, overload;
    std::optional<int64_t> opset; ///< of the default domain
    GraphProto body;
    std::vector<std::string_view> defaults; ///< attributes
};

struct ModelProto
{
    bool hasGraph = false;
    int64_t irVersion = 0;
    std::optional<int64_t> opset; ///< of the default domain
    GraphProto graph;
    std::vector<FunctionProto> functions;
    std::string_view producer;
    std::vector<std::pair<std::string_view, std::string_view>> properties;
};

bool isDefaultDomain(std::string_view domain);

ModelProto parseModel(std::string_view bytes);
GraphProto parseGraph(std::string_view bytes);
AttributeProto parseAttribute(std::string_view bytes);
TensorProto parseTensor(std::string_view bytes);
SparseTensorProto parseSparseTensor(std::string_view bytes);

} // namespace cv::oclnet::importers::onnx
