#include "tasks/detect/layouts/outputs.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::tasks {

NetOutputs::NetOutputs(const TaskNet& net, int pictures, Size input, std::vector<graph::Shape> shapes,
                       std::vector<bool> areIntegers, int labelCount)
    : net_(net), names_(net.access().plainOutputs()), origins_(net.graph()), pictures_(pictures), input_(input),
      shapes_(std::move(shapes)), areIntegers_(std::move(areIntegers)), labelCount_(labelCount)
{
}

bool NetOutputs::isNamed(int tensor, const char* part) const
{
    return toLowerCase(names_[tensor]).find(part) != std::string::npos;
}

std::vector<Matrix> NetOutputs::matrices() const
{
    std::vector<Matrix> found;
    for (int tensor = 0; tensor < static_cast<int>(shapes_.size()); ++tensor)
        if (const graph::Shape& shape = shapes_[tensor];
            shape.size() == 3 && shape[0] == pictures_ && !areIntegers_[tensor])
            found.push_back({tensor, shape[1], shape[2], false, shape[1] * shape[2], shape[2]});
    return found;
}

Matrix NetOutputs::flat(int tensor) const
{
    const int columns = shapes_[tensor].back(), count = graph::elementCount(shapes_[tensor]);
    return {tensor, columns == 0 ? 0 : count / columns, columns, areIntegers_[tensor], 0, columns};
}

Matrix NetOutputs::column(int tensor) const
{
    const int rows = graph::elementCount(shapes_[tensor]) / pictures_;
    return {tensor, rows, 1, areIntegers_[tensor], rows, 1};
}

std::vector<ColumnRun> NetOutputs::runsOf(const Matrix& matrix) const
{
    const auto isMixed = [&](graph::ValueId value) {
        return origins_.any(value, isSigmoid) && !origins_.all(value, isSigmoid);
    };
    // The rows of several scales may have been joined after their columns.
    const graph::Node* joint = origins_.concatenationOf(valueOf(matrix.tensor));
    while (joint && isMixed(joint->inputs.front()))
        joint = origins_.concatenationOf(joint->inputs.front());
    if (!joint)
        return {};

    std::vector<String> names;
    for (const graph::ValueId part : joint->inputs)
    {
        const auto named = std::find_if(graph().names.begin(), graph().names.end(),
                                        [&](const auto& entry) { return entry.second == part; });
        if (named == graph().names.end())
            return {};
        names.push_back(named->first);
    }
    const graph::Schedule schedule = net_.lower(input_, names);
    const int axis = std::get<graph::Concat>(joint->op).axis;
    std::vector<ColumnRun> runs;
    int total = 0;
    for (size_t part = 0; part < names.size(); ++part)
    {
        const graph::Shape& shape = schedule.shape(schedule.outputs[part]);
        const ColumnRun run{origins_.all(joint->inputs[part], isSigmoid),
                            shape.at(axis < 0 ? axis + shape.size() : axis)};
        if (runs.empty() || runs.back().fromSigmoid != run.fromSigmoid)
            runs.push_back({run.fromSigmoid});
        runs.back().width += run.width;
        total += run.width;
    }
    return total == matrix.columns ? runs : std::vector<ColumnRun>();
}

std::string NetOutputs::described() const
{
    std::string list;
    for (size_t index = 0; index < shapes_.size(); ++index)
        list += text(index ? ", \"" : "\"", names_[index], "\" ", graph::toString(shapes_[index]));
    return text(list, " for an input of ", input_.width, "x", input_.height);
}

void NetOutputs::misfit(const std::string& expected) const
{
    fail("the layout needs ", expected, ", and the model gives ", described());
}

Size cellsAt(Size input, int stride)
{
    return {blocksOf(input.width, stride), blocksOf(input.height, stride)};
}

std::vector<int> stridesFor(Size input, int rows, int anchors)
{
    const std::vector<int> customary[] = {{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}};
    for (const std::vector<int>& strides : customary)
    {
        int64_t boxes = 0;
        for (const int stride : strides)
            boxes += int64_t{anchors} * cellsAt(input, stride).area();
        if (boxes == rows)
            return strides;
    }
    return {};
}

void setGrid(Head& head, Size input, int stride, int rowsInCell)
{
    head.rows = cellsAt(input, stride).area() * rowsInCell;
    head.cellsAcross = cellsAt(input, stride).width;
    head.rowsInCell = rowsInCell;
    head.cellWidth = head.cellHeight = static_cast<float>(stride);
}

} // namespace cv::oclnet::tasks
