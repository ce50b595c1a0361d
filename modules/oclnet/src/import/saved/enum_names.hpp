// The names that a saved net has for the values of enums. They are kept for good; the enums may change.
#pragma once

#include "graph/graph.hpp"
#include "import/saved/record.hpp"

namespace cv::oclnet::importers::saved {

/// Each gives null for a number that is past the enum's last value.
const char* nameOf(graph::AutoPad value);
const char* nameOf(graph::PoolKind value);
const char* nameOf(graph::LrnRegion value);
const char* nameOf(graph::UnaryKind value);
const char* nameOf(graph::BinaryKind value);
const char* nameOf(graph::ReduceKind value);
const char* nameOf(graph::PadMode value);
const char* nameOf(graph::ResizeMode value);
const char* nameOf(graph::ResizeCoordinates value);
const char* nameOf(graph::NearestRounding value);
const char* nameOf(graph::AspectPolicy value);
const char* nameOf(graph::GateKind value);
const char* nameOf(graph::LstmDirection value);
const char* nameOf(graph::ScoreStage value);
const char* nameOf(graph::ScatterKind value);
const char* nameOf(graph::Outside value);
const char* nameOf(graph::BoxCoding value);
const char* nameOf(graph::PrecisionHint value);
const char* nameOf(graph::DataType value);
const char* nameOf(graph::ByteKind value);

template <class Enum>
void enumField(Record& record, const char* key, Enum& value)
{
    std::vector<std::string_view> names;
    while (const char* name = nameOf(static_cast<Enum>(names.size())))
        names.emplace_back(name);
    auto index = static_cast<size_t>(value);
    record.choice(key, index, names);
    value = static_cast<Enum>(index);
}

} // namespace cv::oclnet::importers::saved
