// A file of its own, because the perf tests compile it too and see only the library's public side.
#include "support/environment.hpp"

namespace cv::oclnet::test {

std::string dataPath(const std::string& relative)
{
    const char* folder = std::getenv("OCLNET_TEST_DATA");
    return std::string(folder ? folder : OCLNET_DEFAULT_TEST_DATA) + "/" + relative;
}

} // namespace cv::oclnet::test
