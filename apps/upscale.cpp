#include "base/error.hpp"
#include "frames/media.hpp"
#include "reports/printing.hpp"
#include "setup.hpp"

#include <opencv2/oclnet/tasks.hpp>

namespace cv::oclnet::app {
namespace {

Ptr<Upscaler> loadUpscaler(const ModelOptions& model, const InputOptions& input, const UpscaleOptions& options)
{
    openDevice(model);
    Ptr<Upscaler> upscaler;
    if (model.path.empty())
    {
        upscaler = Upscaler::create();
        applyModelOptions(model, *upscaler->getNet());
    }
    else
    {
        const Ptr<Net> net = Ptr<net::NetImpl>(loadNet(model, MissingWeights::Refuse).net);
        upscaler = withPlace(model.path, [&] { return Upscaler::create(net); });
    }
    applyInputOptions(input, *upscaler->getNet());
    announceTarget(*upscaler->getNet());

    if (options.preEnlargement > 0)
        upscaler->setPreEnlargement(options.preEnlargement, options.nearest ? INTER_NEAREST : INTER_CUBIC);
    if (upscaler->getScale() == 1 && options.preEnlargement == 0 && options.scale != 1)
        say(text("the model keeps the size", options.scale > 1 ? ", so bicubic enlarges its result" : "",
                 "; if it expects an enlarged picture, as SRCNN and VDSR do, add --pre-enlarge"));
    upscaler->setScale(options.scale);
    upscaler->setMemoryBudget(static_cast<size_t>(options.mebibytes) << 20);
    upscaler->setTileSize(options.tile);
    upscaler->setSkipUnchanged(options.skipUnchanged);
    upscaler->setBlendTiles(options.blendTiles);
    if (options.outputRange)
        upscaler->setOutputRange(options.outputRange->first, options.outputRange->second);
    return upscaler;
}

void addCaption(Mat picture, const std::string& caption)
{
    const double white = picture.depth() == CV_8U ? UCHAR_MAX : picture.depth() == CV_16U ? USHRT_MAX : 1;
    const double zoom = std::max(0.5, picture.rows / 900.);
    const int stroke = cvRound(zoom + 0.25), margin = cvRound(10 * zoom);
    const Size size = getTextSize(caption, FONT_HERSHEY_SIMPLEX, zoom, stroke, nullptr);
    rectangle(picture, Rect(Point(), size + Size(2 * margin, 2 * margin)), Scalar(0, 0, 0, white), FILLED);
    putText(picture, caption, {margin, margin + size.height}, FONT_HERSHEY_SIMPLEX, zoom, Scalar::all(white), stroke,
            LINE_AA);
}

/// Bicubic on the left, and the result on the right.
void drawComparison(const Mat& frame, const Mat& result, Mat& both)
{
    both.create(result.rows, 2 * result.cols, result.type());
    const Mat left = both.colRange(0, result.cols), right = both.colRange(result.cols, both.cols);
    resize(frame, left, result.size(), 0, 0, INTER_CUBIC);
    result.copyTo(right);
    addCaption(left, "bicubic");
    addCaption(right, "oclnet");
}

/// Pictures can be huge, so they go one at a time and as Mats: the memory budget then covers all that is on the device.
PipelineStats upscalePictures(Upscaler& upscaler, Media& media, const FrameSink& deliver)
{
    const Stopwatch stopwatch;
    const FrameSource source = media.source();
    PipelineStats stats;
    Mat picture, result;
    for (bool goOn = true; goOn && source(picture); ++stats.frames)
    {
        upscaler.upscale(picture, result);
        goOn = deliver(stats.frames, picture, result);
    }
    stats.seconds = stopwatch.milliseconds() / 1000;
    return stats;
}

/// The first call builds the kernels, which should not count for the frame rate or make a camera's frames stale.
void warmUp(Upscaler& upscaler, const Mat& frame)
{
    UMat picture, result;
    frame.copyTo(picture);
    upscaler.upscale(picture, result);
    upscaler.checkResults();
}

} // namespace

void upscale(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
             const UpscaleOptions& options)
{
    Media media(files, PIXELS_AS_STORED, {model.path, model.weights});
    const Ptr<Upscaler> upscaler = loadUpscaler(model, input, options);
    media.checkOutputSize({upscaler->getScale() * (options.compare ? 2 : 1), upscaler->getScale()});

    Mat comparison;
    const FrameSink deliver = [&](int64 index, Mat& frame, Mat& result) {
        upscaler->checkResults(false);
        if (options.compare)
            drawComparison(frame, result, comparison);
        const FrameInfo info = media.take(index);
        const bool goOn = media.deliver(info, options.compare ? comparison : result);
        if (files.json)
            media.printJson(info, {{"width", result.cols}, {"height", result.rows}});
        return goOn;
    };
    if (!media.isVideo())
        return media.finish(upscalePictures(*upscaler, media, deliver));

    warmUp(*upscaler, media.firstFrame());
    const FrameWork work = [&](const UMat& frame, UMat& result) {
        upscaler->upscale(frame, result);
        upscaler->checkResults(false);
    };
    const PipelineStats stats = runPipeline(media.source(), work, deliver, media.pipelineParams());
    upscaler->checkResults();
    media.finish(stats);
}

} // namespace cv::oclnet::app
