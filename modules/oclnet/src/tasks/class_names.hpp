#pragma once

#include <string>
#include <vector>

namespace cv::oclnet::tasks {

/// A user's labels, lined up with a model's classes. Either may have a background in front that the other lacks.
class ClassNames
{
public:
    explicit ClassNames(std::vector<std::string> labels) : labels_(std::move(labels)) {}

    const std::vector<std::string>& labels() const { return labels_; }

    /// Warns once if the labels do not fit. 0 classes stands for a number that is not known.
    void lineUp(int classes, bool firstIsBackground);

    /// The class's number if it has no name.
    std::string of(int classId) const;

private:
    std::vector<std::string> labels_;
    int shift_ = 0; ///< from a class to its label
    bool warned_ = false;
};

} // namespace cv::oclnet::tasks
