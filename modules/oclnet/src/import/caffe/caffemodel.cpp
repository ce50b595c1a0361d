#include "import/caffe/caffemodel.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

#include <algorithm>
#include <cstring>
#include <opencv2/core.hpp>
#include <protozero/pbf_reader.hpp>

namespace cv::oclnet::importers::caffe {

using namespace graph;
using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

namespace {

/// Where one generation of the format keeps a layer's name and blobs: field numbers of caffe.proto.
struct LayerSchema
{
    uint32_t name, blobs;
};

constexpr LayerSchema currentSchema = {1, 7}, v1Schema = {4, 6}, v0Schema = {1, 50};
constexpr uint32_t netLayer = 100, netV1Layer = 2, v1InnerV0Layer = 1, shapeDim = 1;

enum BlobField : uint32_t
{
    Num = 1,
    Width = 4,
    Data = 5,
    BlobShape = 7,
    DoubleData = 8,
    RawType = 10, ///< this and RawData are from NVIDIA's Caffe, and hold the weights of half-precision models
    RawData = 12
};

struct StoredBlob
{
    std::vector<int64_t> sizes;
    std::vector<float> values;
};

pbf_reader readerOf(std::string_view bytes)
{
    return {bytes.data(), bytes.size()};
}

std::string_view bytesOf(pbf_reader& reader)
{
    const protozero::data_view view = reader.get_view();
    return {view.data(), view.size()};
}

/// Runs `body`, with protozero's exceptions turned into a refusal of the file.
template <class Body>
auto decoding(const std::string& file, Body&& body)
{
    try
    {
        return body();
    }
    catch (const protozero::exception&)
    {
        fail("the weights in ", file, " are cut short, damaged or not a caffemodel");
    }
}

template <class T>
void appendPacked(std::vector<float>& values, std::string_view bytes)
{
    if (bytes.size() % sizeof(T) != 0)
        throw protozero::end_of_buffer_exception();
    size_t at = values.size();
    values.resize(at + bytes.size() / sizeof(T));
    for (T value; !bytes.empty(); bytes.remove_prefix(sizeof(T)))
    {
        std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
        values[at++] = static_cast<float>(value);
    }
}

void appendHalves(std::vector<float>& values, std::string_view bytes)
{
    std::vector<uint16_t> halves(bytes.size() / sizeof(uint16_t));
    if (halves.empty())
        return;
    std::memcpy(halves.data(), bytes.data(), halves.size() * sizeof(uint16_t));
    Mat floats;
    Mat(1, static_cast<int>(halves.size()), CV_16F, halves.data()).convertTo(floats, CV_32F);
    values.insert(values.end(), floats.ptr<float>(), floats.ptr<float>() + floats.cols);
}

void appendRaw(std::vector<float>& values, std::string_view bytes, int type)
{
    enum
    {
        Double,
        Float,
        Half
    };
    switch (type)
    {
    case Double: return appendPacked<double>(values, bytes);
    case Float: return appendPacked<float>(values, bytes);
    case Half: return appendHalves(values, bytes);
    default: fail("the weights have the raw type ", type, ", which is not one of floats");
    }
}

std::vector<int64_t> readSizes(pbf_reader shape)
{
    std::vector<int64_t> sizes;
    const auto add = [&](int64_t size) {
        if (sizes.size() == maxRank)
            fail("a blob is over the limit of ", maxRank, " axes");
        sizes.push_back(size);
    };
    while (shape.next(shapeDim))
    {
        if (shape.wire_type() == Wire::varint)
            add(shape.get_int64());
        else if (shape.wire_type() == Wire::length_delimited)
            for (const int64_t size : shape.get_packed_int64())
                add(size);
        else
            shape.skip();
    }
    return sizes;
}

StoredBlob readBlob(pbf_reader reader)
{
    using protozero::tag_and_type;
    StoredBlob blob;
    std::vector<int64_t> legacySizes;
    std::string_view raw;
    int rawType = 0;
    while (reader.next())
    {
        if (reader.tag() >= Num && reader.tag() <= Width && reader.wire_type() == Wire::varint)
        {
            legacySizes.resize(Width, 1);
            const uint32_t axis = reader.tag() - Num;
            legacySizes[axis] = reader.get_int32();
            continue;
        }
        switch (reader.tag_and_type())
        {
        case tag_and_type(BlobShape, Wire::length_delimited): blob.sizes = readSizes(reader.get_message()); break;
        case tag_and_type(Data, Wire::length_delimited): appendPacked<float>(blob.values, bytesOf(reader)); break;
        case tag_and_type(Data, Wire::fixed32): blob.values.push_back(reader.get_float()); break;
        case tag_and_type(DoubleData, Wire::length_delimited):
            appendPacked<double>(blob.values, bytesOf(reader));
            break;
        case tag_and_type(DoubleData, Wire::fixed64):
            blob.values.push_back(static_cast<float>(reader.get_double()));
            break;
        case tag_and_type(RawType, Wire::varint): rawType = reader.get_enum(); break;
        case tag_and_type(RawData, Wire::length_delimited): raw = bytesOf(reader); break;
        default: reader.skip();
        }
    }
    if (!raw.empty())
        appendRaw(blob.values, raw, rawType);
    if (!legacySizes.empty())
        blob.sizes = legacySizes;
    return blob;
}

std::vector<int64_t> withoutOnes(std::vector<int64_t> sizes)
{
    sizes.erase(std::remove(sizes.begin(), sizes.end(), 1), sizes.end());
    return sizes;
}

std::string sizesText(const std::vector<int64_t>& sizes)
{
    std::string result;
    for (const int64_t size : sizes)
        result += text(result.empty() ? "" : "x", size);
    return sizes.empty() ? "scalar" : result;
}

} // namespace

CaffeModel::CaffeModel(Weights& weights) : weights_(weights)
{
    if (const auto& bytes = weights.bytes())
        decoding(weights.name(), [&] { index(*bytes); });
}

void CaffeModel::index(std::string_view net)
{
    for (pbf_reader reader = readerOf(net); reader.next();)
    {
        if ((reader.tag() != netLayer && reader.tag() != netV1Layer) || reader.wire_type() != Wire::length_delimited)
        {
            reader.skip();
            continue;
        }
        const bool isOld = reader.tag() == netV1Layer;
        LayerSchema schema = isOld ? v1Schema : currentSchema;
        pbf_reader layer = reader.get_message();
        if (pbf_reader outer = layer; isOld && outer.next(v1InnerV0Layer, Wire::length_delimited))
        {
            layer = outer.get_message();
            schema = v0Schema;
        }

        std::vector<std::string_view> blobs;
        for (pbf_reader fields = layer; fields.next(schema.blobs, Wire::length_delimited);)
        {
            blobs.push_back(bytesOf(fields));
            if (blobs.size() > limits::blobs)
                fail("a layer of ", weights_.name(), " is over the limit of ", limits::blobs, " blobs");
        }
        if (!blobs.empty() && layer.next(schema.name, Wire::length_delimited))
            blobs_[bytesOf(layer)] = std::move(blobs);
        if (blobs_.size() > limits::layers)
            fail(weights_.name(), " is over the limit of ", limits::layers, " layers");
    }
}

void CaffeModel::beginLayer(const std::string& layer)
{
    layer_ = layer;
    taken_ = 0;
}

Tensor CaffeModel::next(const Shape& shape, WeightRole role)
{
    if (!weights_.bytes())
        return weights_.invent(shape, role);
    const std::string& file = weights_.name();
    const auto found = blobs_.find(layer_);
    if (found == blobs_.end())
        fail(file, " has no weights under this layer's name; was it made for this prototxt?");
    if (taken_ == 0 && !served_.insert(layer_).second)
        fail("an earlier layer with weights has the same name, so ", file, " cannot tell them apart");
    if (taken_ == found->second.size())
        fail("needs more blobs of weights than the ", taken_, " that ", file, " has for it");

    StoredBlob blob = decoding(file, [&] { return readBlob(readerOf(found->second[taken_])); });
    if (withoutOnes(blob.sizes) != withoutOnes({shape.begin(), shape.end()}))
        fail("needs weights of ", toString(shape), " as blob ", taken_, ", but ", file, " has ", sizesText(blob.sizes));
    ++taken_;
    return withPlace(file, [&] { return Tensor::ofFloats(shape, std::move(blob.values)); });
}

void CaffeModel::endLayer() const
{
    // A layer that took none may share its name with one that did, as an activation often does.
    if (const auto found = blobs_.find(layer_); taken_ > 0 && taken_ < found->second.size())
        fail("uses ", taken_, " of the ", found->second.size(), " blobs of weights that ", weights_.name(),
             " has for it; was that made for this prototxt?");
}

} // namespace cv::oclnet::importers::caffe
