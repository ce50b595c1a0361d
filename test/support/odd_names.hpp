// Names that would do harm if they were taken for anything but text.
#pragma once

#include "graph/graph.hpp"

namespace cv::oclnet::test {

/// Quotes and a backslash; what would end a comment, an option and a line of kernel source; a tab, DEL, an escape
/// sequence and its C1 form; a right-to-left override; a stray byte; and a letter that needs no escape.
// NOLINTNEXTLINE(misc-misleading-bidirectional): it is there to mislead
inline const std::string oddFileName = "odd\"'\\ %s* -DX\r\n#error\t\x7f\x1b[2J\xc2\x9b\xe2\x80\xae\xff猫";
/// The same with what no file's name may hold.
inline const std::string oddName = oddFileName + std::string("*/\0end", 6);

/// The two as they must read on a terminal, and in JSON.
inline const std::string oddFileNamePrinted =
    R"(odd"'\ %s* -DX\x0d\x0a#error\x09\x7f\x1b[2J\xc2\x9b\xe2\x80\xae\xff猫)";
inline const std::string oddNamePrinted = oddFileNamePrinted + R"(*/\x00end)";
inline const std::string oddFileNameInJson = R"(odd\"'\\ %s* -DX\r\n#error\t\u007f\u001b[2J\u009b\u202e\ufffd\u732b)";
inline const std::string oddNameInJson = oddFileNameInJson + R"(*/\u0000end)";

/// The graph with oddName in front of each piece of text that it has.
inline graph::Graph withOddNames(graph::Graph graph)
{
    const auto rename = [](std::string& name) { name.insert(0, oddName); };
    rename(graph.source);
    rename(graph.format);
    for (graph::Node& node : graph.nodes)
    {
        rename(node.name);
        rename(node.kind);
    }
    for (graph::Input& input : graph.inputs)
        rename(input.name);
    for (graph::Output& output : graph.outputs)
        rename(output.name);
    for (std::string& label : graph.labels)
        rename(label);
    decltype(graph.names) names;
    for (const auto& [name, value] : graph.names)
        names[oddName + name] = value;
    graph.names = std::move(names);
    return graph;
}

} // namespace cv::oclnet::test
