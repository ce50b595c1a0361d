// write_seeds PARSER FOLDER: starts a fuzzer's corpus with the samples of the tests.
#include "base/files.hpp"
#include "import/parsers.hpp"
#include "import/samples.hpp"

#include <iostream>

int main(int argc, char** argv)
{
    using namespace cv::oclnet;
    if (argc != 3)
    {
        std::cerr << "usage: write_seeds PARSER FOLDER\n";
        return 2;
    }
    std::vector<std::string> samples = test::findParser(argv[1]).samples();
    if (std::string_view(argv[1]) == "saved")
        for (std::string& net : test::deeplyNestedNets(800))
            samples.push_back(std::move(net));
    for (const std::string& sample : samples)
        if (!replaceFile(std::filesystem::path(argv[2]) / checksum(sample), sample))
        {
            std::cerr << "cannot write to " << argv[2] << "\n";
            return 1;
        }
}
