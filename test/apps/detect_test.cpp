// The detect and classify subcommands, their samples, and the inputs and outputs that they share.
#include "apps/command.hpp"

namespace cv::oclnet::test {
namespace {

namespace fs = std::filesystem;

const std::string detectRed = "detect --backend cpu --model red.cfg ";

bool says(const Outcome& outcome, const std::string& words)
{
    return outcome.err.find(words) != std::string::npos;
}

TEST_F(Command, DetectPrintsALineForEachFrameAndWritesTheVideo)
{
    saveRedDetector();
    saveVideo({red, blue, red});
    folder.write("names.txt", "\xef\xbb\xbfred thing\r\n\r\n");
    const Outcome outcome = oclnet("detect in.avi --model red.cfg --labels names.txt --json -o out.avi");
    ASSERT_TRUE(outcome.ended(0, {"{\"frame\":1,\"time\":0.1,\"detections\":[]}"}));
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

// Without -o the frames are YUV, and with it BGR.
TEST_F(Command, DetectFindsTheSameWhetherItWritesTheVideoOrNot)
{
    saveRedDetector();
    saveVideo({red, blue, red * 0.55});
    const std::vector<FileStorage> unseen = oclnet("detect in.avi --model red.cfg --json").jsonLines();
    const std::vector<FileStorage> drawn = oclnet("detect in.avi --model red.cfg --json -o out.avi").jsonLines();
    EXPECT_EQ(unseen.at(1)["detections"].size(), 0u);
    for (const int frame : {0, 2})
    {
        const FileNode a = unseen.at(frame)["detections"][0], b = drawn.at(frame)["detections"][0];
        EXPECT_EQ(boxOf(a), boxOf(b));
        EXPECT_NEAR(a["score"].real(), b["score"].real(), 0.04); // two levels of red
    }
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
        {"car", 0.897f, {454, 76}, {685, 180}},
        {"dog", 0.654f, {123, 221}, {365, 515}},
        {"cat", 0.567f, {113, 212}, {370, 517}},
        {"bicycle", 0.529f, {243, 187}, {589, 422}},
        {"car", 0.444f, {690, 117}, {729, 155}},
        {"bicycle", 0.313f, {81, 176}, {447, 490}},
        {"person", 0.312f, {64, 73}, {114, 118}},
        {"car", 0.398f, {453, 77}, {603, 165}}}; // plain suppression drops the last, and the cfg's nms_kind keeps it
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

TEST_F(Command, DetectRefusesAMissingCameraADisplayAndBadFlagsBeforeItLoadsTheModel)
{
    saveVideo({red});
    EXPECT_TRUE(oclnet(detectRed + "97").ended(1, {"camera 97"}));
    EXPECT_TRUE(oclnet(detectRed + "in.avi -o out.png").ended(1, {"out.png", ".mp4"}));
    EXPECT_TRUE(oclnet(detectRed + "in.avi -o no/frames/").ended(1, {"no/frames", "cannot be written"}));
    EXPECT_TRUE(oclnet(detectRed + "file://in.avi -o in.avi").ended(1, {"is the input"}));
    EXPECT_TRUE(call("oclnet " + detectRed + "in.avi --show", "DISPLAY= WAYLAND_DISPLAY= QT_QPA_PLATFORM=")
                    .ended(1, {"--show needs"}));
    for (const char* flags :
         {"--mean 1,2", "--mean 1,2,x", "--mean 1,2,3,", "--std 0", "--fit zoom", "--layout yolo", "--frames 0"})
        EXPECT_TRUE(oclnet(detectRed + "in.avi " + flags).ended(2)) << flags;
}

TEST_F(Command, DetectHonoursEachInputFlag)
{
    saveRedDetector();
    imwrite(path("red.png"), red);
    imwrite(path("blue.png"), blue);
    imwrite(path("wide.png"), red.rowRange(0, 64));
    const auto boxIn = [&](const std::string& rest) {
        const std::vector<FileStorage> lines = oclnet(detectRed + "--json " + rest).jsonLines();
        const FileNode found = lines.at(0)["detections"];
        return found.begin() == found.end() ? Rect2f() : boxOf(found[0]);
    };
    const Rect2f middle(32, 24, 64, 48), none;
    EXPECT_EQ(boxIn("blue.png"), none);
    EXPECT_EQ(boxIn("blue.png --order bgr"), middle);
    EXPECT_EQ(boxIn("blue.png --mean=-255,0,0"), middle);
    EXPECT_EQ(boxIn("red.png --std 1000 --interpolation area"), none);
    EXPECT_EQ(boxIn("wide.png --fit crop"), Rect2f(48, 16, 32, 32));
    EXPECT_EQ(boxIn("blue.png --fit letterbox --pad 255"), Rect2f(32, 16, 64, 64));
    EXPECT_EQ(boxIn("red.png --size 16x8"), Rect2f(16, 24, 32, 48));
    EXPECT_EQ(boxIn("red.png --size 16x8 --transpose"), Rect2f(32, 12, 64, 24));
}

TEST_F(Command, DetectTakesAFolderInTheOrderOfItsNumbers)
{
    saveRedDetector();
    fs::create_directory(path("in"));
    imwrite(path("in/10.png"), red(Rect(0, 0, 64, 64)));
    imwrite(path("in/9.jpg"), blue);
    folder.write("in/notes.txt", "no picture");
    EXPECT_TRUE(oclnet(detectRed + "in --json -o out")
                    .ended(0, {R"({"frame":0,"file":"9.jpg","detections":[]})",
                               R"({"frame":1,"file":"10.png","detections":[{)"}));
    EXPECT_EQ(imread(path("out/9.jpg")).size(), blue.size());
    EXPECT_EQ(imread(path("out/10.png")).size(), Size(64, 64));
    EXPECT_TRUE(says(oclnet(detectRed + "in -o out.avi"), "is 64x64, and is fitted into the 128x96"));
    EXPECT_EQ(readVideo("out.avi").size(), 2u);

    EXPECT_TRUE(oclnet(detectRed + "in -o in/.").ended(1, {"is the input"}));
    EXPECT_TRUE(oclnet(detectRed + "in/9.jpg -o in").ended(1, {"is the input"}));
    fs::remove(path("out/9.jpg"));
    fs::create_symlink(path("in/10.png"), path("out/9.jpg"));
    EXPECT_TRUE(oclnet(detectRed + "in -o out").ended(1, {"out/9.jpg", "is the input"}));
}

TEST_F(Command, DetectKeepsAFilmsFrameRateAndItsAudioWhereThatCanGo)
{
    const std::string film = "/usr/share/doc/opencv-doc/examples/data/Megamind.avi";
    SKIP_WITHOUT(film);
    saveRedDetector();
    const Outcome outcome = oclnet(detectRed + film + " --frames 12 -o out.mp4");
    ASSERT_TRUE(outcome.ended(0));
    EXPECT_FALSE(says(outcome, "left behind")) << outcome.err;
    EXPECT_EQ(readVideo("out.mp4").size(), 12u);
    EXPECT_NEAR(VideoCapture(path("out.mp4")).get(CAP_PROP_FPS), 23.976, 1e-3);

    const Outcome silent = oclnet(detectRed + "out.mp4 -o frames/");
    EXPECT_TRUE(says(silent, "its audio is left behind")) << silent.err;
    EXPECT_EQ(imread(path("frames/000011.png")).size(), Size(720, 528));
}

TEST_F(Command, CtrlCLeavesAVideoThatPlays)
{
    SKIP_WITHOUT(streetVideo);
    saveRedDetector();
    // The pipe holds too few of the lines for the command to finish before its first one has been answered.
    const std::string line = text("oclnet ", detectRed, streetVideo, " --size 80x80 --threshold 0 --json -o out.mp4");
    const std::string script =
        text("cd '", folder.path().string(), "' && sh -c \"echo \\$\\$; exec '", OCLNET_PROGRAMS, "'/", line,
             "\" 2>err.txt | { read pid; read first; kill -INT $pid; wc -l >count.txt; }");
    ASSERT_EQ(std::system(script.c_str()), 0);
    const size_t reported = 1 + std::stoi(tryReadFile(path("count.txt")).value_or(""));
    EXPECT_LT(reported, 100u);
    EXPECT_EQ(readVideo("out.mp4").size(), reported);
    EXPECT_NE(tryReadFile(path("err.txt")).value_or("").find("interrupted"), std::string::npos);
}

TEST_F(Command, DetectAndItsSampleFindThePeopleInAStreetScene)
{
    SKIP_WITHOUT(streetVideo);
    SKIP_WITHOUT(yolo);
    EXPECT_TRUE(oclnet(text("detect ", streetVideo, " --frames 3 --model '", yolo, "' --labels '", cocoNames, "'"))
                    .ended(0, {"frame 0: person", "frame 2: person"}));
    const std::vector<Mat> frames = readVideo(streetVideo, 3);
    saveVideo(frames);
    ASSERT_TRUE(call(text("sample_detect '", yolo, "' '", cocoNames, "' in.avi out.avi"))
                    .ended(0, {"frame 2: person", "3 frames"}));
    EXPECT_GT(norm(readVideo("out.avi").at(2), frames[2], NORM_INF), 150);
}

TEST_F(Command, DetectFindsTheAstronautsFace)
{
    const std::string model = dataPath("models/ultraface-rfb-320/version-RFB-320.onnx");
    const std::string picture = dataPath("models/images/astronaut.jpg");
    SKIP_WITHOUT(model);
    SKIP_WITHOUT(picture);
    const std::vector<FileStorage> lines =
        oclnet(text("detect '", picture, "' --model '", model,
                    "' --order rgb --mean 127 --std 128 --threshold 0.7 --json --backend cpu"))
            .jsonLines();
    const FileNode found = lines.at(0)["detections"];
    ASSERT_EQ(found.size(), 1u);
    EXPECT_EQ(static_cast<int>(found[0]["class"]), 0);
    EXPECT_GT(found[0]["score"].real(), 0.999);
    EXPECT_LT(jaccardDistance(boxOf(found[0]), Rect2f(Point2f(179, 63), Point2f(270, 173))), 0.03);
}

TEST_F(Command, ClassifyAndItsSampleKnowATabby)
{
    const std::string model = dataPath("models/squeezenet1.1/SqueezeNet_fp16.onnx");
    const std::string labels = dataPath("models/squeezenet1.1/Labels.txt"),
                      kitten = dataPath("models/images/kitten_224.png");
    SKIP_WITHOUT(model);
    SKIP_WITHOUT(kitten);
    EXPECT_TRUE(oclnet(text("classify '", kitten, "' --model '", model, "' --labels '", labels,
                            "' --mean 104,117,123 -o out.png"))
                    .ended(0, {"tabby (281) 0.938", "Egyptian cat (285) 0.03", "tiger cat (282) 0.027"}));
    EXPECT_GT(norm(imread(path("out.png")), imread(kitten), NORM_INF), 150);
    saveVideo({imread(kitten), imread(kitten)});
    EXPECT_TRUE(call(text("sample_classify '", model, "' '", labels, "' in.avi")).ended(0, {"frame 1:  tabby"}));
}

/// A DeepSense folder that takes the largest of each channel, and gives `bias` with that of red added at `redAt`.
void saveDeepSense(const ScratchFolder& folder, int side, const std::vector<float>& bias, int redAt, bool softmax)
{
    const auto bytesOf = [](const std::vector<float>& values) {
        return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    };
    std::vector<float> weights(3 * bias.size());
    weights[redAt] = 1;
    fs::create_directory(folder.path() / "net");
    folder.write("net/model", text("NUMLAYERS: ", 2 + softmax, "\nW: ", side, "\nH: ", side, "\nC: 3\n"));
    folder.write("net/l_1", text("MAXPOOL\nSIZE: ", side, "\nSTRIDE: 1 1\nPAD: 0 0 0 0\n"));
    folder.write("net/l_2", text("FULLY_CONNECTED\nINPUTSIZE: 3\nOUTPUTSIZE: ", bias.size(), "\n"));
    folder.write("net/l_2_weight", bytesOf(weights));
    folder.write("net/l_2_bias", bytesOf(bias));
    if (softmax)
        folder.write("net/l_3", "SOFTMAX\n");
}

TEST_F(Command, ClassifyGivesDeepSensesVggItsMeanAndItsLabels)
{
    // Red less its mean is 255 - 122.803, which is as much as the bias of class 1.
    std::vector<float> bias(1000);
    bias[1] = 132.197f;
    saveDeepSense(folder, 224, bias, 0, true);
    folder.write("net/description", "rose\nother\n" + std::string(997, '\n') + "last\n");
    saveVideo({blue});
    imwrite(path("red.png"), red);
    const std::string rest = " --model net --top 2 --backend cpu";
    EXPECT_TRUE(oclnet("classify red.png" + rest).ended(0, {"rose (0) 0.5000", "other (1) 0.5000"}));
    EXPECT_TRUE(oclnet("classify in.avi --json" + rest)
                    .ended(0, {R"({"frame":0,"time":0.0,"classes":[{"class":1,"label":"other","score":1},)"}));
}

TEST_F(Command, DetectKnowsDeepSensesTinyYolo)
{
    constexpr int middle = 24, dog = 11;
    std::vector<float> bias(1470);
    bias[20 * middle + dog] = 0.5f;
    std::fill_n(bias.begin() + 22 * 49 + 8 * middle, 4, 0.5f);
    saveDeepSense(folder, 448, bias, 20 * 49 + 2 * middle, false);
    imwrite(path("red.png"), red);
    EXPECT_TRUE(
        oclnet("detect red.png --model net --backend cpu").ended(0, {"frame 0: dog 0.500 [48.0, 36.0, 32.0, 24.0]\n"}));
}

} // namespace
} // namespace cv::oclnet::test
