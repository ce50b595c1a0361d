// The sections that end a detector.
#include "base/error.hpp"
#include "graph/metadata.hpp"
#include "import/darknet/sections.hpp"

namespace cv::oclnet::importers::darknet {

using namespace graph;

namespace {

constexpr int boxValues = 4;

void checkChannels(const Result& x, int64_t anchors, int64_t classes)
{
    const int64_t needed = anchors * (boxValues + 1 + classes);
    if (x.channels() != needed)
        fail(anchors, " anchors and ", classes, " classes need ", needed, " channels, but the section before gives ",
             x.channels(), "; set its filters to match");
}

/// The sizes of the anchors that `mask` picks out of `count`; an empty mask picks all.
std::vector<float> readAnchors(Fields& fields, int count, const std::vector<int>& mask)
{
    const std::vector<float> all = fields.reals("anchors");
    if (fields.has("anchors") && all.size() / 2 < static_cast<size_t>(count))
        fields.reject("anchors", text("must have a width and a height for each of num=", count));
    std::vector<float> picked;
    for (size_t i = 0; i < (mask.empty() ? count : mask.size()); ++i)
    {
        const size_t anchor = mask.empty() ? i : mask[i];
        constexpr float defaultSize = 0.5f;
        picked.push_back(all.empty() ? defaultSize : all[2 * anchor]);
        picked.push_back(all.empty() ? defaultSize : all[2 * anchor + 1]);
    }
    return picked;
}

/// Darknet takes any other word for plain suppression.
void readSuppression(Context& context)
{
    constexpr float usualPower = 0.6f;
    const std::string kind = context.fields.word("nms_kind", "default");
    const float power = context.fields.real("beta_nms", usualPower);
    if (kind == "greedynms" || kind == "diounms")
        context.graph.metadata[metadata::nmsDistancePower] = kind == "diounms" ? power : usualPower;
}

constexpr Bounds anchorCount = {1, limits::anchors};

} // namespace

Result yolo(Context& context)
{
    Fields& fields = context.fields;
    fields.ignore("max jitter resize random ignore_thresh truth_thresh iou_thresh iou_thresh_kind iou_loss focal_loss "
                  "iou_normalizer obj_normalizer cls_normalizer delta_normalizer uc_normalizer max_delta show_details "
                  "counters_per_class label_smooth_eps objectness_smooth beta1 map embedding_layer "
                  "track_history_size sim_thresh dets_for_track dets_for_show track_ciou_norm");
    readSuppression(context);
    const Result x = context.asImage(context.input());
    const int count = fields.integer("num", anchorCount, 1);
    YoloHead head;
    head.anchors = readAnchors(fields, count, fields.integers("mask", {0, count - 1}));
    head.scaleXY = fields.real("scale_x_y", 1);
    head.activated = fields.flag("new_coords");
    checkChannels(x, static_cast<int64_t>(head.anchors.size() / 2), fields.integer("classes", notNegative, 20));
    return {context.nodes.add(head, {x.value}), x.shape, Result::Boxes};
}

Result region(Context& context)
{
    Fields& fields = context.fields;
    fields.ignore("max jitter resize random rescore thresh absolute bias_match focal_loss log sqrt map coord_scale "
                  "object_scale noobject_scale mask_scale class_scale");
    fields.requireOff("tree background classfix");
    fields.integer("coords", {boxValues, boxValues}, boxValues);
    const Result x = context.asImage(context.input());
    const int count = fields.integer("num", anchorCount, 1);
    checkChannels(x, count, fields.integer("classes", notNegative, 20));
    YoloHead head;
    head.anchors = readAnchors(fields, count, {});
    head.anchorsInCells = true;
    head.softmax = fields.flag("softmax");
    return {context.nodes.add(head, {x.value}), x.shape, Result::Boxes};
}

Result detection(Context& context)
{
    Fields& fields = context.fields;
    NodeWriter& nodes = context.nodes;
    fields.ignore("max jitter resize random rescore forced reorg coord_scale object_scale noobject_scale class_scale");
    const int side = fields.integer("side", {1, 1024}, 7);
    const int boxes = fields.integer("num", anchorCount, 1);
    const int classes = fields.integer("classes", positive, 1);
    if (fields.integer("coords", positive, 1) != boxValues)
        fields.reject("coords", "must be 4");

    const Result& x = context.input();
    const int cells = side * side, size = elementCount(x.shape);
    const int64_t needed = cells * (int64_t{classes} + boxes * (boxValues + 1));
    if (size != needed)
        fail("side, num and classes need ", needed, " values, but the section before gives ", size);

    ValueId y = x.form == Result::Flat ? x.value : nodes.add(Flatten{}, {x.value});
    if (fields.flag("softmax"))
    {
        const ValueId scores = nodes.reshape(nodes.slice(y, 1, 0, cells * classes), {0, cells, classes});
        const ValueId probabilities = nodes.add(Flatten{}, {nodes.add(Softmax{2}, {scores})});
        y = nodes.add(Concat{1}, {probabilities, nodes.slice(y, 1, cells * classes, size)});
    }
    auto& facts = context.graph.metadata;
    facts[metadata::yoloV1Side] = side;
    facts[metadata::yoloV1Boxes] = boxes;
    facts[metadata::yoloV1Classes] = classes;
    facts[metadata::yoloV1Sqrt] = fields.flag("sqrt");
    return {y, {1, size, 1, 1}, Result::Boxes};
}

} // namespace cv::oclnet::importers::darknet
