#include "import/darknet/weight_stream.hpp"

#include "base/error.hpp"

#include <cstring>

namespace cv::oclnet::importers::darknet {

WeightStream::WeightStream(Weights& weights) : weights_(weights), rest_(weights.bytes().value_or(""))
{
    if (!weights.bytes())
        return;
    struct
    {
        int32_t major, minor, revision;
    } version;
    std::memcpy(&version, take(sizeof version).data(), sizeof version);
    transposed_ = version.major > 1000 || version.minor > 1000;
    // The count of pictures seen in training. The earliest files have training settings where the version is now.
    const bool wideCount = !transposed_ && int64_t{version.major} * 10 + version.minor >= 2;
    take(wideCount ? sizeof(uint64_t) : sizeof(uint32_t));
}

std::string_view WeightStream::take(size_t bytes)
{
    if (bytes > rest_.size())
        fail("the weights end at least ", bytes - rest_.size(), " bytes early; is ", weights_.name(),
             " complete, and made for this cfg?");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
}

graph::Tensor WeightStream::next(const graph::Shape& shape, WeightRole role)
{
    if (!weights_.bytes())
        return weights_.invent(shape, role);
    return tensorFromBytes(shape, take(graph::elementCount(shape) * sizeof(float)));
}

void WeightStream::finish() const
{
    if (!rest_.empty())
        fail(rest_.size(), " bytes of weights are left after the last section; was ", weights_.name(),
             " made for this cfg?");
}

} // namespace cv::oclnet::importers::darknet
