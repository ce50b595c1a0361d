#pragma once

#include "import/common/weights.hpp"

#include <set>
#include <unordered_map>

namespace cv::oclnet::importers::caffe {

/// A .caffemodel: the blobs of each layer, found by the layer's name. A blob is decoded only when it is asked for.
class CaffeModel
{
public:
    explicit CaffeModel(Weights& weights);

    /// Makes `layer` the one that next() serves.
    void beginLayer(const std::string& layer);
    /// The layer's next blob, which must have this shape but for axes of size 1.
    graph::Tensor next(const graph::Shape& shape, WeightRole role);
    /// Fails if the file has more blobs for the layer than were asked for.
    void endLayer() const;

private:
    void index(std::string_view net);

    Weights& weights_;
    std::unordered_map<std::string_view, std::vector<std::string_view>> blobs_;
    std::set<std::string> served_;
    std::string layer_;
    size_t taken_ = 0;
};

} // namespace cv::oclnet::importers::caffe
