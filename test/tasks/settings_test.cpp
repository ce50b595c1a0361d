// Where a task's settings come from.
#include "import/description/description.hpp"
#include "made_up_models.hpp"

#include <filesystem>

namespace cv::oclnet::test {
namespace {

class Settings : public testing::Test
{
protected:
    Settings() { makeClassifier({-1, -1}); }

    void makeClassifier(Size input)
    {
        model = MadeUpModel(input);
        model.gives("y", model.linear(tensorWith({1, 2}, {{0, {0, 1}}})));
    }

    void describe(const std::string& file, const std::string& json)
    {
        folder.write(file, json);
        model.graph.metadata.clear();
        importers::describeFromFolder(model.graph, folder.path());
    }

    Ptr<Classifier> classifier() const { return Classifier::create(model.on(BACKEND_CPU)); }

    /// "value from origin"
    static std::string settingOf(const Ptr<FrameTask>& task, const std::string& name, Size frame = {640, 480})
    {
        for (const TaskSetting& setting : task->getSettings(frame))
            if (setting.name == name)
                return setting.value + " from " + setting.origin;
        return "";
    }

    std::string sizeAndFit() const
    {
        const std::string size = settingOf(classifier(), "size"), fit = settingOf(classifier(), "fit");
        return size.substr(0, size.find(" from")) + ", " + fit.substr(0, fit.find(" from"));
    }

    MadeUpModel model;
    const ScratchFolder folder;
    const Mat frame{48, 64, CV_8UC3, Scalar()};
};

TEST_F(Settings, ComeFromTheUserThenTheModelThenTheFilesBesideIt)
{
    EXPECT_EQ(settingOf(classifier(), "std"), "1 from the default");
    describe("config.json",
             R"({"label_names": ["a", "b"], "pretrained_cfg": {"input_size": [3, 48, 96], "crop_pct": 0.75,
                                "mean": [0.5, 0.5, 0.5], "std": [0.1, 0.2, 0.4]}})");
    EXPECT_EQ(settingOf(classifier(), "std"), "25.5,51,102 from config.json");
    EXPECT_EQ(sizeAndFit(), "96x48, crop to 128x64");
    EXPECT_EQ(classifier()->classify(frame).at(0).label, "b");
    describe("preprocessor_config.json", R"({"image_mean": [0.2, 0.2, 0.2], "image_std": 0.2})");
    EXPECT_EQ(settingOf(classifier(), "mean"), "51 from preprocessor_config.json");
    importers::describeFromUltralytics(model.graph,
                                       {{"author", "Ultralytics"}, {"task", "classify"}, {"imgsz", "[32, 64]"}});
    EXPECT_EQ(settingOf(classifier(), "mean"), "0 from the model");
    EXPECT_EQ(sizeAndFit(), "64x32, crop");

    const Ptr<Classifier> task = classifier();
    InputParams params = task->getNet()->getInputParams();
    EXPECT_FALSE(params.swapRB) << "the net keeps its own defaults";
    params.scale = Scalar::all(0.5);
    task->getNet()->setInputParams(params);
    EXPECT_EQ(settingOf(task, "std"), "2 from the user");
    EXPECT_EQ(settingOf(task, "order"), "rgb from the model");
    task->setInputParams(InputParams(), SETTING_SWAP_RB);
    EXPECT_EQ(settingOf(task, "order"), "bgr from the user");
    EXPECT_EQ(settingOf(task, "std"), "2 from the user");
}

TEST_F(Settings, OfTransformersMeanWhatEachProcessorMeans)
{
    const std::pair<const char*, const char*> cases[] = {
        {R"({"size": 224})", "224x224, stretch"},
        {R"({"size": {"height": 64, "width": 96}})", "96x64, stretch"},
        {R"({"size": 256, "do_center_crop": true, "crop_size": 224})", "224x224, stretch to 256x256"},
        {R"({"size": {"shortest_edge": 64}, "do_center_crop": true, "crop_size": {"height": 48, "width": 48}})",
         "48x48, crop to 64x64"},
        {R"({"feature_extractor_type": "ConvNextFeatureExtractor", "size": 224, "crop_pct": 0.875})",
         "224x224, crop to 256x256"},
        {R"({"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 384}})", "384x384, stretch"},
        {R"({"feature_extractor_type": "DetrFeatureExtractor", "size": 800, "max_size": 1333})", "1066x800, stretch"},
        {R"({"size": {"shortest_edge": 800, "longest_edge": 1000}})", "1000x750, stretch"},
        {R"({"size": {"height": 518, "width": 518}, "keep_aspect_ratio": true, "ensure_multiple_of": 14})",
         "686x518, stretch"},
        {R"({"size": 224, "do_resize": false})", "640x480, stretch"}};
    for (const auto& [json, expected] : cases)
    {
        describe("preprocessor_config.json", json);
        EXPECT_EQ(sizeAndFit(), expected) << json;
    }
}

TEST(KernelPillow, FiltersGiveWhatPillowGives)
{
    Mat1b picture(3, 11);
    picture.forEach(
        [](uchar& value, const int* at) { value = (at[1] * at[1] * 7 + at[0] * 53 + at[1] * at[0] * 11) % 256; });
    // From Pillow 13's Image.resize((4, 5)).
    const std::map<int, std::vector<float>> answers = {
        {INTER_PILLOW_LINEAR,
         {15, 102, 172, 128, 41, 116, 154, 135, 81, 136, 128, 146, 121, 143, 148, 120, 147, 148, 162, 102}},
        {INTER_PILLOW_CUBIC,
         {3, 99, 182, 128, 29, 114, 159, 136, 78, 138, 128, 144, 126, 146, 150, 115, 152, 149, 168, 95}}};
    for (const auto& [filter, expected] : answers)
    {
        InputParams params;
        params.size = {4, 5};
        params.interpolation = filter;
        Mat onHost;
        UMat onDevice;
        blobFromFrames(picture, onHost, params);
        blobFromFrames(picture, onDevice, params);
        const Mat blob = Mat(expected).reshape(1, {1, 1, 5, 4});
        EXPECT_EQ(norm(onHost, blob, NORM_INF), 0) << filter;
        EXPECT_EQ(norm(onDevice.getMat(ACCESS_READ), blob, NORM_INF), 0) << filter;
    }
}

TEST_F(Settings, KeepACropsShareAtTheModelsOwnSizeAndLeaveItOutOfAMap)
{
    makeClassifier({96, 96});
    describe("preprocessor_config.json", R"({"size": {"shortest_edge": 64}, "do_center_crop": true, "crop_size": 48})");
    EXPECT_EQ(sizeAndFit(), "96x96, crop to 128x128");
    EXPECT_EQ(classifier()->getInputParams({256, 256}).toFrame({0, 0, 96, 96}, {256, 256}), Rect2f(32, 32, 192, 192));
    EXPECT_EQ(Segmenter::create(model.on(BACKEND_CPU))->getInputParams({256, 128}).toFrame({0, 0, 96, 96}, {256, 128}),
              Rect2f(0, 0, 256, 128));
}

TEST_F(Settings, AreFoundAboveAFolderCalledOnnxAndSurviveSaving)
{
    folder.write("preprocessor_config.json", R"({"size": 32})");
    std::filesystem::create_directory(folder.path() / "onnx");
    importers::describeFromFolder(model.graph, folder.path() / "onnx");
    const std::string saved = (folder.path() / "net.yml").string();
    model.on(BACKEND_CPU)->save(saved);
    EXPECT_EQ(settingOf(Classifier::create(readNet(saved)), "size"), "32x32 from preprocessor_config.json");
}

TEST_F(Settings, ThatCannotBeReadStopATaskButNotTheNet)
{
    for (const char* json : {R"({"size": 224,)", R"({"size": "large"})", R"({"image_mean": 0.5, "image_std": 0})"})
    {
        describe("preprocessor_config.json", json);
        const Ptr<Classifier> task = classifier();
        EXPECT_TRUE(refusedWith([&] { task->classify(frame); }, {"preprocessor_config.json", "--std"})) << json;
        task->setInputParams(InputParams());
        EXPECT_EQ(task->classify(frame).size(), 2u);
    }
}

TEST_F(Settings, AreDemandedForAClassifierFromPyTorch)
{
    model.graph.metadata["from_pytorch"] = 1;
    const Ptr<Classifier> task = classifier();
    EXPECT_TRUE(refusedWith([&] { task->classify(frame); }, {"PyTorch", "--order rgb --mean 123.675"}));
    task->setInputParams(InputParams(), SETTING_SCALE);
    EXPECT_EQ(task->classify(frame).size(), 2u);
}

TEST_F(Settings, AreDemandedForAMap)
{
    model = MadeUpModel({4, 2});
    model.gives("map", model.decoded(tensorWith({1, 1, 2, 4}, {})));
    Mat map;
    const Ptr<Segmenter> segmenter = Segmenter::create(model.on(BACKEND_CPU));
    const auto segment = [&] { segmenter->segment(frame, map); };
    EXPECT_TRUE(refusedWith(segment, {"--order rgb", "--std 255"}));
    segmenter->setInputParams(InputParams(), SETTING_SWAP_RB);
    EXPECT_TRUE(refusedWith(segment, {"needs --std 255"}));
    segmenter->setInputParams(InputParams(), SETTING_SCALE);
    EXPECT_TRUE(refusedWith(segment, {"needs --order rgb"}));
    segmenter->setInputParams(InputParams(), SETTING_SCALE | SETTING_SWAP_RB);
    segment();
    EXPECT_EQ(map.size(), frame.size());
}

TEST_F(Settings, NeedNoRangeForAModelThatScalesItsInput)
{
    model = MadeUpModel({4, 2});
    const graph::ValueId scaled = model.add(graph::Binary{graph::BinaryKind::Div},
                                            {model.x, model.graph.addConstant(graph::Tensor::ofFloats({}, {255}))});
    model.gives("map", model.add(graph::Reduce{graph::ReduceKind::Max},
                                 {scaled, model.graph.addConstant(graph::Tensor::ofInts({1}, {1}))}));
    const Mat white(2, 4, CV_8UC3, Scalar::all(255));
    Mat depth;
    const Ptr<DepthEstimator> estimator = DepthEstimator::create(model.on(BACKEND_CPU));
    EXPECT_TRUE(refusedWith([&] { estimator->estimate(white, depth); }, {"needs --order rgb ("}));
    estimator->setInputParams(InputParams(), SETTING_SWAP_RB);
    estimator->estimate(white, depth);
    EXPECT_FLOAT_EQ(depth.at<float>(0, 0), 1);
}

TEST_F(Settings, OfUltralyticsHaveNamesAsPythonWritesThem)
{
    importers::describeFromUltralytics(
        model.graph, {{"stride", "32"}, {"names", R"({0: "it's", 1: 'a, b: \'c\' "d" \\', 3: 'caf\xe9 猫'})"}});
    EXPECT_EQ(model.graph.labels, (std::vector<std::string>{"it's", R"(a, b: 'c' "d" \)", "", "café 猫"}));
}

TEST_F(Settings, PadAFrameToTheStrideOfAModelWithFreeSizes)
{
    model = MadeUpModel({-1, -1});
    model.gives("y", model.add(graph::SpaceToDepth{8}, {model.x}));
    const InputParams padded = Segmenter::create(model.on(BACKEND_CPU))->getInputParams({100, 50});
    EXPECT_EQ(padded.size, Size(104, 56));
    EXPECT_EQ(padded.toFrame({2, 3, 100, 50}, {100, 50}), Rect2f(0, 0, 100, 50));

    importers::describeFromUltralytics(
        model.graph, {{"author", "Ultralytics"}, {"task", "detect"}, {"stride", "32"}, {"imgsz", "[640, 640]"}});
    const InputParams tight = Segmenter::create(model.on(BACKEND_CPU))->getInputParams({1920, 1080});
    EXPECT_EQ(tight.size, Size(640, 384));
    EXPECT_EQ(tight.toFrame({0, 12, 640, 360}, {1920, 1080}), Rect2f(0, 0, 1920, 1080));
}

TEST_F(Settings, OfDarknetAreItsLetterboxAndItsKindOfSuppression)
{
    // Two boxes with an overlap of 0.52 in the input, whatever the picture.
    const auto boxesWith = [&](const std::string& inNet, const std::string& inHead) {
        std::vector<float> values = {0, 0, 0, 0, 0, 0, 0, 0, 2, 9, logit(42.f / 64), 0, 0, 0, 1, 9};
        values.resize(4 + 12 + 12 * 3);
        folder.write("a.weights", {reinterpret_cast<const char*>(values.data()), 4 * values.size()});
        const std::string cfg = folder.write(
            "a.cfg", "[net]\nwidth=32\nheight=32\nchannels=3\n" + inNet +
                         "\n[maxpool]\nsize=32\nstride=32\n[convolutional]\n"
                         "filters=12\nsize=1\nactivation=linear\n[yolo]\nclasses=1\nnum=2\nanchors=16,16,16,16\n" +
                         inHead);
        const Ptr<Net> net = readNet(cfg);
        net->setBackend(BACKEND_CPU);
        return Detector::create(net)->detect(Mat(64, 128, CV_8UC3, Scalar()));
    };
    EXPECT_EQ(boxesWith("", "").at(0).box, Rect2f(32, 16, 64, 32));
    EXPECT_EQ(boxesWith("letter_box=1", "").at(0).box, Rect2f(32, 0, 64, 64));
    EXPECT_EQ(boxesWith("", "").size(), 1u);
    EXPECT_EQ(boxesWith("", "nms_kind=greedynms").size(), 2u);
    EXPECT_EQ(boxesWith("", "nms_kind=diounms\nbeta_nms=2").size(), 1u);
}

} // namespace
} // namespace cv::oclnet::test
