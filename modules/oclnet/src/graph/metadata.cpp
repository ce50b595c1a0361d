#include "graph/metadata.hpp"

#include "base/error.hpp"

namespace cv::oclnet::graph::metadata {
namespace {

/// The values are numbers, so the reason follows this in a key.
constexpr std::string_view unreadPrefix = "unread:";

std::string nameOf(const char* key, std::string_view source)
{
    return source == ownFile ? key : std::string(source) + ":" + key;
}

} // namespace

void Writer::set(const char* key, double value) const
{
    graph_.metadata[nameOf(key, source_)] = value;
}

void Writer::setList(const char* key, const std::vector<double>& values) const
{
    for (size_t index = 0; index < values.size(); ++index)
        set(text(key, ".", index).c_str(), values[index]);
}

void Writer::setUnread(const std::string& reason) const
{
    constexpr size_t longest = 300;
    graph_.metadata[text(unreadPrefix, source_, ": ", reason.substr(0, longest))] = 1;
}

std::string_view sourceOfLabels(const Graph& graph)
{
    return find(graph, givesLabels, configFile) ? configFile : ownFile;
}

std::string findUnread(const Graph& graph)
{
    const auto found = graph.metadata.lower_bound(std::string(unreadPrefix));
    const bool isOne = found != graph.metadata.end() && found->first.rfind(unreadPrefix, 0) == 0;
    return isOne ? found->first.substr(unreadPrefix.size()) : "";
}

std::optional<double> find(const Graph& graph, const char* key, std::string_view source)
{
    const auto found = graph.metadata.find(nameOf(key, source));
    return found == graph.metadata.end() ? std::nullopt : std::optional(found->second);
}

std::vector<double> findList(const Graph& graph, const char* key, std::string_view source)
{
    std::vector<double> values;
    while (const std::optional<double> value = find(graph, text(key, ".", values.size()).c_str(), source))
        values.push_back(*value);
    return values;
}

} // namespace cv::oclnet::graph::metadata
