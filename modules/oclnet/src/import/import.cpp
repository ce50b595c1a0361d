#include "import/import.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/model_file.hpp"
#include "import/caffe/caffe.hpp"
#include "import/common/balance.hpp"
#include "import/darknet/darknet.hpp"
#include "import/deepsense/deepsense.hpp"
#include "import/format.hpp"
#include "import/onnx/onnx.hpp"
#include "import/saved/gzip.hpp"
#include "import/saved/saved.hpp"
#include "import/waifu2x/waifu2x.hpp"

namespace cv::oclnet::importers {

namespace fs = std::filesystem;

namespace {

/// A file that was read, or bytes from the caller.
struct Source
{
    std::string name;
    std::string_view bytes;
    std::optional<fs::path> path;
};

/// Empty for a format that holds its own weights.
std::string weightsExtension(Format format)
{
    return format == Format::Darknet ? ".weights" : format == Format::Caffe ? ".caffemodel" : "";
}

std::string readNamed(const fs::path& path)
{
    return withPlace(path.u8string(), [&] { return readModelFile(path); });
}

FolderReader filesIn(const fs::path& folder)
{
    return [folder](const std::string& name) -> std::optional<std::string> {
        if (std::error_code error; !fs::exists(folder / name, error))
            return std::nullopt;
        return readModelFile(folder / name);
    };
}

Imported importSavedNet(std::string_view content)
{
    if (content.find("format_version") == std::string_view::npos)
        fail("is YAML, XML or JSON, but neither a net that oclnet saved nor a waifu2x model");
    const FileStorage storage = openStorage(content);
    return {readGraph(storage.getFirstTopLevelNode()), false, storage};
}

/// Net::save packs a file whose name ends in .gz. Other formats find their weights, or their kind, by their names.
Imported importPacked(std::string_view bytes)
{
    const std::string content = gunzip(bytes);
    if (formatOf(content) != Format::SavedNet)
        fail("is compressed with gzip, which only a saved net may be; unpack it first");
    return importSavedNet(content);
}

Imported parse(Format format, const Source& model, Weights& weights)
{
    std::optional<fs::path> folder;
    if (model.path)
        folder = model.path->has_parent_path() ? model.path->parent_path() : ".";

    switch (format)
    {
    case Format::Onnx: return {importOnnx(model.bytes, folder)};
    case Format::Darknet: return {importDarknet(model.bytes, weights)};
    case Format::Caffe: return {importCaffe(model.bytes, weights)};
    case Format::Waifu2x: return {importWaifu2x(model.bytes, model.path ? model.path->filename().u8string() : "")};
    case Format::DeepSense:
        if (!folder)
            fail("is one file of a DeepSense folder; load such a model by the folder's path");
        return {importDeepSense(model.bytes, filesIn(*folder), weights)};
    case Format::SavedNet: return importSavedNet(model.bytes);
    case Format::Gzip: return importPacked(model.bytes);
    case Format::Unknown: break;
    }
    refuseUnknownFormat(model.bytes);
}

Imported importSources(const Source& model, std::optional<Source> weightsFile, const ImportOptions& options)
{
    const Format format = formatOf(model.bytes);
    // cv::dnn's readNet takes the two files in either order, and people come with that habit.
    if (format == Format::Unknown && weightsFile && !weightsExtension(formatOf(weightsFile->bytes)).empty())
        return importSources(*weightsFile, model, options);

    const std::string extension = weightsExtension(format);
    withPlace(model.name, [&] {
        refuseStandIn(model.bytes);
        if (weightsFile && format == Format::Gzip)
            fail("is compressed with gzip; unpack it or, if it is a saved net, leave out ", weightsFile->name);
        if (weightsFile && extension.empty() && format != Format::Unknown)
            fail("holds its own weights, so ", weightsFile->name, " has no use; leave it out");
    });

    std::string expectedName, content;
    if (!weightsFile && model.path && !extension.empty())
    {
        const fs::path beside = fs::path(*model.path).replace_extension(extension);
        expectedName = beside.u8string();
        if (std::error_code error; fs::exists(beside, error))
        {
            content = readNamed(beside);
            weightsFile = Source{expectedName, content, beside};
        }
    }
    if (weightsFile)
        withPlace(weightsFile->name, [&] { refuseStandIn(weightsFile->bytes); });

    Weights weights = weightsFile
                          ? Weights::inFile(weightsFile->name, weightsFile->bytes)
                          : Weights::missing(expectedName, options.inventMissingWeights ? limits::inventedWeights : 0);
    Imported result = withPlace(model.name, [&] { return parse(format, model, weights); });
    result.graph.source = model.name;
    result.inventedWeights = weights.wereInvented();
    if (result.inventedWeights)
        balanceInventedWeights(result.graph);
    return result;
}

} // namespace

Imported importFile(const std::string& model, const std::string& weights, const ImportOptions& options)
{
    if (model.empty())
        fail("the model's path is empty");
    fs::path path = fs::u8path(model);
    if (std::error_code error; fs::is_directory(path, error))
    {
        path /= "model";
        if (!fs::exists(path, error))
            fail(model, ": is a folder, and not a DeepSense model, which has a file named \"model\"");
    }
    const std::string modelBytes = readNamed(path);
    if (weights.empty())
        return importSources({model, modelBytes, path}, std::nullopt, options);
    const std::string weightsBytes = readNamed(fs::u8path(weights));
    return importSources({model, modelBytes, path}, Source{weights, weightsBytes, fs::u8path(weights)}, options);
}

Imported importBytes(std::string_view model, std::string_view weights, const ImportOptions& options)
{
    std::optional<Source> weightsFile;
    if (!weights.empty())
        weightsFile = Source{"the weights buffer", weights};
    return importSources({"the model buffer", model}, weightsFile, options);
}

} // namespace cv::oclnet::importers
