#include "trust/workloads.hpp"

#include "runtime/host_copy.hpp"

#include <opencv2/core/bufferpool.hpp>

namespace cv::oclnet::test {
namespace {

Ptr<Layer> convolution(int outputs, int inputs, int side, int groups = 1)
{
    ConvParams same;
    same.padTop = same.padLeft = same.padBottom = same.padRight = side / 2;
    same.groups = groups;
    const double range = std::sqrt(3. / (side * side * inputs)) * std::sqrt(groups);
    return Layer::conv2d(randomMat({outputs, inputs / groups, side, side}, outputs + side, CV_32F, -range, range),
                         randomMat({outputs}, side), same);
}

InputParams unitRange(Size size = {})
{
    InputParams params;
    params.size = size;
    params.scale = Scalar::all(1 / 255.);
    return params;
}

/// smallNet() at 16x8, with its 384 values in another shape.
Ptr<Net> reshapedNet(const std::vector<int>& shape)
{
    Ptr<Net> net = smallNet();
    net->addLayer("shape", Layer::reshape(shape));
    net->setInputParams(unitRange({16, 8}));
    return net;
}

Worker applying(const Ptr<Net>& net)
{
    return [net](InputArray frame, OutputArray result) { net->apply(frame, result); };
}

Worker profiling()
{
    return [net = smallNet()](InputArray frame, OutputArray result) {
        UMat blob;
        blobFromFrames(frame, blob, unitRange());
        EXPECT_FALSE(net->profile(blob).empty());
        net->forward(blob, result);
    };
}

Worker detecting()
{
    const Ptr<Net> net = reshapedNet({1, 64, 6});
    net->addLayer("unit", Layer::activation(ACTIVATION_LOGISTIC));
    return [detector = Detector::create(net, LAYOUT_RT_DETR)](InputArray frame, OutputArray result) {
        std::vector<Vec3f> rows;
        for (const Detection& found : detector->detect(frame))
            rows.emplace_back(found.score, found.box.x, found.box.height);
        Mat(rows).copyTo(result);
    };
}

Worker classifyingAVideo()
{
    return [classifier = Classifier::create(reshapedNet({1, 384}))](InputArray frame, OutputArray result) {
        const Mat still = valuesOf(frame);
        std::vector<Vec2f> rows;
        int left = 2;
        const FrameSource source = [&](Mat& next) {
            next = still;
            return left-- > 0;
        };
        classifier->run(source, [&](int64, Mat&, const std::vector<Classification>& classes) {
            rows.emplace_back(static_cast<float>(classes[0].classId), classes[0].score);
            return true;
        });
        Mat(rows).copyTo(result);
    };
}

Worker upscaling(bool skipUnchanged)
{
    const Ptr<Net> net = Net::create();
    net->addInput("x", {1, 3, -1, -1});
    net->addLayer("conv", convolution(3, 3, 3));
    const Ptr<Upscaler> upscaler = Upscaler::create(net);
    upscaler->setPreEnlargement(2);
    upscaler->setTileSize(32);
    upscaler->setSkipUnchanged(skipUnchanged);
    return [upscaler](InputArray frame, OutputArray result) { upscaler->upscale(frame, result); };
}

Worker blurringABackground()
{
    const Ptr<Net> net = reshapedNet({1, 1, 16, 24});
    net->addLayer("matte", Layer::activation(ACTIVATION_LOGISTIC));
    return [segmenter = Segmenter::create(net)](InputArray frame, OutputArray result) {
        segmenter->blurBackground(frame, result, 4);
    };
}

/// For a function that keeps nothing.
std::function<Worker()> calling(const Worker& function)
{
    return [function] { return function; };
}

void layerFunctions(InputArray frame, OutputArray result)
{
    UMat blob;
    blobFromFrames(frame, blob, unitRange());
    pool2d(blob, blob, PoolParams());
    framesFromBlob(blob, result, CV_8U, unitRange());
}

void imageFunctions(InputArray frame, OutputArray result)
{
    UMat blurred, shifted;
    gaussianBlur(frame, blurred, {5, 5}, 0);
    gaussianBlur(blurred, blurred, {3, 3}, 0);
    convertTo(frame, shifted, -1, 1, -128);
    copyMasked(frame, blurred, shifted);
    setTo(blurred.row(1), 7);
    gaussianBlur(blurred, result, {71, 1}, 1);
}

BufferPoolController& pool(const char* kind = "OCL")
{
    return *ocl::getOpenCLAllocator()->getBufferPoolController(kind);
}

/// OpenCV has two, and gives them the same size by itself.
void resizePools(size_t bytes)
{
    pool().setMaxReservedSize(bytes);
    pool("HOST_ALLOC").setMaxReservedSize(bytes);
}

} // namespace

Ptr<Net> smallNet(int backend, int precision)
{
    Ptr<Net> net = Net::create();
    net->addInput("x", {-1, 3, -1, -1});
    net->addLayer("first", convolution(16, 3, 3));
    net->addLayer("relu", Layer::activation(ACTIVATION_LEAKY_RELU));
    net->addLayer("depthwise", convolution(16, 16, 3, 16));
    net->addLayer("sum", Layer::arithmetic(ARITHMETIC_ADD), {"relu", "depthwise"});
    net->addLayer("pool", Layer::pool2d(PoolParams()));
    net->addLayer("last", convolution(3, 16, 1));
    net->addLayer("resize", Layer::resize({}, 2, 2));
    net->setInputParams(unitRange());
    net->setBackend(backend);
    net->setPrecision(precision);
    return net;
}

const std::vector<Workload>& workloads()
{
    static const std::vector<Workload> all = {
        {"Net", [] { return applying(smallNet()); }},
        {"HalfNet", [] { return applying(smallNet(BACKEND_OPENCL, PRECISION_FP16)); }},
        {"CpuNet", [] { return applying(smallNet(BACKEND_CPU)); }},
        {"Profile", profiling},
        {"Detector", detecting},
        {"Pipeline", classifyingAVideo},
        {"Segmenter", blurringABackground},
        {"Upscaler", [] { return upscaling(false); }},
        {"SkippingUpscaler", [] { return upscaling(true); }},
        {"LayerFunctions", calling(layerFunctions)},
        {"ImageFunctions", calling(imageFunctions)},
    };
    return all;
}

Mat valuesOf(InputArray array)
{
    return runtime::toHost(array).clone();
}

Mat expectedOf(const Workload& workload, const Mat& frame)
{
    UMat result;
    workload.start()(onDevice(frame), result);
    return valuesOf(result);
}

testing::AssertionResult identical(InputArray actual, const Mat& expected)
{
    const Mat got = valuesOf(actual), wanted = expected.clone();
    if (got.empty() || got.size != wanted.size || got.type() != wanted.type())
        return testing::AssertionFailure() << "it is empty, or its shape or type differs";
    if (std::memcmp(got.data, wanted.data, got.total() * got.elemSize()) != 0)
        return testing::AssertionFailure() << "it is off by " << norm(got, wanted, NORM_INF);
    return testing::AssertionSuccess();
}

ocl::OpenCLExecutionContext newContext()
{
    cl_device_id device = runtime::Device::current()->facts().id;
    cl_context handle = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const ocl::Context context = ocl::Context::fromHandle(handle);
    clReleaseContext(handle);
    return ocl::OpenCLExecutionContext::create(context, context.device(0));
}

std::future<void> onThread(const ocl::OpenCLExecutionContext& execution, std::function<void()> body)
{
    return std::async(std::launch::async, [execution, body = std::move(body)] {
        execution.bind();
        body();
    });
}

Pooling::Pooling(bool enabled) : before_(pool().getMaxReservedSize())
{
    resizePools(enabled ? 64 << 20 : 0);
}

Pooling::~Pooling()
{
    resizePools(before_);
}

Gate::Gate()
{
    const auto device = runtime::Device::current();
    cl_event event = clCreateUserEvent(device->context(), nullptr);
    event_.reset(event);
    runtime::check(clEnqueueBarrierWithWaitList(device->queue(), 1, &event, nullptr), "closing the gate");
    keeper_ = std::async(std::launch::async, [this, done = done_.get_future()] {
        done.wait_for(std::chrono::milliseconds(500));
        open_ = true;
        clSetUserEventStatus(event_.get(), CL_COMPLETE);
    });
}

} // namespace cv::oclnet::test
