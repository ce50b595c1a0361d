// Every layout of a detector's outputs, as one kind of table with a row for each box.
#pragma once

#include <array>
#include <opencv2/core.hpp>

namespace cv::oclnet::tasks {

/// Where some columns of the table are in a tensor, in floats.
struct Columns
{
    int start = 0, pictureStep = 0, rowStep = 0, columnStep = 1;

    int index(int picture, int row, int column) const
    {
        return start + picture * pictureStep + row * rowStep + column * columnStep;
    }
};

/// What it takes to find the scores that pass. A kernel's argument.
struct Table
{
    int rows = 0, classes = 0;
    int rowsSharingScores = 1; ///< YOLO v1 has one set of class scores for the boxes of a cell
    int hasObjectness = 0;     ///< which multiplies the scores, and is in their tensor
    int hasClassColumn = 0;    ///< a row has one score, and its picture and class are in the two columns before that
    Columns boxes, scores, objectness;
};

/// What the four numbers of a box are.
enum class BoxForm
{
    CentreFractions,  ///< centre and size, as fractions of the input
    CentrePixels,     ///< the same in the input's pixels
    CornerFractions,  ///< left, top, right and bottom
    CellAndFractions, ///< the centre within its cell, and the size as a fraction of the input
    CellAndRoots,     ///< YOLO v1: the same with the size's square roots
    CellAndLogarithms ///< YOLOX: the centre within its cell, and the logarithms of the size in cells
};

/// The cells of one scale, row by row.
struct Grid
{
    Size cells;
    Size2f cellPixels;
};

struct Head
{
    int boxTensor = 0, scoreTensor = 0; ///< among the net's outputs
    Table table;
    BoxForm form = BoxForm::CentreFractions;
    std::vector<Grid> grids; ///< one after the other, for the forms that count from a cell
};

/// The box of a row in the pixels of the net's input.
Rect2f decodeBox(const Head& head, int row, const std::array<float, 4>& values, Size input);

} // namespace cv::oclnet::tasks
