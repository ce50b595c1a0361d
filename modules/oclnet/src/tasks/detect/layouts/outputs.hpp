// What the layouts read: the outputs of a detector, and where in its graph they come from.
#pragma once

#include "image/results/head.hpp"
#include "tasks/base/input_settings.hpp"
#include "tasks/base/origins.hpp"

namespace cv::oclnet::tasks {

using image::BoxForm;
using image::Columns;
using image::ExtraForm;
using image::Head;
using image::ScoreForm;

constexpr int boxValues = 4;

/// An output as a table for each picture.
struct Matrix
{
    int tensor = 0, rows = 0, columns = 0;
    bool areIntegers = false;
    int pictureStep = 0, rowStep = 0, columnStep = 1;

    Columns from(int column, int row = 0) const
    {
        return {tensor, areIntegers, column * columnStep + row * rowStep, pictureStep, rowStep, columnStep};
    }
    Matrix transposed() const { return {tensor, columns, rows, areIntegers, pictureStep, columnStep, rowStep}; }
};

/// Neighbouring columns that all come from a sigmoid, or do not all.
struct ColumnRun
{
    bool fromSigmoid = false;
    int width = 0;
};

class NetOutputs
{
public:
    /// `labelCount` is of the names that the classes have, or 0.
    NetOutputs(const TaskNet& net, int pictures, Size input, std::vector<graph::Shape> shapes,
               std::vector<bool> areIntegers, int labelCount);

    const graph::Graph& graph() const { return net_.graph(); }
    const Origins& origins() const { return origins_; }
    int pictures() const { return pictures_; }
    Size input() const { return input_; }
    int labelCount() const { return labelCount_; }
    const std::vector<graph::Shape>& shapes() const { return shapes_; }
    const String& nameOf(int tensor) const { return names_[tensor]; }
    graph::ValueId valueOf(int tensor) const { return graph().names.at(names_[tensor]); }
    /// Whether the output's name has this in it, in any case.
    bool isNamed(int tensor, const char* part) const;

    /// The outputs of floats with three axes, of which the first is the batch.
    std::vector<Matrix> matrices() const;
    /// Any output as rows of its last axis, and with no batch axis; or with one, as a single column.
    Matrix flat(int tensor) const;
    Matrix column(int tensor) const;

    template <class Predicate>
    bool comesFrom(const Matrix& matrix, const Predicate& predicate) const
    {
        return origins_.any(valueOf(matrix.tensor), predicate);
    }
    /// Whether the last of its columns do.
    template <class Predicate>
    bool endsWith(const Matrix& matrix, const Predicate& predicate) const
    {
        const std::vector<const graph::Node*> nodes = origins_.of(valueOf(matrix.tensor));
        return !nodes.empty() && predicate(nodes.back());
    }
    /// The parts that the columns were joined from. None if the graph does not tell.
    std::vector<ColumnRun> runsOf(const Matrix& matrix) const;

    /// Such as `"boxes" 1x300x4 for an input of 640x640`.
    std::string described() const;
    [[noreturn]] void misfit(const std::string& expected) const;

private:
    const TaskNet& net_;
    std::vector<String> names_;
    Origins origins_;
    int pictures_;
    Size input_;
    std::vector<graph::Shape> shapes_;
    std::vector<bool> areIntegers_;
    int labelCount_;
};

/// The strides at which a YOLO with `anchors` in a cell has `rows` boxes; none if no customary ones give that many.
std::vector<int> stridesFor(Size input, int rows, int anchors = 1);
Size cellsAt(Size input, int stride);
/// For the forms that count from a cell.
void setGrid(Head& head, Size input, int stride, int rowsInCell = 1);

} // namespace cv::oclnet::tasks
