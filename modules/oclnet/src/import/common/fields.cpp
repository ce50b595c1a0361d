#include "import/common/fields.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace cv::oclnet::importers {

namespace {

constexpr std::string_view listSeparators = ", \t";

std::string linePrefix(int line)
{
    return line > 0 ? text("line ", line, ": ") : "";
}

} // namespace

void Fields::Field::reject(const std::string& problem) const
{
    fail(linePrefix(line), key, group.empty() ? " " + quote(value) : "", " ", problem);
}

int Fields::Field::toInteger(std::string_view number, Bounds bounds) const
{
    const std::optional<int> result = parseInteger(number);
    if (!result)
        reject("is not a whole number of at most 32 bits");
    if (*result < bounds.least)
        reject(text("must be at least ", bounds.least));
    if (*result > bounds.most)
        reject(text("must be at most ", bounds.most));
    return *result;
}

float Fields::Field::toReal(std::string_view number) const
{
    if (number.size() > 1 && (number.back() == 'f' || number.back() == 'F'))
        number.remove_suffix(1);
    const std::optional<float> result = parseReal(number);
    if (!result)
        reject(number.find(',') == std::string_view::npos ? "is not a number" : "is not a number; use a decimal point");
    return *result;
}

void Fields::add(std::string key, std::string value, int line)
{
    fields_.push_back({std::move(key), std::move(value), line});
}

void Fields::addGroup(std::string key, Fields group, int line)
{
    group.line_ = line;
    add(std::move(key), "", line);
    fields_.back().group.push_back(std::move(group));
}

bool Fields::has(std::string_view key) const
{
    return std::any_of(fields_.begin(), fields_.end(), [&](const Field& field) { return field.key == key; });
}

std::vector<Fields::Field*> Fields::take(std::string_view key, bool isGroup)
{
    std::vector<Field*> found;
    for (Field& field : fields_)
    {
        if (field.key != key)
            continue;
        if (field.group.empty() == isGroup)
            field.reject(isGroup ? "must be a group in braces" : "must be a plain value, not a group in braces");
        field.read = true;
        found.push_back(&field);
    }
    return found;
}

const Fields::Field* Fields::takeSingle(std::string_view key, bool required)
{
    const std::vector<Field*> found = take(key, false);
    if (found.empty() && required)
        fail(key, " is missing");
    for (const Field* field : found)
        if (field->value != found.front()->value)
            field->reject("contradicts an earlier " + quote(found.front()->value));
    return found.empty() ? nullptr : found.front();
}

int Fields::integer(std::string_view key, Bounds bounds, std::optional<int> fallback)
{
    const Field* field = takeSingle(key, !fallback);
    return field ? field->toInteger(field->value, bounds) : fallback.value_or(0);
}

float Fields::real(std::string_view key, std::optional<float> fallback)
{
    const Field* field = takeSingle(key, !fallback);
    return field ? field->toReal(field->value) : fallback.value_or(0);
}

bool Fields::flag(std::string_view key, bool fallback)
{
    const std::string value = word(key, fallback ? "1" : "0");
    if (value == "1" || value == "true" || value == "True" || value == "t")
        return true;
    if (value != "0" && value != "false" && value != "False" && value != "f")
        reject(key, "must be 0, 1, true or false");
    return false;
}

std::string Fields::word(std::string_view key, std::optional<std::string_view> fallback)
{
    const Field* field = takeSingle(key, !fallback);
    return field ? field->value : std::string(fallback.value_or(""));
}

size_t Fields::indexOfWord(std::string_view key, const std::vector<std::string_view>& names, std::string_view fallback)
{
    const auto found = std::find(names.begin(), names.end(), word(key, fallback));
    if (found != names.end())
        return found - names.begin();
    std::string known;
    for (const std::string_view name : names)
        known += text(known.empty() ? "" : ", ", name);
    reject(key, "is not supported; use one of " + known);
}

void Fields::checkListLength(std::string_view key, size_t length) const
{
    if (length > limits::listLength)
        reject(key, text("is over the limit of ", limits::listLength, " values"));
}

std::vector<int> Fields::integers(std::string_view key, Bounds bounds)
{
    std::vector<int> values;
    for (const Field* field : take(key, false))
        for (const std::string_view number : split(field->value, listSeparators))
            values.push_back(field->toInteger(number, bounds));
    checkListLength(key, values.size());
    return values;
}

std::vector<float> Fields::reals(std::string_view key)
{
    std::vector<float> values;
    for (const Field* field : take(key, false))
        for (const std::string_view number : split(field->value, listSeparators))
            values.push_back(field->toReal(number));
    checkListLength(key, values.size());
    return values;
}

std::vector<std::string> Fields::words(std::string_view key)
{
    std::vector<std::string> values;
    for (const Field* field : take(key, false))
        values.push_back(field->value);
    checkListLength(key, values.size());
    return values;
}

Fields& Fields::group(std::string_view key)
{
    if (!has(key))
        addGroup(std::string(key), {}, line_);
    const std::vector<Field*> found = take(key, true);
    if (found.size() > 1)
        found[1]->reject(text("repeats line ", found.front()->line));
    return found.front()->group.front();
}

std::vector<Fields*> Fields::groups(std::string_view key)
{
    std::vector<Fields*> values;
    for (Field* field : take(key, true))
        values.push_back(&field->group.front());
    return values;
}

void Fields::ignore(std::string_view keys)
{
    const std::vector<std::string_view> list = split(keys, " ");
    for (Field& field : fields_)
        field.ignored = field.ignored || std::find(list.begin(), list.end(), field.key) != list.end();
}

void Fields::requireOff(std::string_view keys)
{
    for (const std::string_view key : split(keys, " "))
        if (const std::string value = word(key, "0"); value != "0" && value != "false")
            reject(key, "is not supported");
}

void Fields::refuseUnread() const
{
    for (const Field& field : fields_)
    {
        if (field.ignored)
            continue;
        if (!field.read)
            fail(linePrefix(field.line), "the setting ", quote(field.key), " is unknown or not supported here");
        for (const Fields& group : field.group)
            group.refuseUnread();
    }
}

void Fields::reject(std::string_view key, const std::string& problem) const
{
    for (const Field& field : fields_)
        if (field.key == key)
            field.reject(problem);
    fail(key, " ", problem);
}

} // namespace cv::oclnet::importers
