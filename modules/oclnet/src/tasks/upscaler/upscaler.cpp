#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "graph/metadata.hpp"
#include "image/arrays.hpp"
#include "image/blob.hpp"
#include "runtime/buffer.hpp"
#include "tasks/upscaler/job_runner.hpp"
#include "tasks/upscaler/pre_enlargement.hpp"
#include "tasks/upscaler/result_range.hpp"

#include <opencv2/oclnet/upscaler.hpp>

namespace cv::oclnet {
namespace upscaler {
namespace {

struct Settings
{
    double scale = 0;
    int enlargement = 1, interpolation = INTER_NEAREST;
    size_t memoryBudget = size_t{1} << 30;
    int tileSize = 0;
    bool skipUnchanged = false, blendsTiles = false;
    std::optional<Vec2d> resultRange;
};

/// All that a runner depends on, beside the upscaler's own settings.
struct Circumstances
{
    Size size;
    int type = 0;
    InputParams params;
    int backend = 0, precision = 0;
    RunnerOptions runner;

    auto tied() const
    {
        return std::tie(size, type, params.mean, params.scale, params.swapRB, backend, precision, runner.device,
                        runner.copiesPicture, runner.copiesResult);
    }
};

Ptr<Net> builtInNet()
{
    const std::string_view bytes = embeddedModelFiles().at("upscale2x.onnx");
    return readNet(std::vector<uchar>(bytes.begin(), bytes.end()));
}

void assumeRgbIfUnstated(const tasks::TaskNet& task)
{
    Net& net = *task.net();
    InputParams params = net.getInputParams();
    if (params.mean != Scalar() || params.scale != Scalar::all(1) || params.swapRB)
        return;
    params.scale = Scalar::all(task.access().frameFormat().isBytes ? 1 : 1 / 255.);
    params.swapRB = true;
    net.setInputParams(params);
}

Size checkedSize(Size size, double factor)
{
    constexpr int maxSide = 1 << 20;
    const double width = std::max(std::round(size.width * factor), 1.);
    const double height = std::max(std::round(size.height * factor), 1.);
    if (width > maxSide || height > maxSide || width * height > INT_MAX)
        fail("the picture would grow to ", width, "x", height, ", which is too large; use a smaller scale");
    return {static_cast<int>(width), static_cast<int>(height)};
}

void checkPicture(InputArray src)
{
    if (isVectorOfArrays(src))
        fail("src must be one picture, not a vector of them");
    if (src.empty())
        fail("src is empty");
    requireTwoAxes(src, "src");
    const int depth = src.depth(), channels = src.channels();
    if (src.dims() > 2 || channels == 2 || channels > 4 || (depth != CV_8U && depth != CV_16U && depth != CV_32F))
        fail("src must be a grey, BGR or BGRA picture of CV_8U, CV_16U or CV_32F, not ", image::sizeText(src), " of ",
             typeToString(src.type()));
}

class UpscalerImpl final : public Upscaler
{
public:
    UpscalerImpl(const Ptr<Net>& net, bool isBuiltIn)
        : net_(net), geometry_(measure(net_)),
          mayDifferInRange_(!isBuiltIn && !net_.graph().format.empty() &&
                            !graph::metadata::find(net_.graph(), graph::metadata::scaleFactor))
    {
        settings_.enlargement = expectedEnlargement(net_, geometry_);
        assumeRgbIfUnstated(net_);
    }

    Ptr<Net> getNet() const override { return net_.net(); }

    void upscale(InputArray src, OutputArray dst) override
    {
        checkPicture(src);
        if (!dst.needed() || isVectorOfArrays(dst))
            fail("dst must be a Mat or a UMat");
        const std::lock_guard lock(mutex_);
        const net::Array picture = net::unpack(src, "src").front();
        refuse(faults_.begin(net_.device()));
        Job job = jobFor(src.size(), src.type());
        net::ArrayFormat format({job.resultSize.height, job.resultSize.width}, graph::DataType::Float);
        format.type = job.type;
        const net::Array result = net::createOutputs(dst, {format}).front();

        Circumstances now = circumstancesOf(job, picture, result);
        if (!runner_ || now.tied() != planned_.tied())
        {
            runner_.reset(); // first, so that the device need not hold both
            setResultCoding(job.coding, now.params);
            runner_ = planRunner(net_, geometry_, job, now.runner, faults_);
            planned_ = std::move(now);
        }
        if (runner_->run(picture, result))
            refuse(faults_.check(true));
        else
            faults_.end();
    }

    void checkResults(bool wait) override
    {
        const std::lock_guard lock(mutex_);
        refuse(faults_.check(wait));
    }

    void setOutputRange(double black, double white) override
    {
        if (!std::isnormal(static_cast<float>(white - black)))
            fail("the output's black and white must be two different numbers, not ", black, " and ", white);
        change(&Settings::resultRange, std::optional(Vec2d(black, white)));
    }

    void setScale(double scale) override
    {
        if (!(scale >= 0) || std::isinf(scale))
            fail("the scale must be a positive number, or 0 for the net's own, not ", scale);
        change(&Settings::scale, scale);
    }

    double getScale() const override
    {
        const std::lock_guard lock(mutex_);
        return scale();
    }

    void setPreEnlargement(int factor, int interpolation) override
    {
        if (factor < 1 || factor > maxEnlargement)
            fail("the factor must be from 1 to ", maxEnlargement, ", not ", factor);
        if (interpolation != INTER_NEAREST && interpolation != INTER_CUBIC)
            fail("the interpolation must be INTER_NEAREST or INTER_CUBIC, not ", interpolation);
        change(&Settings::enlargement, factor);
        change(&Settings::interpolation, interpolation);
    }

    void setTileSize(int side) override
    {
        if (side < 0)
            fail("the tile size must be positive, or 0 to leave it open, not ", side);
        change(&Settings::tileSize, side);
    }

    int getTileSize() const override { return read(&Settings::tileSize); }
    void setMemoryBudget(size_t bytes) override { change(&Settings::memoryBudget, bytes); }
    size_t getMemoryBudget() const override { return read(&Settings::memoryBudget); }
    void setSkipUnchanged(bool skip) override { change(&Settings::skipUnchanged, skip); }
    bool getSkipUnchanged() const override { return read(&Settings::skipUnchanged); }
    void setBlendTiles(bool blend) override { change(&Settings::blendsTiles, blend); }
    bool getBlendTiles() const override { return read(&Settings::blendsTiles); }

private:
    void refuse(runtime::Fault fault)
    {
        if (fault == runtime::Fault::None)
            return;
        runner_.reset(); // or unchanged tiles would keep what is wrong
        net_.refuseNotFinite("the result");
    }

    void setResultCoding(image::Coding& coding, const InputParams& params)
    {
        const std::pair<Scalar, Scalar> pixels(params.mean, params.scale);
        if (!settings_.resultRange && mayDifferInRange_ && pixels != rangeFoundFor_)
        {
            foundRange_ = findResultRange(net_, geometry_, params);
            rangeFoundFor_ = pixels;
        }
        coding.resultMean = coding.mean;
        coding.resultScale = coding.scale;
        if (const std::optional<Vec2d> range = settings_.resultRange ? settings_.resultRange : foundRange_)
        {
            const double scale = ((*range)[1] - (*range)[0]) / coding.opaque;
            coding.resultScale.fill(static_cast<float>(scale));
            coding.resultMean.fill(static_cast<float>(-(*range)[0] / scale));
        }
    }

    template <class Value>
    void change(Value Settings::*setting, Value value)
    {
        const std::lock_guard lock(mutex_);
        if (std::exchange(settings_.*setting, value) != value)
            runner_.reset();
    }

    template <class Value>
    Value read(Value Settings::*setting) const
    {
        const std::lock_guard lock(mutex_);
        return settings_.*setting;
    }

    int passFactor() const { return geometry_.scale * settings_.enlargement; }
    double scale() const { return settings_.scale > 0 ? settings_.scale : passFactor(); }

    Job jobFor(Size size, int type) const
    {
        Job job{{size}, checkedSize(size, scale()), type, codingFor(CV_MAT_DEPTH(type)), settings_.skipUnchanged};
        const auto fallsShort = [&](Size reached) {
            return reached.width < job.resultSize.width || reached.height < job.resultSize.height;
        };
        do
            job.sizes.push_back(checkedSize(job.sizes.back(), passFactor()));
        while (passFactor() > 1 && fallsShort(job.sizes.back()));
        return job;
    }

    image::Coding codingFor(int depth) const
    {
        const InputParams params = net_.net()->getInputParams();
        if (params.transpose)
            fail("an upscaler does not transpose; clear InputParams::transpose");
        if (params.yuv.layout != YUV_NONE)
            fail("an upscaler takes no YUV; clear InputParams::yuv, and give it BGR");
        const bool cubic = settings_.interpolation == INTER_CUBIC && settings_.enlargement > 1;
        image::Coding coding{{},
                             {},
                             {},
                             {},
                             geometry_.channels,
                             params.swapRB,
                             settings_.enlargement,
                             cubic,
                             image::opaqueAlpha(depth),
                             geometry_.resultHasChannelsLast};
        const double level = coding.opaque / 255.;
        for (int channel = 0; channel < coding.channels; ++channel)
        {
            if (params.scale[channel] == 0)
                fail("InputParams::scale is 0 for channel ", channel, ", which cannot be undone; use Scalar::all()");
            coding.mean[channel] = static_cast<float>(params.mean[channel] * level);
            coding.scale[channel] = static_cast<float>(params.scale[channel] / level);
        }
        return coding;
    }

    Circumstances circumstancesOf(const Job& job, const net::Array& picture, const net::Array& result) const
    {
        Circumstances now{job.sizes.front(),
                          job.type,
                          net_.net()->getInputParams(),
                          net_.net()->getActiveBackend(),
                          net_.net()->getPrecision(),
                          {net_.device(), settings_.memoryBudget, settings_.tileSize, settings_.blendsTiles}};
        if (const auto& device = now.runner.device)
        {
            now.runner.copiesResult = !runtime::livesOn(*device, result.umat());
            now.runner.copiesPicture = !runtime::livesOn(*device, picture.umat()) ||
                                       (!now.runner.copiesResult && image::overlap(picture.umat(), result.umat()));
        }
        return now;
    }

    mutable std::mutex mutex_;
    tasks::TaskNet net_;
    Geometry geometry_;
    bool mayDifferInRange_; ///< not if its format or its maker's code gives both ends the same
    std::optional<Vec2d> foundRange_;
    std::pair<Scalar, Scalar> rangeFoundFor_; ///< the input's mean and scale
    runtime::FaultFlag faults_;
    Settings settings_;
    Circumstances planned_;
    std::unique_ptr<JobRunner> runner_;
};

} // namespace
} // namespace upscaler

Ptr<Upscaler> Upscaler::create(const Ptr<Net>& net)
{
    return makePtr<upscaler::UpscalerImpl>(net ? net : upscaler::builtInNet(), !net);
}

} // namespace cv::oclnet
