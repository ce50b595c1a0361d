// Labels in JSON and YAML. Python's dictionaries and lists read as YAML.
#include "base/error.hpp"
#include "tasks/labels/labels.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

namespace cv::oclnet::tasks {
namespace {

using Json = nlohmann::json;

/// Under which the description of a model or a data set has its names, the likeliest first.
constexpr std::array listKeys = {"id2label",   "names",  "label_names", "class_names",
                                 "label_list", "labels", "classes",     "categories"};

[[noreturn]] void refuseEntry(std::string_view key)
{
    fail("at ", quote(key),
         ": expected a list of names, or a dictionary from numbers to names, alone or under \"names\"");
}

/// An entry of a dictionary from numbers to names, or from names to numbers.
void setEntry(Labels& labels, const std::string& key, std::string_view value)
{
    if (const std::optional<int> classId = parseInteger(key))
        return setLabel(labels, *classId, value);
    if (const std::optional<int> classId = parseInteger(value))
        return setLabel(labels, *classId, key);
    refuseEntry(key);
}

/// Of a list of synonyms, the first that is for people.
std::string nameIn(const Json& value, const std::string& key)
{
    if (value.is_string())
        return value.get<std::string>();
    if (value.is_number_integer())
        return value.dump();
    if (value.is_array())
        for (const Json& synonym : value)
            if (synonym.is_string() && !isCatalogueKey(synonym.get_ref<const std::string&>()))
                return synonym.get<std::string>();
    refuseEntry(key);
}

const Json& listIn(const Json& root)
{
    for (const char* key : listKeys)
        if (root.contains(key) && root[key].is_structured())
            return root[key];
    return root;
}

Labels fromJson(const Json& root)
{
    Labels labels;
    for (const auto& [key, value] : listIn(root).items())
        if (value.contains("id") && value.contains("name")) // as COCO has its categories
            setEntry(labels, nameIn(value["id"], key), nameIn(value["name"], key));
        else if (value.is_number_integer() && !listIn(root).is_array()) // the name may be a number too
            setEntry(labels, value.dump(), key);
        else
            setEntry(labels, key, nameIn(value, key));
    return labels;
}

std::string nameIn(const YAML::Node& value, const std::string& key)
{
    if (value.IsNull())
        fail("at ", quote(key), ": has no name; one such as null or #1 needs quotes");
    if (!value.IsScalar())
        refuseEntry(key);
    return value.Scalar();
}

YAML::Node listIn(const YAML::Node& root)
{
    for (const char* key : listKeys)
        if (root.IsMap() && root[key] && (root[key].IsMap() || root[key].IsSequence()))
            return root[key];
    return root;
}

Labels fromYaml(const YAML::Node& root)
{
    const YAML::Node list = listIn(root);
    // ImageNet's names, with their synonyms, are passed around as a dictionary of Python's.
    const bool hasSynonyms = list.is(root);
    Labels labels;
    for (const auto& entry : list)
        if (list.IsSequence())
            labels.push_back(nameIn(entry, text(labels.size())));
        else
        {
            const std::string name = nameIn(entry.second, entry.first.Scalar());
            setEntry(labels, entry.first.Scalar(), hasSynonyms ? firstSynonym(name) : name);
        }
    return labels;
}

/// Any text is YAML of some kind, and "[blank]" or "{" may be the first of a list of plain names.
bool isMeantAsYaml(std::string_view content)
{
    const std::vector<Line> lines = contentLines(content, "#");
    const auto opensList = [](const Line& line) {
        return std::any_of(listKeys.begin(), listKeys.end(),
                           [&](auto key) { return startsWith(line.text, text(key, ":")); });
    };
    const auto isItem = [](const Line& line) { return startsWith(line.text, "- ") || line.text == "---"; };
    if (lines.empty())
        return false;
    const std::string_view first = lines[0].text;
    const std::string_view inside = first.size() > 1 || lines.size() == 1 ? trimmed(first.substr(1)) : lines[1].text;
    return first[0] == '{' ||
           (first[0] == '[' && (startsWith(inside, "\"") || startsWith(inside, "'") ||
                                (lines.size() == 1 && first.find(',') != std::string_view::npos))) ||
           std::any_of(lines.begin(), lines.end(), opensList) || std::all_of(lines.begin(), lines.end(), isItem);
}

} // namespace

std::optional<Labels> labelsInDocument(std::string_view content)
{
    if (const Json json = Json::parse(content, nullptr, false, true); json.is_structured())
        return fromJson(json);
    if (!isMeantAsYaml(content))
        return std::nullopt;
    try
    {
        std::string yaml(content);
        if (yaml.find('\n') == std::string::npos) // yaml-cpp takes no lone CR for the end of a line
            std::replace(yaml.begin(), yaml.end(), '\r', '\n');
        const std::vector<YAML::Node> documents = YAML::LoadAll(yaml);
        if (documents.size() != 1)
            fail("starts like JSON or YAML, but has more after the end of that");
        return fromYaml(documents.front());
    }
    catch (const YAML::Exception& error)
    {
        fail("line ", error.mark.line + 1, ": is not valid as JSON or YAML (", error.msg, ")");
    }
}

} // namespace cv::oclnet::tasks
