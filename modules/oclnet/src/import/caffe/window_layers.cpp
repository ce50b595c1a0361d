// The layers that slide a window over their input.
#include "base/error.hpp"
#include "import/caffe/layers.hpp"

namespace cv::oclnet::importers::caffe {

using namespace graph;

namespace {

/// A setting that is given once for both directions, once for each, or as `stem`_h and `stem`_w.
Extent readExtent(Fields& settings, const std::string& key, const std::string& stem, Bounds bounds,
                  std::optional<int> fallback)
{
    const std::vector<int> values = settings.integers(key, bounds);
    if (settings.has(stem + "_h") || settings.has(stem + "_w"))
    {
        if (!values.empty())
            settings.reject(key, text("cannot be given along with ", stem, "_h or ", stem, "_w"));
        const std::optional<int> other = fallback == 0 ? fallback : std::nullopt; // only a pad may be given one way
        return {settings.integer(stem + "_h", bounds, other), settings.integer(stem + "_w", bounds, other)};
    }
    if (values.size() > 2)
        settings.reject(key, "has more than two values; only windows over two axes are supported");
    if (!values.empty())
        return {values.front(), values.back()};
    if (!fallback)
        settings.reject(key, "is missing");
    return {*fallback, *fallback};
}

Window readWindow(Fields& settings, std::optional<int> kernel = {})
{
    Window window;
    window.kernel = readExtent(settings, "kernel_size", "kernel", windowExtent, kernel);
    window.stride = readExtent(settings, "stride", "stride", windowExtent, 1);
    const Extent pad = readExtent(settings, "pad", "pad", windowMargin, 0);
    window.pads = {pad.y, pad.x, pad.y, pad.x};
    return window;
}

struct ConvolutionSettings
{
    Window window;
    int outputs = 0, groups = 1;
    bool hasBias = true;
};

ConvolutionSettings readConvolution(Context& context)
{
    Fields& settings = context.fields.group("convolution_param");
    settings.ignore("weight_filler bias_filler engine force_nd_im2col");
    const Blob& x = context.image();
    if (readAxis(settings, "axis", x, 1) != 1)
        settings.reject("axis", "is not supported; the channels must be axis 1");
    ConvolutionSettings result{readWindow(settings), settings.integer("num_output", positive),
                               settings.integer("group", positive, 1), settings.flag("bias_term", true)};
    result.window.dilation = readExtent(settings, "dilation", "dilation", windowExtent, 1);
    if (x.shape[1] % result.groups != 0 || result.outputs % result.groups != 0)
        settings.reject("group", text("must divide both ", x.shape[1], " channels and ", result.outputs, " outputs"));
    return result;
}

ValueId addConvolution(Context& context, Op op, const ConvolutionSettings& settings, int rows, int columns)
{
    const Extent& kernel = settings.window.kernel;
    std::vector<ValueId> operands = {
        context.input().value,
        context.learned({rows, columns / settings.groups, kernel.y, kernel.x}, WeightRole::Kernel)};
    if (settings.hasBias)
        operands.push_back(context.learned({settings.outputs}, WeightRole::Offset));
    return context.nodes.add(std::move(op), operands);
}

int cellsRoundedUp(int64_t size, int kernel, int stride, int pad)
{
    const int64_t cells = (size + 2 * pad - kernel + 2 * stride - 1) / stride;
    return checkedSize((cells - 1) * stride >= size + pad ? cells - 1 : cells);
}

} // namespace

Blobs convolution(Context& context)
{
    const ConvolutionSettings settings = readConvolution(context);
    const Shape& input = context.input().shape;
    const Shape shape = shapeAfter(settings.window, input, settings.outputs);
    const Conv op{settings.window, settings.groups};
    return {{addConvolution(context, op, settings, settings.outputs, input[1]), shape}};
}

Blobs deconvolution(Context& context)
{
    const ConvolutionSettings settings = readConvolution(context);
    const Shape& input = context.input().shape;
    const auto cells = [](int64_t size, int kernel, int stride, int dilation, int pad) {
        return checkedSize((size - 1) * stride + (kernel - 1) * dilation + 1 - 2 * pad);
    };
    const auto& [kernel, stride, dilation, pads] = settings.window;
    const Shape shape = {input[0], settings.outputs, cells(input[2], kernel.y, stride.y, dilation.y, pads.top),
                         cells(input[3], kernel.x, stride.x, dilation.x, pads.left)};
    const ConvTranspose op{settings.window, settings.groups};
    return {{addConvolution(context, op, settings, input[1], settings.outputs), shape}};
}

Blobs pooling(Context& context)
{
    Fields& settings = context.fields.group("pooling_param");
    settings.ignore("engine");
    const Blob& x = context.image();
    Pool pool;
    pool.kind = settings.enumerator<PoolKind>("pool", {{"MAX", PoolKind::Max}, {"AVE", PoolKind::Average}}, "MAX");
    pool.global = settings.flag("global_pooling");
    pool.window = readWindow(settings, pool.global ? std::optional<int>(1) : std::nullopt);
    pool.countPadding = true;
    // ceil_mode is how several forks spelt it before round_mode came.
    const bool roundsUp = settings.enumerator<bool>("round_mode", {{"CEIL", true}, {"FLOOR", false}}, "CEIL");
    pool.ceil = settings.flag("ceil_mode", roundsUp);

    const auto& [kernel, stride, dilation, pads] = pool.window;
    if (pool.global && (kernel.y > 1 || kernel.x > 1))
        settings.reject("global_pooling", "cannot be given along with a kernel size");
    if (pads.top >= kernel.y || pads.left >= kernel.x)
        fail("the pad must be smaller than the kernel");
    Shape shape = {x.shape[0], x.shape[1], 1, 1};
    if (!pool.global && !pool.ceil)
        shape = shapeAfter(pool.window, x.shape, x.shape[1]);
    if (!pool.global && pool.ceil)
    {
        shape[2] = cellsRoundedUp(x.shape[2], kernel.y, stride.y, pads.top);
        shape[3] = cellsRoundedUp(x.shape[3], kernel.x, stride.x, pads.left);
    }
    return {{context.nodes.add(pool, {x.value}), shape}};
}

Blobs lrn(Context& context)
{
    Fields& settings = context.fields.group("lrn_param");
    settings.ignore("engine");
    const Blob& x = context.image();
    Lrn op{settings.integer("local_size", windowExtent, 5), settings.real("alpha", 1), settings.real("beta", 0.75f),
           settings.real("k", 1)};
    if (op.size % 2 == 0)
        settings.reject("local_size", "must be odd");
    op.region = settings.enumerator<LrnRegion>(
        "norm_region", {{"ACROSS_CHANNELS", LrnRegion::AcrossChannels}, {"WITHIN_CHANNEL", LrnRegion::WithinChannel}},
        "ACROSS_CHANNELS");
    if (op.region == LrnRegion::WithinChannel)
        op.bias = 1; // Caffe reads k only across channels
    return {{context.nodes.add(op, {x.value}), x.shape}};
}

} // namespace cv::oclnet::importers::caffe
