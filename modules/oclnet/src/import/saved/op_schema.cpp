// How each operation is stored. The names are kept for good; the structs may change.
//
// Each function takes its struct apart with a structured binding, so that a new member does not compile until it is
// stored. Put such a member behind Record::optional, and files from before it still load.
#include "import/saved/op_schema.hpp"

#include "base/error.hpp"
#include "import/saved/enum_names.hpp"

namespace cv::oclnet::importers::saved {

using namespace graph;

namespace {

/// A list of a fixed length.
void tuple(Record& record, const char* key, std::initializer_list<int*> parts)
{
    std::vector<int> values;
    for (const int* part : parts)
        values.push_back(*part);
    record.field(key, values);
    if (values.size() != parts.size())
        fail(key, ": must have ", parts.size(), " numbers");
    for (size_t index = 0; index < values.size(); ++index)
        *parts.begin()[index] = values[index];
}

void fields(Record& record, Window& window)
{
    auto& [kernel, stride, dilation, pads] = window;
    tuple(record, "kernel", {&kernel.y, &kernel.x});
    tuple(record, "stride", {&stride.y, &stride.x});
    tuple(record, "dilation", {&dilation.y, &dilation.x});
    tuple(record, "pads", {&pads.top, &pads.left, &pads.bottom, &pads.right});
}

void fields(Record& record, GateFunction& function)
{
    auto& [kind, alpha, beta] = function;
    enumField(record, "function", kind);
    record.field("alpha", alpha);
    record.field("beta", beta);
}

template <class WithoutSettings, class = std::enable_if_t<std::is_empty_v<WithoutSettings>>>
void fields(Record&, WithoutSettings&)
{
}

void fields(Record& record, Conv& op)
{
    auto& [window, groups, autoPad] = op;
    fields(record, window);
    record.field("groups", groups);
    enumField(record, "auto_pad", autoPad);
}

void fields(Record& record, ConvTranspose& op)
{
    auto& [window, groups, autoPad, outputPadding, outputSize] = op;
    fields(record, window);
    record.field("groups", groups);
    enumField(record, "auto_pad", autoPad);
    tuple(record, "output_padding", {&outputPadding.y, &outputPadding.x});
    tuple(record, "output_size", {&outputSize.y, &outputSize.x});
}

void fields(Record& record, Pool& op)
{
    auto& [kind, window, autoPad, global, ceil, countPadding] = op;
    enumField(record, "function", kind);
    fields(record, window);
    enumField(record, "auto_pad", autoPad);
    record.field("global", global);
    record.field("ceil", ceil);
    record.field("count_padding", countPadding);
}

void fields(Record& record, Lrn& op)
{
    auto& [size, alpha, beta, bias, region] = op;
    record.field("size", size);
    record.field("alpha", alpha);
    record.field("beta", beta);
    record.field("bias", bias);
    enumField(record, "region", region);
}

void fields(Record& record, FullyConnected& op)
{
    auto& [axis] = op;
    record.field("axis", axis);
}

void fields(Record& record, MatMul& op)
{
    auto& [transposeA, transposeB] = op;
    record.field("transpose_a", transposeA);
    record.field("transpose_b", transposeB);
}

void fields(Record& record, BatchNorm& op)
{
    auto& [epsilon] = op;
    record.field("epsilon", epsilon);
}

void fields(Record& record, Normalize& op)
{
    auto& [axis, groups, epsilon] = op;
    record.field("axis", axis);
    record.field("groups", groups);
    record.field("epsilon", epsilon);
}

void fields(Record& record, Softmax& op)
{
    auto& [axis, flatten, log] = op;
    record.field("axis", axis);
    record.field("flatten", flatten);
    record.field("log", log);
}

void fields(Record& record, Unary& op)
{
    auto& [kind, alpha, beta] = op;
    enumField(record, "function", kind);
    record.field("alpha", alpha);
    record.field("beta", beta);
}

void fields(Record& record, Binary& op)
{
    auto& [kind] = op;
    enumField(record, "function", kind);
}

void fields(Record& record, Cast& op)
{
    auto& [to, bits, isSigned] = op;
    enumField(record, "to", to);
    if (record.optional("bits", bits != 0))
    {
        record.field("bits", bits);
        record.field("signed", isSigned);
    }
}

void fields(Record& record, Reduce& op)
{
    auto& [kind, keepDims, emptyAxesMeanNone] = op;
    enumField(record, "function", kind);
    record.field("keep_dims", keepDims);
    record.field("empty_axes_mean_none", emptyAxesMeanNone);
}

void fields(Record& record, TopK& op)
{
    auto& [axis, largest, preferLast] = op;
    record.field("axis", axis);
    record.field("largest", largest);
    record.field("prefer_last", preferLast);
}

void fields(Record& record, Concat& op)
{
    auto& [axis] = op;
    record.field("axis", axis);
}

void fields(Record& record, Split& op)
{
    auto& [axis] = op;
    record.field("axis", axis);
}

void fields(Record& record, Pad& op)
{
    auto& [mode] = op;
    enumField(record, "mode", mode);
}

void fields(Record& record, Reshape& op)
{
    auto& [allowZero] = op;
    record.field("allow_zero", allowZero);
}

void fields(Record& record, Flatten& op)
{
    auto& [first, last] = op;
    record.field("first", first);
    record.field("last", last);
}

void fields(Record& record, Transpose& op)
{
    auto& [order] = op;
    record.field("order", order);
}

void fields(Record& record, Gather& op)
{
    auto& [axis] = op;
    record.field("axis", axis);
}

void fields(Record& record, DepthToSpace& op)
{
    auto& [block, channelsOutermost] = op;
    record.field("block", block);
    record.field("channels_outermost", channelsOutermost);
}

void fields(Record& record, SpaceToDepth& op)
{
    auto& [block] = op;
    record.field("block", block);
}

void fields(Record& record, Resize& op)
{
    auto& [mode, coordinates, rounding, aspect, cubicA, excludeOutside, antialias, axes] = op;
    enumField(record, "mode", mode);
    enumField(record, "coordinates", coordinates);
    enumField(record, "rounding", rounding);
    enumField(record, "aspect", aspect);
    record.field("cubic_a", cubicA);
    record.field("exclude_outside", excludeOutside);
    record.field("antialias", antialias);
    record.field("axes", axes);
}

void fields(Record& record, ShapeOf& op)
{
    auto& [first, last] = op;
    record.field("first", first);
    record.field("last", last);
}

void fields(Record& record, YoloHead& op)
{
    auto& [anchors, anchorsInCells, softmax, scaleXY, activated] = op;
    record.field("anchors", anchors);
    record.field("anchors_in_cells", anchorsInCells);
    record.field("softmax", softmax);
    record.field("scale_xy", scaleXY);
    record.field("activated", activated);
}

void fields(Record& record, Lstm& op)
{
    auto& [direction, functions, hidden, clip, coupled, batchFirst] = op;
    enumField(record, "direction", direction);
    record.list("functions", functions, [](Record& entry, GateFunction& function) { fields(entry, function); });
    record.field("hidden", hidden);
    record.field("clip", clip);
    record.field("coupled", coupled);
    record.field("batch_first", batchFirst);
}

void fields(Record& record, PriorBox& op)
{
    auto& [minSizes, maxSizes, aspectRatios, variances, pictureHeight, pictureWidth, stepY, stepX, offset, clip] = op;
    record.field("min_sizes", minSizes);
    record.field("max_sizes", maxSizes);
    record.field("aspect_ratios", aspectRatios);
    record.field("variances", variances);
    record.field("picture_height", pictureHeight);
    record.field("picture_width", pictureWidth);
    record.field("step_y", stepY);
    record.field("step_x", stepX);
    record.field("offset", offset);
    record.field("clip", clip);
}

void fields(Record& record, DetectionOutput& op)
{
    auto& [classes, background, coding, sharedBoxes, useVariances, clip, scoreThreshold, candidates, nmsThreshold,
           nmsDecay, keep] = op;
    record.field("classes", classes);
    record.field("background", background);
    enumField(record, "coding", coding);
    record.field("shared_boxes", sharedBoxes);
    record.field("use_variances", useVariances);
    record.field("clip", clip);
    record.field("score_threshold", scoreThreshold);
    record.field("candidates", candidates);
    record.field("nms_threshold", nmsThreshold);
    record.field("nms_decay", nmsDecay);
    record.field("keep", keep);
}

void fields(Record& record, DeformConv& op)
{
    auto& [window, groups, offsetGroups] = op;
    fields(record, window);
    record.field("groups", groups);
    record.field("offset_groups", offsetGroups);
}

void fields(Record& record, Einsum& op)
{
    auto& [equation] = op;
    record.field("equation", equation);
}

void fields(Record& record, Attention& op)
{
    auto& [queryHeads, keyHeads, scale, cap, before, after, shownScores] = op;
    record.field("query_heads", queryHeads);
    record.field("key_heads", keyHeads);
    record.field("scale", scale);
    record.field("cap", cap);
    record.field("before", before);
    record.field("after", after);
    enumField(record, "shown_scores", shownScores);
}

void fields(Record& record, RotaryEmbedding& op)
{
    auto& [heads, turned, interleaved] = op;
    record.field("heads", heads);
    record.field("turned", turned);
    record.field("interleaved", interleaved);
}

void fields(Record& record, Quantize& op)
{
    auto& [axis, block, low, high] = op;
    record.field("axis", axis);
    record.field("block", block);
    record.field("low", low);
    record.field("high", high);
}

void fields(Record& record, Dequantize& op)
{
    auto& [axis, block] = op;
    record.field("axis", axis);
    record.field("block", block);
}

void fields(Record& record, Product& op)
{
    auto& [keepDims, emptyAxesMeanNone] = op;
    record.field("keep_dims", keepDims);
    record.field("empty_axes_mean_none", emptyAxesMeanNone);
}

void fields(Record& record, CumSum& op)
{
    auto& [exclusive, reverse] = op;
    record.field("exclusive", exclusive);
    record.field("reverse", reverse);
}

void fields(Record& record, GatherElements& op)
{
    auto& [axis] = op;
    record.field("axis", axis);
}

void fields(Record& record, GatherNd& op)
{
    auto& [batchAxes] = op;
    record.field("batch_axes", batchAxes);
}

void fields(Record& record, ScatterElements& op)
{
    auto& [axis, kind] = op;
    record.field("axis", axis);
    enumField(record, "function", kind);
}

void fields(Record& record, ScatterNd& op)
{
    auto& [kind] = op;
    enumField(record, "function", kind);
}

void fields(Record& record, FoldWindows& op)
{
    auto& [strides, dilations, pads] = op;
    record.field("strides", strides);
    record.field("dilations", dilations);
    record.field("pads", pads);
}

void fields(Record& record, GridSample& op)
{
    auto& [mode, outside, alignCorners] = op;
    enumField(record, "mode", mode);
    enumField(record, "outside", outside);
    record.field("align_corners", alignCorners);
}

void fields(Record& record, AffineGrid& op)
{
    auto& [alignCorners] = op;
    record.field("align_corners", alignCorners);
}

void fields(Record& record, RoiAlign& op)
{
    auto& [kind, size, samples, scale, halfPixel] = op;
    enumField(record, "function", kind);
    tuple(record, "size", {&size.y, &size.x});
    record.field("samples", samples);
    record.field("scale", scale);
    record.field("half_pixel", halfPixel);
}

void fields(Record& record, Gru& op)
{
    auto& [direction, functions, hidden, clip, resetAfterProduct, batchFirst] = op;
    enumField(record, "direction", direction);
    record.list("functions", functions, [](Record& entry, GateFunction& function) { fields(entry, function); });
    record.field("hidden", hidden);
    record.field("clip", clip);
    record.field("reset_after_product", resetAfterProduct);
    record.field("batch_first", batchFirst);
}

void fields(Record& record, NonMaxSuppression& op)
{
    auto& [centred] = op;
    record.field("centred", centred);
}

struct NamedOp
{
    std::string_view name;
    Op blank;
};

const auto& namedOps()
{
    static const NamedOp ops[] = {
        {"conv", Conv{}},
        {"conv_transpose", ConvTranspose{}},
        {"pool", Pool{}},
        {"lrn", Lrn{}},
        {"fully_connected", FullyConnected{}},
        {"mat_mul", MatMul{}},
        {"batch_norm", BatchNorm{}},
        {"normalize", Normalize{}},
        {"softmax", Softmax{}},
        {"unary", Unary{}},
        {"binary", Binary{}},
        {"select", Select{}},
        {"cast", Cast{}},
        {"reduce", Reduce{}},
        {"top_k", TopK{}},
        {"concat", Concat{}},
        {"split", Split{}},
        {"slice", Slice{}},
        {"pad", Pad{}},
        {"reshape", Reshape{}},
        {"flatten", Flatten{}},
        {"squeeze", Squeeze{}},
        {"unsqueeze", Unsqueeze{}},
        {"transpose", Transpose{}},
        {"expand", Expand{}},
        {"tile", Tile{}},
        {"gather", Gather{}},
        {"depth_to_space", DepthToSpace{}},
        {"space_to_depth", SpaceToDepth{}},
        {"resize", Resize{}},
        {"shape_of", ShapeOf{}},
        {"range", Range{}},
        {"yolo_head", YoloHead{}},
        {"lstm", Lstm{}},
        {"prior_box", PriorBox{}},
        {"detection_output", DetectionOutput{}},
        {"deform_conv", DeformConv{}},
        {"einsum", Einsum{}},
        {"attention", Attention{}},
        {"rotary_embedding", RotaryEmbedding{}},
        {"choose", Choose{}},
        {"quantize", Quantize{}},
        {"dequantize", Dequantize{}},
        {"dynamic_quantize", DynamicQuantize{}},
        {"product", Product{}},
        {"cum_sum", CumSum{}},
        {"gather_elements", GatherElements{}},
        {"gather_nd", GatherNd{}},
        {"scatter_elements", ScatterElements{}},
        {"scatter_nd", ScatterNd{}},
        {"fold_windows", FoldWindows{}},
        {"grid_sample", GridSample{}},
        {"affine_grid", AffineGrid{}},
        {"roi_align", RoiAlign{}},
        {"gru", Gru{}},
        {"non_zero", NonZero{}},
        {"non_max_suppression", NonMaxSuppression{}},
    };
    static_assert(std::size(ops) == std::variant_size_v<Op>, "every operation needs a name in a saved net");
    return ops;
}

} // namespace

void opFields(Record& record, Op& op)
{
    std::vector<std::string_view> names;
    size_t index = 0;
    for (const auto& [name, blank] : namedOps())
    {
        if (blank.index() == op.index())
            index = names.size();
        names.push_back(name);
    }
    record.choice("op", index, names);
    if (const Op& blank = namedOps()[index].blank; blank.index() != op.index())
        op = blank;
    std::visit([&](auto& settings) { fields(record, settings); }, op);
}

} // namespace cv::oclnet::importers::saved
