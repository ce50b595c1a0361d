// The metadata of an Ultralytics export. Each value is a Python literal.
#include "base/error.hpp"
#include "graph/metadata.hpp"
#include "import/description/description.hpp"

#include <charconv>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {
namespace {

namespace metadata = graph::metadata;

constexpr int mostClasses = 1 << 20, longestSide = 1 << 16;

void appendUtf8(std::string& bytes, unsigned point)
{
    const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(more == 0 ? point : (0xFF80U >> more) | (point >> 6 * more));
    for (int index = more - 1; index >= 0; --index)
        bytes += static_cast<char>(0x80 | (point >> 6 * index & 0x3F));
}

/// Reads what Python's repr() makes of strings and of whole numbers.
class Literal
{
public:
    explicit Literal(std::string_view source) : rest_(source) {}

    bool take(char mark)
    {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
        const bool found = !rest_.empty() && rest_.front() == mark;
        rest_.remove_prefix(found);
        return found;
    }

    /// A string or a number, as text.
    std::string word()
    {
        for (const char quote : {'\'', '"'})
            if (take(quote))
                return stringUpTo(quote);
        const std::string_view bare = rest_.substr(0, rest_.find_first_of(",:]})"));
        if (bare.empty())
            fail("is not a Python list or dictionary");
        rest_.remove_prefix(bare.size());
        return std::string(bare);
    }

private:
    char next()
    {
        if (rest_.empty())
            fail("ends inside a string");
        const char first = rest_.front();
        rest_.remove_prefix(1);
        return first;
    }

    std::string stringUpTo(char quote)
    {
        std::string bytes;
        for (char letter = next(); letter != quote; letter = next())
            if (letter == '\\')
                appendEscape(bytes, next());
            else
                bytes += letter;
        return bytes;
    }

    void appendEscape(std::string& bytes, char kind)
    {
        const std::string_view digits = rest_.substr(0, kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0);
        unsigned point = 0;
        if (digits.empty())
            bytes += kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == 'r' ? '\r' : kind;
        else if (std::from_chars(digits.data(), digits.data() + digits.size(), point, 16).ec != std::errc())
            fail("has a broken escape");
        else
            appendUtf8(bytes, point);
        rest_.remove_prefix(digits.size());
    }

    std::string_view rest_;
};

int wholeNumber(const std::string& word, int least, int most)
{
    int number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || end != word.data() + word.size() || number < least || number > most)
        fail("expected a whole number from ", least, " to ", most);
    return number;
}

/// A list, a tuple, a dictionary whose keys are the positions, or one bare value.
std::vector<std::string> entriesOf(std::string_view source)
{
    Literal literal(source);
    const bool keyed = literal.take('{');
    const char closer = keyed ? '}' : literal.take('[') ? ']' : literal.take('(') ? ')' : '\0';
    if (closer == '\0')
        return {literal.word()};
    std::vector<std::string> entries;
    for (; !literal.take(closer); literal.take(','))
    {
        const size_t position = keyed ? wholeNumber(literal.word(), 0, mostClasses) : entries.size();
        if (keyed && !literal.take(':'))
            fail("is not a Python dictionary");
        entries.resize(std::max(entries.size(), position + 1));
        entries[position] = literal.word();
    }
    return entries;
}

class Export
{
public:
    explicit Export(const Properties& properties) : properties_(properties) {}

    std::string_view word(std::string_view key) const
    {
        const auto found = properties_.find(key);
        return found == properties_.end() ? std::string_view() : found->second;
    }

    std::vector<std::string> entries(const char* key) const
    {
        return word(key).empty() ? std::vector<std::string>() : withPlace(key, [&] { return entriesOf(word(key)); });
    }

    std::vector<double> lengths(const char* key) const
    {
        std::vector<double> numbers;
        for (const std::string& entry : entries(key))
            numbers.push_back(withPlace(key, [&] { return wholeNumber(entry, 1, longestSide); }));
        return numbers;
    }

    bool isRtDetr() const
    {
        const std::string about = toLowerCase(text(word("head"), word("description")));
        return about.find("rtdetr") != std::string::npos || about.find("rt-detr") != std::string::npos;
    }

private:
    const Properties& properties_;
};

void describeDetector(const metadata::Writer& facts, const Export& model)
{
    facts.set(metadata::fit, model.isRtDetr() ? metadata::Stretch : metadata::Letterbox);
    facts.set(metadata::tightLetterbox, 1);
    facts.setList(metadata::padValue, {114});
    facts.set(metadata::nmsThreshold, 0.7);
    facts.setList(metadata::keypoints, model.lengths("kpt_shape"));
    if (model.word("task") == "obb")
        facts.set(metadata::turnedBoxes, 1);
    if (model.isRtDetr())
        facts.set(metadata::softmaxQueries, 0);
}

void describe(graph::Graph& graph, const Export& model)
{
    const metadata::Writer facts(graph, metadata::ownFile);
    graph.labels = model.entries("names");
    facts.set(metadata::ultralyticsClasses, static_cast<double>(graph.labels.size()));
    facts.set(metadata::bestClassOnly, 1);
    if (const std::vector<double> stride = model.lengths("stride"); !stride.empty())
        facts.set(metadata::stride, stride.back());
    // YOLOv5's own repository writes no more than that.
    if (model.word("task").empty())
        return;

    if (const std::vector<double> size = model.lengths("imgsz"); !size.empty())
        facts.setList(metadata::inputSize, {size.back(), size.front()});
    facts.setList(metadata::mean, {0});
    facts.setList(metadata::scale, {1 / 255.});
    facts.set(metadata::rgb, 1);
    if (model.word("task") != "classify")
        return describeDetector(facts, model);
    facts.set(metadata::fit, metadata::Crop);
    facts.set(metadata::pillowTaps, 2);
}

} // namespace

void describeFromUltralytics(graph::Graph& graph, const Properties& properties)
{
    const Export model(properties);
    if (model.word("author") != "Ultralytics" && (model.word("names").empty() || model.word("stride").empty()))
        return;
    try
    {
        describe(graph, model);
    }
    catch (const Exception& error)
    {
        metadata::Writer(graph, metadata::ownFile).setUnread(error.err);
    }
}

} // namespace cv::oclnet::importers
