// A model as it was loaded: operations and weights, with no sizes and no device.
#pragma once

#include "graph/ops.hpp"

#include <array>
#include <map>
#include <optional>
#include <unordered_map>

namespace cv::oclnet::graph {

/// An index into Graph::values or Schedule::values.
using ValueId = int;
/// In a node's inputs or outputs: an optional one that was left out.
constexpr ValueId noValue = -1;

constexpr size_t maxNodes = 1 << 18;

/// What a layer asks for when the net runs in half precision. Under fp32 it has no effect.
enum class PrecisionHint
{
    None,
    Half,
    Single
};

struct Node
{
    std::string name;
    std::string kind; ///< the model's own word for it, such as "Gemm" or "convolutional": for people only
    Op op;
    std::vector<ValueId> inputs, outputs;
    PrecisionHint precision = PrecisionHint::None;
};

struct Value
{
    Tensor constant; ///< none for inputs and for the results of nodes
};

/// For integers at the ends of a graph: whether an array holds each in one byte. A boolean is 0 or 1.
enum class ByteKind
{
    None,
    Unsigned,
    Signed,
    Boolean
};

struct Input
{
    std::string name;
    ValueId value = noValue;
    std::optional<Shape> shape; ///< as the model declares it, with -1 for a free size; none if even the rank is free
    DataType type = DataType::Float;
    ByteKind bytes = ByteKind::None;
};

struct Output
{
    std::string name;
    ValueId value = noValue;
    ByteKind bytes = ByteKind::None;
};

/// How a format expects its pictures: value = (pixel - mean) * scale, for 8-bit pixels.
struct InputConvention
{
    std::array<double, 4> mean = {0, 0, 0, 0}, scale = {1, 1, 1, 1};
    bool swapRB = false, transpose = false;
};

struct Graph
{
    std::string source; ///< the file's name, for messages
    std::string format; ///< "ONNX", "Darknet", ...: for people only
    std::vector<Value> values;
    std::vector<Node> nodes; ///< each after the nodes that it reads
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    std::unordered_map<std::string, ValueId> names; ///< the tensors that can be asked for
    InputConvention convention;
    std::vector<std::string> labels; ///< of the classes, where the model brings them
    /// Facts that a format states for the tasks, such as "scale_factor". They have no effect on what is computed.
    std::map<std::string, double> metadata;

    ValueId addValue();
    ValueId addConstant(Tensor tensor);
    /// Also enters the name in `names`.
    ValueId addInput(const std::string& name, std::optional<Shape> shape, DataType type = DataType::Float);
    /// Appends a node with one new value as its output, and returns that value.
    ValueId addNode(std::string name, std::string kind, Op op, std::vector<ValueId> operands);
    /// Also enters the name in `names`.
    void addOutput(const std::string& name, ValueId value);
};

/// `node "neck/up1" (Resize)`: how messages name a node.
std::string describe(const Node& node);

} // namespace cv::oclnet::graph
