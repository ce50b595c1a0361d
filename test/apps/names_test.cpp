// Whatever the names of layers, tensors, classes, files and devices hold, the command prints text.
#include "apps/command.hpp"
#include "net/net_impl.hpp"
#include "support/device.hpp"
#include "support/odd_names.hpp"

namespace cv::oclnet::test {
namespace {

namespace fs = std::filesystem;

std::string forTheShell(const std::string& word)
{
    std::string quoted = "'";
    for (const char letter : word)
        quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

class OddNames : public Command
{
protected:
    /// The red detector, whose six values also pass for the scores of six classes.
    void SetUp() override
    {
        saveRedDetector();
        graph::Graph graph = importers::importFile(path("red.cfg"), "").graph;
        graph.labels = {""};
        net::NetImpl(withOddNames(graph)).save(path("odd.yml"));
        graph.labels.resize(6);
        net::NetImpl(withOddNames(graph)).save(path("six.yml"));
        fs::copy_file(path("odd.yml"), path(oddFileName + ".yml"));
        fs::create_directory(path("in"));
        imwrite(path("in/" + oddFileName + ".png"), red);
    }

    /// As Outcome::ended, if all that was printed is ASCII text or the odd names' one letter beyond that.
    static testing::AssertionResult printed(const Outcome& outcome, int status, const std::vector<std::string>& words)
    {
        const auto isText = [](char byte) {
            return (byte >= ' ' && byte <= '~') || std::string_view("\n猫").find(byte) != std::string_view::npos;
        };
        const std::string all = outcome.out + outcome.err;
        if (!std::all_of(all.begin(), all.end(), isText))
            return testing::AssertionFailure() << "not all is text: " << testing::PrintToString(all);
        return outcome.ended(status, words);
    }

    const std::string odd = forTheShell(oddFileName), model = " " + odd + ".yml", onCpu = " --backend cpu";
};

TEST_F(OddNames, StayTextInTheTablesOfAModel)
{
    const std::string layer = oddNamePrinted + "conv_1", result = oddNamePrinted + "yolo_2";
    EXPECT_TRUE(printed(oclnet("inspect" + model), 0,
                        {oddFileNamePrinted + ".yml: " + oddNamePrinted + "Darknet", oddNamePrinted + "input", layer}));
    EXPECT_TRUE(printed(oclnet("run" + model + onCpu + " --output-dir " + odd), 0, {oddFileNamePrinted + "/", result}));
    EXPECT_TRUE(printed(oclnet("bench" + model + onCpu + " --runs 1 --profile"), 0, {layer}));
    EXPECT_TRUE(printed(oclnet("bench" + model + " --runs 1 --profile --json"), 0,
                        {"\"model\":\"" + oddFileNameInJson + ".yml\"", "\"layer\":\"" + oddNameInJson + "conv_1\""}));
    SKIP_WITHOUT_OPENCL();
    EXPECT_TRUE(printed(oclnet("verify" + model), 0, {layer, "agrees"}));
}

TEST_F(OddNames, StayOutOfTheCacheAndStayTextInItsWarnings)
{
    SKIP_WITHOUT_OPENCL();
    const std::string options = model + " --device " + forTheShell(getDeviceName()), cache = "OCLNET_CACHE_DIR=" + odd;
    ASSERT_TRUE(printed(call("oclnet tune" + options, cache), 0, {"stored in " + oddFileNamePrinted}));
    for (const fs::directory_entry& entry : fs::directory_iterator(path(oddFileName)))
    {
        EXPECT_EQ(tryReadFile(entry.path()).value_or("").find("-DX\r\n#error"), std::string::npos) << entry.path();
        if (entry.path().extension() == ".tuning")
            replaceFile(entry.path(), oddName);
    }
    const Outcome later = call("oclnet run --output-dir ." + options, cache);
    EXPECT_TRUE(printed(later, 0, {}));
    EXPECT_NE(later.err.find("tuning file " + oddFileNamePrinted), std::string::npos) << later.err;
}

TEST_F(OddNames, StayTextInTheResultsOfFrames)
{
    const std::string file = "\"file\":\"" + oddFileNameInJson + ".png\"";
    for (const std::string task : {"detect", "classify --top 6"})
    {
        const std::string line = task + " in --model" + (task == "detect" ? model : " six.yml") + onCpu;
        EXPECT_TRUE(printed(oclnet(line), 0, {text(oddFileNamePrinted, ".png: ", oddNamePrinted, " ")}));
        EXPECT_TRUE(printed(oclnet(line + " --json"), 0, {file, "\"label\":\"" + oddNameInJson + "\""}));
    }
    EXPECT_TRUE(printed(oclnet("upscale in --json -o " + odd + "/" + onCpu), 0, {file}));
}

TEST_F(OddNames, AreDrawnAsTheyArePrinted)
{
    imwrite(path("wide.png"), repeat(red, 2, 8));
    for (const std::string task : {"detect", "classify --top 6"})
    {
        const bool detects = task == "detect";
        std::string escaped, plain;
        for (int label = 0; label < (detects ? 1 : 6); ++label)
        {
            escaped += oddNamePrinted + "\n";
            plain += "plain\n";
        }
        folder.write("escaped.names", escaped);
        folder.write("plain.names", plain);
        const auto drawn = [&](const std::string& labels) {
            EXPECT_TRUE(
                oclnet(text(task, " wide.png -o out.png --model ", detects ? "odd.yml" : "six.yml", onCpu, labels))
                    .ended(0));
            return imread(path("out.png"));
        };
        const Mat withOddLabel = drawn("");
        EXPECT_EQ(norm(withOddLabel, drawn(" --labels escaped.names")), 0) << task;
        EXPECT_GT(norm(withOddLabel, drawn(" --labels plain.names")), 0) << task;
    }
}

TEST_F(OddNames, StayTextInRefusals)
{
    const std::vector<std::string> refused = {"inspect " + odd,
                                              "inspect red.cfg --weights " + odd,
                                              "bench odd.yml --device " + odd,
                                              "bench odd.yml --keep-fp32 " + odd,
                                              "run odd.yml --output-dir . --input " + odd,
                                              "run odd.yml --output-dir . --output " + odd,
                                              "detect " + odd + " --model odd.yml",
                                              "detect in --model odd.yml --labels " + odd,
                                              "classify in --model odd.yml --tensor " + odd,
                                              "upscale in -o missing/" + odd + "/"};
    for (const std::string& line : refused)
        EXPECT_TRUE(printed(call("oclnet " + line), 1, {oddFileNamePrinted})) << line;
    EXPECT_TRUE(printed(oclnet("inspect odd.yml --size 1x1"), 1, {"node \"" + oddNamePrinted + "maxpool_0\""}));
}

TEST_F(OddNames, StayTextInWhatOtherLibrariesSay)
{
    for (const std::string& line : {odd, "inspect odd.yml " + odd, "bench odd.yml --precision " + odd})
        EXPECT_TRUE(printed(call("oclnet " + line), 2, {"\\x1b[2J"})) << line;
    // libvips and FFmpeg may name a picture whose header is cut short.
    folder.write("in/" + oddFileName + ".bmp", "BM");
    EXPECT_TRUE(printed(oclnet("detect in --model odd.yml"), 1, {oddFileNamePrinted + ".bmp: is a damaged picture"}));
    // FFmpeg takes this for a row of pictures, and names the one that it misses.
    folder.write("\xc2\x9b%d.png", "no picture");
    EXPECT_TRUE(printed(oclnet("detect \xc2\x9b%d.png --model odd.yml"), 1, {"\\xc2\\x9b%d.png: is no picture"}));
}

} // namespace
} // namespace cv::oclnet::test
