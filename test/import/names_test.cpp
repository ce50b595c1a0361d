// Names are only text to the library. test/apps/names_test.cpp follows them to the terminal.
#include "base/error.hpp"
#include "graph/lowering.hpp"
#include "import/import.hpp"
#include "import/parsers.hpp"
#include "opencl/planner.hpp"
#include "support/device.hpp"
#include "support/odd_names.hpp"
#include "support/targets.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::test {
namespace {

using namespace graph;

/// All the text that planning hands to the compiler and to the tuning file.
std::vector<std::string> textForTheDevice(const Graph& graph, bool fuse)
{
    const Schedule schedule = Lowering(std::make_shared<Graph>(graph)).lower({plausibleInputs(graph), {}, fuse});
    opencl::Engine engine(runtime::Device::current());
    std::vector<std::string> found;
    using Style = opencl::KernelStyle;
    for (const opencl::PlanOptions& options :
         {opencl::PlanOptions{false, Style::Cpu}, {false, Style::Gpu}, {true, Style::TensorCores}})
    {
        for (const runtime::ProgramSpec& program : engine.programsFor(schedule, options))
            found.push_back(program.key());
        const opencl::Planner planner = engine.plannerFor(schedule, options);
        for (const opencl::Fusion& fusion : planner.fusions())
            found.push_back(fusion.problem);
    }
    return found;
}

TEST(OddNames, NeedTheSameProgramsAndOptionsAsPlainOnes)
{
    SKIP_WITHOUT_OPENCL();
    size_t compared = 0;
    for (const char* format : {"onnx", "darknet", "caffe", "waifu2x", "deepsense"})
        for (const std::string& sample : findParser(format).samples())
            for (const bool fuse : {true, false})
            {
                const Graph plain = findParser(format).parse(sample);
                const std::vector<std::string> expected = textForTheDevice(plain, fuse);
                EXPECT_EQ(textForTheDevice(withOddNames(plain), fuse), expected) << format;
                compared += expected.size();
            }
    EXPECT_GT(compared, 100u);
}

TEST(OddNames, AreEscapedInEveryMessage)
{
    const Ptr<Net> net = Net::create();
    net->addInput(oddName, {1, 1, 2, 2});
    net->addLayer(oddName + "1", Layer::conv2d(Mat({1, 1, 2, 2}, CV_32F, Scalar(1))));
    const std::string quoted = '"' + oddNamePrinted;
    EXPECT_TRUE(refusedWith([&] { net->addInput(oddName); }, {quoted + "\" already"}));
    EXPECT_TRUE(refusedWith([&] { net->setLayerPrecision(oddName, PRECISION_FP32); }, {quoted + "\""}));
    EXPECT_TRUE(refusedWith([&] { net->getOutputShapes({{1, 2, 2, 2}}); }, {"input " + quoted + "\""}));
    EXPECT_TRUE(refusedWith([&] { net->getOutputShapes({{1, 1, 1, 1}}); }, {"node " + quoted + "1\"", "too small"}));
    EXPECT_TRUE(refusedWith([&] { net->getOutputShapes({{1, 1, 2, 2}}, {oddName + "2"}); }, {quoted + "2\""}));
    EXPECT_TRUE(refusedWith([&] { readNet(oddFileName); }, {oddFileNamePrinted + ": cannot be read"}));
    EXPECT_TRUE(refusedWith([&] { importers::importBytes("layer { type: '\\x1b\\0\\xc2\\x9b\\xff' }", ""); },
                            {R"("\x1b\x00\xc2\x9b\xff")"}));
}

TEST(OddNames, AreEscapedInWarningsAndAmongTheLinesOfALog)
{
    EXPECT_TRUE(refusedWith([] { withPlace(oddName, [] { raise(Error::StsError, "first\x1b\nsecond"); }); },
                            {oddNamePrinted + ": first\\x1b\n", "second"}));
    testing::internal::CaptureStderr();
    warn(oddName);
    EXPECT_NE(testing::internal::GetCapturedStderr().find(oddNamePrinted), std::string::npos);
}

} // namespace
} // namespace cv::oclnet::test
