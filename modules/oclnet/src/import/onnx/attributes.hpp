#pragma once

#include "import/onnx/tensors.hpp"

#include <initializer_list>
#include <map>

namespace cv::oclnet::importers::onnx {

/// The attributes of a node. It remembers which were read, so that one that nobody handled is refused.
///
/// Where a reader takes a `fallback`, leaving it out makes the attribute a required one. A missing list is empty.
class Attributes
{
public:
    Attributes(std::vector<AttributeProto> protos, TensorReader& tensors);

    bool has(std::string_view name) const { return entries_.count(name) != 0; }

    int64_t wideInteger(std::string_view name, std::optional<int64_t> fallback = {});
    int integer(std::string_view name, std::optional<int> fallback = {});
    bool flag(std::string_view name, bool fallback = false) { return wideInteger(name, fallback) != 0; }
    float real(std::string_view name, std::optional<float> fallback = {});
    std::vector<int64_t> wideIntegers(std::string_view name);
    std::vector<int> integers(std::string_view name);
    std::vector<float> reals(std::string_view name);
    std::vector<std::string_view> words(std::string_view name);
    std::string_view word(std::string_view name);
    /// A dense or a sparse one.
    graph::Tensor tensor(std::string_view name);
    /// The type that the tensor has in the file.
    ElementType typeOfTensor(std::string_view name);
    GraphProto subgraph(std::string_view name);

    /// What `choices` has for the attribute's word. The first is the default.
    template <class T>
    T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices)
    {
        std::vector<std::string_view> words;
        for (const auto& entry : choices)
            words.push_back(entry.first);
        return choices.begin()[indexOfWord(name, words)].second;
    }

    /// For an attribute that makes no difference to the result.
    void ignore(std::string_view name) { take(name); }
    void refuseUnread() const;

private:
    struct Entry
    {
        AttributeProto proto;
        bool read = false;
    };

    const AttributeProto* take(std::string_view name);
    template <class T>
    std::vector<T> list(std::string_view name, std::vector<T> AttributeProto::*member, const char* kind);
    size_t indexOfWord(std::string_view name, const std::vector<std::string_view>& choices);

    std::map<std::string_view, Entry> entries_;
    TensorReader& tensors_;
};

} // namespace cv::oclnet::importers::onnx
