#pragma once

#include "base/limits.hpp"

#include <climits>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cv::oclnet::importers {

/// The values that an integer may take, both ends included.
struct Bounds
{
    int least = INT_MIN, most = INT_MAX;
};

constexpr Bounds positive = {1, INT_MAX}, notNegative = {0, INT_MAX};
/// For a kernel size, stride or dilation, and for a pad.
constexpr Bounds windowExtent = {1, limits::window}, windowMargin = {0, limits::window};

/// The settings of a layer in a text format: a section of a cfg, a message of a prototxt. It remembers which were
/// read, so that one that nobody handled is refused. Failures name the line.
///
/// Where a reader takes a `fallback`, leaving it out makes the setting a required one.
class Fields
{
public:
    /// Line 0 stands for a format without lines.
    void add(std::string key, std::string value, int line = 0);
    void addGroup(std::string key, Fields group, int line);

    bool has(std::string_view key) const;
    /// The line of the setting that this group is the value of.
    int line() const { return line_; }

    int integer(std::string_view key, Bounds bounds, std::optional<int> fallback = {});
    float real(std::string_view key, std::optional<float> fallback = {});
    /// 0, 1, true or false.
    bool flag(std::string_view key, bool fallback = false);
    std::string word(std::string_view key, std::optional<std::string_view> fallback = {});

    /// What `choices` has for the setting's word.
    template <class T>
    T choice(std::string_view key, std::initializer_list<std::pair<std::string_view, T>> choices,
             std::string_view fallback)
    {
        std::vector<std::string_view> names;
        for (const auto& entry : choices)
            names.push_back(entry.first);
        return choices.begin()[indexOfWord(key, names, fallback)].second;
    }

    /// As choice(), for an enum of a protocol buffer, which may be written as a number. Its values count up from
    /// `first`.
    template <class T>
    T enumerator(std::string_view key, std::initializer_list<std::pair<std::string_view, T>> choices,
                 std::string_view fallback, int first = 0)
    {
        const std::string given = word(key, fallback);
        if (given.empty() || given[0] < '0' || given[0] > '9')
            return choice(key, choices, fallback);
        return choices.begin()[integer(key, {first, first + static_cast<int>(choices.size()) - 1}) - first].second;
    }

    /// All the values of a key that may be repeated. Numbers may also share a line, between commas or spaces.
    std::vector<int> integers(std::string_view key, Bounds bounds);
    std::vector<float> reals(std::string_view key);
    std::vector<std::string> words(std::string_view key);

    /// A group that is not there is added, empty. References to groups hold as long as this object.
    Fields& group(std::string_view key);
    std::vector<Fields*> groups(std::string_view key);

    /// For settings that make no difference to the result, such as those of training. `keys` has spaces between them.
    void ignore(std::string_view keys);
    /// For switches that are not supported: each must be missing or off.
    void requireOff(std::string_view keys);
    /// Fails on the first setting, here or in a group that was read, that was neither read nor ignored.
    void refuseUnread() const;

    /// Fails with the line of `key`, the key, its value and then `problem`.
    [[noreturn]] void reject(std::string_view key, const std::string& problem) const;

private:
    struct Field
    {
        std::string key, value;
        int line = 0;
        std::vector<Fields> group; ///< one element, on the heap, if the value is a group
        bool read = false, ignored = false;

        [[noreturn]] void reject(const std::string& problem) const;
        int toInteger(std::string_view number, Bounds bounds) const;
        float toReal(std::string_view number) const;
    };

    std::vector<Field*> take(std::string_view key, bool isGroup);
    const Field* takeSingle(std::string_view key, bool required);
    void checkListLength(std::string_view key, size_t length) const;
    size_t indexOfWord(std::string_view key, const std::vector<std::string_view>& names, std::string_view fallback);

    std::vector<Field> fields_;
    int line_ = 0;
};

} // namespace cv::oclnet::importers
