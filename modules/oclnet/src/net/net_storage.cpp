// Reading a net from a model's files, and cv::Algorithm's save and load.
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/model_file.hpp"
#include "image/blob.hpp"
#include "image/placement.hpp"
#include "import/format.hpp"
#include "import/saved/gzip.hpp"
#include "import/saved/record.hpp"
#include "import/saved/saved.hpp"
#include "net/net_impl.hpp"

namespace cv::oclnet {
namespace {

/// A setting is stored by its name, not by the number that it has in an enum.
struct Word
{
    int value;
    const char* name;
};
using Words = std::initializer_list<Word>;

const Words precisions = {{PRECISION_FP32, "fp32"}, {PRECISION_FP16, "fp16"}, {PRECISION_FP16_FAST, "fp16-fast"}};
const Words fits = {{FIT_STRETCH, "stretch"}, {FIT_CROP, "crop"}, {FIT_LETTERBOX, "letterbox"}};
const Words interpolations = {{INTER_NEAREST, "nearest"},
                              {INTER_LINEAR, "linear"},
                              {INTER_CUBIC, "cubic"},
                              {INTER_AREA, "area"},
                              {INTER_PILLOW_LINEAR, "pillow_linear"},
                              {INTER_PILLOW_CUBIC, "pillow_cubic"}};
const Words yuvLayouts = {{YUV_NV12, "nv12"}, {YUV_I420, "i420"}};
const Words yuvMatrices = {{MATRIX_BT601, "bt601"}, {MATRIX_BT709, "bt709"}, {MATRIX_BT2020, "bt2020"}};
const Words chromaSitings = {
    {CHROMA_LEFT, "left"}, {CHROMA_CENTER, "center"}, {CHROMA_TOP_LEFT, "top_left"}, {CHROMA_REPEATED, "repeated"}};
const Words booleans = {{0, "no"}, {1, "yes"}};

void writeWord(FileStorage& storage, const char* key, const Words& words, int value)
{
    const auto* found = std::find_if(words.begin(), words.end(), [&](const Word& word) { return word.value == value; });
    if (found == words.end())
        fail("cannot save the ", key, " ", value);
    storage << key << found->name;
}

int readWord(const FileNode& map, const char* key, const Words& words)
{
    const std::string name = map[key].isString() ? map[key].string() : "";
    std::string known;
    for (const Word& word : words)
    {
        if (name == word.name)
            return word.value;
        known += text(known.empty() ? "" : ", ", word.name);
    }
    fail("the setting \"", key, "\" must be one of ", known);
}

Scalar readNumbers(const FileNode& map, const char* key, int count)
{
    const FileNode list = map[key];
    Scalar numbers;
    for (int index = 0; index < count; ++index)
    {
        if (!list.isSeq() || static_cast<int>(list.size()) != count || !(list[index].isReal() || list[index].isInt()))
            fail("the setting \"", key, "\" must be a list of ", count, " numbers");
        numbers[index] = list[index].real();
    }
    return numbers;
}

struct SavedValue
{
    std::string input;
    graph::Shape shape;
    std::vector<double> numbers;
};

/// net::InputSettings as a file lists them.
struct SavedInputs
{
    std::vector<SavedValue> values;
    std::vector<std::pair<std::string, std::string>> states;

    void fields(importers::saved::Record& record)
    {
        using importers::saved::Record;
        record.list("values", values, [](Record& entry, SavedValue& value) {
            entry.field("input", value.input);
            entry.field("shape", value.shape);
            entry.field("numbers", value.numbers);
        });
        record.list("states", states, [](Record& entry, std::pair<std::string, std::string>& state) {
            entry.field("input", state.first);
            entry.field("output", state.second);
        });
    }
};

void writeInputSettings(FileStorage& storage, const net::InputSettings& settings)
{
    SavedInputs saved{{}, {settings.stateSources.begin(), settings.stateSources.end()}};
    for (const auto& [input, value] : settings.values)
        saved.values.push_back({input, value.shape(),
                                value.type() == graph::DataType::Int
                                    ? std::vector<double>(value.ints().begin(), value.ints().end())
                                    : std::vector<double>(value.floats().begin(), value.floats().end())});
    storage.startWriteStruct("inputs", FileNode::MAP);
    importers::saved::writeRecord(storage, [&](auto& record) { saved.fields(record); });
    storage.endWriteStruct();
}

net::InputSettings readInputSettings(const FileNode& map, const graph::Graph& graph)
{
    SavedInputs saved;
    if (!map.empty())
        importers::saved::readRecord(map, [&](auto& record) { saved.fields(record); });
    net::InputSettings settings{{}, {saved.states.begin(), saved.states.end()}};
    for (const auto& [input, shape, numbers] : saved.values)
    {
        if (numbers.empty() || static_cast<size_t>(graph::elementCount(shape)) != numbers.size())
            fail("the value of input \"", input, "\" does not fill its shape");
        settings.values[input] = net::valueFor(net::inputNamed(graph, input), shape, numbers);
    }
    return settings;
}

std::string lowerCaseExtension(const std::filesystem::path& path)
{
    return toLowerCase(path.extension().u8string());
}

std::string_view bytesOf(const std::vector<uchar>& buffer)
{
    return {reinterpret_cast<const char*>(buffer.data()), buffer.size()};
}

} // namespace

Ptr<Net> readNet(const String& model, const String& weights)
{
    return makePtr<net::NetImpl>(importers::importFile(model, weights));
}

Ptr<Net> readNet(const std::vector<uchar>& model, const std::vector<uchar>& weights)
{
    return makePtr<net::NetImpl>(importers::importBytes(bytesOf(model), bytesOf(weights)));
}

Ptr<Net> loadSavedNet(const String& pathOrText, bool isText, const String& objname)
{
    return withPlace(isText ? "the saved net" : pathOrText, [&] {
        std::string content = isText ? pathOrText : readModelFile(std::filesystem::u8path(pathOrText));
        if (importers::formatOf(content) == importers::Format::Gzip)
            content = importers::gunzip(content);
        const FileStorage storage = importers::openStorage(content);
        const FileNode node = objname.empty() ? storage.getFirstTopLevelNode() : storage[objname];
        if (node.empty() && !isText)
            return Ptr<Net>();
        const Ptr<Net> net = Net::create();
        net->read(node);
        return net->empty() ? Ptr<Net>() : net;
    });
}

namespace net {

NetImpl::NetImpl(importers::Imported imported) : NetImpl(std::move(imported.graph))
{
    if (imported.saved.isOpened())
        settings_ =
            withPlace(graph_->source, [&] { return readSettings(imported.saved.getFirstTopLevelNode(), *graph_); });
}

void NetImpl::save(const String& filename) const
{
    withPlace(filename, [&] {
        const auto path = std::filesystem::u8path(filename);
        const bool packed = lowerCaseExtension(path) == ".gz";
        const std::string syntax = lowerCaseExtension(packed ? path.stem() : path);
        if (syntax != ".yml" && syntax != ".yaml" && syntax != ".xml" && syntax != ".json")
            fail("a net is saved as .yml, .yaml, .xml or .json, with or without .gz");
        FileStorage storage(syntax, FileStorage::WRITE | FileStorage::MEMORY);
        storage.startWriteStruct(getDefaultName(), FileNode::MAP);
        write(storage);
        storage.endWriteStruct();
        const std::string content = storage.releaseAndGetString();
        saveFile(path, packed ? importers::gzip(content) : content);
    });
}

void NetImpl::write(FileStorage& storage) const
{
    if (!storage.isOpened())
        fail("cannot save the net: the file is not open for writing");
    const std::lock_guard lock(mutex_);
    const InputParams& input = settings_.input;
    storage.startWriteStruct("settings", FileNode::MAP);
    writeWord(storage, "precision", precisions, settings_.precision);
    storage << "size" << input.size << "mean" << input.mean << "scale" << input.scale << "pad_value" << input.padValue;
    if (!input.fitSize.empty())
        storage << "fit_size" << input.fitSize;
    writeWord(storage, "fit", fits, input.fit);
    writeWord(storage, "interpolation", interpolations, input.interpolation);
    writeWord(storage, "swap_rb", booleans, input.swapRB);
    writeWord(storage, "transpose", booleans, input.transpose);
    if (input.yuv.layout != YUV_NONE)
    {
        writeWord(storage, "yuv", yuvLayouts, input.yuv.layout);
        writeWord(storage, "yuv_matrix", yuvMatrices, input.yuv.matrix);
        writeWord(storage, "yuv_full_range", booleans, input.yuv.fullRange);
        writeWord(storage, "yuv_chroma", chromaSitings, input.yuv.chroma);
    }
    writeInputSettings(storage, settings_.inputs);
    storage.endWriteStruct();
    importers::writeGraph(storage, *graph_);
}

NetImpl::Settings NetImpl::readSettings(const FileNode& node, const graph::Graph& graph)
{
    const FileNode map = node["settings"];
    if (!map.isMap())
        fail("the saved net has no \"settings\"");
    Settings settings;
    settings.precision = readWord(map, "precision", precisions);
    InputParams& input = settings.input;
    const Scalar size = readNumbers(map, "size", 2);
    input.size = {saturate_cast<int>(size[0]), saturate_cast<int>(size[1])};
    input.mean = readNumbers(map, "mean", 4);
    input.scale = readNumbers(map, "scale", 4);
    input.padValue = readNumbers(map, "pad_value", 4);
    input.fit = readWord(map, "fit", fits);
    input.interpolation = readWord(map, "interpolation", interpolations);
    input.swapRB = readWord(map, "swap_rb", booleans);
    input.transpose = readWord(map, "transpose", booleans);
    if (!map["fit_size"].empty())
    {
        const Scalar fitSize = readNumbers(map, "fit_size", 2);
        input.fitSize = {saturate_cast<int>(fitSize[0]), saturate_cast<int>(fitSize[1])};
    }
    if (!map["yuv"].empty())
    {
        input.yuv.layout = readWord(map, "yuv", yuvLayouts);
        input.yuv.matrix = readWord(map, "yuv_matrix", yuvMatrices);
        input.yuv.fullRange = readWord(map, "yuv_full_range", booleans);
        input.yuv.chroma = readWord(map, "yuv_chroma", chromaSitings);
    }
    image::checkInputParams(input);
    input = image::withScaleSpread(input);
    settings.inputs = readInputSettings(map["inputs"], graph);
    return settings;
}

void NetImpl::read(const FileNode& node)
{
    graph::Graph graph = importers::readGraph(node);
    Settings settings = readSettings(node, graph);
    const std::lock_guard lock(mutex_);
    settings.backend = settings_.backend;
    settings_ = settings;
    editGraph() = std::move(graph);
}

} // namespace net
} // namespace cv::oclnet
