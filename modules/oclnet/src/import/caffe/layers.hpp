#pragma once

#include "import/caffe/caffemodel.hpp"
#include "import/common/fields.hpp"
#include "import/common/node_writer.hpp"

namespace cv::oclnet::importers::caffe {

/// A bottom or a top.
struct Blob
{
    graph::ValueId value = graph::noValue;
    /// At the input sizes that the prototxt states. Others run too, so only weights may take their sizes from it.
    graph::Shape shape;

    int rank() const { return static_cast<int>(shape.size()); }
};

using Blobs = std::vector<Blob>;

/// All that it takes to turn one layer into nodes.
struct Context
{
    Fields& fields;
    NodeWriter nodes;
    CaffeModel& weights;
    Blobs bottoms;
    size_t topCount = 0;

    /// Fails unless the layer has from `least` to `most` bottoms.
    void expectBottoms(size_t least, size_t most) const;
    /// The only bottom.
    const Blob& input() const;
    /// The only bottom, which has four axes.
    const Blob& image() const;
    /// The layer's next blob of weights, as a constant.
    graph::ValueId learned(const graph::Shape& shape, WeightRole role);
};

/// The setting as an axis of `blob`, counted from the start.
int readAxis(Fields& fields, std::string_view key, const Blob& blob, int fallback);

using Converter = Blobs (*)(Context&);

/// Takes the type in any spelling: "InnerProduct", or V1's "INNER_PRODUCT" or 14. Null if it is not supported.
Converter findConverter(std::string_view type);

// window_layers.cpp
Blobs convolution(Context& context);
Blobs deconvolution(Context& context);
Blobs pooling(Context& context);
Blobs lrn(Context& context);

// shape_layers.cpp
Blobs concat(Context& context);
Blobs slice(Context& context);
Blobs split(Context& context);
Blobs crop(Context& context);
Blobs flatten(Context& context);
Blobs reshape(Context& context);
Blobs permute(Context& context);

// ssd_layers.cpp
Blobs normalize(Context& context);
Blobs priorBox(Context& context);
Blobs detectionOutput(Context& context);

} // namespace cv::oclnet::importers::caffe
