// The table of layer types, and those that work on values one by one or by rows.
#include "import/caffe/layers.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::importers::caffe {

using namespace graph;

void Context::expectBottoms(size_t least, size_t most) const
{
    if (bottoms.size() < least || bottoms.size() > most)
        fail("has ", bottoms.size(), " bottoms, but takes ",
             bottoms.size() < least ? text("at least ", least) : text("at most ", most));
}

const Blob& Context::input() const
{
    expectBottoms(1, 1);
    return bottoms.front();
}

const Blob& Context::image() const
{
    if (input().rank() != 4)
        fail("needs a bottom with four axes, not ", toString(input().shape));
    return input();
}

ValueId Context::learned(const Shape& shape, WeightRole role)
{
    return nodes.constant(weights.next(shape, role));
}

int readAxis(Fields& fields, std::string_view key, const Blob& blob, int fallback)
{
    const int axis = fields.integer(key, {}, fallback);
    if (axis < -blob.rank() || axis >= blob.rank())
        fields.reject(key, "is not an axis of " + toString(blob.shape));
    return axis < 0 ? axis + blob.rank() : axis;
}

namespace {

/// `sizes`, with axes of size 1 after them so that they broadcast against x from `axis` on.
Shape alignedAt(int axis, Shape sizes, const Blob& x)
{
    sizes.resize(x.rank() - axis, 1);
    return sizes;
}

int channelsOf(const Blob& x)
{
    if (x.rank() < 2)
        fail("needs a bottom with a channel axis, not ", toString(x.shape));
    return x.shape[1];
}

Blobs innerProduct(Context& context)
{
    Fields& settings = context.fields.group("inner_product_param");
    settings.ignore("weight_filler bias_filler");
    const Blob& x = context.input();
    const int axis = readAxis(settings, "axis", x, 1);
    const int outputs = settings.integer("num_output", positive), inputs = elementCount(x.shape, axis);
    const Tensor matrix =
        settings.flag("transpose")
            ? untransposed(context.weights.next({inputs, outputs}, WeightRole::Kernel).reshaped({outputs, inputs}))
            : context.weights.next({outputs, inputs}, WeightRole::Kernel);
    std::vector<ValueId> operands = {x.value, context.nodes.constant(matrix)};
    if (settings.flag("bias_term", true))
        operands.push_back(context.learned({outputs}, WeightRole::Offset));
    Shape shape(x.shape.begin(), x.shape.begin() + axis);
    shape.push_back(outputs);
    return {{context.nodes.add(FullyConnected{axis}, operands), shape}};
}

Blobs batchNorm(Context& context)
{
    Fields& settings = context.fields.group("batch_norm_param");
    settings.ignore("moving_average_fraction engine");
    if (!settings.flag("use_global_stats", true))
        settings.reject("use_global_stats", "asks for the statistics of each batch, as in training; remove it");
    const Blob& x = context.input();
    const int channels = channelsOf(x);
    std::vector<float> mean = context.weights.next({channels}, WeightRole::Offset).floats();
    std::vector<float> variance = context.weights.next({channels}, WeightRole::Factor).floats();

    // Caffe stores running sums, and the total weight of their terms as a third blob.
    const float total = context.weights.next({1}, WeightRole::Factor).floats().front();
    for (std::vector<float>* sums : {&mean, &variance})
        for (float& sum : *sums)
            sum = total == 0 ? 0 : sum / total;

    std::vector<ValueId> operands = {x.value};
    for (auto values : {std::vector<float>(channels, 1), std::vector<float>(channels, 0), mean, variance})
        operands.push_back(context.nodes.constant(Tensor::ofFloats({channels}, std::move(values))));
    return {{context.nodes.add(BatchNorm{settings.real("eps", 1e-5f)}, operands), x.shape}};
}

/// The axes of the first bottom that the operand of a Scale or a Bias covers. It is the second bottom, if there is one.
struct Span
{
    int axis = 0;
    Shape sizes;
};

Span readSpan(Context& context, Fields& settings)
{
    context.expectBottoms(1, 2);
    const Blob& x = context.bottoms.front();
    const bool given = context.bottoms.size() == 2;
    const int stated = settings.integer("num_axes", {-1, maxRank}, 1);
    const int count = given ? context.bottoms[1].rank() : stated;
    if (count == 0)
        settings.ignore("axis");
    const int axis = count == 0 ? 0 : readAxis(settings, "axis", x, 1);
    const int end = count < 0 ? x.rank() : axis + count;
    if (end > x.rank())
        fail("covers ", count, " axes from axis ", axis, ", more than ", toString(x.shape), " has");
    Span span{axis, {x.shape.begin() + axis, x.shape.begin() + end}};
    if (given && context.bottoms[1].shape != span.sizes)
        fail("needs a second bottom of ", toString(span.sizes), ", not ", toString(context.bottoms[1].shape));
    return span;
}

ValueId learnedOver(Context& context, const Span& span, WeightRole role)
{
    const Shape shape = alignedAt(span.axis, span.sizes, context.bottoms.front());
    return context.nodes.constant(context.weights.next(span.sizes, role).reshaped(shape));
}

ValueId operandOver(Context& context, const Span& span, WeightRole role)
{
    if (context.bottoms.size() == 1)
        return learnedOver(context, span, role);
    const Shape kept = alignedAt(span.axis, Shape(span.sizes.size(), 0), context.bottoms.front());
    return context.nodes.reshape(context.bottoms[1].value, {kept.begin(), kept.end()});
}

Blobs scale(Context& context)
{
    Fields& settings = context.fields.group("scale_param");
    settings.ignore("filler bias_filler");
    const Span span = readSpan(context, settings);
    const Blob& x = context.bottoms.front();
    ValueId y = context.nodes.binary(BinaryKind::Mul, x.value, operandOver(context, span, WeightRole::Factor));
    if (settings.flag("bias_term"))
        y = context.nodes.binary(BinaryKind::Add, y, learnedOver(context, span, WeightRole::Offset));
    return {{y, x.shape}};
}

Blobs bias(Context& context)
{
    Fields& settings = context.fields.group("bias_param");
    settings.ignore("filler");
    const Span span = readSpan(context, settings);
    const Blob& x = context.bottoms.front();
    return {{context.nodes.binary(BinaryKind::Add, x.value, operandOver(context, span, WeightRole::Offset)), x.shape}};
}

Blobs prelu(Context& context)
{
    Fields& settings = context.fields.group("prelu_param");
    settings.ignore("filler");
    const Blob& x = context.input();
    const int channels = channelsOf(x);
    const ValueId slopes =
        learnedOver(context, {1, {settings.flag("channel_shared") ? 1 : channels}}, WeightRole::Slope);
    return {{context.nodes.binary(BinaryKind::PRelu, x.value, slopes), x.shape}};
}

Blobs apply(Context& context, UnaryKind kind, float alpha = 0, float beta = 0)
{
    const Blob& x = context.input();
    return {{context.nodes.unary(x.value, kind, alpha, beta), x.shape}};
}

/// A function whose settings choose only among Caffe's own implementations.
template <UnaryKind kind>
Blobs plain(Context& context)
{
    context.fields.ignore("sigmoid_param tanh_param");
    return apply(context, kind);
}

Blobs relu(Context& context)
{
    Fields& settings = context.fields.group("relu_param");
    settings.ignore("engine");
    const float slope = settings.real("negative_slope", 0);
    return apply(context, slope == 0 ? UnaryKind::Relu : UnaryKind::LeakyRelu, slope);
}

Blobs relu6(Context& context)
{
    return apply(context, UnaryKind::Clip, 0, 6);
}

Blobs elu(Context& context)
{
    return apply(context, UnaryKind::Elu, context.fields.group("elu_param").real("alpha", 1), 1);
}

Blobs power(Context& context)
{
    Fields& settings = context.fields.group("power_param");
    NodeWriter& nodes = context.nodes;
    const Blob& x = context.input();
    const ValueId base = nodes.affine(x.value, settings.real("scale", 1), settings.real("shift", 0));
    const float exponent = settings.real("power", 1);
    if (exponent == 1)
        return {{base, x.shape}};
    return {{nodes.binary(BinaryKind::Pow, base, nodes.constant(Tensor::ofFloats({}, {exponent}))), x.shape}};
}

Blobs softmax(Context& context)
{
    Fields& settings = context.fields.group("softmax_param");
    settings.ignore("engine");
    const Blob& x = context.input();
    return {{context.nodes.add(Softmax{readAxis(settings, "axis", x, 1)}, {x.value}), x.shape}};
}

Blobs eltwise(Context& context)
{
    Fields& settings = context.fields.group("eltwise_param");
    settings.ignore("stable_prod_grad");
    context.expectBottoms(2, limits::listLength);
    const Blobs& bottoms = context.bottoms;
    const auto kind = settings.enumerator<BinaryKind>(
        "operation", {{"PROD", BinaryKind::Mul}, {"SUM", BinaryKind::Add}, {"MAX", BinaryKind::Max}}, "SUM");
    std::vector<float> factors = settings.reals("coeff");
    if (!factors.empty() && (factors.size() != bottoms.size() || kind != BinaryKind::Add))
        settings.reject("coeff", "is for SUM only, and is given once for each bottom");
    factors.resize(bottoms.size(), 1);

    ValueId y = context.nodes.affine(bottoms.front().value, factors.front());
    for (size_t index = 1; index < bottoms.size(); ++index)
    {
        if (bottoms[index].shape != bottoms.front().shape)
            fail("has bottoms of different shapes, ", toString(bottoms.front().shape), " and ",
                 toString(bottoms[index].shape));
        y = context.nodes.binary(kind, y, context.nodes.affine(bottoms[index].value, factors[index]));
    }
    return {{y, bottoms.front().shape}};
}

Blobs dropout(Context& context)
{
    context.fields.group("dropout_param").ignore("dropout_ratio");
    return {context.input()};
}

/// Its only effect is that its bottoms count as read, and so are no outputs.
Blobs silence(Context&)
{
    return {};
}

struct LayerType
{
    std::string_view name, v1Name, v1Number;
    Converter convert;
};

constexpr LayerType layerTypes[] = {
    {"AbsVal", "ABSVAL", "35", plain<UnaryKind::Abs>},
    {"BatchNorm", "", "", batchNorm},
    {"Bias", "", "", bias},
    {"BNLL", "BNLL", "2", plain<UnaryKind::Softplus>},
    {"Concat", "CONCAT", "3", concat},
    {"Convolution", "CONVOLUTION", "4", convolution},
    {"Crop", "", "", crop},
    {"Deconvolution", "DECONVOLUTION", "39", deconvolution},
    {"DepthwiseConvolution", "", "", convolution},
    {"DetectionOutput", "", "", detectionOutput},
    {"Dropout", "DROPOUT", "6", dropout},
    {"Eltwise", "ELTWISE", "25", eltwise},
    {"ELU", "", "", elu},
    {"Flatten", "FLATTEN", "8", flatten},
    {"InnerProduct", "INNER_PRODUCT", "14", innerProduct},
    {"LRN", "LRN", "15", lrn},
    {"Normalize", "", "", normalize},
    {"Permute", "", "", permute},
    {"Pooling", "POOLING", "17", pooling},
    {"Power", "POWER", "26", power},
    {"PReLU", "", "", prelu},
    {"PriorBox", "", "", priorBox},
    {"ReLU", "RELU", "18", relu},
    {"ReLU6", "", "", relu6},
    {"Reshape", "", "", reshape},
    {"Scale", "", "", scale},
    {"Sigmoid", "SIGMOID", "19", plain<UnaryKind::Sigmoid>},
    {"Silence", "SILENCE", "36", silence},
    {"Slice", "SLICE", "33", slice},
    {"Softmax", "SOFTMAX", "20", softmax},
    {"Split", "SPLIT", "22", split},
    {"TanH", "TANH", "23", plain<UnaryKind::Tanh>},
};

} // namespace

Converter findConverter(std::string_view type)
{
    for (const auto& [name, v1Name, v1Number, convert] : layerTypes)
        if (type == name || ((type == v1Name || type == v1Number) && !type.empty()))
            return convert;
    return nullptr;
}

} // namespace cv::oclnet::importers::caffe
