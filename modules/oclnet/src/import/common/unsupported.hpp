#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

#include <map>

namespace cv::oclnet::importers {

/// Gathers the layer types of a model that are not supported, so that one failure lists them all.
class UnsupportedLayers
{
public:
    void add(const std::string& type, int line) { firstLines_.emplace(type, line); }

    void refuseAny() const
    {
        std::string list;
        for (const auto& [type, line] : firstLines_)
            list += text(list.empty() ? "" : ", ", quote(type), " (line ", line, ")");
        if (!list.empty())
            fail("has layers that are not supported: ", list);
    }

private:
    std::map<std::string, int> firstLines_;
};

} // namespace cv::oclnet::importers
