#include "import/saved/saved.hpp"

#include "base/error.hpp"
#include "import/common/weights.hpp"
#include "import/saved/enum_names.hpp"
#include "import/saved/op_schema.hpp"

#include <algorithm>
#include <cstring>

namespace cv::oclnet::importers {

using namespace graph;
using namespace saved;

namespace {

/// Each version only adds to the one before, so one reader serves them all.
constexpr int formatVersion = 2;

struct Constant
{
    ValueId value = noValue;
    Tensor tensor;
};

/// A graph as the file lists it. Its tensors bear any numbers at all, which link() turns into indices.
struct Listing
{
    std::string origin;
    InputConvention convention;
    std::vector<std::string> labels;
    std::vector<std::pair<std::string, double>> metadata;
    std::vector<Input> inputs;
    std::vector<Constant> constants;
    std::vector<Node> nodes;
    std::vector<Output> names, outputs;
};

void checkRank(const Shape& shape)
{
    if (shape.size() > maxRank)
        fail("a shape is over the limit of ", maxRank, " axes");
}

template <class T>
std::string bytesOf(const std::vector<T>& values)
{
    return values.empty() ? "" : std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

Tensor tensorOf(DataType type, const Shape& shape, const std::string& bytes)
{
    checkRank(shape);
    const size_t count = elementCount(shape),
                 needed = count * (type == DataType::Int ? sizeof(int64_t) : sizeof(float));
    if (bytes.size() != needed)
        fail("has ", bytes.size(), " bytes of data, but a tensor of ", toString(shape), " takes ", needed);
    if (type == DataType::Float)
        return tensorFromBytes(shape, bytes);
    std::vector<int64_t> values(count);
    if (count > 0)
        std::memcpy(values.data(), bytes.data(), needed);
    return Tensor::ofInts(shape, std::move(values));
}

void constantFields(Record& record, Constant& constant)
{
    Tensor& tensor = constant.tensor;
    DataType type = tensor.type();
    Shape shape = tensor.shape();
    std::string bytes;
    if (tensor)
        bytes = type == DataType::Int ? bytesOf(tensor.ints()) : bytesOf(tensor.floats());
    record.field("tensor", constant.value);
    enumField(record, "type", type);
    record.field("shape", shape);
    record.bytes("data", bytes);
    if (!tensor)
        tensor = tensorOf(type, shape, bytes);
}

void byteKindField(Record& record, ByteKind& bytes)
{
    if (record.optional("bytes", bytes != ByteKind::None))
        enumField(record, "bytes", bytes);
}

void inputFields(Record& record, Input& input)
{
    auto& [name, value, shape, type, bytes] = input;
    record.field("name", name);
    record.field("tensor", value);
    enumField(record, "type", type);
    byteKindField(record, bytes);
    if (bytes != ByteKind::None && type != DataType::Int)
        fail("only integers can be bytes");
    if (record.optional("shape", shape.has_value()))
    {
        Shape sizes = shape.value_or(Shape());
        record.field("shape", sizes);
        checkRank(sizes);
        shape = sizes;
    }
}

void nodeFields(Record& record, Node& node)
{
    auto& [name, kind, op, inputs, outputs, precision] = node;
    record.field("name", name);
    record.field("layer_type", kind);
    record.field("inputs", inputs);
    record.field("outputs", outputs);
    if (record.optional("precision", precision != PrecisionHint::None))
        enumField(record, "precision", precision);
    opFields(record, op);
}

void nameFields(Record& record, Output& entry)
{
    record.field("name", entry.name);
    record.field("tensor", entry.value);
    byteKindField(record, entry.bytes);
}

void perChannel(Record& record, const char* key, std::array<double, 4>& channels)
{
    std::vector<double> values(channels.begin(), channels.end());
    record.field(key, values);
    if (values.size() != channels.size())
        fail(key, ": must have ", channels.size(), " numbers");
    std::copy(values.begin(), values.end(), channels.begin());
}

void graphFields(Record& record, Listing& listing)
{
    record.field("origin", listing.origin);
    auto& [mean, scale, swapRB, transpose] = listing.convention;
    perChannel(record, "pixel_mean", mean);
    perChannel(record, "pixel_scale", scale);
    record.field("swap_rb", swapRB);
    record.field("transpose", transpose);
    record.list("labels", listing.labels, [](Record& entry, std::string& label) { entry.field("name", label); });
    record.list("metadata", listing.metadata, [](Record& entry, std::pair<std::string, double>& fact) {
        entry.field("name", fact.first);
        entry.field("value", fact.second);
    });
    record.list("inputs", listing.inputs, inputFields);
    record.list("nodes", listing.nodes, nodeFields);
    record.list("names", listing.names, nameFields);
    record.list("outputs", listing.outputs, nameFields);
    // Last, so that what people may want to read comes first, and a file that was cut lacks something that is checked.
    record.list("constants", listing.constants, constantFields);
}

Listing listingOf(const Graph& graph)
{
    Listing listing{graph.format, graph.convention,
                    graph.labels, {graph.metadata.begin(), graph.metadata.end()},
                    graph.inputs, {},
                    graph.nodes,  {},
                    graph.outputs};
    for (size_t value = 0; value < graph.values.size(); ++value)
        if (const Tensor& tensor = graph.values[value].constant)
            listing.constants.push_back({static_cast<ValueId>(value), tensor});
    // In a fixed order, so that a net is always saved as the same bytes.
    for (const auto& [name, value] : std::map<std::string, ValueId>(graph.names.begin(), graph.names.end()))
        listing.names.push_back({name, value});
    return listing;
}

/// Gives each of the file's tensors a value of the graph, and sees that it is defined once, before its use.
class Linker
{
public:
    explicit Linker(Graph& graph) : graph_(graph) {}

    ValueId define(int number, Tensor constant = {})
    {
        const ValueId value = graph_.addConstant(std::move(constant));
        if (number < 0 || !values_.emplace(number, value).second)
            fail("tensor ", number, " is defined twice, or has a negative number");
        return value;
    }

    ValueId find(int number) const
    {
        const auto found = values_.find(number);
        if (found == values_.end())
            fail("tensor ", number, " is used before it is defined; is the file complete?");
        return found->second;
    }

private:
    Graph& graph_;
    std::unordered_map<int, ValueId> values_;
};

Graph link(Listing listing)
{
    if (listing.nodes.size() > maxNodes)
        fail("is over the limit of ", maxNodes, " nodes");
    Graph graph;
    graph.format = std::move(listing.origin);
    graph.convention = listing.convention;
    graph.labels = std::move(listing.labels);
    graph.metadata = {listing.metadata.begin(), listing.metadata.end()};
    graph.inputs = std::move(listing.inputs);
    graph.nodes = std::move(listing.nodes);

    Linker linker(graph);
    for (Input& input : graph.inputs)
        input.value = linker.define(input.value);
    for (const auto& [number, tensor] : listing.constants)
        linker.define(number, tensor);
    for (Node& node : graph.nodes)
        withPlace(describe(node), [&] {
            for (ValueId& input : node.inputs)
                input = input == noValue ? noValue : linker.find(input);
            for (ValueId& output : node.outputs)
                output = output == noValue ? noValue : linker.define(output);
        });
    for (const Output& entry : listing.names)
        graph.names[entry.name] = linker.find(entry.value);
    for (const auto& [name, number, bytes] : listing.outputs)
        graph.outputs.push_back({name, linker.find(number), bytes});
    return graph;
}

} // namespace

void writeGraph(FileStorage& storage, const Graph& graph)
{
    Listing listing = listingOf(graph);
    write(storage, "format_version", formatVersion);
    storage.startWriteStruct("graph", FileNode::MAP);
    writeRecord(storage, [&](Record& record) { graphFields(record, listing); });
    storage.endWriteStruct();
}

Graph readGraph(const FileNode& map)
{
    if (!map.isMap() || !map["format_version"].isInt() || !map["graph"].isMap())
        fail("is not a net that oclnet saved: it lacks format_version or graph");
    if (const int version = map["format_version"]; version < 1 || version > formatVersion)
        fail("is a saved net of format version ", version, ", and this oclnet reads versions 1 to ", formatVersion);
    Listing listing;
    readRecord(map["graph"], [&](Record& record) { graphFields(record, listing); });
    return link(std::move(listing));
}

} // namespace cv::oclnet::importers
