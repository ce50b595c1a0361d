// The subcommands segment and depth.
#include "base/error.hpp"
#include "frames/media.hpp"
#include "reports/printing.hpp"
#include "setup.hpp"

#include <opencv2/oclnet/tasks.hpp>
#include <sstream>

namespace cv::oclnet::app {
namespace {

/// None unless the word is three numbers with commas between them.
std::optional<Scalar> colourIn(const std::string& word)
{
    std::istringstream stream(word);
    Scalar colour;
    char first = 0, second = 0;
    if (!(stream >> colour[0] >> first >> colour[1] >> second >> colour[2]) || !stream.eof() || first != ',' ||
        second != ',')
        return std::nullopt;
    if (std::any_of(colour.val, colour.val + 3, [](double value) { return value < 0 || value > UCHAR_MAX; }))
        fail("--background ", word, ": blue, green and red must each be from 0 to 255");
    return colour;
}

/// A picture, cut to cover frames of any size.
class Scenery
{
public:
    explicit Scenery(const std::string& path)
    {
        withPlace("--background takes blur, none, B,G,R or a picture", [&] {
            if (!MediaReader::open(path)->source()(picture_))
                fail(path, ": has no picture");
        });
    }

    const UMat& covering(Size frame)
    {
        if (fitted_.size() == frame)
            return fitted_;
        InputParams params;
        params.size = frame;
        params.fit = FIT_CROP;
        params.interpolation = picture_.cols > frame.width && picture_.rows > frame.height ? INTER_AREA : INTER_CUBIC;
        Mat blob, fitted;
        blobFromFrames(picture_, blob, params);
        framesFromBlob(blob, fitted, CV_8U, params);
        fitted_.release();
        fitted.copyTo(fitted_);
        return fitted_;
    }

private:
    Mat picture_;
    UMat fitted_;
};

FrameWork backgroundWork(const Ptr<Segmenter>& segmenter, const MapOptions& options)
{
    if (options.background == "blur")
        return [=](const UMat& frame, UMat& result) { segmenter->blurBackground(frame, result, options.blur); };
    if (options.background == "none")
        return [=](const UMat& frame, UMat& result) { segmenter->removeBackground(frame, result); };
    if (const std::optional<Scalar> colour = colourIn(options.background))
        return [=](const UMat& frame, UMat& result) { segmenter->replaceBackground(frame, result, *colour); };
    return [=, scenery = Scenery(options.background)](const UMat& frame, UMat& result) mutable {
        segmenter->replaceBackground(frame, result, scenery.covering(frame.size()));
    };
}

/// `finish(frame, result, json)` gives the picture to deliver, and may add to the frame's line of JSON.
FrameSink delivering(Media& media, bool printsJson, std::function<Mat(Mat&, const Mat&, Json&)> finish)
{
    return [&media, printsJson, finish = std::move(finish)](int64 index, Mat& frame, Mat& result) {
        const FrameInfo info = media.take(index);
        Json line = {{"width", result.cols}, {"height", result.rows}};
        const bool goOn = media.deliver(info, finish(frame, result, line));
        if (printsJson)
            media.printJson(info, line);
        return goOn;
    };
}

void changeBackgrounds(Media& media, Segmenter& segmenter, const FrameWork& work, const FrameSink& sink)
{
    // The first call builds the kernels, which should not count for the frame rate or make a camera's frames stale.
    if (media.isVideo())
    {
        UMat frame, result;
        media.firstFrame().copyTo(frame);
        work(frame, result);
        segmenter.checkResults();
        segmenter.getNet()->resetState();
    }
    const FrameWork checkedWork = [&](const UMat& frame, UMat& result) {
        work(frame, result);
        segmenter.checkResults(false);
    };
    const FrameSink checkedSink = [&](int64 index, Mat& frame, Mat& result) {
        segmenter.checkResults(false);
        return sink(index, frame, result);
    };
    const PipelineStats stats = runPipeline(media.source(), checkedWork, checkedSink, media.pipelineParams());
    segmenter.checkResults();
    media.finish(stats);
}

} // namespace

void segment(const ModelOptions& model, const InputOptions& input, const MediaOptions& files, const MapOptions& options)
{
    const bool isWord = options.background == "blur" || options.background == "none" || colourIn(options.background);
    const MediaPixels pixels = !options.background.empty() ? PIXELS_BGR8
                               : options.map               ? PIXELS_YUV
                                                           : pixelsToDrawOn(files);
    Media media(files, pixels, {model.path, model.weights, isWord ? "" : options.background});
    media.checkOutputSize();
    const Ptr<Segmenter> segmenter = Segmenter::create(loadForFrames(model), options.tensor);
    applyInputOptions(input, *segmenter);
    Mat grey;
    const FrameSink sink = delivering(media, files.json, [&](Mat& frame, const Mat& result, Json&) {
        if (!options.background.empty() || (options.map && result.type() != CV_32F))
            return result;
        if (options.map)
            result.convertTo(grey, CV_8U, UCHAR_MAX);
        else if (media.wantsPictures())
            drawSegmentation(frame, result);
        return options.map ? grey : frame;
    });
    if (options.background.empty())
        media.run(*segmenter, sink);
    else
        changeBackgrounds(media, *segmenter, backgroundWork(segmenter, options), sink);
}

void depth(const ModelOptions& model, const InputOptions& input, const MediaOptions& files, const MapOptions& options)
{
    Media media(files, PIXELS_YUV, {model.path, model.weights});
    media.checkOutputSize();
    const Ptr<DepthEstimator> estimator = DepthEstimator::create(loadForFrames(model), options.tensor);
    applyInputOptions(input, *estimator);
    Mat picture;
    const FrameSink sink = delivering(media, files.json, [&](Mat&, const Mat& values, Json& line) {
        if (double lowest = 0, highest = 0; files.json)
        {
            minMaxLoc(values, &lowest, &highest);
            line["lowest"] = jsonNumber(lowest);
            line["highest"] = jsonNumber(highest);
        }
        if (media.wantsPictures())
            drawDepth(values, picture, !options.map);
        return picture;
    });
    media.run(*estimator, sink);
}

} // namespace cv::oclnet::app
