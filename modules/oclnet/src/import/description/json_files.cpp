// preprocessor_config.json and config.json, as transformers and timm save them beside a model.
#include "base/error.hpp"
#include "base/model_file.hpp"
#include "graph/metadata.hpp"
#include "import/description/description.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {
namespace {

namespace metadata = graph::metadata;
using Json = nlohmann::json;
using Numbers = std::vector<double>;

constexpr double longestSide = 1 << 16;

/// Null if it is not there, which is also how Python writes None.
const Json& member(const Json& object, const char* key)
{
    static const Json none;
    const auto found = object.find(key);
    return found == object.end() ? none : *found;
}

template <class Value>
Value valueOr(const Json& object, const char* key, Value fallback)
{
    const Json& value = member(object, key);
    return value.is_null() ? fallback : value.get<Value>();
}

double lengthOf(const Json& value)
{
    if (!value.is_number() || !(value.get<double>() >= 1 && value.get<double>() <= longestSide))
        fail("a size must be a number from 1 to ", longestSide);
    return value.get<double>();
}

/// Width and height, from a number, from [height, width] or from an object.
Numbers sizeOf(const Json& value)
{
    if (value.is_array() && value.size() >= 2)
        return {lengthOf(value.back()), lengthOf(value[value.size() - 2])};
    if (value.is_object())
        return {lengthOf(member(value, "width")), lengthOf(member(value, "height"))};
    return {lengthOf(value), lengthOf(value)};
}

Numbers reducedBy(const Numbers& size, double share)
{
    if (!(share >= 0.1 && share <= 10))
        fail("crop_pct must be about 1, not ", share);
    return {std::floor(size[0] / share), std::floor(size[1] / share)};
}

/// Always three.
Numbers channelsOf(const Json& object, const char* key)
{
    const Json& value = member(object, key);
    const Numbers numbers = value.is_array() ? value.get<Numbers>() : value.is_number() ? Numbers{value} : Numbers();
    if (numbers.size() != 1 && numbers.size() != 3)
        fail(key, " must be one number or three");
    return numbers.size() == 1 ? Numbers(3, numbers.front()) : numbers;
}

/// value = (pixel - mean) * scale, built up step by step.
struct Pixels
{
    Numbers mean = {0, 0, 0}, scale = {1, 1, 1};

    void normalise(const Numbers& centre, const Numbers& deviation)
    {
        for (size_t channel = 0; channel < mean.size(); ++channel)
        {
            mean[channel] += centre[channel] / scale[channel];
            scale[channel] /= deviation[channel];
            if (!std::isnormal(scale[channel]) || !std::isfinite(mean[channel]))
                fail("a deviation or a rescaling factor is 0");
        }
    }

    void enter(const metadata::Writer& facts) const
    {
        facts.setList(metadata::mean, mean);
        facts.setList(metadata::scale, scale);
    }
};

/// One of transformers' image processors. A bare number as its size means something else in each family.
class Processor
{
public:
    Processor(const Json& config, const metadata::Writer& facts)
        : config_(config), facts_(facts),
          type_(valueOr(config, "image_processor_type", valueOr<std::string>(config, "feature_extractor_type", "")))
    {
    }

    void describe() const
    {
        describePixels();
        constexpr int nearest = 0, lanczos = 1, bilinear = 2, bicubic = 3;
        const int filter = valueOr(config_, "resample", bilinear);
        facts_.set(metadata::pillowTaps, filter == nearest ? 1 : filter == bicubic || filter == lanczos ? 4 : 2);
        for (const char* key : {"ensure_multiple_of", "size_divisor"})
            if (!member(config_, key).is_null())
                facts_.set(metadata::stride, lengthOf(member(config_, key)));
        if (valueOr(config_, "do_resize", true) && !member(config_, "size").is_null())
            describeSize(member(config_, "size"));
    }

private:
    bool isOneOf(std::initializer_list<const char*> families) const
    {
        return std::any_of(families.begin(), families.end(),
                           [&](const char* family) { return type_.find(family) != std::string::npos; });
    }

    void describePixels() const
    {
        Pixels pixels;
        if (valueOr(config_, "do_rescale", true))
            pixels.normalise(Numbers(3, 0), Numbers(3, 1 / valueOr(config_, "rescale_factor", 1 / 255.)));
        if (valueOr(config_, "rescale_offset", false))
            pixels.normalise(Numbers(3, 1), Numbers(3, 1));
        if (valueOr(config_, "do_normalize", config_.contains("image_mean")))
            pixels.normalise(channelsOf(config_, "image_mean"), channelsOf(config_, "image_std"));
        if (valueOr(config_, "include_top", false))
            pixels.normalise(Numbers(3, 0), channelsOf(config_, "image_std"));
        pixels.enter(facts_);
        facts_.set(metadata::rgb,
                   !valueOr(config_, "do_flip_channel_order", valueOr(config_, "do_flip_channels", false)));
    }

    void describeSize(const Json& size) const
    {
        const bool isShortest =
            size.is_number() && isOneOf({"CLIP", "ConvNext", "Detr", "Yolos", "MobileNet", "MobileViT", "Bit", "Levit",
                                         "PoolFormer", "MaskFormer", "Mask2Former"});
        const Json& shortest = isShortest ? size : member(size, "shortest_edge");
        const Numbers resized = sizeOf(shortest.is_null() ? size : shortest);
        const metadata::Fit fit = shortest.is_null() ? metadata::Stretch : metadata::Crop;
        const double share = valueOr(config_, "crop_pct", isOneOf({"ConvNext", "Levit"}) ? 0.875 : 1);
        constexpr int convNextStopsCropping = 384;
        if (isOneOf({"ConvNext"}) && resized[0] >= convNextStopsCropping)
            enterSizes(metadata::Stretch, resized, resized);
        else if (valueOr(config_, "do_center_crop", false) && config_.contains("crop_size"))
            enterSizes(fit, reducedBy(resized, share), sizeOf(member(config_, "crop_size")));
        else if (share != 1)
            enterSizes(fit, reducedBy(resized, share), resized);
        else if (shortest.is_null() && !valueOr(config_, "keep_aspect_ratio", false))
            enterSizes(fit, resized, resized);
        else
        {
            const Json& longest = size.is_object() ? member(size, "longest_edge") : member(config_, "max_size");
            facts_.setList(metadata::sides, {resized[1], longest.is_null() ? longestSide : lengthOf(longest)});
            facts_.set(metadata::fit, metadata::Stretch);
        }
    }

    void enterSizes(metadata::Fit fit, const Numbers& resized, const Numbers& cut) const
    {
        facts_.set(metadata::fit, fit);
        facts_.setList(metadata::inputSize, cut);
        facts_.setList(metadata::fitSize, resized);
    }

    const Json& config_;
    const metadata::Writer& facts_;
    std::string type_;
};

void describeTimm(const Json& config, const metadata::Writer& facts)
{
    Pixels pixels;
    pixels.normalise(Numbers(3, 0), Numbers(3, 255));
    pixels.normalise(channelsOf(config, "mean"), channelsOf(config, "std"));
    pixels.enter(facts);
    facts.set(metadata::rgb, 1);
    const auto filter = valueOr<std::string>(config, "interpolation", "bicubic");
    facts.set(metadata::pillowTaps, filter == "nearest" ? 1 : filter == "bilinear" ? 2 : 4);
    const auto mode = valueOr<std::string>(config, "crop_mode", "center");
    facts.set(metadata::fit, mode == "squash"   ? metadata::Stretch
                             : mode == "border" ? metadata::Letterbox
                                                : metadata::Crop);
    facts.setList(metadata::padValue, pixels.mean);
    const Numbers size = sizeOf(member(config, "input_size"));
    facts.setList(metadata::inputSize, size);
    facts.setList(metadata::fitSize, reducedBy(size, valueOr(config, "crop_pct", 0.875)));
}

/// From a list, or from an object whose keys are the classes' numbers.
std::vector<std::string> labelsOf(const Json& names)
{
    constexpr size_t mostClasses = 1 << 20;
    std::vector<std::string> labels;
    for (const auto& entry : names.items())
    {
        const std::string& key = entry.key();
        size_t id = 0;
        if (std::from_chars(key.data(), key.data() + key.size(), id).ec != std::errc() || id > mostClasses)
            fail("a label's key is not the number of a class");
        labels.resize(std::max(labels.size(), id + 1));
        labels[id] = entry.value().get<std::string>();
    }
    return labels;
}

void describeModel(graph::Graph& graph, const Json& config, const metadata::Writer& facts)
{
    for (const char* key : {"id2label", "label_names"})
        if (graph.labels.empty() && !member(config, key).is_null())
        {
            graph.labels = labelsOf(member(config, key));
            facts.set(metadata::givesLabels, 1);
        }
    const Json& type = member(config, "model_type");
    if (type == "detr" || type == "yolos" || type == "table-transformer")
        facts.set(metadata::softmaxQueries, 1);
    else if (type.is_string() && (type == "d_fine" || type.get<std::string>().find("detr") != std::string::npos))
        facts.set(metadata::softmaxQueries, 0);
    // Older timm wrote the settings at the top.
    const Json& timm = config.contains("pretrained_cfg") ? member(config, "pretrained_cfg") : config;
    if (timm.contains("input_size") && timm.contains("mean") && timm.contains("std"))
        describeTimm(timm, facts);
}

template <class Describe>
void readIfThere(graph::Graph& graph, const std::filesystem::path& folder, std::string_view name,
                 const Describe& describe)
{
    if (std::error_code error; !std::filesystem::is_regular_file(folder / name, error))
        return;
    const metadata::Writer facts(graph, name);
    try
    {
        describe(Json::parse(readModelFile(folder / name)), facts);
    }
    catch (const Json::exception& error)
    {
        facts.setUnread(error.what());
    }
    catch (const Exception& error)
    {
        facts.setUnread(error.err);
    }
}

} // namespace

void describeFromFolder(graph::Graph& graph, const std::filesystem::path& folder)
{
    std::error_code error;
    const bool liesBelow = std::filesystem::weakly_canonical(folder, error).filename() == "onnx" &&
                           !std::filesystem::exists(folder / metadata::configFile, error) &&
                           !std::filesystem::exists(folder / metadata::preprocessorFile, error);
    const std::filesystem::path home = liesBelow ? folder / ".." : folder;
    readIfThere(graph, home, metadata::preprocessorFile,
                [](const Json& config, const metadata::Writer& facts) { Processor(config, facts).describe(); });
    readIfThere(graph, home, metadata::configFile,
                [&](const Json& config, const metadata::Writer& facts) { describeModel(graph, config, facts); });
}

} // namespace cv::oclnet::importers
