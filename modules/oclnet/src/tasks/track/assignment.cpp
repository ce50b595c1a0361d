// The Hungarian method by shortest augmenting paths, on a sparse table. Each row has a column of its own that stands
// for staying alone, so a search ends among the few rows that compete with it.
#include "tasks/track/assignment.hpp"

#include <limits>
#include <queue>

namespace cv::oclnet::tasks {
namespace {

constexpr double unreached = std::numeric_limits<double>::infinity();

class Assignment
{
public:
    Assignment(int rows, int columns, const std::vector<Offer>& offers)
        : offers_(rows), columns_(columns + rows), columnOf_(rows, -1), gainOf_(rows)
    {
        for (const Offer& offer : offers)
            offers_[offer.row].push_back(offer);
        for (int row = 0; row < rows; ++row)
            offers_[row].push_back({row, columns + row, 0});
    }

    void place(int newcomer)
    {
        const int end = cheapestPathFrom(newcomer);
        const double length = columns_[end].distance;
        for (int column = end; column >= 0;)
        {
            const Offer& offer = *columns_[column].reachedBy;
            const int left = columnOf_[offer.row];
            columns_[column].row = offer.row;
            columnOf_[offer.row] = column;
            gainOf_[offer.row] = offer.gain;
            column = left;
        }
        for (const int index : reached_)
        {
            Column& column = columns_[index];
            column.price += column.isSettled ? length - column.distance : 0;
            column.distance = unreached;
            column.isSettled = false;
        }
        reached_.clear();
    }

    const std::vector<int>& columnOfEachRow() const { return columnOf_; }

private:
    struct Column
    {
        int row = -1;
        double price = 0; ///< at these prices, no row would rather have another column than its own
        double distance = unreached;
        const Offer* reachedBy = nullptr;
        bool isSettled = false;
    };

    /// Dijkstra's search, to a column that is free.
    int cheapestPathFrom(int newcomer)
    {
        using Reached = std::pair<double, int>;
        std::priority_queue<Reached, std::vector<Reached>, std::greater<>> steps;
        const auto leave = [&](int row, double distance) {
            for (const Offer& offer : offers_[row])
            {
                Column& column = columns_[offer.column];
                const double further = distance + column.price - offer.gain;
                if (column.isSettled || further >= column.distance)
                    continue;
                reached_.push_back(offer.column);
                column.distance = further;
                column.reachedBy = &offer;
                steps.emplace(further, offer.column);
            }
        };
        for (leave(newcomer, 0);;)
        {
            const int index = steps.top().second;
            steps.pop();
            Column& column = columns_[index];
            if (column.isSettled)
                continue;
            column.isSettled = true;
            if (column.row < 0)
                return index;
            leave(column.row, column.distance + gainOf_[column.row] - column.price);
        }
    }

    std::vector<std::vector<Offer>> offers_; ///< of each row
    std::vector<Column> columns_;
    std::vector<int> columnOf_, reached_;
    std::vector<double> gainOf_;
};

} // namespace

std::vector<int> assign(int rows, int columns, const std::vector<Offer>& offers)
{
    Assignment assignment(rows, columns, offers);
    for (int row = 0; row < rows; ++row)
        assignment.place(row);
    std::vector<int> result = assignment.columnOfEachRow();
    for (int& column : result)
        column = column < columns ? column : -1;
    return result;
}

} // namespace cv::oclnet::tasks
