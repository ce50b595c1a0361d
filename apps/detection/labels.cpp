#include "base/error.hpp"
#include "base/files.hpp"
#include "detection/detection.hpp"
#include "import/common/text.hpp"

namespace cv::oclnet::detection {

std::vector<std::string> readLabels(const std::string& path)
{
    const std::optional<std::string> content = tryReadFile(std::filesystem::u8path(path));
    if (!content)
        fail(path, ": cannot be read");
    std::istringstream lines{std::string(importers::withoutByteOrderMark(*content))};

    std::vector<std::string> labels;
    for (std::string line; std::getline(lines, line);)
        labels.emplace_back(importers::trimmed(line));
    while (!labels.empty() && labels.back().empty())
        labels.pop_back();
    return labels;
}

std::string labelOf(int classId, const std::vector<std::string>& labels)
{
    const bool named = static_cast<size_t>(classId) < labels.size() && !labels[classId].empty();
    return named ? labels[classId] : text(classId);
}

} // namespace cv::oclnet::detection
