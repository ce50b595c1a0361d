// The oclnet command and the samples, run as a user runs them.
#include "base/error.hpp"
#include "base/files.hpp"
#include "npy.hpp"
#include "support/environment.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>
#include <sys/wait.h>

namespace cv::oclnet::test {
namespace {

const std::string streetVideo = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
const std::string yolo = dataPath("models/yolo-fastest-1.1/yolo-fastest-1.1.cfg");
const std::string cocoNames = dataPath("models/yolo-fastest-1.1/coco.names");

struct Outcome
{
    int status = -1;
    std::string out, err;

    /// Whether it ended with this status, and with the words on standard output for 0 or else on standard error.
    testing::AssertionResult ended(int expected, const std::vector<std::string>& words = {}) const
    {
        const std::string& said = expected == 0 ? out : err;
        const auto isSaid = [&](const std::string& word) { return said.find(word) != std::string::npos; };
        if (status == expected && std::all_of(words.begin(), words.end(), isSaid))
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << "exit status " << status << "\n" << out << err;
    }

    /// Each line of standard output, parsed.
    std::vector<FileStorage> jsonLines() const
    {
        std::vector<FileStorage> objects;
        std::istringstream lines(out);
        for (std::string line; std::getline(lines, line);)
            objects.emplace_back(line, FileStorage::READ | FileStorage::MEMORY | FileStorage::FORMAT_JSON);
        return objects;
    }
};

Rect2f boxOf(const FileNode& detection)
{
    const FileNode box = detection["box"];
    return {box[0], box[1], box[2], box[3]};
}

class Command : public testing::Test
{
protected:
    std::string path(const std::string& name) const { return (folder.path() / name).string(); }

    /// Runs a program of the build in the scratch folder. `environment` holds assignments for the shell.
    Outcome call(const std::string& line, const std::string& environment = "") const
    {
        const std::string script = text("cd '", folder.path().string(), "' && OCLNET_CACHE_DIR=off ", environment, " '",
                                        OCLNET_PROGRAMS, "'/", line, " >out.txt 2>err.txt");
        const int status = std::system(script.c_str());
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, tryReadFile(path("out.txt")).value_or(""),
                tryReadFile(path("err.txt")).value_or("")};
    }

    /// A subcommand that takes a model, on the tests' device.
    Outcome oclnet(const std::string& arguments) const
    {
        const char* device = std::getenv("OCLNET_TEST_DEVICE");
        return call(text("oclnet ", arguments, " --device '", device ? device : "auto", "'"));
    }

    /// net.yml: two layers that average 2x2 cells. The first multiplies by `gain`, and "down" divides again.
    void saveNet(float gain, const std::string& firstLayer = "up") const
    {
        const Ptr<Net> net = Net::create();
        net->addInput("x", {-1, 1, -1, -1});
        net->addLayer(firstLayer, Layer::conv2d(Mat({1, 1, 2, 2}, CV_32F, Scalar(gain / 4))));
        net->addLayer("down", Layer::conv2d(Mat({1, 1, 2, 2}, CV_32F, Scalar(1 / gain / 4))));
        net->save(path("net.yml"));
    }

    void saveInput(float value) const
    {
        app::writeNpy(path("x.npy"), {{1, 1, 4, 5}, Mat({1, 1, 4, 5}, CV_32F, Scalar(value))});
    }

    /// red.cfg: a detector of one cell and one class, which sees a box of half the picture if that is red.
    void saveRedDetector() const
    {
        folder.write("red.cfg", "[net]\nwidth=8\nheight=8\nchannels=3\n[maxpool]\nsize=8\nstride=8\npadding=0\n"
                                "[convolutional]\nfilters=6\nsize=1\nactivation=linear\n"
                                "[yolo]\nmask=0\nanchors=4,4\nclasses=1\nnum=1\n");
        std::vector<float> values = {0, 0, 0, 0, -10, 10}; // the biases
        values.resize(6 + 6 * 3);
        values[6 + 4 * 3] = 20; // from red to the objectness
        const std::string version("\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0", 16);
        folder.write("red.weights", version + std::string(reinterpret_cast<char*>(values.data()), 4 * values.size()));
    }

    /// in.avi, at 10 frames a second.
    void saveVideo(const std::vector<Mat>& frames) const
    {
        VideoWriter video(path("in.avi"), VideoWriter::fourcc('M', 'J', 'P', 'G'), 10, frames[0].size());
        for (const Mat& frame : frames)
            video.write(frame);
    }

    std::vector<Mat> readVideo(const std::string& file, size_t most = SIZE_MAX) const
    {
        VideoCapture video(path(file));
        std::vector<Mat> frames;
        for (Mat frame; frames.size() < most && video.read(frame);)
            frames.push_back(frame.clone());
        return frames;
    }

    const ScratchFolder folder;
    const Mat red{96, 128, CV_8UC3, Scalar(0, 0, 255)}, blue{96, 128, CV_8UC3, Scalar(255, 0, 0)};
};

TEST_F(Command, AWrongCallEndsWithTwoAndARefusedInputWithOne)
{
    for (const char* line : {"oclnet", "oclnet fly", "oclnet run m.onnx", "oclnet bench m.onnx --size 3",
                             "oclnet bench m.onnx --precision fp8"})
        EXPECT_TRUE(call(line).ended(2)) << line;
    EXPECT_TRUE(call("oclnet inspect m.onnx").ended(1, {"m.onnx"}));
    EXPECT_TRUE(call("oclnet bench m.onnx --device abacus").ended(1, {"abacus"}));
    EXPECT_TRUE(call("oclnet --help").ended(0, {"detect", "verify"}));
}

TEST_F(Command, DevicesListsTheOneThatTheTestsUse)
{
    EXPECT_TRUE(call("oclnet devices").ended(0, {"0: ", getDeviceName()}));
}

TEST_F(Command, RunWritesTheNamedOutputsInOrder)
{
    saveNet(10);
    saveInput(3);
    for (const char* backend : {"opencl", "cpu"})
    {
        const std::string where = text(" --output-dir ", backend, "/new --backend ", backend);
        ASSERT_TRUE(oclnet("run --output down --output up --input x.npy net.yml" + where).ended(0));
        const auto read = [&](const char* name) { return app::readNpy(path(text(backend, "/new/", name)), {}).values; };
        EXPECT_LT(norm(read("output_0.npy"), Mat({1, 1, 2, 3}, CV_32F, Scalar(3)), NORM_INF), 1e-5);
        EXPECT_LT(norm(read("output_1.npy"), Mat({1, 1, 3, 4}, CV_32F, Scalar(30)), NORM_INF), 1e-5);
    }
}

TEST_F(Command, WithoutOpenClANetRunsOnTheCpuUnlessOpenClIsAskedFor)
{
    saveNet(10);
    const std::string noDriver = "OCL_ICD_VENDORS=. OCL_ICD_FILENAMES=";
    EXPECT_TRUE(call("oclnet bench net.yml --runs 1 --json", noDriver).ended(0, {"\"backend\": \"cpu\""}));
    EXPECT_TRUE(call("oclnet bench net.yml --backend opencl", noDriver).ended(1, {"no OpenCL device"}));
}

TEST_F(Command, BenchPrintsOneObjectAndMakesUpMissingWeights)
{
    saveRedDetector();
    std::filesystem::remove(path("red.weights"));
    const Outcome outcome = oclnet("bench red.cfg --json --profile --runs 3 --batch 2 --size 24x16");
    ASSERT_TRUE(outcome.ended(0, {"\"inputs\": [[2, 3, 16, 24]]", "\"made_up_weights\": true"}));
    const std::vector<FileStorage> lines = outcome.jsonLines();
    ASSERT_EQ(lines.size(), 1u);
    const FileStorage& report = lines[0];
    for (const char* key : {"median_ms", "first_ms", "launches", "device_bytes"})
        EXPECT_GT(report[key].real(), 0) << key;
    EXPECT_EQ(report["host_transfers"].real(), 0);
    EXPECT_EQ(report["profile"].size(), report["launches"].real());

    EXPECT_TRUE(oclnet("inspect red.cfg").ended(0, {"Darknet", "1x3x8x8", "yolo_2", "1x1x6"}));
    EXPECT_TRUE(oclnet("run red.cfg --output-dir .").ended(1, {"red.weights"}));
}

TEST_F(Command, ANameWithControlCharactersStaysText)
{
    saveNet(10, "a\"b\x1b[2J\xff");
    EXPECT_TRUE(oclnet("inspect net.yml").ended(0, {"a\"b\\x1b[2J\\xff"}));
    EXPECT_TRUE(oclnet("bench net.yml --json --profile --runs 1 --backend cpu").ended(0, {R"("a\"b\u001b[2J\ufffd")"}));
}

TEST_F(Command, VerifyPassesARightNetAndNamesTheLayerThatOverflowsHalf)
{
    saveNet(1000);
    saveInput(200);
    EXPECT_TRUE(oclnet("verify net.yml --input x.npy").ended(0, {"up", "down", "whole net", "agrees"}));
    EXPECT_TRUE(oclnet("verify net.yml --size 9x6 --precision fp16").ended(0, {"agrees"}));
    const std::string overflowing = "verify net.yml --input x.npy --precision fp16";
    EXPECT_TRUE(oclnet(overflowing).ended(1, {"layer \"up\"", "overflows fp16"}));
    EXPECT_TRUE(oclnet(overflowing + " --keep-fp32 up --keep-fp32 down").ended(0, {"agrees"}));
}

TEST_F(Command, VerifyNamesWhereSmallErrorsAddUpToALargeOne)
{
    // Half rounds the weight to 1, which is off by 0.0004 in one layer and by 0.05 after some 128 of them.
    const Ptr<Net> net = Net::create();
    net->addInput("x");
    for (int index = 0; index < 160; ++index)
        net->addLayer(text("gain", index), Layer::conv2d(Mat({1, 1, 1, 1}, CV_32F, Scalar(1.0004))));
    net->save(path("net.yml"));
    saveInput(1);
    EXPECT_TRUE(oclnet("verify net.yml --input x.npy --precision fp16").ended(1, {"whole net", "layer \"gain12"}));
}

TEST_F(Command, TuneStoresItsWinnersForLaterRuns)
{
    saveNet(10);
    const std::string options = " net.yml --size 3x3 --device '" + getDeviceName() + "'";
    EXPECT_TRUE(call("oclnet tune" + options).ended(1, {"cache"}));
    const Outcome tuning = call("oclnet tune" + options, "OCLNET_CACHE_DIR=cache");
    ASSERT_TRUE(tuning.ended(0, {"built-in", "stored in cache"}));
    const Outcome later = call("oclnet verify" + options, "OCLNET_CACHE_DIR=cache");
    EXPECT_TRUE(later.ended(0, {"agrees"}));
    EXPECT_EQ(later.err.find("WARN"), std::string::npos) << later.err;
}

TEST_F(Command, DetectPrintsALineForEachFrameAndWritesTheVideo)
{
    saveRedDetector();
    saveVideo({red, blue, red});
    folder.write("names.txt", "\xef\xbb\xbfred thing\r\n\r\n");
    const Outcome outcome = oclnet("detect in.avi --model red.cfg --labels names.txt --json -o out.avi");
    ASSERT_TRUE(outcome.ended(0, {"{\"frame\": 1, \"detections\": []}"}));
    const std::vector<FileStorage> lines = outcome.jsonLines();
    ASSERT_EQ(lines.size(), 3u);
    ASSERT_EQ(lines[2]["detections"].size(), 1u);
    EXPECT_EQ(lines[2]["detections"][0]["label"].string(), "red thing");
    EXPECT_EQ(boxOf(lines[2]["detections"][0]), Rect2f(32, 24, 64, 48));

    const std::vector<Mat> frames = readVideo("out.avi");
    ASSERT_EQ(frames.size(), 3u);
    EXPECT_EQ(VideoCapture(path("out.avi")).get(CAP_PROP_FPS), 10);
    const Point onTheBox(64, 72);
    EXPECT_GT(frames[0].at<Vec3b>(onTheBox)[1], 100);
    EXPECT_LT(frames[1].at<Vec3b>(onTheBox)[1], 30);
}

TEST_F(Command, DetectRefusesWhatItCannotReadOrWriteAndSparesItsInput)
{
    saveRedDetector();
    saveNet(1);
    imwrite(path("in.png"), red);
    folder.write("cut.avi", "RIFF");
    const auto detect = [&](const std::string& rest) { return oclnet("detect --backend cpu --model " + rest); };
    EXPECT_TRUE(detect("red.cfg none.png").ended(1, {"none.png"}));
    EXPECT_TRUE(detect("red.cfg cut.avi").ended(1, {"cut.avi", "no picture or video"}));
    EXPECT_TRUE(detect("net.yml in.png").ended(1, {"cannot tell", "layout"}));
    EXPECT_TRUE(detect("red.cfg in.png -o no/out.png").ended(1, {"no/out.png"}));
    EXPECT_TRUE(detect("red.cfg in.png -o out.avi").ended(1, {"out.avi", ".png"}));
    EXPECT_TRUE(detect("red.cfg in.png -o ./in.png").ended(1, {"is the input"}));
    EXPECT_EQ(norm(imread(path("in.png")), red), 0);
}

TEST_F(Command, DetectFindsWhatOtherRuntimesFindInTheDogPicture)
{
    const std::string dog = dataPath("models/images/dog.jpg");
    SKIP_WITHOUT(yolo);
    SKIP_WITHOUT(dog);
    const std::tuple<std::string, float, Point, Point> expected[] = {
        {"car", 0.897f, {454, 76}, {685, 180}},  {"dog", 0.654f, {123, 221}, {365, 515}},
        {"cat", 0.567f, {113, 212}, {370, 517}}, {"bicycle", 0.529f, {243, 187}, {589, 422}},
        {"car", 0.444f, {690, 117}, {729, 155}}, {"bicycle", 0.313f, {81, 176}, {447, 490}},
        {"person", 0.312f, {64, 73}, {114, 118}}};
    const Outcome outcome =
        oclnet(text("detect '", dog, "' --model '", yolo, "' --labels '", cocoNames, "' --threshold 0.3 --json"));
    ASSERT_TRUE(outcome.ended(0));
    const std::vector<FileStorage> lines = outcome.jsonLines();
    const FileNode found = lines.at(0)["detections"];
    ASSERT_EQ(found.size(), std::size(expected)) << outcome.out;
    for (const auto& [label, score, topLeft, bottomRight] : expected)
    {
        const Rect2f box = Rect(topLeft, bottomRight);
        bool isFound = false;
        for (const FileNode& detection : found)
            isFound =
                isFound || (detection["label"].string() == label && jaccardDistance(boxOf(detection), box) < 0.2 &&
                            std::abs(detection["score"].real() - score) < 0.02);
        EXPECT_TRUE(isFound) << label << " " << box << " is not in " << outcome.out;
    }
}

TEST_F(Command, DetectAndTheEdgeSampleWorkOnAStreetScene)
{
    SKIP_WITHOUT(streetVideo);
    saveVideo(readVideo(streetVideo, 3));
    ASSERT_TRUE(call("sample_find_edges in.avi edges.avi").ended(0, {"3 frames"}));
    const std::vector<Mat> edges = readVideo("edges.avi");
    ASSERT_EQ(edges.size(), 3u);
    EXPECT_LT(mean(edges[2])[0], 60);
    EXPECT_GT(norm(edges[2], NORM_INF), 200);

    SKIP_WITHOUT(yolo);
    EXPECT_TRUE(oclnet(text("detect in.avi --model '", yolo, "' --labels '", cocoNames, "'"))
                    .ended(0, {"frame 0: person", "frame 2: person"}));
}

TEST_F(Command, TheVideoSamplePrintsALineForEachFrame)
{
    saveRedDetector();
    saveVideo({red, blue});
    EXPECT_TRUE(call("sample_run_on_video red.cfg in.avi").ended(0, {"frame 0: 0.99", "frame 1: 0.5\n"}));
}

} // namespace
} // namespace cv::oclnet::test
