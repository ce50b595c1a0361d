#include "import/caffe/prototxt.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <charconv>

namespace cv::oclnet::importers::caffe {

namespace {

constexpr std::string_view wordEnds = " \t\r\n\f\v#:;,{}<>[]\"'";

class Parser
{
public:
    explicit Parser(std::string_view text) : rest_(text) {}

    Fields document()
    {
        Fields fields;
        while (skipSpace())
            readField(fields, 0);
        return fields;
    }

private:
    /// Passes white space and comments, and returns whether anything follows.
    bool skipSpace()
    {
        while (!rest_.empty())
        {
            const char next = rest_.front();
            if (next == '#')
                rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
            else if (next == ' ' || (next >= '\t' && next <= '\r'))
            {
                line_ += next == '\n' || (next == '\r' && !startsWith(rest_, "\r\n"));
                rest_.remove_prefix(1);
            }
            else
                return true;
        }
        return false;
    }

    bool accept(char symbol)
    {
        const bool found = skipSpace() && rest_.front() == symbol;
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    [[noreturn]] void expected(const std::string& what) const
    {
        fail("line ", line_, ": expected ", what, ", but ",
             rest_.empty() ? "the file ends" : "found " + quote(rest_.substr(0, rest_.find_first_of("\r\n"))));
    }

    std::string readWord(const std::string& what)
    {
        skipSpace();
        const std::string_view word = rest_.substr(0, rest_.find_first_of(wordEnds));
        if (word.empty())
            expected(what);
        rest_.remove_prefix(word.size());
        return std::string(word);
    }

    /// The character that an escape stands for, after its backslash.
    char readEscape()
    {
        const bool isHexadecimal = rest_.front() == 'x';
        const std::string_view digits = isHexadecimal ? rest_.substr(1, 2) : rest_.substr(0, 3);
        unsigned code = 0;
        const auto number = std::from_chars(digits.data(), digits.data() + digits.size(), code, isHexadecimal ? 16 : 8);
        if (number.ec == std::errc())
        {
            rest_.remove_prefix(number.ptr - rest_.data());
            return static_cast<char>(code);
        }
        constexpr std::string_view letters = "abfnrtv", controls = "\a\b\f\n\r\t\v";
        const char letter = rest_.front();
        rest_.remove_prefix(1);
        const size_t index = letters.find(letter);
        return index == std::string_view::npos ? letter : controls[index];
    }

    /// After the opening mark.
    std::string readString(char mark)
    {
        std::string value;
        while (!rest_.empty() && rest_.front() != '\n' && rest_.front() != '\r')
        {
            const char next = rest_.front();
            rest_.remove_prefix(1);
            if (next == mark)
                return value;
            value += next == '\\' && !rest_.empty() ? readEscape() : next;
        }
        fail("line ", line_, ": a string has no closing quote");
    }

    bool atString() { return skipSpace() && (rest_.front() == '"' || rest_.front() == '\''); }

    std::string readScalar()
    {
        if (!atString())
            return readWord("a value");
        std::string value;
        while (atString()) // strings that follow each other are one
        {
            const char mark = rest_.front();
            rest_.remove_prefix(1);
            value += readString(mark);
        }
        return value;
    }

    std::string checkedLength(std::string value) const
    {
        if (value.size() > limits::wordBytes)
            fail("line ", line_, ": ", quote(value), " is over the limit of ", limits::wordBytes, " bytes");
        return value;
    }

    /// After the opening brace.
    Fields readGroup(char closing, int depth)
    {
        const int opened = line_;
        if (depth > limits::nesting)
            fail("line ", line_, ": is over the limit of ", limits::nesting, " levels of nesting");
        Fields fields;
        while (!accept(closing))
        {
            if (rest_.empty())
                fail("line ", opened, ": the brace that opens here is never closed; is the file complete?");
            readField(fields, depth);
        }
        return fields;
    }

    void readValue(Fields& fields, const std::string& key, bool afterColon, int depth)
    {
        const int line = line_;
        if (++settings_ > limits::settings)
            fail("is over the limit of ", limits::settings, " settings");
        if (accept('{'))
            fields.addGroup(key, readGroup('}', depth + 1), line);
        else if (accept('<'))
            fields.addGroup(key, readGroup('>', depth + 1), line);
        else if (afterColon)
            fields.add(key, checkedLength(readScalar()), line);
        else
            expected("a colon or a brace after " + quote(key));
    }

    void readField(Fields& fields, int depth)
    {
        const std::string key = readWord("the name of a setting");
        constexpr size_t longestKey = 40; // a list repeats its key for each value
        if (key.size() > longestKey)
            fail("line ", line_, ": ", quote(key), " is not the name of a setting");
        const bool colon = accept(':');
        if (!accept('['))
            readValue(fields, key, colon, depth);
        else if (!accept(']'))
        {
            do
                readValue(fields, key, colon, depth);
            while (accept(','));
            if (!accept(']'))
                expected("a comma or a closing bracket");
        }
        if (!accept(','))
            accept(';');
    }

    std::string_view rest_;
    int line_ = 1, settings_ = 0;
};

} // namespace

Fields parsePrototxt(std::string_view prototxt)
{
    checkDescriptionSize(prototxt);
    return Parser(withoutByteOrderMark(prototxt)).document();
}

} // namespace cv::oclnet::importers::caffe
