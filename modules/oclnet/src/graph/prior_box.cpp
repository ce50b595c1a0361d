// PriorBox: the boxes that an SSD's offsets start from.
#include "graph/ssd.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

namespace {

constexpr int boxValues = 4;

/// The width and height of each box of a cell, in pixels.
std::vector<std::pair<double, double>> boxSizes(const PriorBox& op)
{
    std::vector<std::pair<double, double>> sizes;
    for (size_t index = 0; index < op.minSizes.size(); ++index)
    {
        const double side = op.minSizes[index];
        sizes.emplace_back(side, side);
        if (!op.maxSizes.empty())
            sizes.emplace_back(std::sqrt(side * op.maxSizes[index]), std::sqrt(side * op.maxSizes[index]));
        for (const double ratio : op.aspectRatios)
            sizes.emplace_back(side * std::sqrt(ratio), side / std::sqrt(ratio));
    }
    return sizes;
}

} // namespace

Shape outputShape(const PriorBox& op, const Shape& map, const Shape& picture)
{
    if (map.size() != 4 || picture.size() != 4 || elementCount(map) == 0 || elementCount(picture) == 0)
        fail("needs two NCHW inputs, not ", toString(map), " and ", toString(picture));
    if (op.minSizes.empty() || (!op.maxSizes.empty() && op.maxSizes.size() != op.minSizes.size()))
        fail("needs a min size or more, and a max size for each or for none");
    if (op.variances.size() != 1 && op.variances.size() != boxValues)
        fail("needs one variance or four, not ", op.variances.size());
    for (const auto* values : {&op.minSizes, &op.maxSizes, &op.aspectRatios, &op.variances})
        if (!std::all_of(values->begin(), values->end(), [](float value) { return value > 0; }))
            fail("sizes, aspect ratios and variances must be positive");
    if (op.pictureHeight < 0 || op.pictureWidth < 0 || op.stepY < 0 || op.stepX < 0)
        fail("the picture's size and the steps must not be negative");

    const int sizes = static_cast<int>(op.minSizes.size());
    const int shapes = static_cast<int>(op.aspectRatios.size()) + (op.maxSizes.empty() ? 1 : 2);
    return {1, 2, elementCount({2, map[2], map[3], sizes, shapes, boxValues}) / 2};
}

Tensor priorBoxes(const PriorBox& op, const Shape& map, const Shape& picture)
{
    const Shape shape = outputShape(op, map, picture);
    const double height = op.pictureHeight > 0 ? op.pictureHeight : picture[2];
    const double width = op.pictureWidth > 0 ? op.pictureWidth : picture[3];
    const double stepY = op.stepY > 0 ? op.stepY : height / map[2], stepX = op.stepX > 0 ? op.stepX : width / map[3];
    const auto sizes = boxSizes(op);

    std::vector<float> values;
    values.reserve(elementCount(shape));
    for (int cell = 0; cell < map[2] * map[3]; ++cell)
    {
        const int row = cell / map[3], column = cell % map[3];
        const double y = (row + double{op.offset}) * stepY, x = (column + double{op.offset}) * stepX;
        for (const auto& [w, h] : sizes)
            for (const double edge :
                 {(x - w / 2) / width, (y - h / 2) / height, (x + w / 2) / width, (y + h / 2) / height})
                values.push_back(static_cast<float>(op.clip ? std::clamp(edge, 0., 1.) : edge));
    }
    for (int index = 0; index < shape[2]; ++index)
        values.push_back(op.variances[index % op.variances.size()]);
    return Tensor::ofFloats(shape, std::move(values));
}

} // namespace cv::oclnet::graph
