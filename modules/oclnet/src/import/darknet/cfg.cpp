#include "import/darknet/cfg.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

#include <set>

namespace cv::oclnet::importers::darknet {

std::vector<Section> parseCfg(std::string_view cfg)
{
    std::vector<Section> sections;
    std::set<std::string_view> keys; // of the last section
    for (auto [number, line] : contentLines(cfg, "#"))
    {
        // Darknet takes a semicolon for a comment only at the start of a line. Later on, "1;2" may be meant as a list.
        if (line.front() == ';')
            continue;
        line = trimmed(line.substr(0, std::min(line.find(" ;"), line.find("\t;"))));

        const size_t equals = line.find('=');
        if (line.front() == '[' && line.back() == ']')
        {
            if (sections.size() > limits::layers)
                fail("line ", number, ": is over the limit of ", limits::layers, " layers");
            sections.push_back({std::string(trimmed(line.substr(1, line.size() - 2))), number});
            keys.clear();
        }
        else if (equals == std::string_view::npos || sections.empty())
            fail("line ", number, ": expected [section] or key=value, not ", quote(line));
        // Of a key that is given twice, Darknet reads the first.
        else if (const std::string_view key = trimmed(line.substr(0, equals)); keys.insert(key).second)
            sections.back().fields.add(std::string(key), std::string(trimmed(line.substr(equals + 1))), number);
    }
    return sections;
}

} // namespace cv::oclnet::importers::darknet
