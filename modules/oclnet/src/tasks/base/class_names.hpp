#pragma once

#include <string>
#include <vector>

namespace cv::oclnet::tasks {

/// Labels, lined up with a model's classes. Either may have a background in front that the other lacks.
class ClassNames
{
public:
    /// Refuses labels whose number does not fit. 0 classes stands for a number that is not known. The labels must
    /// outlive this.
    ClassNames(const std::vector<std::string>& labels, int classes, bool firstIsBackground);

    /// The class's number if it has no name.
    std::string of(int classId) const;

    /// The classes that have this name, or else this number. Refuses a word that is neither.
    std::vector<int> called(const std::string& word) const;

private:
    const std::vector<std::string>& labels_;
    int classes_;
    int shift_ = 0; ///< from a class to its label
};

} // namespace cv::oclnet::tasks
