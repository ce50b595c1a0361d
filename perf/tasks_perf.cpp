// What each task adds to its network in half precision, from a 1080p UMat to the answer. The peer "network" is the net
// alone, on a tensor that is on the device already.
#include "harness.hpp"
#include "support/environment.hpp"

#include <filesystem>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>

namespace cv::oclnet::perf {
namespace {

class Tasks : public testing::Test
{
protected:
    void SetUp() override { SKIP_WITHOUT(test::dataPath("models/yolo26n")); }

    Ptr<Net> load(const std::string& model, const std::string& photo)
    {
        Mat large;
        resize(imread(test::dataPath("models/images/" + photo)), large, sz1080p);
        large.copyTo(frame);
        Ptr<Net> net = readNet(test::dataPath("models/" + model));
        net->setPrecision(PRECISION_FP16);
        return net;
    }

    void timeNetwork(const FrameTask& task, const std::vector<String>& names = {}) const
    {
        const Ptr<Net> net = task.getNet();
        UMat blob;
        blobFromFrames(frame, blob, task.getInputParams(frame.size()));
        if (const std::vector<int> shape = net->getInputShape(); shape.back() == 3)
            blob = blob.reshape(1, 4, shape.data());
        std::vector<UMat> outputs;
        PEER_CYCLE("network") net->forward(blob, outputs, names);
    }

    void timeDetector(const std::string& model, const std::string& photo, Size size = {})
    {
        const Ptr<Detector> detector = Detector::create(load(model, photo));
        InputParams params;
        params.size = size;
        detector->setInputParams(params, SETTING_SIZE);
        timeNetwork(*detector);
        EXPECT_FALSE(detector->detect(frame).empty());
        TEST_CYCLE() detector->detect(frame);
    }

    Ptr<Segmenter> segmenterOf(const std::string& model)
    {
        Ptr<Segmenter> segmenter = Segmenter::create(load(model, "astronaut.jpg"));
        InputParams params;
        params.scale = Scalar::all(1 / 255.);
        params.swapRB = true;
        segmenter->setInputParams(params);
        return segmenter;
    }

    UMat frame, result;
};

TEST_F(Tasks, boxesYolo26n)
{
    timeDetector("yolo26n/yolo26n.onnx", "dog.jpg");
}

TEST_F(Tasks, boxesYoloFastest)
{
    timeDetector("yolo-fastest-1.1/yolo-fastest-1.1.cfg", "dog.jpg");
}

TEST_F(Tasks, posesYolo11n)
{
    timeDetector("yolo11n-pose/yolo11n-pose.onnx", "astronaut.jpg");
}

TEST_F(Tasks, masksYoloV8n)
{
    timeDetector("yolov8n-seg/yolov8n-seg.onnx", "horses.jpg");
}

TEST_F(Tasks, facesYuNet)
{
    timeDetector("yunet-dynamic/yunet_n_dynamic.onnx", "astronaut.jpg", {640, 384});
}

TEST_F(Tasks, classesSqueezeNet)
{
    const Ptr<Classifier> classifier = Classifier::create(load("squeezenet1.1/SqueezeNet_fp16.onnx", "dog.jpg"));
    timeNetwork(*classifier);
    TEST_CYCLE() classifier->classify(frame);
}

TEST_F(Tasks, matteSelfie)
{
    const Ptr<Segmenter> segmenter = segmenterOf("selfie-segmentation/selfie_segmentation.onnx");
    timeNetwork(*segmenter);
    TEST_CYCLE() segmenter->segment(frame, result);
}

TEST_F(Tasks, blurSelfie)
{
    const Ptr<Segmenter> segmenter = segmenterOf("selfie-segmentation/selfie_segmentation.onnx");
    timeNetwork(*segmenter);
    TEST_CYCLE() segmenter->blurBackground(frame, result);
}

TEST_F(Tasks, blurSelfieAt720p)
{
    const Ptr<Segmenter> segmenter = segmenterOf("selfie-segmentation/selfie_segmentation.onnx");
    frame = frame(Rect(Point(), sz720p)).clone();
    timeNetwork(*segmenter);
    PEER_CYCLE("matte") segmenter->segment(frame, result);
    TEST_CYCLE() segmenter->blurBackground(frame, result, 30);
}

TEST_F(Tasks, blurRvm)
{
    const Ptr<Segmenter> segmenter = segmenterOf("rvm/rvm_mobilenetv3.onnx");
    segmenter->getNet()->setInputValue("downsample_ratio", {0.25});
    timeNetwork(*segmenter, {"pha"});
    TEST_CYCLE() segmenter->blurBackground(frame, result);
}

TEST_F(Tasks, depthTcMonoDepth)
{
    const Ptr<DepthEstimator> estimator =
        DepthEstimator::create(load("tcmonodepth/tcmonodepth_tcsmallnet_192x320.onnx", "dog.jpg"));
    InputParams params;
    params.swapRB = true;
    estimator->setInputParams(params, SETTING_SWAP_RB);
    timeNetwork(*estimator);
    TEST_CYCLE() estimator->estimate(frame, result);
}

} // namespace
} // namespace cv::oclnet::perf
