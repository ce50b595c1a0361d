#pragma once

#include "import/common/weights.hpp"

namespace cv::oclnet::importers::darknet {

/// A .weights file: a header, then the floats of each section in turn, with nothing to say where one ends.
class WeightStream
{
public:
    explicit WeightStream(Weights& weights);

    graph::Tensor next(const graph::Shape& shape, WeightRole role);
    /// Whether the matrices of [connected] sections are stored as (in, out), as the earliest versions did.
    bool matricesAreTransposed() const { return transposed_; }
    /// Fails if anything is left, which means that the file is another network's.
    void finish() const;

private:
    std::string_view take(size_t bytes);

    Weights& weights_;
    std::string_view rest_;
    bool transposed_ = false;
};

} // namespace cv::oclnet::importers::darknet
