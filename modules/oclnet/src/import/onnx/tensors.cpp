#include "import/onnx/tensors.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/model_file.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

namespace cv::oclnet::importers::onnx {

namespace fs = std::filesystem;
using graph::DataType;
using graph::Shape;
using graph::Tensor;

namespace {

float fromBits(uint32_t bits)
{
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

float fromBfloat16(uint16_t bits)
{
    return fromBits(uint32_t{bits} << 16);
}

float fromFloat16(uint16_t bits)
{
    const uint32_t magnitude = bits & 0x7FFFu, infinity = 0x7C00;
    float value = fromBits(0x7F800000u | magnitude << 13);
    if (magnitude < 0x400)
        value = static_cast<float>(magnitude) * 0x1p-24f;
    else if (magnitude < infinity)
        value = fromBits(magnitude << 13) * 0x1p112f; // the difference of the two exponents' biases
    return bits == magnitude ? value : -value;
}

int64_t fromUint64(uint64_t value)
{
    return static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX));
}

/// Raw data is little-endian, like every host that has an OpenCL driver.
template <class Stored, class Convert>
auto decode(std::string_view raw, Convert convert)
{
    std::vector<decltype(convert(Stored()))> values(raw.size() / sizeof(Stored));
    for (size_t i = 0; i < values.size(); ++i)
    {
        Stored stored;
        std::memcpy(&stored, raw.data() + i * sizeof stored, sizeof stored);
        values[i] = convert(stored);
    }
    return values;
}

template <class Stored>
Tensor decodeIntegers(const Shape& shape, std::string_view raw)
{
    return Tensor::ofInts(shape, decode<Stored>(raw, [](Stored value) { return int64_t{value}; }));
}

size_t bytesOf(ElementType type)
{
    switch (type)
    {
    case ElementType::Bool:
    case ElementType::Uint8:
    case ElementType::Int8: return 1;
    case ElementType::Float16:
    case ElementType::Bfloat16:
    case ElementType::Uint16:
    case ElementType::Int16: return 2;
    case ElementType::Float:
    case ElementType::Uint32:
    case ElementType::Int32: return 4;
    case ElementType::Double:
    case ElementType::Uint64:
    case ElementType::Int64: return 8;
    default:
        fail("element type ", static_cast<int>(type), type == ElementType::String ? " (string)" : "",
             " is not supported; use floats of 16 bits or more, integers of 8 bits or more, or booleans");
    }
}

Tensor fromRaw(ElementType type, const Shape& shape, std::string_view raw)
{
    const auto toFloat = [](auto value) { return static_cast<float>(value); };
    switch (type)
    {
    case ElementType::Float: return Tensor::ofFloats(shape, decode<float>(raw, toFloat));
    case ElementType::Double: return Tensor::ofFloats(shape, decode<double>(raw, toFloat));
    case ElementType::Float16: return Tensor::ofFloats(shape, decode<uint16_t>(raw, fromFloat16));
    case ElementType::Bfloat16: return Tensor::ofFloats(shape, decode<uint16_t>(raw, fromBfloat16));
    case ElementType::Int8: return decodeIntegers<int8_t>(shape, raw);
    case ElementType::Uint16: return decodeIntegers<uint16_t>(shape, raw);
    case ElementType::Int16: return decodeIntegers<int16_t>(shape, raw);
    case ElementType::Uint32: return decodeIntegers<uint32_t>(shape, raw);
    case ElementType::Int32: return decodeIntegers<int32_t>(shape, raw);
    case ElementType::Int64: return decodeIntegers<int64_t>(shape, raw);
    case ElementType::Uint64: return Tensor::ofInts(shape, decode<uint64_t>(raw, fromUint64));
    default: return decodeIntegers<uint8_t>(shape, raw);
    }
}

Tensor fromTypedFields(TensorProto& proto, const Shape& shape)
{
    if (proto.type == ElementType::Uint64)
        for (int64_t& value : proto.integers)
            value = fromUint64(value);
    if (dataTypeOf(proto.type) == DataType::Int)
        return Tensor::ofInts(shape, std::move(proto.integers));
    if (proto.type == ElementType::Float16 || proto.type == ElementType::Bfloat16)
        for (const int64_t bits : proto.integers)
            proto.floats.push_back((proto.type == ElementType::Float16 ? fromFloat16 : fromBfloat16)(bits & 0xFFFF));
    return Tensor::ofFloats(shape, std::move(proto.floats));
}

Shape checkedShape(const std::vector<int64_t>& dims)
{
    if (dims.size() > graph::maxRank)
        fail("a tensor of rank ", dims.size(), " is over the limit of ", graph::maxRank, " axes");
    for (const int64_t size : dims)
        if (size < 0 || size > graph::maxElements)
            fail("a size of ", size, " is not between 0 and the limit of ", graph::maxElements);
    return {dims.begin(), dims.end()};
}

uint64_t byteCount(std::string_view number, uint64_t fallback)
{
    uint64_t value = fallback;
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    if (!number.empty() && (error != std::errc() || end != number.data() + number.size()))
        fail(quote(number), " is not a number of bytes");
    return value;
}

/// Row-major positions from indices that are either such positions or rows of coordinates.
std::vector<int64_t> flatPositions(const Tensor& indices, const Shape& shape, size_t count)
{
    const Shape sizes = indices.shape().size() == 2 ? shape : Shape{graph::elementCount(shape)};
    const std::vector<int64_t>& given = indices.ints();
    if (given.size() != count * sizes.size())
        fail("a sparse tensor has ", given.size(), " indices for ", count, " values");
    std::vector<int64_t> positions(count);
    for (size_t i = 0; i < given.size(); ++i)
    {
        const int size = sizes[i % sizes.size()];
        if (given[i] < 0 || given[i] >= size)
            fail("index ", given[i], " lies outside a sparse tensor of ", graph::toString(shape));
        int64_t& position = positions[i / sizes.size()];
        position = position * size + given[i];
    }
    return positions;
}

template <class T>
std::vector<T> scatter(const std::vector<T>& values, const Tensor& indices, const Shape& shape)
{
    const std::vector<int64_t> positions = flatPositions(indices, shape, values.size());
    std::vector<T> dense(graph::elementCount(shape));
    for (size_t i = 0; i < values.size(); ++i)
        dense[positions[i]] = values[i];
    return dense;
}

bool leavesFolder(const fs::path& path)
{
    return path.empty() || path.has_root_path() || *path.lexically_normal().begin() == "..";
}

/// Hugging Face's cache keeps a model as links, in REPOSITORY/snapshots/REVISION/, to files in REPOSITORY/blobs/ or in
/// a store that the repositories share. Both paths are free of links.
bool isBlobOfSnapshot(const fs::path& file, fs::path folder)
{
    while (folder.has_relative_path() && folder.filename() != "snapshots")
        folder = folder.parent_path();
    const fs::path repository = folder.parent_path();
    return folder.has_relative_path() && (!leavesFolder(file.lexically_relative(repository / "blobs")) ||
                                          !leavesFolder(file.lexically_relative(repository.parent_path() / "blobs")));
}

} // namespace

DataType dataTypeOf(ElementType type)
{
    bytesOf(type);
    const bool real = type == ElementType::Float || type == ElementType::Double || type == ElementType::Float16 ||
                      type == ElementType::Bfloat16;
    return real ? DataType::Float : DataType::Int;
}

Tensor TensorReader::read(TensorProto proto)
{
    const Shape shape = checkedShape(proto.dims);
    const uint64_t size = uint64_t{bytesOf(proto.type)} * graph::elementCount(shape);
    if (proto.external)
        return fromRaw(proto.type, shape,
                       withPlace("external data " + quote(proto.location), [&] { return readExternal(proto, size); }));
    if (!proto.raw || (proto.raw->empty() && size != 0))
        return fromTypedFields(proto, shape);
    if (proto.raw->size() != size)
        fail("a tensor of ", graph::toString(shape), " needs ", size, " bytes, not ", proto.raw->size());
    return fromRaw(proto.type, shape, *proto.raw);
}

Tensor TensorReader::read(SparseTensorProto proto)
{
    const Shape shape = checkedShape(proto.dims);
    sparseElementsLeft_ -= graph::elementCount(shape);
    if (sparseElementsLeft_ < 0)
        fail("a sparse tensor of ", graph::toString(shape), " is over the limit on sparse tensors");
    const Tensor values = read(std::move(proto.values)), indices = read(std::move(proto.indices));
    return values.type() == DataType::Float ? Tensor::ofFloats(shape, scatter(values.floats(), indices, shape))
                                            : Tensor::ofInts(shape, scatter(values.ints(), indices, shape));
}

fs::path TensorReader::locate(std::string_view location) const
{
    if (!folder_)
        fail("cannot be found for a model in memory; read the model from its file");
    const fs::path relative = fs::u8path(location);
    if (leavesFolder(relative) || location.find('\0') != std::string_view::npos)
        fail("lies outside the model's folder");
    std::error_code error;
    const fs::path folder = fs::canonical(*folder_, error);
    fs::path path = error ? fs::path() : fs::canonical(folder / relative, error);
    if (error)
        fail("cannot be read: ", error.message());
    if (leavesFolder(path.lexically_relative(folder)) && !isBlobOfSnapshot(path, folder))
        fail("is a link to a file outside the model's folder; copy that file here");
    return path;
}

std::string TensorReader::readExternal(const TensorProto& proto, uint64_t size)
{
    const fs::path path = locate(proto.location);
    std::error_code error;
    const uint64_t fileSize = fs::file_size(path, error);
    if (error)
        fail("cannot be read: ", error.message());
    if (fileSize > limits::fileBytes)
        fail("is over the limit of ", limits::fileBytes >> 30, " GiB for a file");
    std::ifstream file(path, std::ios::binary);
    if (externalFiles_.insert(path).second)
    {
        constexpr int usesOfEachByte = 4; // tensors may share bytes, but not so as to make a small file large
        externalBytesLeft_ += usesOfEachByte * fileSize;
        std::string head(std::min<uint64_t>(fileSize, 1024), '\0');
        file.read(head.data(), static_cast<std::streamsize>(head.size()));
        refuseStandIn(head);
    }

    const uint64_t offset = byteCount(proto.offset, 0), length = byteCount(proto.length, size);
    if (length != size)
        fail("has a length of ", length, " for a tensor of ", size, " bytes");
    if (offset > fileSize || size > fileSize - offset)
        fail("has ", fileSize, " bytes, too few for ", size, " at offset ", offset, "; is the file cut short?");
    if (size > externalBytesLeft_)
        fail("is read over and over by different tensors");
    externalBytesLeft_ -= size;

    std::string bytes(size, '\0');
    if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(size)))
        fail("cannot be read; check its permissions");
    return bytes;
}

} // namespace cv::oclnet::importers::onnx
