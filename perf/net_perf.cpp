// Whole networks, from a tensor on the host to tensors on the host, beside cv::dnn where it is installed.
// The models are those under OCLNET_TEST_DATA, and each .onnx file in the folder OCLNET_PERF_MODELS.
#include "harness.hpp"
#include "support/environment.hpp"

#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <opencv2/oclnet.hpp>
#include <set>
#ifdef OCLNET_WITH_DNN
#include <opencv2/dnn.hpp>
#endif

namespace cv::oclnet::perf {
namespace {

namespace fs = std::filesystem;

struct Model
{
    std::string name, file, weights;
    Size size; ///< where the model leaves it open
};

std::ostream& operator<<(std::ostream& stream, const Model& model)
{
    return stream << model.name;
}

std::vector<Model> listModels()
{
    const auto real = [](const std::string& name, const std::string& file, const std::string& weights, Size size) {
        const std::string folder = test::dataPath("models/" + name + "/");
        return Model{name, folder + file, weights.empty() ? "" : folder + weights, size};
    };
    std::vector<Model> models = {
        real("yolo-fastest-1.1", "yolo-fastest-1.1.cfg", "yolo-fastest-1.1.weights", {320, 320}),
        real("ultraface-rfb-320", "version-RFB-320.onnx", "", {320, 240}),
        real("squeezenet1.1", "SqueezeNet_fp16.onnx", "", {224, 224}),
        real("waifu2x-upconv7", "scale2.0x_model.prototxt", "scale2.0x_model.caffemodel", {156, 156}),
        real("cifar10-full", "cifar10_full.prototxt", "cifar10_full_iter_70000.caffemodel", {32, 32}),
    };
    if (const char* folder = std::getenv("OCLNET_PERF_MODELS"))
    {
        std::error_code error;
        const std::set<fs::path> files(fs::directory_iterator(folder, error), {});
        if (error)
            std::cerr << "OCLNET_PERF_MODELS: " << folder << ": " << error.message() << "\n";
        for (const fs::path& file : files)
            if (file.extension() == ".onnx")
                models.push_back({file.filename().string(), file.string(), "", {224, 224}});
    }
    return models;
}

Mat randomInput(const Model& model)
{
    std::vector<int> shape = readNet(model.file, model.weights)->getInputShape();
    const int open[] = {1, 3, model.size.height, model.size.width};
    if (shape.empty())
        shape.assign(4, -1);
    for (size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = shape[axis] > 0 ? shape[axis] : shape.size() == 4 ? open[axis] : 1;
    Mat input(shape, CV_32F);
    randu(input, 0, 1);
    return input;
}

/// Runs a loaded model once. Empty where an engine is missing or cannot run the model.
using Forward = std::function<void(const Mat& input)>;

Forward loadOclnet(const Model& model, int backend)
{
    const Ptr<Net> net = readNet(model.file, model.weights);
    net->setBackend(backend);
    return [net, outputs = std::vector<Mat>()](const Mat& input) mutable { net->forward(input, outputs); };
}

/// Also runs the first frame, since that is where cv::dnn finds out what it cannot do.
Forward startDnn([[maybe_unused]] const Model& model, [[maybe_unused]] const Mat& first, [[maybe_unused]] bool openCl)
{
#ifdef OCLNET_WITH_DNN
    // Without this, cv::dnn's OpenCL target quietly takes the CPU on all but Intel's GPUs.
    setenv("OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES", "1", 1);
    try
    {
        dnn::Net net = dnn::readNet(model.file, model.weights);
        net.setPreferableBackend(dnn::DNN_BACKEND_OPENCV);
        net.setPreferableTarget(openCl ? dnn::DNN_TARGET_OPENCL : dnn::DNN_TARGET_CPU);
        Forward forward = [net, names = net.getUnconnectedOutLayersNames(),
                           outputs = std::vector<Mat>()](const Mat& input) mutable {
            net.setInput(input);
            net.forward(outputs, names);
        };
        forward(first);
        return forward;
    }
    catch (const Exception& error)
    {
        std::cout << "cv::dnn does not run " << model << ": " << error.err << "\n";
    }
#endif
    return {};
}

/// Runs the current test again in a new process whose kernel caches are all empty, to time one engine there.
void timeInFreshProcess(const std::string& engine)
{
    const fs::path folder = tempfile();
    fs::create_directories(folder);
    const auto quoted = [](const std::string& word) {
        std::string result = "'";
        for (const char letter : word)
            result += letter == '\'' ? "'\\''" : std::string(1, letter);
        return result + "'";
    };
    std::string command = "OCLNET_PERF_FIRST_FRAME=" + engine;
    for (const char* variable : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "OPENCV_OPENCL_CACHE_DIR",
                                 "OCLNET_CACHE_DIR", "OCLNET_PERF_RESULT"})
        command.append(" ").append(variable).append("=").append(quoted((folder / variable).string()));
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    command += " " + quoted(programPath()) + " --gtest_filter=" + test.test_suite_name() + "." + test.name();
    EXPECT_EQ(std::system((command + " > /dev/null").c_str()), 0) << command;

    if (double seconds = 0; std::ifstream(folder / "OCLNET_PERF_RESULT") >> seconds)
        recordSamples(engine == "oclnet" ? "" : engine, {seconds});
    fs::remove_all(folder);
}

class Network : public testing::TestWithParam<Model>
{
protected:
    void SetUp() override
    {
        SKIP_WITHOUT(GetParam().file);
        input = randomInput(GetParam());
    }

    void timeDnn(const char* name, bool openCl) const
    {
        if (const Forward forward = startDnn(GetParam(), input, openCl))
            PEER_CYCLE(name) forward(input);
    }

    Mat input;
};

PERF_TEST_P(Network, onOpenCl, testing::ValuesIn(listModels()))
{
    const Forward forward = loadOclnet(GetParam(), BACKEND_OPENCL);
    TEST_CYCLE() forward(input);
    timeDnn("dnn_opencl", true);
    timeDnn("dnn_cpu", false);
}

PERF_TEST_P(Network, onCpu, testing::ValuesIn(listModels()))
{
    const Forward forward = loadOclnet(GetParam(), BACKEND_CPU);
    TEST_CYCLE() forward(input);
    timeDnn("dnn_cpu", false);
}

// From reading the model to its first result, with the device open already.
PERF_TEST_P(Network, firstFrame, testing::ValuesIn(listModels()))
{
    const char *engine = std::getenv("OCLNET_PERF_FIRST_FRAME"), *result = std::getenv("OCLNET_PERF_RESULT");
    if (!engine || !result)
    {
        timeInFreshProcess("oclnet");
        timeInFreshProcess("dnn_opencl");
        return;
    }
    TickMeter meter;
    meter.start();
    Forward forward;
    if (std::string(engine) == "oclnet")
        (forward = loadOclnet(GetParam(), BACKEND_OPENCL))(input);
    else
        forward = startDnn(GetParam(), input, true);
    meter.stop();
    if (forward)
        std::ofstream(result) << meter.getTimeSec();
}

} // namespace
} // namespace cv::oclnet::perf
