#include "tasks/class_names.hpp"

#include "base/error.hpp"

#include <opencv2/core.hpp>
#include <utility>

namespace cv::oclnet::tasks {
namespace {

bool namesTheBackground(const std::string& label)
{
    return label.empty() || label == "???" || toLowerCase(label).find("background") != std::string::npos;
}

} // namespace

void ClassNames::lineUp(int classes, bool firstIsBackground)
{
    shift_ = 0;
    if (labels_.empty() || classes == 0)
        return;
    const int surplus = static_cast<int>(labels_.size()) - classes;
    if (namesTheBackground(labels_.front()) ? surplus == 1 : surplus == -1 && firstIsBackground)
        shift_ = surplus;
    else if (surplus != 0 && !std::exchange(warned_, true))
        warn(text("there are ", labels_.size(), " labels for ", classes, " classes"));
}

std::string ClassNames::of(int classId) const
{
    const auto index = static_cast<size_t>(int64_t{classId} + shift_);
    return index < labels_.size() && !labels_[index].empty() ? labels_[index] : text(classId);
}

} // namespace cv::oclnet::tasks
