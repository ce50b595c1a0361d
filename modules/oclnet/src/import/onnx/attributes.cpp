#include "import/onnx/attributes.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <climits>

namespace cv::oclnet::importers::onnx {

namespace {

int narrowed(std::string_view name, int64_t value)
{
    if (value < INT_MIN || value > INT_MAX)
        fail("attribute ", quote(name), " is out of range: ", value);
    return static_cast<int>(value);
}

template <class T>
T single(std::string_view name, bool given, const std::vector<T>& values, const std::optional<T>& fallback)
{
    if (values.size() > 1)
        fail("attribute ", quote(name), " must be one value, not a list");
    // Writers that use proto3 leave out a value that is zero.
    if (given)
        return values.empty() ? T() : values[0];
    if (!fallback)
        fail("attribute ", quote(name), " is missing");
    return *fallback;
}

} // namespace

Attributes::Attributes(std::vector<AttributeProto> protos, TensorReader& tensors) : tensors_(tensors)
{
    for (AttributeProto& proto : protos)
    {
        const std::string_view name = proto.name;
        if (!entries_.emplace(name, Entry{std::move(proto)}).second)
            fail("attribute ", quote(name), " is given twice");
    }
}

const AttributeProto* Attributes::take(std::string_view name)
{
    const auto found = entries_.find(name);
    if (found == entries_.end())
        return nullptr;
    found->second.read = true;
    return &found->second.proto;
}

template <class T>
std::vector<T> Attributes::list(std::string_view name, std::vector<T> AttributeProto::*member, const char* kind)
{
    const AttributeProto* proto = take(name);
    if (!proto)
        return {};
    const size_t count = proto->floats.size() + proto->integers.size() + proto->strings.size();
    if (count != (proto->*member).size() || proto->tensor || proto->sparseTensor || proto->graph)
        fail("attribute ", quote(name), " must hold ", kind);
    return proto->*member;
}

std::vector<int64_t> Attributes::wideIntegers(std::string_view name)
{
    return list(name, &AttributeProto::integers, "integers");
}

std::vector<float> Attributes::reals(std::string_view name)
{
    return list(name, &AttributeProto::floats, "floats");
}

std::vector<std::string_view> Attributes::words(std::string_view name)
{
    return list(name, &AttributeProto::strings, "text");
}

std::vector<int> Attributes::integers(std::string_view name)
{
    std::vector<int> values;
    for (const int64_t value : wideIntegers(name))
        values.push_back(narrowed(name, value));
    return values;
}

int64_t Attributes::wideInteger(std::string_view name, std::optional<int64_t> fallback)
{
    return single(name, has(name), wideIntegers(name), fallback);
}

int Attributes::integer(std::string_view name, std::optional<int> fallback)
{
    return single(name, has(name), integers(name), fallback);
}

float Attributes::real(std::string_view name, std::optional<float> fallback)
{
    return single(name, has(name), reals(name), fallback);
}

graph::Tensor Attributes::tensor(std::string_view name)
{
    const AttributeProto* proto = take(name);
    if (proto && proto->tensor)
        return tensors_.read(parseTensor(*proto->tensor));
    if (proto && proto->sparseTensor)
        return tensors_.read(parseSparseTensor(*proto->sparseTensor));
    fail("attribute ", quote(name), " must hold a tensor");
}

ElementType Attributes::typeOfTensor(std::string_view name)
{
    const AttributeProto* proto = take(name);
    if (proto && proto->sparseTensor)
        return parseSparseTensor(*proto->sparseTensor).values.type;
    return proto && proto->tensor ? parseTensor(*proto->tensor).type : ElementType::Undefined;
}

GraphProto Attributes::subgraph(std::string_view name)
{
    const AttributeProto* proto = take(name);
    if (!proto || !proto->graph)
        fail("attribute ", quote(name), " must hold a graph");
    return parseGraph(*proto->graph);
}

std::string_view Attributes::word(std::string_view name)
{
    return single<std::string_view>(name, has(name), words(name), {});
}

size_t Attributes::indexOfWord(std::string_view name, const std::vector<std::string_view>& choices)
{
    const std::string_view word = single(name, has(name), words(name), std::optional(choices[0]));
    const auto found = std::find(choices.begin(), choices.end(), word);
    if (found != choices.end())
        return found - choices.begin();
    std::string advice;
    for (size_t i = 0; i < choices.size(); ++i)
        advice += text(i == 0 ? "" : i + 1 == choices.size() ? " or " : ", ", choices[i]);
    fail(name, " ", quote(word), " is not supported; use ", advice);
}

void Attributes::refuseUnread() const
{
    for (const auto& [name, entry] : entries_)
        if (!entry.read)
            fail("attribute ", quote(name), " is not supported");
}

} // namespace cv::oclnet::importers::onnx
