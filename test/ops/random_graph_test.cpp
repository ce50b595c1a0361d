// Fusion, shared buffers and the arena must not change what a graph computes.
#include "ops/seeds.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

/// Grows a graph of NCHW tensors, each node reading earlier values at random. All values stay near 1 in size.
class GraphMaker
{
public:
    GraphMaker(uint64_t seed, int nodes) : random_(seed)
    {
        const Shape shape = randomMap(random_);
        maps_.push_back({made_.input(random_.floats(shape)), shape});
        using Maker = GraphMaker;
        const std::vector<Map (Maker::*)(const Map&)> steps = {
            &Maker::convolve, &Maker::convolve, &Maker::residualBlock, &Maker::activate, &Maker::batchNorm,
            &Maker::add,      &Maker::gate,     &Maker::pool,          &Maker::concat,   &Maker::concat,
            &Maker::slice,    &Maker::slice,    &Maker::reshape,       &Maker::shuffle,  &Maker::transpose,
            &Maker::pad,      &Maker::upsample, &Maker::softmax};
        while (static_cast<int>(made_.graph.nodes.size()) < nodes)
        {
            const Map x = random_.oneIn(3) ? random_.pick(maps_) : maps_.back();
            maps_.push_back(elementCount(x.shape) > (onSimulator() ? 300 : 30000) ? slice(x)
                                                                                  : (this->*random_.pick(steps))(x));
        }
        chooseOutputs();
    }

    const Case& made() const { return made_; }

private:
    struct Map
    {
        ValueId value;
        Shape shape;
    };

    /// Every value that nothing reads, and a few from the middle of what could be fused.
    void chooseOutputs()
    {
        std::vector<bool> isRead(made_.graph.values.size());
        for (const Node& node : made_.graph.nodes)
            for (const ValueId input : node.inputs)
                isRead[input] = true;
        for (const Node& node : made_.graph.nodes)
            if (!isRead[node.outputs[0]] || random_.oneIn(10))
                made_.graph.addOutput(node.name, node.outputs[0]);
    }

    Map apply(const Op& op, const Map& x, std::vector<ValueId> more = {}, const Shape& shape = {})
    {
        more.insert(more.begin(), x.value);
        return {made_.node(op, more), shape.empty() ? x.shape : shape};
    }

    /// An earlier value, perhaps x itself, of its shape on all axes but one.
    Map relativeOf(const Map& x, int freeAxis = -1)
    {
        std::vector<Map> relatives;
        for (const Map& other : maps_)
            if (x.shape == (freeAxis < 0 ? other.shape : with(other.shape, freeAxis, x.shape[freeAxis])))
                relatives.push_back(other);
        return random_.pick(relatives);
    }

    /// Multiples of the vector widths let a back end join and cut tensors in place.
    int someChannels()
    {
        return random_.oneIn(2) ? randomChannels(random_) : 8 * random_.between(1, onSimulator() ? 1 : 4);
    }

    Map convolveTo(const Map& x, int channels, int stride, int groups)
    {
        const int kernel = groups > 1 || random_.oneIn(2) ? 3 : 1, pad = kernel / 2;
        const Conv op{{{kernel, kernel}, {stride, stride}, {}, {pad, pad, pad, pad}}, groups};
        const Tensor weights = random_.weights({channels, x.shape[1] / groups, kernel, kernel});
        const Shape shape = {x.shape[0], channels, (x.shape[2] - 1) / stride + 1, (x.shape[3] - 1) / stride + 1};
        const Map y = apply(op, x, {made_.constant(weights), made_.constant(random_.floats({channels}))}, shape);
        return random_.oneIn(3) ? batchNorm(y) : y;
    }

    Map convolve(const Map& x)
    {
        const int stride = random_.oneIn(4) ? 2 : 1;
        const Map y =
            random_.oneIn(3) ? convolveTo(x, x.shape[1], stride, x.shape[1]) : convolveTo(x, someChannels(), stride, 1);
        return random_.oneIn(2) ? activate(y) : y;
    }

    Map residualBlock(const Map& x)
    {
        const Map y = convolveTo(x, x.shape[1], 1, random_.oneIn(3) ? x.shape[1] : 1);
        const ValueId shortcut = relativeOf(x).value;
        return random_.oneIn(2) ? activate(apply(Binary{}, y, {shortcut})) : apply(Binary{}, activate(y), {shortcut});
    }

    Map activate(const Map& x)
    {
        if (random_.oneIn(4))
            return apply(Binary{BinaryKind::PRelu}, x, {made_.constant(random_.floats({x.shape[1], 1, 1}))});
        return apply(random_.pick<Unary>({{UnaryKind::Relu}, {UnaryKind::LeakyRelu, 0.1f}, {UnaryKind::Clip, -1, 1}}),
                     x);
    }

    Map batchNorm(const Map& x)
    {
        const auto channelValues = [&](float low) { return made_.constant(random_.floats({x.shape[1]}, low, 1)); };
        return apply(BatchNorm{}, x, {channelValues(-1), channelValues(-1), channelValues(-1), channelValues(0.7f)});
    }

    Map add(const Map& x) { return apply(Binary{}, x, {relativeOf(x).value}); }

    Map gate(const Map& x)
    {
        const Map means =
            apply(Pool{PoolKind::Average, {}, AutoPad::None, true}, x, {}, {x.shape[0], x.shape[1], 1, 1});
        return apply(Binary{BinaryKind::Mul}, x,
                     {apply(Unary{UnaryKind::Clip, 0, 1}, convolveTo(means, x.shape[1], 1, 1)).value});
    }

    Map pool(const Map& x)
    {
        const int kernel = random_.between(2, 3), stride = random_.between(1, 2);
        const Pool op{random_.oneIn(2) ? PoolKind::Max : PoolKind::Average,
                      {{kernel, kernel}, {stride, stride}},
                      AutoPad::SameUpper};
        return apply(op, x, {}, {x.shape[0], x.shape[1], (x.shape[2] - 1) / stride + 1, (x.shape[3] - 1) / stride + 1});
    }

    int someAxis() { return random_.oneIn(3) ? random_.between(0, 3) : 1; }

    Map concat(const Map& x)
    {
        const int axis = someAxis();
        std::vector<ValueId> others;
        Shape shape = x.shape;
        for (int left = random_.between(1, 2); left > 0; --left)
        {
            const Map other = axis == 1 && random_.oneIn(2) ? convolveTo(x, someChannels(), 1, 1) : relativeOf(x, axis);
            others.push_back(other.value);
            shape[axis] += other.shape[axis];
        }
        return apply(Concat{axis}, x, others, shape);
    }

    Map slice(const Map& x)
    {
        const int axis = someAxis(), unit = x.shape[axis] > 8 && random_.oneIn(2) ? 8 : 1;
        const int first = unit * random_.between(0, (x.shape[axis] - 1) / unit);
        const int end = std::min(first + unit * random_.between(1, x.shape[axis] / unit), x.shape[axis]);
        return apply(Slice{}, x, {made_.list({first}), made_.list({end}), made_.list({axis})},
                     with(x.shape, axis, end - first));
    }

    Map reshapeTo(const Map& x, const Shape& shape) { return apply(Reshape{}, x, {made_.list(shape)}, shape); }

    Map reshape(const Map& x)
    {
        Shape shape = x.shape;
        std::swap(shape[random_.between(1, 2)], shape[3]);
        return reshapeTo(
            random_.oneIn(2) ? activate(reshapeTo(x, {shape[0], x.shape[1], x.shape[2] * x.shape[3], 1})) : x, shape);
    }

    Map shuffle(const Map& x)
    {
        const int groups = x.shape[1] % 2 == 0 ? 2 : 1;
        const Map grouped = reshapeTo(x, {x.shape[0], groups, x.shape[1] / groups, x.shape[2], x.shape[3]});
        return reshapeTo(apply(Transpose{{0, 2, 1, 3, 4}}, grouped), x.shape);
    }

    Map transpose(const Map& x)
    {
        return apply(Transpose{{0, 2, 3, 1}}, x, {}, {x.shape[0], x.shape[2], x.shape[3], x.shape[1]});
    }

    Map pad(const Map& x)
    {
        const Pad op{random_.oneIn(2) ? PadMode::Constant : PadMode::Edge};
        return apply(op, x, {made_.list({0, 0, 1, 0, 0, 0, 1, 1})},
                     {x.shape[0], x.shape[1], x.shape[2] + 2, x.shape[3] + 1});
    }

    Map upsample(const Map& x)
    {
        const Resize op{random_.oneIn(2) ? ResizeMode::Nearest : ResizeMode::Linear};
        return apply(op, x, {made_.constant(Tensor::ofFloats({4}, {1, 1, 2, 2}))},
                     {x.shape[0], x.shape[1], 2 * x.shape[2], 2 * x.shape[3]});
    }

    Map softmax(const Map& x) { return apply(Softmax{someAxis()}, x); }

    Random random_;
    Case made_;
    std::vector<Map> maps_;
};

TEST(KernelRandomGraphs, FusedPlansAgreeWithTheUnfusedCpuPath)
{
    for (int seed = 0; seed < (onSimulator() ? 1 : 60) && !HasFailure(); ++seed)
    {
        SCOPED_TRACE(text("seed ", seed));
        Case graph = GraphMaker(seed, onSimulator() ? 10 : 24).made();
        for (const Tensor& answer : run(lower(graph.graph, graph.inputs, false), graph.inputs, cpuTargets().front()))
            graph.expected.emplace_back(answer);
        graph.tolerances = {5e-5, 1.5e-2}; // the roundings of two dozen steps add up
        check(graph);
    }
}

} // namespace
} // namespace cv::oclnet::test
