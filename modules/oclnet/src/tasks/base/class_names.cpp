#include "tasks/base/class_names.hpp"

#include "base/error.hpp"

#include <charconv>
#include <opencv2/core.hpp>

namespace cv::oclnet::tasks {
namespace {

bool namesTheBackground(const std::string& label)
{
    return label.empty() || label == "???" || toLowerCase(label).find("background") != std::string::npos;
}

} // namespace

ClassNames::ClassNames(const std::vector<std::string>& labels, int classes, bool firstIsBackground)
    : labels_(labels), classes_(classes)
{
    if (labels.empty() || classes == 0)
        return;
    const int surplus = static_cast<int>(labels.size()) - classes;
    if (namesTheBackground(labels.front()) ? surplus == 1 : surplus == -1 && firstIsBackground)
        shift_ = surplus;
    else if (surplus != 0)
        fail("there are ", labels.size(), " labels for ", classes, " classes; are they those of this model?");
}

std::string ClassNames::of(int classId) const
{
    const auto index = static_cast<size_t>(int64_t{classId} + shift_);
    return index < labels_.size() && !labels_[index].empty() ? labels_[index] : text(classId);
}

std::vector<int> ClassNames::called(const std::string& word) const
{
    std::vector<int> found;
    for (size_t index = 0; index < labels_.size(); ++index)
        if (labels_[index] == word)
            found.push_back(static_cast<int>(index) - shift_);
    if (!found.empty())
        return found;
    int number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc() && end == word.data() + word.size() && number >= 0 && (classes_ == 0 || number < classes_))
        return {number};

    constexpr size_t mostShown = 8;
    std::string known;
    for (size_t index = 0; index < std::min(labels_.size(), mostShown); ++index)
        known += text(index ? ", \"" : "\"", labels_[index], "\"");
    fail("there is no class \"", word, "\"; ",
         labels_.empty() ? "the model has no labels, so give them or a class's number"
                         : text("the labels are ", known, labels_.size() > mostShown ? " and more" : ""));
}

} // namespace cv::oclnet::tasks
