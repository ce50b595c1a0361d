#include "import/onnx/proto.hpp"

#include "base/error.hpp"
#include "graph/graph.hpp"

#include <protozero/pbf_reader.hpp>

namespace cv::oclnet::importers::onnx {

namespace {

/// Walks the fields of a message. Protozero only asserts that a field has the wire type which it is read as; this
/// checks.
class Message
{
public:
    explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

    /// Moves on to the next field, whether or not this one was read.
    bool next()
    {
        if (unread_)
            reader_.skip();
        unread_ = reader_.next();
        return unread_;
    }

    uint32_t field() const { return reader_.tag(); }
    int64_t integer() { return take(Wire::varint).get_int64(); }
    float real() { return take(Wire::fixed32).get_float(); }
    ElementType elementType() { return static_cast<ElementType>(static_cast<int32_t>(integer())); }

    std::string_view bytes()
    {
        const protozero::data_view view = take(Wire::length_delimited).get_view();
        return {view.data(), view.size()};
    }

    // A repeated number may come packed or one at a time.

    void appendIntegers(std::vector<int64_t>& list)
    {
        if (!isPacked())
            return list.push_back(integer());
        for (const int64_t value : take(Wire::length_delimited).get_packed_int64())
            list.push_back(value);
    }

    void appendFloats(std::vector<float>& list)
    {
        if (!isPacked())
            return list.push_back(real());
        const auto values = take(Wire::length_delimited).get_packed_float();
        list.insert(list.end(), values.begin(), values.end());
    }

    void appendDoubles(std::vector<float>& list)
    {
        if (!isPacked())
            return list.push_back(static_cast<float>(take(Wire::fixed64).get_double()));
        for (const double value : take(Wire::length_delimited).get_packed_double())
            list.push_back(static_cast<float>(value));
    }

private:
    using Wire = protozero::pbf_wire_type;

    bool isPacked() const { return reader_.wire_type() == Wire::length_delimited; }

    protozero::pbf_reader& take(Wire wire)
    {
        if (reader_.wire_type() != wire)
            throw protozero::unknown_pbf_wire_type_exception();
        unread_ = false;
        return reader_;
    }

    protozero::pbf_reader reader_;
    bool unread_ = false;
};

template <class T>
void append(std::vector<T>& list, T item, const char* what)
{
    if (list.size() == graph::maxNodes)
        fail("is over the limit of ", graph::maxNodes, " ", what);
    list.push_back(std::move(item));
}

/// The last value of a field that holds bytes or a message.
std::optional<std::string_view> find(std::string_view bytes, uint32_t field)
{
    std::optional<std::string_view> found;
    for (Message message(bytes); message.next();)
        if (message.field() == field)
            found = message.bytes();
    return found;
}

std::optional<int64_t> findInteger(std::string_view bytes, uint32_t field)
{
    std::optional<int64_t> found;
    for (Message message(bytes); message.next();)
        if (message.field() == field)
            found = message.integer();
    return found;
}

// The field numbers of each message.

namespace model {
constexpr uint32_t irVersion = 1, producer = 2, graph = 7, opsetImport = 8, property = 14, function = 25;
constexpr uint32_t opsetDomain = 1, opsetVersion = 2;
} // namespace model

namespace body {
constexpr uint32_t node = 1, initializer = 5, input = 11, output = 12, sparseInitializer = 15;
}

namespace function {
constexpr uint32_t name = 1, input = 4, output = 5, node = 7, opsetImport = 9, domain = 10, defaultAttribute = 11,
                   overload = 13;
}

namespace node {
constexpr uint32_t input = 1, output = 2, name = 3, type = 4, attribute = 5, domain = 7, overload = 8;
}

namespace attribute {
constexpr uint32_t name = 1, real = 2, integer = 3, string = 4, tensor = 5, graph = 6, reals = 7, integers = 8,
                   strings = 9, reference = 21, sparseTensor = 22;
}

namespace tensor {
constexpr uint32_t dims = 1, type = 2, floats = 4, int32s = 5, int64s = 7, name = 8, raw = 9, doubles = 10,
                   uint64s = 11, externalData = 13, location = 14;
constexpr uint32_t entryKey = 1, entryValue = 2;
} // namespace tensor

namespace sparse {
constexpr uint32_t values = 1, indices = 2, dims = 3;
}

namespace info {
constexpr uint32_t name = 1, type = 2;
constexpr uint32_t tensorType = 1, elementType = 1, shape = 2, dim = 1, dimValue = 1;
} // namespace info

NodeProto parseNode(std::string_view bytes)
{
    NodeProto result;
    for (Message message(bytes); message.next();)
        switch (message.field())
        {
        case node::input: append(result.inputs, message.bytes(), "inputs of a node"); break;
        case node::output: append(result.outputs, message.bytes(), "outputs of a node"); break;
        case node::name: result.name = message.bytes(); break;
        case node::type: result.type = message.bytes(); break;
        case node::attribute: append(result.attributes, message.bytes(), "attributes of a node"); break;
        case node::domain: result.domain = message.bytes(); break;
        case node::overload: result.overload = message.bytes(); break;
        default: break;
        }
    return result;
}

ValueInfoProto parseValueInfo(std::string_view bytes)
{
    ValueInfoProto result{find(bytes, info::name).value_or("")};
    const std::string_view type = find(bytes, info::type).value_or("");
    const std::optional<std::string_view> tensorType = find(type, info::tensorType);
    result.isTensor = tensorType || type.empty();
    if (!tensorType)
        return result;
    result.type =
        static_cast<ElementType>(static_cast<int32_t>(findInteger(*tensorType, info::elementType).value_or(0)));
    if (const std::optional<std::string_view> shape = find(*tensorType, info::shape))
    {
        std::vector<int64_t>& dims = result.dims.emplace();
        for (Message message(*shape); message.next();)
            if (message.field() == info::dim)
                dims.push_back(findInteger(message.bytes(), info::dimValue).value_or(-1));
    }
    return result;
}

Initializer findInitializer(std::string_view bytes, bool isSparse)
{
    const std::string_view named = isSparse ? find(bytes, sparse::values).value_or("") : bytes;
    return {find(named, tensor::name).value_or(""), bytes, isSparse};
}

void appendGraph(std::string_view bytes, GraphProto& result)
{
    for (Message message(bytes); message.next();)
        switch (const uint32_t field = message.field())
        {
        case body::node: append(result.nodes, parseNode(message.bytes()), "nodes"); break;
        case body::input: append(result.inputs, parseValueInfo(message.bytes()), "inputs"); break;
        case body::output: append(result.outputs, parseValueInfo(message.bytes()), "outputs"); break;
        case body::initializer:
        case body::sparseInitializer:
            append(result.initializers, findInitializer(message.bytes(), field == body::sparseInitializer), "weights");
            break;
        default: break;
        }
}

void takeDefaultOpset(std::string_view entry, std::optional<int64_t>& opset)
{
    if (isDefaultDomain(find(entry, model::opsetDomain).value_or("")))
        opset = findInteger(entry, model::opsetVersion);
}

FunctionProto parseFunction(std::string_view bytes)
{
    FunctionProto result;
    for (Message message(bytes); message.next();)
        switch (message.field())
        {
        case function::name: result.name = message.bytes(); break;
        case function::domain: result.domain = message.bytes(); break;
        case function::overload: result.overload = message.bytes(); break;
        case function::opsetImport: takeDefaultOpset(message.bytes(), result.opset); break;
        case function::node: append(result.body.nodes, parseNode(message.bytes()), "nodes"); break;
        case function::input: append(result.body.inputs, {message.bytes()}, "inputs"); break;
        case function::output: append(result.body.outputs, {message.bytes()}, "outputs"); break;
        case function::defaultAttribute: append(result.defaults, message.bytes(), "attributes"); break;
        default: break;
        }
    return result;
}

std::pair<std::string_view, std::string_view> parseEntry(std::string_view bytes)
{
    return {find(bytes, tensor::entryKey).value_or(""), find(bytes, tensor::entryValue).value_or("")};
}

void parseExternalEntry(std::string_view bytes, TensorProto& result)
{
    const auto [key, value] = parseEntry(bytes);
    if (key == "location")
        result.location = value;
    else if (key == "offset")
        result.offset = value;
    else if (key == "length")
        result.length = value;
}

} // namespace

bool isDefaultDomain(std::string_view domain)
{
    return domain.empty() || domain == "ai.onnx";
}

ModelProto parseModel(std::string_view bytes)
{
    ModelProto result;
    for (Message message(bytes); message.next();)
        switch (message.field())
        {
        case model::irVersion: result.irVersion = message.integer(); break;
        case model::graph:
            result.hasGraph = true;
            appendGraph(message.bytes(), result.graph);
            break;
        case model::opsetImport: takeDefaultOpset(message.bytes(), result.opset); break;
        case model::producer: result.producer = message.bytes(); break;
        case model::property: append(result.properties, parseEntry(message.bytes()), "metadata"); break;
        case model::function: append(result.functions, parseFunction(message.bytes()), "functions"); break;
        default: break;
        }
    return result;
}

GraphProto parseGraph(std::string_view bytes)
{
    GraphProto result;
    appendGraph(bytes, result);
    return result;
}

AttributeProto parseAttribute(std::string_view bytes)
{
    AttributeProto result;
    result.bytes = bytes.size();
    for (Message message(bytes); message.next();)
        switch (message.field())
        {
        case attribute::name: result.name = message.bytes(); break;
        case attribute::real:
        case attribute::reals: message.appendFloats(result.floats); break;
        case attribute::integer:
        case attribute::integers: message.appendIntegers(result.integers); break;
        case attribute::string:
        case attribute::strings: result.strings.push_back(message.bytes()); break;
        case attribute::tensor: result.tensor = message.bytes(); break;
        case attribute::sparseTensor: result.sparseTensor = message.bytes(); break;
        case attribute::graph: result.graph = message.bytes(); break;
        case attribute::reference: result.reference = message.bytes(); break;
        default: break;
        }
    return result;
}

TensorProto parseTensor(std::string_view bytes)
{
    TensorProto result;
    for (Message message(bytes); message.next();)
        switch (message.field())
        {
        case tensor::dims: message.appendIntegers(result.dims); break;
        case tensor::type: result.type = message.elementType(); break;
        case tensor::floats: message.appendFloats(result.floats); break;
        case tensor::doubles: message.appendDoubles(result.floats); break;
        case tensor::int32s:
        case tensor::int64s:
        case tensor::uint64s: message.appendIntegers(result.integers); break;
        case tensor::name: result.name = message.bytes(); break;
        case tensor::raw: result.raw = message.bytes(); break;
        case tensor::externalData: parseExternalEntry(message.bytes(), result); break;
        case tensor::location: result.external = message.integer() != 0; break;
        default: break;
        }
    return result;
}

SparseTensorProto parseSparseTensor(std::string_view bytes)
{
    SparseTensorProto result;
    for (Message message(bytes); message.next();)
        switch (message.field())
        {
        case sparse::values: result.values = parseTensor(message.bytes()); break;
        case sparse::indices: result.indices = parseTensor(message.bytes()); break;
        case sparse::dims: message.appendIntegers(result.dims); break;
        default: break;
        }
    return result;
}

} // namespace cv::oclnet::importers::onnx
