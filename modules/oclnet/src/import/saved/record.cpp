#include "import/saved/record.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "import/saved/encoding.hpp"

#include <algorithm>
#include <set>

namespace cv::oclnet::importers::saved {

namespace {

class Writer final : public Record
{
public:
    explicit Writer(FileStorage& storage) : storage_(storage) {}

    void field(const char* key, int& value) override { write(storage_, key, value); }
    void field(const char* key, double& value) override { write(storage_, key, value); }
    void field(const char* key, std::vector<int>& values) override { writeNumbers(key, values); }
    void field(const char* key, std::vector<double>& values) override { writeNumbers(key, values); }
    void bytes(const char* key, std::string& bytes) override
    {
        writePieces(key, bytes, base64PieceBytes, base64Encoded);
    }
    bool optional(const char*, bool wanted) override { return wanted; }

    void field(const char* key, std::string& value) override
    {
        if (value.size() <= textPieceBytes)
            write(storage_, key, percentEncoded(value));
        else
            writePieces(key, value, textPieceBytes, percentEncoded);
    }

    void records(const char* key, size_t count, const std::function<void(Record&, size_t)>& visit) override
    {
        storage_.startWriteStruct(key, FileNode::SEQ | (count == 0 ? FileNode::FLOW : 0));
        for (size_t index = 0; index < count; ++index)
        {
            storage_.startWriteStruct("", FileNode::MAP);
            visit(*this, index);
            storage_.endWriteStruct();
        }
        storage_.endWriteStruct();
    }

private:
    template <class T>
    void writeNumbers(const char* key, const std::vector<T>& values)
    {
        storage_.startWriteStruct(key, FileNode::SEQ | FileNode::FLOW);
        for (const T value : values)
            write(storage_, "", value);
        storage_.endWriteStruct();
    }

    void writePieces(const char* key, std::string_view bytes, size_t pieceBytes,
                     std::string (*encode)(std::string_view))
    {
        storage_.startWriteStruct(key, FileNode::SEQ | (bytes.empty() ? FileNode::FLOW : 0));
        for (size_t at = 0; at < bytes.size(); at += pieceBytes)
            write(storage_, "", encode(bytes.substr(at, pieceBytes)));
        storage_.endWriteStruct();
    }

    FileStorage& storage_;
};

int toInteger(const FileNode& node)
{
    if (!node.isInt())
        fail("is not a whole number");
    return static_cast<int>(node);
}

double toReal(const FileNode& node)
{
    if (!node.isInt() && !node.isReal())
        fail("is not a number");
    return node.real();
}

std::string toText(const FileNode& node)
{
    // Every version writes these three words bare, and the later ones read them from YAML as 1, 0 and nothing.
    // A string of digits is written in quotes, so it is never taken for one of them.
    if (node.isNone())
        return "null";
    if (const int number = node.isInt() ? static_cast<int>(node) : -1; number == 0 || number == 1)
        return number ? "true" : "false";
    if (!node.isString())
        fail("is not a string");
    return node.string();
}

class Reader final : public Record
{
public:
    explicit Reader(const FileNode& map) : map_(map)
    {
        if (!map.isMap())
            fail("is not a map");
        for (const FileNode& entry : map)
            unread_.insert(entry.name());
    }

    void field(const char* key, int& value) override { value = read(key, toInteger); }
    void field(const char* key, double& value) override { value = read(key, toReal); }
    bool optional(const char* key, bool) override { return unread_.count(key) != 0; }

    void field(const char* key, std::string& value) override
    {
        if (!map_[key].isSeq())
        {
            value = percentDecoded(read(key, toText));
            return;
        }
        value.clear();
        forEach(key, [&](const FileNode& piece) { value += percentDecoded(toText(piece)); });
    }

    void field(const char* key, std::vector<int>& values) override
    {
        values.clear();
        forEach(key, [&](const FileNode& element) { values.push_back(toInteger(element)); });
    }

    void field(const char* key, std::vector<double>& values) override
    {
        values.clear();
        forEach(key, [&](const FileNode& element) { values.push_back(toReal(element)); });
    }

    void bytes(const char* key, std::string& bytes) override
    {
        bytes.clear();
        forEach(key, [&](const FileNode& piece) { appendBase64Decoded(bytes, toText(piece)); });
    }

    void records(const char* key, size_t, const std::function<void(Record&, size_t)>& visit) override
    {
        size_t index = 0;
        forEach(key, [&](const FileNode& map) {
            withPlace(text("entry ", index), [&] { readRecord(map, [&](Record& record) { visit(record, index); }); });
            ++index;
        });
    }

    void refuseUnread() const
    {
        if (!unread_.empty())
            fail("the key ", quote(*unread_.begin()), " is unknown");
    }

private:
    template <class Convert>
    std::invoke_result_t<Convert, FileNode> read(const char* key, Convert&& convert)
    {
        if (unread_.erase(key) == 0)
            fail("the key \"", key, "\" is missing; is the file complete?");
        return withPlace(key, [&] { return convert(map_[key]); });
    }

    /// XML reads a list of one value as that value, and an empty list as nothing.
    void forEach(const char* key, const std::function<void(const FileNode&)>& visit)
    {
        read(key, [&](const FileNode& list) {
            if (list.isSeq())
                for (const FileNode& element : list)
                    visit(element);
            else if (!list.isNone())
                visit(list);
        });
    }

    FileNode map_;
    std::set<std::string> unread_;
};

} // namespace

void Record::field(const char* key, bool& value)
{
    int number = value;
    field(key, number);
    if (number != 0 && number != 1)
        fail(key, ": must be 0 or 1");
    value = number;
}

void Record::field(const char* key, float& value)
{
    double wide = value;
    field(key, wide);
    value = static_cast<float>(wide);
}

void Record::field(const char* key, std::vector<float>& values)
{
    std::vector<double> wide(values.begin(), values.end());
    field(key, wide);
    values.assign(wide.begin(), wide.end());
}

void Record::choice(const char* key, size_t& index, const std::vector<std::string_view>& names)
{
    std::string name(names.at(index));
    field(key, name);
    index = std::find(names.begin(), names.end(), name) - names.begin();
    if (index == names.size())
        fail(key, ": ", quote(name), " is unknown");
}

void writeRecord(FileStorage& storage, const std::function<void(Record&)>& visit)
{
    Writer writer(storage);
    visit(writer);
}

void readRecord(const FileNode& map, const std::function<void(Record&)>& visit)
{
    Reader reader(map);
    visit(reader);
    reader.refuseUnread();
}

} // namespace cv::oclnet::importers::saved
