#include "import/format.hpp"

#include "base/error.hpp"
#include "base/model_file.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

namespace cv::oclnet::importers {

using namespace std::string_view_literals;

namespace {

bool isText(std::string_view bytes)
{
    const std::string_view head = bytes.substr(0, 256);
    return std::none_of(head.begin(), head.end(),
                        [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); });
}

/// The text from its first character that is neither white space nor part of a comment.
std::string_view afterComments(std::string_view text)
{
    for (text = trimmed(text); startsWith(text, "#") || startsWith(text, ";") || startsWith(text, "//");
         text = trimmed(text))
        text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    return text;
}

Format formatOfText(std::string_view text)
{
    text = afterComments(withoutByteOrderMark(text));
    if (startsWith(text, "%YAML") || startsWith(text, "<?xml") || startsWith(text, "{"))
        return Format::SavedNet;
    if (startsWith(text, "["))
        return startsWith(trimmed(text.substr(1)), "{") ? Format::Waifu2x : Format::Darknet;

    const std::string_view key = text.substr(0, text.find_first_of(" \t\r\n:{<"));
    const auto isOneOf = [&](std::string_view keys) {
        const std::vector<std::string_view> list = split(keys, " ");
        return std::find(list.begin(), list.end(), key) != list.end();
    };
    if (isOneOf("name input input_dim input_shape layer layers state force_backward debug_info"))
        return Format::Caffe;
    return isOneOf("NUMLAYERS W H C") ? Format::DeepSense : Format::Unknown;
}

/// Whether the bytes, as far as they read as a protocol buffer, have such a field at the top.
bool hasMessageField(std::string_view bytes, uint32_t number)
{
    try
    {
        return protozero::pbf_reader(bytes.data(), bytes.size())
            .next(number, protozero::pbf_wire_type::length_delimited);
    }
    catch (const protozero::exception&)
    {
        return false;
    }
}

bool isOnnx(std::string_view bytes)
{
    constexpr std::string_view irVersionTag = "\x08";
    constexpr uint32_t graphField = 7;
    return startsWith(bytes, irVersionTag) || hasMessageField(bytes, graphField);
}

bool isCaffeModel(std::string_view bytes)
{
    constexpr uint32_t layerField = 100, v1LayerField = 2;
    return hasMessageField(bytes, layerField) || hasMessageField(bytes, v1LayerField);
}

bool isDarknetWeights(std::string_view bytes)
{
    return bytes.size() >= 16 && startsWith(bytes, "\0\0\0\0"sv) && bytes.substr(5, 3) == "\0\0\0"sv;
}

} // namespace

Format formatOf(std::string_view bytes)
{
    if (startsWith(bytes, "\x1F\x8B"))
        return Format::Gzip;
    if (isText(bytes))
        return formatOfText(bytes);
    return isOnnx(bytes) ? Format::Onnx : Format::Unknown;
}

void refuseUnknownFormat(std::string_view bytes)
{
    if (trimmed(withoutByteOrderMark(bytes)).empty())
        fail("is empty");
    refuseWideText(bytes);
    if (startsWith(bytes, "PK\x03\x04"))
        fail("is a zip archive; unpack it or, if it is a PyTorch or Keras model, export that to ONNX");
    if (isDarknetWeights(bytes))
        fail("looks like Darknet weights; give the .cfg file as the model, and this one as its weights");
    if (!isText(bytes) && isCaffeModel(bytes))
        fail("looks like Caffe weights; give the .prototxt file as the model, and this one as its weights");
    fail("is not a model in a format that oclnet reads: ONNX, Darknet, Caffe, waifu2x JSON, a DeepSense folder or a "
         "saved net",
         isText(bytes) ? "; it begins with " + quote(trimmed(bytes).substr(0, 40)) : "");
}

} // namespace cv::oclnet::importers
