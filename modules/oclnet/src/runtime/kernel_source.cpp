#include "runtime/kernel_source.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"

#include <set>

namespace cv::oclnet::runtime {
namespace {

void append(const std::string& file, const std::string& generated, std::set<std::string>& seen, std::string& source)
{
    const auto found = embeddedKernelFiles().find(file);
    if (found == embeddedKernelFiles().end() && file != "generated")
        fail("there is no kernel file \"", file, "\"");
    if (!seen.insert(file).second)
        return;

    // The #line directives make a build log point into the files as they are in the repository.
    const std::string directive = "#include \"";
    source += text("#line 1 \"", file, "\"\n");
    std::istringstream lines{file == "generated" ? generated : std::string(found->second)};
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number)
    {
        if (line.rfind(directive, 0) != 0)
        {
            source.append(line).push_back('\n');
            continue;
        }
        append(line.substr(directive.size(), line.find('"', directive.size()) - directive.size()), generated, seen,
               source);
        source += text("#line ", number + 1, " \"", file, "\"\n");
    }
}

} // namespace

std::string kernelSource(const std::string& file, const std::string& generated)
{
    std::set<std::string> seen;
    std::string source;
    append(file, generated, seen, source);
    return source;
}

} // namespace cv::oclnet::runtime
