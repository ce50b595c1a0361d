// Labels in rows: the tables that spreadsheets and pandas save, and lines such as "0: person" and "0 person".
#include "base/error.hpp"
#include "tasks/labels/labels.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <set>

namespace cv::oclnet::tasks {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr size_t none = std::string_view::npos, mostColumns = 64;

// What a heading calls the two columns, the likeliest first, in lower case and with letters alone.
const Words numberTitles = {"classid", "classindex", "labelid", "categoryid", "id",    "index",
                            "idx",     "number",     "no",      "nr",         "class", "label"};
const Words nameTitles = {"displayname", "classname", "labelname", "categoryname", "name",
                          "names",       "label",     "class",     "category"};

struct Row
{
    Line line;
    std::vector<std::string> cells;

    std::string_view cell(size_t column) const { return column < cells.size() ? cells[column] : std::string_view(); }

    /// A spreadsheet may write 7 as 7.0.
    std::optional<int> number(size_t column) const
    {
        const std::string_view word = cell(column);
        const size_t point = word.find('.');
        return point == none || word.find_first_not_of('0', point + 1) == none ? parseInteger(word.substr(0, point))
                                                                               : std::nullopt;
    }

    int numberCount() const
    {
        int count = 0;
        for (size_t column = 0; column < cells.size(); ++column)
            count += number(column).has_value();
        return count;
    }
};

using Rows = std::vector<Row>;

class Table
{
public:
    /// The rows before the first with a number are the heading, and the last of them has the columns' titles.
    explicit Table(Rows rows) : body_(std::move(rows))
    {
        if (body_.empty())
            return;
        auto start = std::find_if(body_.begin(), body_.end(), [](const Row& row) { return row.numberCount() > 0; });
        // pandas writes ",0,1" over columns that have no titles.
        if (start == body_.end() || (body_[0].cell(0).empty() && body_.back().number(0)))
            start = body_.begin() + 1;
        if (start - body_.begin() > body_.end() - start)
            return;
        if (start != body_.begin())
            heading_ = *std::prev(start);
        body_.erase(body_.begin(), start);
        for (const Row& row : body_)
            width_ = std::max(width_, row.cells.size());
        // A first column that numbers the rows may have no title, or one of white space.
        if (heading_.cells.size() + 1 == width_ && body_[0].number(0) && body_[0].numberCount() > 1)
            heading_.cells.emplace(heading_.cells.begin());
    }

    /// None if it has no column of names.
    std::optional<Labels> labels() const
    {
        if (width_ < 2)
            return std::nullopt;
        const size_t numbers = numberColumn();
        const size_t names = numbers != none ? nameColumn(numbers) : titled(nameTitles, false);
        if (names == none || (numbers == none && heading_.cells.size() < 2))
            return std::nullopt;

        Labels labels;
        for (const Row& row : body_)
        {
            const std::optional<int> classId = numbers != none ? row.number(numbers) : static_cast<int>(labels.size());
            if (!classId || names >= row.cells.size())
                refuseRow(row);
            if (row.cell(names).find_first_of("\r\n") != none)
                fail("line ", row.line.number, ": the name ", quote(row.cell(names)), " has a line break");
            withPlace(text("line ", row.line.number),
                      [&] { setLabel(labels, *classId, firstSynonym(row.cell(names))); });
        }
        // What stands above class 1 may be a class 0 that has lost its number.
        if (labels.front().empty() && !heading_.cells.empty() && titled(numberTitles, true) == none &&
            titled(nameTitles, false) == none)
            refuseRow(heading_);
        return labels;
    }

private:
    [[noreturn]] static void refuseRow(const Row& row)
    {
        fail("line ", row.line.number, ": expected a number and a name, as on the other lines, not ",
             quote(row.line.text));
    }

    template <class Test>
    bool mostRows(const Test& test) const
    {
        return 2 * static_cast<size_t>(std::count_if(body_.begin(), body_.end(), test)) > body_.size();
    }

    bool isNumeric(size_t column) const
    {
        return mostRows([&](const Row& row) { return row.number(column).has_value(); });
    }

    /// Whether it has each number from 0, or from 1, once.
    bool counts(size_t column) const
    {
        std::set<int> seen;
        for (const Row& row : body_)
            if (const std::optional<int> number = row.number(column); !number || !seen.insert(*number).second)
                return false;
        return seen.size() > 1 && (*seen.begin() == 0 || *seen.begin() == 1) &&
               static_cast<size_t>(*seen.rbegin() - *seen.begin()) + 1 == seen.size();
    }

    size_t titled(const Words& titles, bool wantsNumbers) const
    {
        for (const std::string_view title : titles)
            for (size_t column = 0; column < width_; ++column)
            {
                std::string word = toLowerCase(std::string(heading_.cell(column)));
                word.erase(std::remove_if(word.begin(), word.end(), [](char c) { return c < 'a' || c > 'z'; }),
                           word.end());
                if (word == title && isNumeric(column) == wantsNumbers)
                    return column;
            }
        return none;
    }

    /// Beyond the first column, only a title or numbers that count tell a table from names such as "Paris,75".
    size_t numberColumn() const
    {
        if (const size_t column = titled(numberTitles, true); column != none)
            return column;
        size_t found = isNumeric(0) ? 0 : none;
        for (size_t column = 1; column < width_; ++column)
        {
            const auto agrees = [&](const Row& row) {
                return *row.number(column) - *body_[0].number(column) ==
                       int64_t{row.number(found).value_or(0)} - body_[0].number(found).value_or(0);
            };
            if (!counts(column))
                continue;
            if (found == none)
                found = column;
            else if (!std::all_of(body_.begin(), body_.end(), agrees))
                fail("columns ", found + 1, " and ", column + 1,
                     " could both number the classes; add a heading that calls one of them \"id\"");
        }
        return found;
    }

    size_t nameColumn(size_t numbers) const
    {
        if (const size_t column = titled(nameTitles, false); column != none && !isCatalogueKey(body_[0].cell(column)))
            return column;
        std::vector<size_t> texts;
        for (size_t column = 0; column < width_; ++column)
            if (column != numbers && !isNumeric(column) && !isCatalogueKey(body_[0].cell(column)) &&
                mostRows([&](const Row& row) { return !row.cell(column).empty(); }))
                texts.push_back(column);
        if (texts.size() > 1 && !heading_.cell(texts[0]).empty() && !heading_.cell(texts[1]).empty() &&
            !heading_.number(texts[0]))
            fail("line ", heading_.line.number, ": the names could be under ", quote(heading_.cell(texts[0])), " or ",
                 quote(heading_.cell(texts[1])), "; call their column \"name\"");
        if (!texts.empty())
            return texts[0];
        // The classes of a model that reads digits have numbers for names.
        const size_t other = numbers + 1 == width_ ? 0 : width_ - 1;
        return counts(numbers) && isNumeric(other) ? other : none;
    }

    Row heading_;
    Rows body_;
    size_t width_ = 0; ///< 0 if it is mostly heading
};

/// What is between the quotes that the text starts with, where two stand for one, and how long that is with them.
std::pair<std::string, size_t> quotedStart(std::string_view text)
{
    std::string content;
    for (size_t at = 1; at < text.size() && (text[0] == '"' || text[0] == '\''); content += text[at++])
        if (text[at] == text[0] && (++at == text.size() || text[at] != text[0]))
            return {content, at};
    return {};
}

/// A spreadsheet keeps a cell's line breaks, between quotes. Moves `line` on to the one in which its row ends.
std::string_view rowFrom(std::vector<Line>::const_iterator& line, const std::vector<Line>& lines, char separator)
{
    const std::string_view first = line->text;
    const std::string_view rest(first.data(), lines.back().text.data() + lines.back().text.size() - first.data());
    size_t end = first.size();
    for (size_t at = first.find(separator); at < end; at = rest.substr(0, end).find(separator, at + 1))
    {
        const size_t length = startsWith(rest.substr(at + 1), "\"") ? quotedStart(rest.substr(at + 1)).second : 0;
        const std::string_view after = rest.substr(at + 1 + length, 1);
        if (length > 0 && (after.empty() || after[0] == separator || after[0] == '\r' || after[0] == '\n'))
            at += length;
        for (; at >= end && &*line != &lines.back(); end = line->text.data() + line->text.size() - first.data())
            ++line;
    }
    return rest.substr(0, end);
}

Rows rowsOf(const std::vector<Line>& lines, char separator)
{
    Rows rows;
    for (auto line = lines.begin(); line != lines.end(); ++line)
    {
        const Line row{line->number, rowFrom(line, lines, separator)};
        // A spreadsheet saves an empty row as its separators, and Markdown has a rule below the titles.
        if (row.text.find_first_not_of(",;|:-\" \t") != none)
            rows.push_back({row, cellsOf(row.text, separator)});
    }
    return rows;
}

bool startsWithDigit(std::string_view text)
{
    return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

/// Each line in two, at the first `mark` or, with `atTheEnd`, the last. In "16:9" a colon is part of the name.
Rows pairsOf(const std::vector<Line>& lines, std::string_view mark, bool atTheEnd)
{
    Rows rows;
    for (const Line& line : lines)
    {
        const size_t at = atTheEnd ? line.text.rfind(mark) : line.text.find(mark);
        if (at == none || (mark == ":" && startsWithDigit(line.text.substr(at + 1))))
            rows.push_back({line, {std::string(line.text)}});
        else
            rows.push_back({line,
                            {cellsOf(line.text.substr(0, at), ',').front(),
                             cellsOf(line.text.substr(at + mark.size()), ',').front()}});
    }
    return rows;
}

/// Names have spaces too. "0 to 2", "20 km/h" and "Stage 1" differ from numbered lines in that they name ranges, repeat
/// their words, or do not count from the start.
bool areNumbered(const Rows& rows, size_t numbers)
{
    std::set<int> classes;
    std::set<std::string_view> names;
    for (const Row& row : rows)
    {
        const std::string_view name = row.cell(1 - numbers);
        const std::optional<int> number = row.number(numbers);
        for (const std::string_view link : {"to ", "or ", "and ", "-", "\xe2\x80\x93", ".."})
            if (startsWith(name, link) && startsWithDigit(trimmed(name.substr(link.size()))))
                return false;
        if (number && !name.empty())
        {
            classes.insert(*number);
            names.insert(name);
        }
    }
    if (classes.empty() || 4 * names.size() < 3 * classes.size())
        return false;
    const bool countsFromOne = *classes.begin() == 1 && static_cast<size_t>(*classes.rbegin()) == classes.size();
    const auto hasFraction = [&](const Row& row) { return !row.number(numbers) && parseReal(row.cell(numbers)); };
    return (*classes.begin() == 0 || (countsFromOne && classes.size() > 2)) &&
           std::none_of(rows.begin(), rows.end(), hasFraction);
}

} // namespace

std::vector<std::string> cellsOf(std::string_view line, char separator)
{
    std::vector<std::string> cells;
    for (size_t end = 0; end != none && cells.size() < mostColumns; line.remove_prefix(end == none ? 0 : end + 1))
    {
        line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
        // A quote counts only around a whole cell.
        const auto [content, length] = quotedStart(line);
        end = line.find(separator, length);
        const bool isQuoted = length > 0 && trimmed(line.substr(length, end - length)).empty();
        end = isQuoted ? end : line.find(separator);
        cells.emplace_back(trimmed(isQuoted ? content : line.substr(0, end)));
    }
    return cells;
}

std::optional<Labels> labelsInTable(const std::vector<Line>& lines)
{
    for (const char separator : {'\t', ';', ',', '|'})
        if (std::optional<Labels> labels = Table(rowsOf(lines, separator)).labels())
            return labels;
    for (const std::string_view mark : {":", ") ", " = ", ","}) // the last is for "tench, Tinca tinca,0"
        if (std::optional<Labels> labels = Table(pairsOf(lines, mark, mark == ",")).labels())
            return labels;
    for (const auto& [mark, numbers] : {std::pair(" - ", 0), std::pair(" ", 0), std::pair(" ", 1)})
        if (Rows rows = pairsOf(lines, mark, numbers == 1); areNumbered(rows, numbers))
            if (std::optional<Labels> labels = Table(std::move(rows)).labels())
                return labels;
    return std::nullopt;
}

} // namespace cv::oclnet::tasks
