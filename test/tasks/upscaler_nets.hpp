// Small image-to-image nets with random weights, one for each way of changing a picture's size.
#pragma once

#include "net/net_impl.hpp"
#include "support/arrays.hpp"

namespace cv::oclnet::test {

/// Builds a chain of layers. `x` is the latest result, and may be set to branch off.
class PictureNet
{
public:
    explicit PictureNet(int channels = 3, Size size = {-1, -1}) : channels_(channels)
    {
        x = input = graph_.addInput("input", graph::Shape{1, channels, size.height, size.width});
    }

    /// It takes NHWC, and turns that into NCHW first.
    static PictureNet withChannelsLast()
    {
        PictureNet net;
        net.graph_.inputs.front().shape = graph::Shape{1, -1, -1, 3};
        return net.add(graph::Transpose{{0, 3, 1, 2}});
    }

    PictureNet& add(graph::Op op, std::vector<graph::ValueId> more = {})
    {
        more.insert(more.begin(), x);
        x = graph_.addNode("n" + std::to_string(graph_.nodes.size()), "layer", std::move(op), std::move(more));
        return *this;
    }

    PictureNet& conv(int channels, int kernel, int pad, int stride = 1, int dilation = 1)
    {
        const graph::Window window{{}, {stride, stride}, {dilation, dilation}, {pad, pad, pad, pad}};
        return add(graph::Conv{window}, {weights({channels, std::exchange(channels_, channels), kernel, kernel})});
    }

    PictureNet& deconv(int channels, int kernel, int pad)
    {
        const graph::Window window{{}, {2, 2}, {}, {pad, pad, pad, pad}};
        return add(graph::ConvTranspose{window},
                   {weights({std::exchange(channels_, channels), channels, kernel, kernel})});
    }

    PictureNet& resize(graph::ResizeMode mode, graph::ResizeCoordinates coordinates, float factor = 2)
    {
        return add(graph::Resize{mode, coordinates}, {constant(graph::Tensor::ofFloats({4}, {1, 1, factor, factor}))});
    }

    PictureNet& pad(graph::PadMode mode, int margin)
    {
        return add(graph::Pad{mode}, {list({0, 0, margin, margin, 0, 0, margin, margin})});
    }

    graph::ValueId constant(const graph::Tensor& tensor) { return graph_.addConstant(tensor); }
    graph::ValueId list(const std::vector<int64_t>& values)
    {
        return constant(graph::Tensor::ofInts({static_cast<int>(values.size())}, values));
    }

    /// The result is brought into 0..1, so that clamping hides no difference.
    Ptr<net::NetImpl> finish(int backend = BACKEND_CPU)
    {
        return add(graph::Unary{graph::UnaryKind::Sigmoid}).finishAsItIs(backend);
    }

    Ptr<net::NetImpl> finishAsItIs(int backend = BACKEND_CPU, const char* format = "")
    {
        graph_.format = format;
        graph_.addOutput("output", x);
        const auto net = makePtr<net::NetImpl>(graph_);
        net->setBackend(backend);
        return net;
    }

    graph::ValueId input, x;

private:
    graph::ValueId weights(const graph::Shape& shape)
    {
        const float limit = 3 / std::sqrt(static_cast<float>(graph::elementCount(shape, 1)));
        return constant(random_.floats(shape, -limit, limit));
    }

    graph::Graph graph_;
    Random random_{7};
    int channels_;
};

/// Two levels of stride 2 with a skip connection, then a pixel shuffle.
inline PictureNet uNet()
{
    PictureNet net;
    const graph::ValueId skip = net.conv(4, 3, 1).x;
    net.conv(4, 3, 1, 2).add(graph::Pool{graph::PoolKind::Max, {{2, 2}, {2, 2}}}).conv(4, 3, 1).deconv(4, 4, 1);
    net.resize(graph::ResizeMode::Linear, graph::ResizeCoordinates::HalfPixel).add(graph::Binary{}, {skip});
    return net.conv(12, 3, 1).add(graph::DepthToSpace{});
}

/// As waifu2x's: no padding, so the skip connection is cropped and only odd sizes fit.
inline PictureNet unpaddedUNet()
{
    PictureNet net;
    const graph::ValueId skip = net.conv(4, 4, 0).x;
    const graph::ValueId deep = net.conv(4, 2, 0, 2).conv(4, 3, 0).deconv(4, 2, 0).x;
    net.x = skip;
    return net.pad(graph::PadMode::Constant, -2).add(graph::Binary{}, {deep}).deconv(3, 4, 3);
}

/// A pixel shuffle as old exporters write it, which binds the net to 30x24.
inline PictureNet fixedSizeNet()
{
    PictureNet net(3, {30, 24});
    net.conv(4, 5, 2).conv(27, 3, 1).add(graph::Reshape{}, {net.list({1, 3, 3, 3, 24, 30})});
    return net.add(graph::Transpose{{0, 1, 4, 2, 5, 3}}).add(graph::Reshape{}, {net.list({1, 3, 72, 90})});
}

} // namespace cv::oclnet::test
