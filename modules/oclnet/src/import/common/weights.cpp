#include "import/common/weights.hpp"

#include "base/error.hpp"

#include <cmath>
#include <cstring>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {

using namespace graph;

namespace {

std::pair<float, float> rangeOfValues(const Shape& shape, WeightRole role)
{
    const float unitGain = std::sqrt(3.f / static_cast<float>(elementCount(shape, 1)));
    switch (role)
    {
    case WeightRole::Kernel: return {-unitGain, unitGain};
    case WeightRole::Offset: return {-0.1f, 0.1f};
    case WeightRole::Factor: return {0.9f, 1.1f};
    case WeightRole::Slope: break;
    }
    return {0.1f, 0.3f};
}

} // namespace

Weights Weights::inFile(std::string name, std::string_view bytes)
{
    Weights weights = missing(std::move(name));
    weights.bytes_ = bytes;
    return weights;
}

Weights Weights::missing(std::string name, int64_t budget)
{
    Weights weights;
    weights.name_ = std::move(name);
    weights.budget_ = budget;
    return weights;
}

Tensor Weights::invent(const Shape& shape, WeightRole role)
{
    if (!mayInvent())
        fail("needs weights, and ", name_.empty() ? "none were given" : name_ + " is not there");
    const int count = elementCount(shape);
    invented_ += count;
    if (invented_ > budget_)
        fail("has no weights file, and is over the limit of ", budget_, " values for made-up weights");

    const auto [least, most] = rangeOfValues(shape, role);
    RNG random(static_cast<uint64_t>(invented_) * 0x9e3779b97f4a7c15);
    std::vector<float> values(count);
    for (float& value : values)
        value = least + (most - least) * static_cast<float>(random);
    return Tensor::ofFloats(shape, std::move(values));
}

Tensor tensorFromBytes(const Shape& shape, std::string_view bytes)
{
    std::vector<float> values(bytes.size() / sizeof(float));
    if (!values.empty())
        std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
    return Tensor::ofFloats(shape, std::move(values));
}

Tensor untransposed(const Tensor& stored)
{
    const int outputs = stored.shape()[0], inputs = elementCount(stored.shape(), 1);
    std::vector<float> values(stored.size());
    Mat kernel(outputs, inputs, CV_32F, values.data());
    transpose(Mat(stored.floats()).reshape(1, inputs), kernel);
    return Tensor::ofFloats(stored.shape(), std::move(values));
}

} // namespace cv::oclnet::importers
