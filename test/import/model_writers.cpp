#include "import/model_writers.hpp"

#include <opencv2/core.hpp>
#include <protozero/pbf_writer.hpp>

namespace cv::oclnet::test {

using graph::Tensor;
using protozero::pbf_writer;

namespace {

template <class T>
std::string bytesOf(const std::vector<T>& values)
{
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// The numbers are those of the fields in caffe.proto.
std::string caffeBlob(const Tensor& tensor, CaffeStyle style)
{
    std::string bytes;
    pbf_writer blob(bytes);
    graph::Shape shape = tensor.shape();
    if (style == CaffeStyle::V1 || style == CaffeStyle::V0)
    {
        shape.insert(shape.begin(), 4 - shape.size(), 1);
        for (int axis = 0; axis < 4; ++axis)
            blob.add_int32(axis + 1, shape[axis]);
    }
    else
        pbf_writer(blob, 7).add_packed_int64(1, shape.begin(), shape.end());

    const std::vector<float>& values = tensor.floats();
    if (style == CaffeStyle::Doubles)
        blob.add_packed_double(8, values.begin(), values.end());
    else if (style == CaffeStyle::RawHalves)
    {
        Mat halves;
        Mat(values).convertTo(halves, CV_16F);
        blob.add_enum(10, 2);
        blob.add_bytes(12, halves.ptr<char>(), values.size() * 2);
    }
    else
        blob.add_packed_float(5, values.begin(), values.end());
    return bytes;
}

} // namespace

std::string floatBytes(const std::vector<Tensor>& tensors)
{
    std::string bytes;
    for (const Tensor& tensor : tensors)
        bytes += bytesOf(tensor.floats());
    return bytes;
}

std::string darknetWeights(const std::vector<Tensor>& tensors, int major, int minor)
{
    std::vector<int32_t> header = {major, minor, 0, 12345};
    if (major == 0 && minor >= 2)
        header.push_back(0);
    return bytesOf(header) + floatBytes(tensors);
}

std::string caffeModel(const std::vector<CaffeLayer>& layers, CaffeStyle style)
{
    const bool v1 = style == CaffeStyle::V1, v0 = style == CaffeStyle::V0;
    std::string bytes;
    pbf_writer net(bytes);
    net.add_string(1, "net");
    for (const auto& [name, blobs] : layers)
    {
        std::string message;
        pbf_writer layer(message);
        layer.add_string(v1 ? 4 : 1, name);
        for (const Tensor& blob : blobs)
            layer.add_message(v0 ? 50 : v1 ? 6 : 7, caffeBlob(blob, style));
        if (v0)
            pbf_writer(net, 2).add_message(1, message);
        else
            net.add_message(v1 ? 2 : 100, message);
    }
    return bytes;
}

} // namespace cv::oclnet::test
