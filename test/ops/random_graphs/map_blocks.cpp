// Pieces of convolutional networks.
#include "ops/random_graphs/blocks.hpp"

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

Value depthwise(Draft& draft, const Value& x, int stride = 1)
{
    return convolve(draft, x, x.size(1), draft.random.pick<int>({3, 3, 5, 7}), stride, x.size(1));
}

Value pooled(Draft& draft, const Value& x, int kernel, int stride)
{
    const PoolKind kind = draft.random.oneIn(2) ? PoolKind::Max : PoolKind::Average;
    return draft.apply(Pool{kind, {{kernel, kernel}, {stride, stride}}, AutoPad::SameUpper}, {x});
}

Value globalAverage(Draft& draft, const Value& x)
{
    if (draft.random.oneIn(2))
        return reduce(draft, ReduceKind::Mean, x, {2, 3});
    return draft.apply(Pool{draft.random.oneIn(8) ? PoolKind::Max : PoolKind::Average, {}, AutoPad::None, true}, {x});
}

Value resized(Draft& draft, const Value& x, int height, int width)
{
    Resize op{ResizeMode::Nearest, ResizeCoordinates::Asymmetric, NearestRounding::Floor};
    if (height % x.size(2) != 0 || width % x.size(3) != 0 || draft.random.oneIn(2))
        op = {ResizeMode::Linear,
              draft.random.oneIn(2) ? ResizeCoordinates::HalfPixel : ResizeCoordinates::AlignCorners};
    return draft.apply(op, {x, {}, draft.list({x.size(0), x.size(1), height, width})});
}

Value shuffled(Draft& draft, const Value& x, int groups)
{
    const Value grouped = reshape(draft, x, {x.size(0), groups, -1, x.size(2), x.size(3)});
    return reshape(draft, transpose(draft, grouped, {0, 2, 1, 3, 4}), x.shape);
}

Value convolution(Draft& draft, const Value& x)
{
    const int stride = draft.random.oneIn(4) ? 2 : 1, kernel = draft.random.oneIn(2) ? 3 : 1;
    const int groups = draft.random.oneIn(5) ? someDivisorOf(draft, x.size(1)) : 1;
    const int channels = groups > 1 ? groups * draft.random.between(1, 9) : someChannels(draft);
    const Value y =
        draft.random.oneIn(3) ? depthwise(draft, x, stride) : convolve(draft, x, channels, kernel, stride, groups);
    return draft.random.oneIn(2) ? activate(draft, y) : y;
}

Value residual(Draft& draft, const Value& x)
{
    const Value y =
        draft.random.oneIn(3) ? depthwise(draft, x) : convolve(draft, x, x.size(1), draft.random.oneIn(2) ? 3 : 1);
    const Value shortcut = draft.relativeOf(x);
    return draft.random.oneIn(2) ? activate(draft, add(draft, y, shortcut)) : add(draft, activate(draft, y), shortcut);
}

Value pooling(Draft& draft, const Value& x)
{
    const int kernel = draft.random.between(2, 3);
    return pooled(draft, x, kernel, draft.random.between(1, 2));
}

Value squeezeAndExcite(Draft& draft, const Value& input)
{
    const Value x = draft.random.oneIn(2) ? activate(draft, depthwise(draft, input)) : input;
    const int channels = x.size(1), squeezed = draft.random.between(1, 12);
    Value gate = globalAverage(draft, nearly(draft, x));
    if (draft.random.oneIn(3))
    {
        gate = activate(draft, linear(draft, reshape(draft, gate, {-1, channels}), squeezed));
        gate = reshape(draft, linear(draft, gate, channels), {-1, channels, 1, 1});
    }
    else
        gate = convolve(draft, activate(draft, convolve(draft, gate, squeezed)), channels);
    gate =
        draft.apply(draft.random.pick<Unary>({{UnaryKind::Sigmoid}, {UnaryKind::HardSigmoid, 1.f / 6, 0.5f}}), {gate});
    const Value y = draft.random.oneIn(8) ? add(draft, x, gate) : multiply(draft, x, gate);
    return draft.random.oneIn(2) ? convolution(draft, y) : y;
}

/// DenseNet's: each layer reads all before it, through a batch norm of its own.
Value denseLayers(Draft& draft, const Value& x)
{
    std::vector<Value> parts = {x};
    Value all = x;
    const bool nested = draft.random.oneIn(2);
    for (int left = draft.random.between(2, 3); left > 0; --left)
    {
        const Value normal = unary(draft, UnaryKind::Relu, batchNorm(draft, all));
        parts.push_back(convolve(draft, normal, someChannels(draft)));
        all = concat(draft, nested ? std::vector{all, parts.back()} : parts, 1);
    }
    return draft.random.oneIn(2) ? all : pooled(draft, unary(draft, UnaryKind::Relu, batchNorm(draft, all)), 2, 2);
}

/// YOLO's: half of a result goes through more layers, and all are joined.
Value crossStage(Draft& draft, const Value& x)
{
    const int half = someChannels(draft);
    std::vector<Value> parts = split(draft, activate(draft, convolve(draft, x, 2 * half)), 1, {half, half});
    for (int left = draft.random.between(1, 2); left > 0; --left)
    {
        const Value last = parts.back();
        parts.push_back(draft.random.oneIn(3) ? pooled(draft, last, 5, 1)
                                              : add(draft, last, convolve(draft, last, half, 3)));
    }
    return convolve(draft, concat(draft, parts, 1), someChannels(draft));
}

/// Inception's: several convolutions read one tensor.
Value siblingConvolutions(Draft& draft, const Value& x)
{
    std::vector<Value> branches(draft.random.between(2, 4));
    const bool summed = draft.random.oneIn(3);
    for (Value& branch : branches)
    {
        const int channels = summed ? x.size(1) : someChannels(draft);
        branch = convolve(draft, x, channels, draft.random.oneIn(4) ? 3 : 1);
        branch = draft.random.oneIn(3) ? activate(draft, branch) : unary(draft, UnaryKind::Relu, branch);
    }
    return summed ? subtract(draft, branches.front(), branches.back()) : concat(draft, branches, 1);
}

Value shuffleUnits(Draft& draft, const Value& input)
{
    const int half = someChannels(draft);
    Value x = convolve(draft, input, 2 * half);
    for (int left = draft.random.between(1, 2); left > 0; --left)
    {
        const std::vector<Value> halves = split(draft, x, 1, {half, half});
        const Value branch = activate(draft, convolve(draft, depthwise(draft, halves[1]), half));
        x = shuffled(draft, concat(draft, {halves[0], branch}, 1), 2);
    }
    return x;
}

Value shuffle(Draft& draft, const Value& x)
{
    return shuffled(draft, x, someDivisorOf(draft, x.size(1)));
}

/// A coarser level is resized to a finer one, and joined with it.
Value pyramid(Draft& draft, const Value& x)
{
    const Value coarse = convolve(draft, x, x.size(1), 1, 2), up = resized(draft, coarse, x.size(2), x.size(3));
    const Value both = draft.random.oneIn(2) ? add(draft, up, x) : concat(draft, {up, x}, 1);
    return draft.random.oneIn(2) ? convolution(draft, both) : both;
}

Value resizing(Draft& draft, const Value& x)
{
    const int factor = draft.random.between(1, 3), height = draft.random.between(1, 20);
    const Value y = factor > 1 ? resized(draft, x, factor * x.size(2), factor * x.size(3))
                               : resized(draft, x, height, draft.random.between(1, 20));
    const Value z = draft.random.oneIn(2) ? activate(draft, y) : y;
    return draft.random.oneIn(2) ? convolution(draft, z) : z;
}

Value learnedUpscaling(Draft& draft, const Value& x)
{
    const int channels = draft.random.pick<int>({1, 3, 8});
    if (draft.random.oneIn(2))
        return draft.apply(DepthToSpace{2, draft.random.oneIn(2)}, {convolve(draft, x, 4 * channels)});
    const Tensor weights = draft.random.weights({channels * 4, x.size(1)}).reshaped({x.size(1), channels, 2, 2});
    return draft.apply(ConvTranspose{{{2, 2}, {2, 2}}},
                       {x, draft.weights(weights), draft.weights(draft.random.floats({channels}))});
}

/// ConvNeXt's: linear layers on a map whose channels are last.
Value channelsLastLayers(Draft& draft, const Value& x)
{
    Value y = layerNorm(draft, transpose(draft, depthwise(draft, x), {0, 2, 3, 1}), 3);
    y = activate(draft, linear(draft, y, someChannels(draft)));
    y = linear(draft, y, x.size(1));
    return add(draft, x, transpose(draft, multiply(draft, y, valuesAlong(draft, y, 3)), {0, 3, 1, 2}));
}

/// YOLO's: two levels side by side, with boxes from a softmax over bins.
Value detectionHead(Draft& draft, const Value& x)
{
    const int batch = x.size(0), bins = draft.random.pick<int>({4, 16}), classes = draft.random.between(1, 9);
    const auto level = [&](int stride) {
        const Value both =
            concat(draft, {convolve(draft, x, 4 * bins, 1, stride), convolve(draft, x, classes, 1, stride)}, 1);
        return reshape(draft, both, {batch, 4 * bins + classes, -1});
    };
    const std::vector<Value> parts = split(draft, concat(draft, {level(1), level(2)}, 2), 1, {4 * bins, classes});
    const Value shares =
        softmax(draft, transpose(draft, reshape(draft, parts[0], {batch, 4, bins, -1}), {0, 2, 1, 3}), 1);
    const std::vector<Value> sides =
        split(draft, reshape(draft, convolve(draft, shares, 1), {batch, 4, -1}), 1, {2, 2});
    const Value anchors = draft.weights(draft.random.floats({1, 2, sides[0].size(2)}));
    const Value low = subtract(draft, anchors, sides[0]), high = add(draft, anchors, sides[1]);
    const Value boxes = concat(draft, {scaled(draft, add(draft, low, high), 0.5f), subtract(draft, high, low)}, 1);
    return concat(
        draft, {multiply(draft, boxes, valuesAlong(draft, boxes, 2)), unary(draft, UnaryKind::Sigmoid, parts[1])}, 1);
}

Value classifier(Draft& draft, const Value& x)
{
    const Value features = reshape(draft, draft.random.oneIn(3) ? x : globalAverage(draft, x), {x.size(0), -1});
    return linear(draft, features, someChannels(draft));
}

template <Value (*Add)(Draft&, const Value&)>
Value onMap(Draft& draft, const Value& x)
{
    return Add(draft, asMap(draft, x));
}

} // namespace

std::vector<Block> mapBlocks()
{
    return {{"convolution", onMap<convolution>},
            {"convolution", onMap<convolution>},
            {"residual", onMap<residual>},
            {"pooling", onMap<pooling>},
            {"squeezeAndExcite", onMap<squeezeAndExcite>},
            {"denseLayers", onMap<denseLayers>},
            {"crossStage", onMap<crossStage>},
            {"siblingConvolutions", onMap<siblingConvolutions>},
            {"shuffleUnits", onMap<shuffleUnits>},
            {"shuffle", onMap<shuffle>},
            {"pyramid", onMap<pyramid>},
            {"resizing", onMap<resizing>},
            {"learnedUpscaling", onMap<learnedUpscaling>},
            {"channelsLastLayers", onMap<channelsLastLayers>},
            {"detectionHead", onMap<detectionHead>},
            {"classifier", onMap<classifier>}};
}

} // namespace cv::oclnet::test::random_graphs
