#include "import/darknet/sections.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::importers::darknet {

using namespace graph;

const Result& Context::readable(const Result& result)
{
    if (result.form == Result::Boxes)
        fail("reads the result of a detector's head, which is not supported");
    return result;
}

std::vector<Result> Context::listed(std::string_view key)
{
    const int current = static_cast<int>(results.size()) - 1;
    std::vector<Result> found;
    for (const int number : fields.integers(key, {}))
    {
        const int section = number < 0 ? current + number : number;
        if (section < 0 || section >= current)
            fields.reject(key, "must name earlier sections");
        found.push_back(readable(results[section + 1]));
    }
    if (found.empty())
        fields.reject(key, "is missing");
    return found;
}

Result Context::asImage(const Result& result)
{
    return result.form == Result::Flat ? Result{nodes.reshape(result.value, {0, -1, 1, 1}), result.shape} : result;
}

namespace {

/// Darknet's forks differ here. This is what training on a GPU uses, and so what the weights were made with.
constexpr float batchNormEpsilon = 1e-5f;

Extent readStride(Fields& fields)
{
    const int stride = fields.integer("stride", windowExtent, 1);
    return {fields.integer("stride_y", windowExtent, stride), fields.integer("stride_x", windowExtent, stride)};
}

/// The operands of a BatchNorm, with the place for x left open.
std::vector<ValueId> readBatchNorm(Context& context, int channels, ValueId bias)
{
    const auto next = [&](WeightRole role) { return context.nodes.constant(context.weights.next({channels}, role)); };
    return {noValue, next(WeightRole::Factor), bias, next(WeightRole::Offset), next(WeightRole::Factor)};
}

/// A convolution or a matrix product, its batch norm or else its bias, and its activation.
ValueId addWeighted(Context& context, Op op, ValueId x, ValueId kernel, ValueId bias, std::vector<ValueId> batchNorm)
{
    if (batchNorm.empty())
        return activate(context, context.nodes.add(std::move(op), {x, kernel, bias}), "logistic");
    batchNorm.front() = context.nodes.add(std::move(op), {x, kernel});
    return activate(context, context.nodes.add(BatchNorm{batchNormEpsilon}, std::move(batchNorm)), "logistic");
}

Window readConvolutionWindow(Fields& fields)
{
    const int size = fields.integer("size", windowExtent, 1), dilation = fields.integer("dilation", windowExtent, 1);
    const int padding = fields.integer("padding", windowMargin, 0);
    // `pad` is a switch, not an amount.
    const int cells = fields.integer("pad", {}, 0) != 0 ? size / 2 : padding;
    const int step = size == 1 ? 1 : dilation, pad = cells * step;
    if (step > 1 && 2 * cells != size - 1)
        fields.reject("dilation", "needs an odd size and pad=1; Darknet's own sizes are wrong otherwise");
    return {{size, size}, readStride(fields), {step, step}, {pad, pad, pad, pad}};
}

Result convolutional(Context& context)
{
    Fields& fields = context.fields;
    fields.ignore("dot angle grad_centr reverse assisted_excitation sway rotate stretch stretch_sway");
    fields.requireOff("binary xnor bin_output antialiasing coordconv");
    const Result x = context.asImage(context.input());
    const int filters = fields.integer("filters", positive, 1);
    const Conv conv{readConvolutionWindow(fields), fields.integer("groups", positive, 1)};
    if (x.channels() % conv.groups != 0 || filters % conv.groups != 0)
        fields.reject("groups", text("must divide both ", x.channels(), " channels and ", filters, " filters"));
    const Shape shape = shapeAfter(conv.window, x.shape, filters);

    const ValueId bias = context.nodes.constant(context.weights.next({filters}, WeightRole::Offset));
    const bool normalize = fields.flag("batch_normalize"), crossBatch = fields.flag("cbn");
    const auto batchNorm = normalize || crossBatch ? readBatchNorm(context, filters, bias) : std::vector<ValueId>();
    const int size = conv.window.kernel.x;
    Tensor kernel = context.weights.next({filters, x.channels() / conv.groups, size, size}, WeightRole::Kernel);
    if (fields.flag("flipped"))
        kernel = untransposed(kernel);
    return {addWeighted(context, conv, x.value, context.nodes.constant(kernel), bias, batchNorm), shape};
}

Result connected(Context& context)
{
    const Result& x = context.input();
    const int outputs = context.fields.integer("output", positive, 1);
    const ValueId bias = context.nodes.constant(context.weights.next({outputs}, WeightRole::Offset));
    Tensor matrix = context.weights.next({outputs, elementCount(x.shape)}, WeightRole::Kernel);
    if (context.weights.matricesAreTransposed())
        matrix = untransposed(matrix);
    const auto batchNorm =
        context.fields.flag("batch_normalize") ? readBatchNorm(context, outputs, bias) : std::vector<ValueId>();
    const ValueId y = addWeighted(context, FullyConnected{}, x.value, context.nodes.constant(matrix), bias, batchNorm);
    return {y, {1, outputs, 1, 1}, Result::Flat};
}

Result batchnorm(Context& context)
{
    const Result x = context.asImage(context.input());
    const ValueId bias = context.nodes.constant(context.weights.next({x.channels()}, WeightRole::Offset));
    std::vector<ValueId> operands = readBatchNorm(context, x.channels(), bias);
    operands.front() = x.value;
    return {context.nodes.add(BatchNorm{batchNormEpsilon}, std::move(operands)), x.shape};
}

template <PoolKind kind>
Result slidingPool(Context& context)
{
    Fields& fields = context.fields;
    fields.requireOff("maxpool_depth antialiasing maxpool_zero_nonmax");
    fields.ignore("out_channels"); // of maxpool_depth
    const Result x = context.asImage(context.input());
    const int size = fields.integer("size", windowExtent, fields.integer("stride", windowExtent, 1));
    const int padding = fields.integer("padding", windowMargin, size - 1); // of both sides together
    const int before = padding / 2, after = padding - before;
    const Window window{{size, size}, readStride(fields), {}, {before, before, after, after}};
    return {context.nodes.add(Pool{kind, window}, {x.value}), shapeAfter(window, x.shape, x.channels())};
}

Result avgpool(Context& context)
{
    const Result x = context.asImage(context.input());
    Pool pool{PoolKind::Average};
    pool.global = true;
    return {context.nodes.add(pool, {x.value}), {1, x.channels(), 1, 1}};
}

Result route(Context& context)
{
    const int groups = context.fields.integer("groups", positive, 1);
    const int group = context.fields.integer("group_id", {0, groups - 1}, 0);
    const std::vector<Result> sources = context.listed("layers");
    if (sources.size() == 1 && groups == 1)
        return sources.front();

    Shape shape = sources.front().shape;
    int64_t channels = 0;
    std::vector<ValueId> parts;
    for (const Result& source : sources)
    {
        if (source.shape[2] != shape[2] || source.shape[3] != shape[3])
            fail("cannot join ", toString(shape), " and ", toString(source.shape),
                 "; are width and height multiples of the net's stride?");
        if (source.channels() % groups != 0)
            context.fields.reject("groups", text("must divide ", source.channels(), " channels"));
        const int share = source.channels() / groups;
        const ValueId x = context.asImage(source).value;
        parts.push_back(groups == 1 ? x : context.nodes.slice(x, 1, group * share, (group + 1) * share));
        channels += share;
    }
    shape[1] = checkedSize(channels);
    return {parts.size() == 1 ? parts.front() : context.nodes.add(Concat{1}, parts), shape};
}

/// A shortcut takes every n-th cell of a larger map, and as many channels as both sides have.
ValueId fitShortcut(NodeWriter& nodes, const Result& from, const Shape& to)
{
    ValueId y = from.value;
    const int step = std::max(from.shape[3] / to[3], 1);
    for (const int axis : {2, 3})
    {
        if ((from.shape[axis] - 1) / step + 1 != to[axis])
            fail("cannot add ", toString(from.shape), " to ", toString(to));
        if (step > 1)
            y = nodes.slice(y, axis, 0, INT_MAX, step);
    }
    if (from.channels() > to[1])
        y = nodes.slice(y, 1, 0, to[1]);
    if (from.channels() < to[1])
        y = nodes.add(Pad{}, {y, nodes.integers({0, 0, 0, 0, 0, to[1] - from.channels(), 0, 0})});
    return y;
}

Result shortcut(Context& context)
{
    Fields& fields = context.fields;
    NodeWriter& nodes = context.nodes;
    fields.choice<bool>("weights_type", {{"none", false}}, "none");
    fields.ignore("weights_normalization");
    const float alpha = fields.real("alpha", 1), beta = fields.real("beta", 1);
    const Result x = context.asImage(context.input());
    ValueId sum = nodes.affine(x.value, alpha);
    for (const Result& from : context.listed("from"))
    {
        if (alpha != 1 && from.channels() < x.channels())
            fields.reject("alpha", "is not supported on a shortcut from fewer channels");
        sum =
            nodes.binary(BinaryKind::Add, sum, nodes.affine(fitShortcut(nodes, context.asImage(from), x.shape), beta));
    }
    return {activate(context, sum, "linear"), x.shape};
}

/// The section that `from` names, times the one before, which has size 1 on the `spread` axes.
Result multiply(Context& context, const std::vector<int>& spread)
{
    const std::vector<Result> sources = context.listed("from");
    if (sources.size() != 1)
        context.fields.reject("from", "must name one section");
    const Result x = context.asImage(sources.front()), factors = context.asImage(context.input());
    Shape needed = x.shape;
    for (const int axis : spread)
        needed[axis] = 1;
    if (factors.shape != needed)
        fail("needs ", toString(needed), " from the section before, not ", toString(factors.shape));
    return {activate(context, context.nodes.binary(BinaryKind::Mul, x.value, factors.value), "linear"), x.shape};
}

Result scaleChannels(Context& context)
{
    return context.fields.flag("scale_wh") ? multiply(context, {1}) : multiply(context, {2, 3});
}

Result sam(Context& context)
{
    return multiply(context, {});
}

Result upsample(Context& context)
{
    NodeWriter& nodes = context.nodes;
    const Result x = context.asImage(context.input());
    const int stride = context.fields.integer("stride", windowExtent, 2);
    const Resize resize{ResizeMode::Nearest, ResizeCoordinates::Asymmetric, NearestRounding::Floor};
    const auto factor = static_cast<float>(stride);
    const ValueId y = nodes.add(resize, {x.value, nodes.constant(Tensor::ofFloats({4}, {1, 1, factor, factor}))});
    return {nodes.affine(y, context.fields.real("scale", 1)),
            {1, x.channels(), checkedSize(int64_t{x.shape[2]} * stride), checkedSize(int64_t{x.shape[3]} * stride)}};
}

/// The shape of x with blocks of cells moved into channels.
Shape deeper(Fields& fields, const Result& x, int stride)
{
    if (x.shape[2] % stride != 0 || x.shape[3] % stride != 0)
        fields.reject("stride", "must divide the height and width of " + toString(x.shape));
    return {1, x.channels() * stride * stride, x.shape[2] / stride, x.shape[3] / stride};
}

Result reorg3d(Context& context)
{
    context.fields.requireOff("reverse");
    const Result x = context.asImage(context.input());
    const int stride = context.fields.integer("stride", windowExtent, 1);
    return {context.nodes.add(SpaceToDepth{stride}, {x.value}), deeper(context.fields, x, stride)};
}

Result reorg(Context& context)
{
    Fields& fields = context.fields;
    NodeWriter& nodes = context.nodes;
    fields.requireOff("flatten extra");
    const Result x = context.asImage(context.input());
    const int stride = fields.integer("stride", windowExtent, 1), block = stride * stride;
    if (x.channels() % block != 0)
        fields.reject("stride", text("squared must divide ", x.channels(), " channels"));
    if (fields.flag("reverse"))
        return {nodes.add(DepthToSpace{stride}, {x.value}),
                {1, x.channels() / block, x.shape[2] * stride, x.shape[3] * stride}};

    // Darknet moves cells into channels as if the memory held a larger, shallower map, and YOLOv2 was trained so.
    const Shape shape = deeper(fields, x, stride);
    const ValueId sizes = nodes.add(ShapeOf{}, {x.value});
    const ValueId depth = nodes.integers({1, block, 1, 1}), space = nodes.integers({1, 1, stride, stride});
    const auto viewed = [&](ValueId y, ValueId times, ValueId over) {
        const ValueId product = nodes.binary(BinaryKind::Mul, sizes, times);
        return nodes.add(Reshape{}, {y, nodes.binary(BinaryKind::Div, product, over)});
    };
    return {viewed(nodes.add(SpaceToDepth{stride}, {viewed(x.value, space, depth)}), depth, space), shape};
}

Result crop(Context& context)
{
    Fields& fields = context.fields;
    NodeWriter& nodes = context.nodes;
    fields.ignore("flip angle saturation exposure shift");
    const Result x = context.asImage(context.input());
    const int height = fields.integer("crop_height", {1, x.shape[2]}, 1);
    const int width = fields.integer("crop_width", {1, x.shape[3]}, 1);
    const ValueId size = nodes.integers({height, width});
    const ValueId spare = nodes.binary(BinaryKind::Sub, nodes.add(ShapeOf{2, 4}, {x.value}), size);
    const ValueId start = nodes.binary(BinaryKind::Div, spare, nodes.integers({2}));
    const ValueId y =
        nodes.add(Slice{}, {x.value, start, nodes.binary(BinaryKind::Add, start, size), nodes.integers({2, 3})});
    return {fields.flag("noadjust") ? y : nodes.affine(y, 2, -1), {1, x.channels(), height, width}};
}

Result softmax(Context& context)
{
    Fields& fields = context.fields;
    NodeWriter& nodes = context.nodes;
    fields.ignore("noloss");
    fields.requireOff("tree spatial");
    const Result& x = context.input();
    const int groups = fields.integer("groups", positive, 1);
    if (elementCount(x.shape) % groups != 0)
        fields.reject("groups", text("must divide ", elementCount(x.shape), " values"));
    const float temperature = fields.real("temperature", 1);
    if (temperature <= 0)
        fields.reject("temperature", "must be positive");

    const ValueId scores = nodes.affine(x.value, 1 / temperature);
    if (groups == 1)
        return {nodes.add(Softmax{1, true}, {scores}), x.shape, x.form};
    const ValueId y = nodes.add(Softmax{2}, {nodes.reshape(scores, {0, groups, -1})});
    return {nodes.add(Reshape{}, {y, nodes.add(ShapeOf{}, {x.value})}), x.shape, x.form};
}

Result activation(Context& context)
{
    const Result& x = context.input();
    return {activate(context, x.value, "linear"), x.shape, x.form};
}

Result dropout(Context& context)
{
    context.fields.ignore("probability dropblock dropblock_size_rel dropblock_size_abs");
    return context.input();
}

Result cost(Context& context)
{
    context.fields.ignore("type scale ratio noobj thresh");
    return context.input();
}

constexpr std::pair<std::string_view, Converter> converters[] = {
    {"convolutional", convolutional},
    {"conv", convolutional},
    {"connected", connected},
    {"conn", connected},
    {"maxpool", slidingPool<PoolKind::Max>},
    {"max", slidingPool<PoolKind::Max>},
    {"local_avgpool", slidingPool<PoolKind::Average>},
    {"local_avg", slidingPool<PoolKind::Average>},
    {"batchnorm", batchnorm},
    {"avgpool", avgpool},
    {"avg", avgpool},
    {"route", route},
    {"shortcut", shortcut},
    {"scale_channels", scaleChannels},
    {"sam", sam},
    {"upsample", upsample},
    {"reorg", reorg},
    {"reorg3d", reorg3d},
    {"crop", crop},
    {"softmax", softmax},
    {"soft", softmax},
    {"activation", activation},
    {"dropout", dropout},
    {"cost", cost},
    {"detection", detection},
    {"region", region},
    {"yolo", yolo},
};

} // namespace

Converter findConverter(std::string_view type)
{
    for (const auto& [word, converter] : converters)
        if (word == type)
            return converter;
    return nullptr;
}

} // namespace cv::oclnet::importers::darknet
