// Every bracket or tag that opens counts, wherever it stands. It stops counting only if all the text up to its end is
// in the plain syntax that Net::save writes, which a parser can read in one way alone. So nothing here has to know how
// comments, quotes or escapes hide an end from OpenCV: any of them leaves the levels around it open for good.
#include "import/saved/nesting.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <vector>

namespace cv::oclnet::importers::saved {

namespace {

constexpr size_t deepest = 2 * limits::nesting;

void require(bool shallow)
{
    if (!shallow)
        fail("is nested far deeper than a saved net, or has comments or quotes that may hide such nesting");
}

bool isWordSymbol(char symbol)
{
    return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z') || (symbol >= '0' && symbol <= '9') ||
           symbol == '_' || symbol == '.' || symbol == '+' || symbol == '-';
}

/// Of encoded text and of base64.
bool isTextSymbol(char symbol)
{
    return isWordSymbol(symbol) || symbol == '%' || symbol == '/' || symbol == '=' || symbol == ' ';
}

/// The end of the run of such symbols from `start` on.
size_t endOf(std::string_view text, size_t start, bool (*belongs)(char))
{
    return std::find_if_not(text.begin() + start, text.end(), belongs) - text.begin();
}

/// The length of the white space at the front: a lone carriage return is none, as OpenCV skips the rest of its line.
size_t spaceAt(std::string_view rest)
{
    return rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' ? 1 : startsWith(rest, "\r\n") ? 2 : 0;
}

/// The length of the word or of the plain quoted string at the front, or 0.
size_t scalarAt(std::string_view rest)
{
    if (rest[0] != '"')
        return endOf(rest, 0, isWordSymbol);
    const size_t end = endOf(rest, 1, isTextSymbol);
    return end < rest.size() && rest[end] == '"' ? end + 1 : 0;
}

void checkTags(std::string_view rest)
{
    size_t open = 0, stuck = 0;
    for (size_t length = 0; !rest.empty(); rest.remove_prefix(std::max<size_t>(length, 1)))
    {
        const bool closes = startsWith(rest, "</"), opens = !closes && rest[0] == '<';
        length = std::max(spaceAt(rest), rest[0] == '"' ? scalarAt(rest) : endOf(rest, 0, isTextSymbol));
        if (const size_t end = opens || closes ? endOf(rest, closes ? 2 : 1, isWordSymbol) : rest.size();
            end < rest.size() && rest[end] == '>')
            length = end + 1;
        open += opens;
        require(open <= deepest);
        if (length == 0)
            stuck = open;
        else if (closes && open > stuck)
            --open;
    }
}

/// The brackets of JSON and YAML, as far as they follow the grammar of lists and maps.
class Brackets
{
public:
    /// `token` is a bracket, a comma, a colon, 's' for a scalar, or anything else for what is not plain.
    void take(char token)
    {
        const bool opens = token == '[' || token == '{', closes = token == ']' || token == '}';
        if (!follows(token))
        {
            stuck_ += open_.size();
            open_.clear();
        }
        const bool isKey = token == 's' && expectsKey();
        if (opens)
            open_.push_back(token);
        else if (closes && !open_.empty())
            open_.pop_back();
        last_ = isKey ? 'k' : closes ? 's' : token;
        require(stuck_ + open_.size() <= deepest);
    }

private:
    bool isIn(char bracket) const { return !open_.empty() && open_.back() == bracket; }
    bool expectsKey() const { return isIn('{') && (last_ == '{' || last_ == ','); }
    bool expectsValue() const { return isIn('{') ? last_ == ':' : last_ == '[' || last_ == ','; }

    bool follows(char token) const
    {
        switch (token)
        {
        case '[':
        case '{': return expectsValue();
        case 's': return expectsValue() || expectsKey();
        case ':': return last_ == 'k';
        case ',': return last_ == 's';
        case ']': return isIn('[') && (last_ == 's' || last_ == '[');
        case '}': return isIn('{') && (last_ == 's' || last_ == '{');
        default: return false;
        }
    }

    std::vector<char> open_;
    size_t stuck_ = 0;
    char last_ = 0; ///< a token, or 'k' for a key
};

void checkBrackets(std::string_view rest)
{
    Brackets brackets;
    for (size_t length = 0; !rest.empty(); rest.remove_prefix(std::max<size_t>(length, 1)))
        if (length = spaceAt(rest); length == 0)
        {
            length = scalarAt(rest);
            brackets.take(length > 0 ? 's' : rest[0]);
        }
}

/// Without brackets, a level of YAML takes a colon or a dash on the line, or an indentation beyond the level before.
void checkLines(std::string_view content)
{
    constexpr size_t mostMarks = 1100; // a piece of a name may be all dashes
    size_t marks = 0;
    bool inIndentation = true;
    for (const char symbol : content)
    {
        inIndentation = symbol == '\n' || (inIndentation && symbol == ' ');
        marks = symbol == '\n' ? 0 : marks + (inIndentation || symbol == ':' || symbol == '-');
        require(marks <= mostMarks);
    }
}

} // namespace

void checkNesting(std::string_view content)
{
    // OpenCV picks its parser by the same first symbols.
    if (startsWith(content, "<?xml"))
        return checkTags(content);
    checkBrackets(content);
    if (!startsWith(content, "{"))
        checkLines(content);
}

} // namespace cv::oclnet::importers::saved
