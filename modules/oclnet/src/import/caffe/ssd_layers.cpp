// The layers that SSD's fork of Caffe added.
#include "base/error.hpp"
#include "graph/ssd.hpp"
#include "import/caffe/layers.hpp"

#include <cmath>
#include <set>

namespace cv::oclnet::importers::caffe {

using namespace graph;

namespace {

/// SSD cuts sizes to whole pixels, and its models were trained on the boxes that result.
std::vector<float> readBoxSizes(Fields& settings, std::string_view key)
{
    std::vector<float> sizes = settings.reals(key);
    for (float& size : sizes)
        size = std::trunc(size);
    return sizes;
}

/// Each once, with its inverse where asked, and without the 1 that every cell has anyway.
std::vector<float> readAspectRatios(Fields& settings)
{
    const bool flip = settings.flag("flip", true);
    constexpr float same = 1e-6f;
    std::vector<float> ratios;
    std::set<float> known = {1};
    for (const float ratio : settings.reals("aspect_ratio"))
    {
        if (ratio <= 0)
            settings.reject("aspect_ratio", "must be positive, as must those after it");
        if (known.lower_bound(ratio - same) != known.upper_bound(ratio + same))
            continue;
        ratios.push_back(ratio);
        if (flip)
            ratios.push_back(1 / ratio);
        known.insert({ratio, ratios.back()});
    }
    return ratios;
}

} // namespace

Blobs normalize(Context& context)
{
    Fields& settings = context.fields.group("norm_param");
    settings.ignore("scale_filler");
    NodeWriter& nodes = context.nodes;
    const Blob& x = context.input();
    if (x.rank() < 2)
        fail("needs a bottom with a channel axis, not ", toString(x.shape));
    std::vector<int64_t> axes = {1};
    for (const bool acrossSpace = settings.flag("across_spatial", true); acrossSpace && axes.back() + 1 < x.rank();)
        axes.push_back(axes.back() + 1);
    Shape scaleShape(x.rank() - 1, 1);
    scaleShape.front() = settings.flag("channel_shared", true) ? 1 : x.shape[1];

    // The layer is there because its input is large, and the squares are beyond half precision.
    nodes.setPrecision(PrecisionHint::Single);
    const ValueId squares = nodes.binary(BinaryKind::Mul, x.value, x.value);
    const ValueId sum = nodes.add(Reduce{ReduceKind::Sum}, {squares, nodes.integers(axes)});
    const ValueId length = nodes.unary(nodes.affine(sum, 1, settings.real("eps", 1e-10f)), UnaryKind::Sqrt);
    const ValueId unit = nodes.binary(BinaryKind::Div, x.value, length);
    return {{nodes.binary(BinaryKind::Mul, unit, context.learned(scaleShape, WeightRole::Factor)), x.shape}};
}

Blobs priorBox(Context& context)
{
    Fields& settings = context.fields.group("prior_box_param");
    context.expectBottoms(2, 2);
    const Blob &map = context.bottoms[0], &picture = context.bottoms[1];
    PriorBox op;
    op.minSizes = readBoxSizes(settings, "min_size");
    op.maxSizes = readBoxSizes(settings, "max_size");
    op.aspectRatios = readAspectRatios(settings);
    if (settings.has("variance"))
        op.variances = settings.reals("variance");
    const int pictureSize = settings.integer("img_size", positive, 0);
    op.pictureHeight = settings.integer("img_h", positive, pictureSize);
    op.pictureWidth = settings.integer("img_w", positive, pictureSize);
    const float step = settings.real("step", 0);
    op.stepY = settings.real("step_h", step);
    op.stepX = settings.real("step_w", step);
    op.offset = settings.real("offset", 0.5f);
    op.clip = settings.flag("clip");
    return {{context.nodes.add(op, {map.value, picture.value}), outputShape(op, map.shape, picture.shape)}};
}

Blobs detectionOutput(Context& context)
{
    Fields& settings = context.fields.group("detection_output_param");
    settings.ignore("save_output_param save_file visualize visualize_threshold");
    context.fields.ignore("transform_param"); // for visualize, as is a fourth bottom
    context.expectBottoms(3, 4);
    const Blob &offsets = context.bottoms[0], &scores = context.bottoms[1], &priors = context.bottoms[2];
    DetectionOutput op;
    op.classes = settings.integer("num_classes", positive);
    op.background = settings.integer("background_label_id", {-1, INT_MAX}, 0);
    op.coding = settings.enumerator<BoxCoding>(
        "code_type",
        {{"CORNER", BoxCoding::Corner}, {"CENTER_SIZE", BoxCoding::CenterSize}, {"CORNER_SIZE", BoxCoding::CornerSize}},
        "CORNER", 1);
    op.sharedBoxes = settings.flag("share_location", true);
    op.useVariances = !settings.flag("variance_encoded_in_target");
    op.clip = settings.flag("clip");
    op.scoreThreshold = settings.real("confidence_threshold", op.scoreThreshold);
    op.keep = settings.integer("keep_top_k", {-1, INT_MAX}, -1);
    Fields& suppression = settings.group("nms_param");
    op.nmsThreshold = suppression.real("nms_threshold", 0.3f);
    op.nmsDecay = suppression.real("eta", 1);
    op.candidates = suppression.integer("top_k", {-1, INT_MAX}, -1);

    context.nodes.setPrecision(PrecisionHint::Single);
    return {{context.nodes.add(op, {offsets.value, scores.value, priors.value}),
             outputShape(op, offsets.shape, scores.shape, priors.shape)}};
}

} // namespace cv::oclnet::importers::caffe
