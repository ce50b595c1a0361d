#include "tasks/detect/head.hpp"

namespace cv::oclnet::tasks {
namespace {

Point2f times(Point2f point, Size2f unit)
{
    return {point.x * unit.width, point.y * unit.height};
}

Rect2f around(Point2f centre, Point2f size)
{
    return {centre - size / 2, Size2f(size)};
}

struct Cell
{
    Point2f position; ///< in cells
    Size2f pixels;
};

Cell cellOf(const Head& head, int row)
{
    int index = row / head.table.rowsSharingScores;
    auto grid = head.grids.begin();
    for (; index >= grid->cells.area(); ++grid)
        index -= grid->cells.area();
    return {Point(index % grid->cells.width, index / grid->cells.width), grid->cellPixels};
}

} // namespace

Rect2f decodeBox(const Head& head, int row, const std::array<float, 4>& values, Size input)
{
    const Point2f first(values[0], values[1]), second(values[2], values[3]);
    const Cell cell = head.grids.empty() ? Cell() : cellOf(head, row);
    const Point2f inCell = times(cell.position + first, cell.pixels);
    switch (head.form)
    {
    case BoxForm::CentreFractions: return around(times(first, input), times(second, input));
    case BoxForm::CentrePixels: return around(first, second);
    case BoxForm::CornerFractions: return {times(first, input), Size2f(times(second - first, input))};
    case BoxForm::CellAndFractions: return around(inCell, times(second, input));
    case BoxForm::CellAndRoots: return around(inCell, times(times(second, Size2f(second)), input));
    case BoxForm::CellAndLogarithms:
        return around(inCell, times({std::exp(second.x), std::exp(second.y)}, cell.pixels));
    }
    return {};
}

} // namespace cv::oclnet::tasks
