// The libFuzzer target of one parser. Whatever the bytes, it must give a schedule or a refusal.
#include "import/parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    using namespace cv::oclnet::test;
    static const Parser& parser = findParser(OCLNET_FUZZED_PARSER);
    parseAndLower(parser, {reinterpret_cast<const char*>(data), size});
    return 0;
}
