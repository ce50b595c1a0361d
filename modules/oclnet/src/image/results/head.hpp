// Every layout of a detector's outputs, as one kind of table with a row for each box. tasks/candidates.cl takes these
// structs as they are.
#pragma once

namespace cv::oclnet::image {

/// Where some columns of the table are in a tensor, in elements.
struct Columns
{
    int tensor = -1; ///< among the net's outputs; -1 if the table has no such columns
    int areIntegers = 0;
    int start = 0, pictureStep = 0, rowStep = 0, columnStep = 1;

    bool exist() const { return tensor >= 0; }
    int index(int picture, int row, int column) const
    {
        return start + picture * pictureStep + row * rowStep + column * columnStep;
    }
};

/// What the four numbers of a box are.
enum class BoxForm
{
    CentrePixels,    ///< centre and size, in the input's pixels
    CentreFractions, ///< the same as fractions of the input
    CornerPixels,    ///< left, top, right and bottom
    CornerFractions,
    CellAndFractions,  ///< the centre within its cell, and the size as a fraction of the input
    CellAndRoots,      ///< the same with the size's square roots
    CellAndLogarithms, ///< the centre within its cell, and the logarithms of the size in cells
    CellAndDistances   ///< from the cell's corner to the left, top, right and bottom, in cells
};

enum class ScoreForm
{
    Probability,   ///< times the objectness, if there is one
    GeometricMean, ///< the square root of that product
    Logit,         ///< before a sigmoid
    Softmax        ///< before a softmax, over the classes and one more column for "no object"
};

/// What else a row holds.
enum class ExtraForm
{
    None,
    Points,        ///< x and y in pixels
    ScoredPoints,  ///< x, y and a score
    PointsInCells, ///< x and y from the cell's corner
    Angle,         ///< by which the box is turned about its centre, in radians
    MaskWeights    ///< one for each of the masks' prototypes
};

struct Head
{
    int rows = 0, classes = 1;
    BoxForm boxForm = BoxForm::CentrePixels;
    ScoreForm scoreForm = ScoreForm::Probability;
    ExtraForm extraForm = ExtraForm::None;
    int extraCount = 0; ///< of points or of weights

    Columns boxes, scores, objectness, extras;
    Columns classIds;   ///< if they exist, a row has one score, which is for this class; a row of no class is padding
    Columns pictureIds; ///< if they exist, the pictures of a batch share the table
    Columns rowCount;   ///< if it exists, the rows from this one on are padding

    // For the forms that count from a cell. The cells go row by row.
    int cellsAcross = 1, rowsInCell = 1;
    int cellsShareScores = 0; ///< the rows of a cell have one set of class scores
    float cellWidth = 0, cellHeight = 0;

    bool hasPoints() const
    {
        return extraForm == ExtraForm::Points || extraForm == ExtraForm::ScoredPoints ||
               extraForm == ExtraForm::PointsInCells;
    }
    /// In a candidate, each point has x, y and a score.
    int decodedExtras() const { return hasPoints() ? 3 * extraCount : extraCount; }
};

} // namespace cv::oclnet::image
