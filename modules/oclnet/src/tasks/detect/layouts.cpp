#include "tasks/detect/layouts.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "import/common/metadata.hpp"
#include "tasks/task_net.hpp"

#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet::tasks {
namespace {

using graph::Node;
using graph::Shape;
namespace metadata = importers::metadata;

constexpr int boxValues = 4, detectionOutputColumns = 7;

std::string describe(const NetOutputs& outputs)
{
    std::string list;
    for (size_t index = 0; index < outputs.shapes.size(); ++index)
        list += text(index ? ", \"" : "\"", outputs.graph.outputs[index].name, "\" ",
                     graph::toString(outputs.shapes[index]));
    return text(list, " for an input of ", outputs.input.width, "x", outputs.input.height);
}

[[noreturn]] void misfit(const NetOutputs& outputs, const std::string& expected)
{
    fail("the layout needs ", expected, ", and the model gives ", describe(outputs));
}

std::vector<const Node*> originsOf(const NetOutputs& outputs, int index)
{
    return tasks::originsOf(outputs.graph, outputs.graph.outputs[index].value);
}

template <class Predicate>
bool comesFrom(const NetOutputs& outputs, int index, const Predicate& predicate)
{
    const std::vector<const Node*> origins = originsOf(outputs, index);
    return std::any_of(origins.begin(), origins.end(), predicate);
}

template <class Op>
bool is(const Node* node)
{
    return std::holds_alternative<Op>(node->op);
}

bool isProduct(const Node* node)
{
    const auto* binary = std::get_if<graph::Binary>(&node->op);
    return binary && binary->kind == graph::BinaryKind::Mul;
}

/// The outputs that hold a matrix for each picture.
std::vector<int> matricesOf(const NetOutputs& outputs)
{
    std::vector<int> indices;
    for (size_t index = 0; index < outputs.shapes.size(); ++index)
        if (outputs.shapes[index].size() == 3 && outputs.shapes[index][0] == outputs.pictures)
            indices.push_back(static_cast<int>(index));
    return indices;
}

/// The scales of a YOLO that has `rows` boxes with `anchors` in a cell; none if no customary strides give that many.
std::vector<Grid> gridsFor(Size input, int rows, int anchors)
{
    const std::vector<int> customary[] = {{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}};
    for (const std::vector<int>& strides : customary)
    {
        std::vector<Grid> grids;
        int64_t boxes = 0;
        for (const int stride : strides)
        {
            grids.push_back({{blocksOf(input.width, stride), blocksOf(input.height, stride)}, Size(stride, stride)});
            boxes += int64_t{anchors} * grids.back().cells.area();
        }
        if (boxes == rows)
            return grids;
    }
    return {};
}

bool coversGrids(Size input, int rows, int anchors = 1)
{
    return !gridsFor(input, rows, anchors).empty();
}

/// A head whose rows are a box, maybe an objectness, and from `firstClass` on the scores.
Head plainHead(const NetOutputs& outputs, int index, BoxForm form, int firstClass, bool transposed = false)
{
    const Shape& shape = outputs.shapes[index];
    const int rows = shape[transposed ? 2 : 1], columns = shape[transposed ? 1 : 2];
    if (columns <= firstClass)
        misfit(outputs, "a score for at least one class");
    const auto from = [&](int column) {
        const int columnStep = transposed ? rows : 1;
        return Columns{column * columnStep, rows * columns, transposed ? 1 : columns, columnStep};
    };
    Head head{index, index, {rows, columns - firstClass}, form};
    head.table.boxes = from(0);
    head.table.objectness = from(boxValues);
    head.table.scores = from(firstClass);
    return head;
}

std::vector<Head> darknetHeads(const NetOutputs& outputs)
{
    std::vector<Head> heads;
    for (const int index : matricesOf(outputs)) // their scores hold the objectness already
        heads.push_back(plainHead(outputs, index, BoxForm::CentreFractions, boxValues + 1));
    if (heads.empty())
        misfit(outputs, "outputs of boxes x (5 + classes)");
    return heads;
}

Head yoloV1Head(const NetOutputs& outputs)
{
    const auto stated = [&](const char* key, double fallback) -> int {
        const auto found = outputs.graph.metadata.find(key);
        return saturate_cast<short>(found == outputs.graph.metadata.end() ? fallback : found->second);
    };
    const int index = static_cast<int>(outputs.shapes.size()) - 1;
    const int length = graph::elementCount(outputs.shapes[index]) / outputs.pictures;
    const int side = stated(metadata::yoloV1Side, 7), boxes = stated(metadata::yoloV1Boxes, 2), cells = side * side;
    const int classes = side > 0 && length % cells == 0 ? length / cells - boxes * (boxValues + 1) : 0;
    if (classes < 1 || boxes < 1 || outputs.shapes[index][0] != outputs.pictures)
        misfit(outputs, text(side, " x ", side, " x (classes + ", boxes, " x 5) values"));

    const BoxForm form = stated(metadata::yoloV1Sqrt, 1) ? BoxForm::CellAndRoots : BoxForm::CellAndFractions;
    const Grid grid{{side, side}, Size2f(outputs.input) / static_cast<float>(side)};
    Head head{index, index, {cells * boxes, classes}, form, {grid}};
    head.table.rowsSharingScores = boxes;
    head.table.hasObjectness = 1;
    head.table.scores = {0, length, classes};
    head.table.objectness = {cells * classes, length, 1};
    head.table.boxes = {cells * (classes + boxes), length, boxValues};
    return head;
}

Head exportedYoloHead(const NetOutputs& outputs, int layout)
{
    const std::vector<int> matrices = matricesOf(outputs);
    if (matrices.size() != 1)
        misfit(outputs, "one output of three axes");
    const int index = matrices.front();
    const Shape& shape = outputs.shapes[index];
    if (layout == LAYOUT_YOLO_V8)
    {
        const bool rowForEachBox = coversGrids(outputs.input, shape[1]) && !coversGrids(outputs.input, shape[2]);
        return plainHead(outputs, index, BoxForm::CentrePixels, boxValues, !rowForEachBox);
    }
    Head head = plainHead(outputs, index, BoxForm::CentrePixels, boxValues + 1);
    head.table.hasObjectness = 1;
    if (layout == LAYOUT_YOLOX)
    {
        head.form = BoxForm::CellAndLogarithms;
        head.grids = gridsFor(outputs.input, shape[1], 1);
        if (head.grids.empty())
            misfit(outputs, "a box for each cell at strides such as 8, 16 and 32");
    }
    return head;
}

std::optional<Head> ssdHead(const NetOutputs& outputs)
{
    const std::vector<int> matrices = matricesOf(outputs);
    if (matrices.size() != 2)
        return std::nullopt;
    // With three classes, the shapes do not tell the two apart.
    const auto boxLikeness = [&](int index) {
        const std::string name = toLowerCase(outputs.graph.outputs[index].name);
        return std::tuple(outputs.shapes[index][2] == boxValues, !comesFrom(outputs, index, is<graph::Softmax>),
                          name.find("box") != std::string::npos || name.find("loc") != std::string::npos);
    };
    const bool boxesFirst = boxLikeness(matrices[0]) > boxLikeness(matrices[1]);
    Head head{matrices[!boxesFirst], matrices[boxesFirst], {}, BoxForm::CornerFractions};
    const Shape &boxes = outputs.shapes[head.boxTensor], &scores = outputs.shapes[head.scoreTensor];
    if (boxes[2] != boxValues || boxes[1] != scores[1] || scores[2] < 2)
        return std::nullopt;
    head.table = {scores[1], scores[2] - 1};
    head.table.boxes = {0, boxes[1] * boxValues, boxValues};
    head.table.scores = {1, scores[1] * scores[2], scores[2]};
    return head;
}

std::optional<Head> detectionOutputHead(const NetOutputs& outputs)
{
    const auto found = std::find_if(outputs.shapes.begin(), outputs.shapes.end(), [](const Shape& shape) {
        return shape.size() == 4 && shape[0] == 1 && shape[1] == 1 && shape[3] == detectionOutputColumns;
    });
    if (found == outputs.shapes.end())
        return std::nullopt;
    const int index = static_cast<int>(found - outputs.shapes.begin());
    Head head{index, index, {(*found)[2], 1}, BoxForm::CornerFractions};
    head.table.hasClassColumn = 1;
    head.table.scores = {2, 0, detectionOutputColumns};
    head.table.boxes = {3, 0, detectionOutputColumns};
    return head;
}

/// DETR and its kin have the same shapes with centres from a sigmoid, and an SSD may be exported without its decoding.
bool isDecodedSsd(const NetOutputs& outputs)
{
    const auto isRaw = [](const Node* node) {
        return is<graph::Conv>(node) || is<graph::MatMul>(node) || isSigmoid(node);
    };
    const std::optional<Head> head = outputs.shapes.size() == 2 ? ssdHead(outputs) : std::nullopt;
    return head && !comesFrom(outputs, head->boxTensor, isRaw) && !comesFrom(outputs, head->scoreTensor, isRaw);
}

int tellExportedYolo(const NetOutputs& outputs)
{
    // YOLOv5 may give its raw heads too, with five axes. Anything else beside the boxes is masks or the like.
    const std::vector<int> matrices = matricesOf(outputs);
    const auto isRawHead = [](const Shape& shape) { return shape.size() == 5; };
    const size_t rawHeads = std::count_if(outputs.shapes.begin(), outputs.shapes.end(), isRawHead);
    if (matrices.size() != 1 || rawHeads + 1 != outputs.shapes.size())
        return LAYOUT_AUTO;
    const int index = matrices.front();
    const Shape& shape = outputs.shapes[index];
    constexpr int anchorsOfV5 = 3;
    const bool likeV8 = coversGrids(outputs.input, shape[2]),
               likeV5 = coversGrids(outputs.input, shape[1], anchorsOfV5);
    const bool likeYolox = coversGrids(outputs.input, shape[1]);
    if (likeV8 + likeV5 + likeYolox != 1)
        return LAYOUT_AUTO;
    // Boxes that were multiplied by their strides are in pixels, with an objectness after them or without.
    if (likeYolox)
        return comesFrom(outputs, index, isProduct) ? LAYOUT_AUTO : LAYOUT_YOLOX;
    if (likeV5)
        return LAYOUT_YOLO_V5;
    // Poses and turned boxes append more columns to the classes, which come from a sigmoid.
    const bool appended = comesFrom(outputs, index, isSigmoid) && !isSigmoid(originsOf(outputs, index).back());
    return appended ? LAYOUT_AUTO : LAYOUT_YOLO_V8;
}

} // namespace

int tellLayout(const NetOutputs& outputs)
{
    for (const int index : matricesOf(outputs))
        if (comesFrom(outputs, index, is<graph::YoloHead>))
            return LAYOUT_DARKNET;
    constexpr int pascalVocGrid = 7 * 7 * (20 + 2 * 5);
    if (outputs.graph.metadata.count(metadata::yoloV1Side) ||
        outputs.shapes == std::vector<Shape>{{outputs.pictures, pascalVocGrid}})
        return LAYOUT_YOLO_V1;
    if (detectionOutputHead(outputs))
        return LAYOUT_DETECTION_OUTPUT;
    if (isDecodedSsd(outputs))
        return LAYOUT_SSD;
    if (const int layout = tellExportedYolo(outputs); layout != LAYOUT_AUTO)
        return layout;
    fail("cannot tell a detector's layout from ", describe(outputs),
         "; if it is a detector, name its layout: darknet, yolov1, yolov5, yolov8, yolox, ssd or detection-output");
}

Heads headsOf(const NetOutputs& outputs, int layout)
{
    const auto only = [&](const std::optional<Head>& head, const char* expected) {
        if (!head)
            misfit(outputs, expected);
        return std::vector{*head};
    };
    Heads heads;
    switch (layout)
    {
    case LAYOUT_DARKNET: heads.list = darknetHeads(outputs); break;
    case LAYOUT_YOLO_V1: heads.list = {yoloV1Head(outputs)}; break;
    case LAYOUT_SSD: heads.list = only(ssdHead(outputs), "outputs of boxes x (1 + classes) and boxes x 4"); break;
    case LAYOUT_DETECTION_OUTPUT: heads.list = only(detectionOutputHead(outputs), "1 x 1 x rows x 7 values"); break;
    default: heads.list = {exportedYoloHead(outputs, layout)};
    }

    const Head& first = heads.list.front();
    heads.classes = first.table.hasClassColumn ? 0 : first.table.classes;
    for (const Node* node : originsOf(outputs, first.scoreTensor))
        if (const auto* op = std::get_if<graph::DetectionOutput>(&node->op))
        {
            heads.classes = op->classes;
            heads.firstIsBackground = op->background == 0;
        }
    return heads;
}

} // namespace cv::oclnet::tasks
