#pragma once

#include "graph/graph.hpp"

#include <string_view>

namespace cv::oclnet::importers {

/// What a tensor of weights does, which is all that it takes to make up a plausible one.
enum class WeightRole
{
    Kernel, ///< (out, ...): each output sums over the other axes
    Offset, ///< a bias or a mean
    Factor, ///< a scale or a variance
    Slope   ///< of a PReLU
};

/// The weights that go with a description of layers: the content of their file, or else made-up ones.
class Weights
{
public:
    static Weights inFile(std::string name, std::string_view bytes);
    /// No file. Up to `budget` values are made up; with none, a layer that has weights is refused.
    static Weights missing(std::string name, int64_t budget = 0);

    const std::string& name() const { return name_; }
    const std::optional<std::string_view>& bytes() const { return bytes_; }

    /// Seeded random values, the same on every machine.
    graph::Tensor invent(const graph::Shape& shape, WeightRole role);
    bool mayInvent() const { return budget_ > 0; }
    bool wereInvented() const { return invented_ > 0; }

private:
    std::string name_;
    std::optional<std::string_view> bytes_;
    int64_t budget_ = 0, invented_ = 0;
};

/// `bytes` are little-endian float32, as many as the shape has.
graph::Tensor tensorFromBytes(const graph::Shape& shape, std::string_view bytes);

/// For a kernel whose values were stored with the first axis last: the kernel that its shape speaks of.
graph::Tensor untransposed(const graph::Tensor& stored);

} // namespace cv::oclnet::importers
