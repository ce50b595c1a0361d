// The frame pipeline's throughput in half precision, from decoded frames in ordinary host memory to results on the
// host.
#include "harness.hpp"
#include "support/environment.hpp"

#include <filesystem>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>

namespace cv::oclnet::perf {
namespace {

constexpr double warmUpSeconds = 0.3, timedSeconds = 1;
constexpr int usualBatch = 8; ///< that a task chooses for a small net on a large GPU

const std::string photo = test::dataPath("models/images/dog.jpg");
const std::string yolo = test::dataPath("models/yolo-fastest-1.1/yolo-fastest-1.1.cfg");
const std::string yolo26 = test::dataPath("models/yolo26n/yolo26n.onnx");
const std::string vgg7 = test::dataPath("models/waifu2x-vgg7/scale2.0x_model.json.gz");

/// Frames of a photo, or else of noise, in which a patch of a twentieth moves. More than a cache holds, at 1080p.
std::vector<Mat> clipOf(Size size)
{
    Mat still(size, CV_8UC3);
    RNG(1).fill(still, RNG::UNIFORM, 0, 256);
    if (std::filesystem::exists(photo))
        resize(imread(photo), still, size);
    const Rect patch(Point(size / 3), Size(size.width * 9 / 40, size.height * 2 / 9));
    std::vector<Mat> frames(24);
    for (int index = 0; index < static_cast<int>(frames.size()); ++index)
    {
        frames[index] = still.clone();
        still(patch + Point(index, index)).copyTo(frames[index](patch));
    }
    return frames;
}

Mat asNv12(const Mat& frame)
{
    Mat planar;
    cvtColor(frame, planar, COLOR_BGR2YUV_I420);
    Mat result = planar.clone();
    const int samples = frame.rows * frame.cols / 4;
    transpose(Mat(2, samples, CV_8U, planar.ptr(frame.rows)), Mat(samples, 2, CV_8U, result.ptr(frame.rows)));
    return result;
}

/// `pixels` is "BGR" or "NV12".
std::vector<Mat> clipIn(const std::string& pixels, PipelineParams& params)
{
    std::vector<Mat> clip = clipOf(sz1080p);
    if (pixels == "BGR")
        return clip;
    std::transform(clip.begin(), clip.end(), clip.begin(), asNv12);
    params.yuv.layout = YUV_NV12;
    params.yuv.matrix = MATRIX_BT601; // cvtColor's
    return clip;
}

FrameSource looping(const std::vector<Mat>& clip, size_t first = 0)
{
    return [&clip, index = first](Mat& frame) mutable {
        frame = clip[index++ % clip.size()];
        return true;
    };
}

/// Times the frames that reach a sink, once the pipeline is full and its memory is allocated.
class Meter
{
public:
    explicit Meter(int batchSize = 1, std::string name = "") : batchSize_(batchSize), name_(std::move(name)) {}

    /// Whether to go on. When not, the time of a frame has been recorded.
    bool next()
    {
        constexpr int warmUpBatches = 6;
        // The frames of a batch come out together, so the time is taken at the last of each.
        if (++frames_ % batchSize_ != 0)
            return true;
        const double now = static_cast<double>(getTickCount()) / getTickFrequency();
        if (frames_ == batchSize_)
            start_ = now;
        if (untimed_ == 0 && frames_ >= warmUpBatches * batchSize_ && now - start_ >= warmUpSeconds)
        {
            untimed_ = frames_;
            start_ = now;
        }
        if (untimed_ == 0 || now - start_ < timedSeconds)
            return true;
        const double seconds = (now - start_) / (frames_ - untimed_);
        recordSamples(name_, {seconds});
        std::cout << format("[ PERFSTAT ] %-12s %10.1f frames a second\n", "", 1 / seconds);
        return false;
    }

private:
    int batchSize_, frames_ = 0, untimed_ = 0;
    std::string name_;
    double start_ = 0;
};

/// A batch of 0 is the default, which the task chooses.
using PixelsAndBatch = testing::TestWithParam<std::tuple<std::string, int>>;

Ptr<Detector> halfDetector(const std::string& model)
{
    const Ptr<Net> net = readNet(model);
    net->setPrecision(PRECISION_FP16);
    return Detector::create(net);
}

PERF_TEST_P(PixelsAndBatch, pipelineYoloFastest1080p,
            testing::Combine(testing::Values("BGR", "NV12"), testing::Values(0, 1, 4, 8)))
{
    SKIP_WITHOUT(yolo);
    SKIP_WITHOUT(photo);
    PipelineParams params;
    params.batchSize = std::get<1>(GetParam());
    const std::vector<Mat> clip = clipIn(std::get<0>(GetParam()), params);
    Meter meter(params.batchSize > 0 ? params.batchSize : usualBatch);
    const DetectionSink sink = [&](int64, Mat&, const std::vector<Detection>& detections) {
        EXPECT_FALSE(detections.empty());
        return meter.next();
    };
    halfDetector(yolo)->run(looping(clip), sink, params);
}

PERF_TEST_P(PixelsAndBatch, pipelineYolo26nEightStreams1080p,
            testing::Combine(testing::Values("BGR", "NV12"), testing::Values(0, 1, 16)))
{
    SKIP_WITHOUT(yolo26);
    SKIP_WITHOUT(photo);
    PipelineParams params;
    const std::vector<Mat> clip = clipIn(std::get<0>(GetParam()), params);
    std::vector<FrameStream> streams;
    for (size_t first = 0; first < clip.size(); first += clip.size() / 8)
        streams.emplace_back(looping(clip, first), params);
    const int batchSize = std::get<1>(GetParam());
    Meter meter(batchSize > 0 ? batchSize : usualBatch);
    const StreamDetectionSink sink = [&](int, int64, Mat&, const std::vector<Detection>& detections) {
        EXPECT_FALSE(detections.empty());
        return meter.next();
    };
    halfDetector(yolo26)->runStreams(streams, sink, batchSize);
}

Ptr<Upscaler> vgg7Upscaler()
{
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(("gzip -dc '" + vgg7 + "'").c_str(), "r"), pclose);
    std::vector<uchar> bytes;
    for (int byte = 0; pipe && (byte = std::getc(pipe.get())) != EOF;)
        bytes.push_back(static_cast<uchar>(byte));
    // Only the file's name says that it is a model for doubled pictures.
    Ptr<Upscaler> upscaler = Upscaler::create(readNet(bytes));
    upscaler->setPreEnlargement(2, INTER_NEAREST);
    return upscaler;
}

void timeUpscaling(Upscaler& upscaler, Size size, const std::string& name = "")
{
    upscaler.getNet()->setPrecision(PRECISION_FP16);
    Meter meter(1, name);
    const FrameWork work = [&](const UMat& frame, UMat& result) { upscaler.upscale(frame, result); };
    runPipeline(looping(clipOf(size)), work, [&](int64, Mat&, Mat& result) {
        EXPECT_EQ(result.size(), size * 2);
        return meter.next();
    });
}

TEST(Upscaling, pipelineBuiltIn1080p)
{
    timeUpscaling(*Upscaler::create(), sz1080p);
}

TEST(Upscaling, pipelineVgg7At360p)
{
    SKIP_WITHOUT(vgg7);
    timeUpscaling(*vgg7Upscaler(), sz720p / 2);
}

TEST(Upscaling, pipelineVgg7SkippingUnchanged1080p)
{
    SKIP_WITHOUT(vgg7);
    const Ptr<Upscaler> upscaler = vgg7Upscaler();
    timeUpscaling(*upscaler, sz1080p, "all_tiles");
    upscaler->setSkipUnchanged(true);
    timeUpscaling(*upscaler, sz1080p);
}

} // namespace
} // namespace cv::oclnet::perf
