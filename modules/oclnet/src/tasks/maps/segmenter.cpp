// Segmenter, and DepthEstimator, which is the same less the backgrounds.
#include "tasks/maps/map_task.hpp"

#include <opencv2/oclnet/depth_estimator.hpp>
#include <opencv2/oclnet/segmenter.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

void requireEightBits(InputArray frame)
{
    requireOneFrame(frame);
    if (frame.depth() != CV_8U || frame.channels() == 2 || frame.channels() > 4)
        fail("frame: expected an 8-bit grey, BGR or BGRA picture, not ", typeToString(frame.type()));
}

/// Python passes a tuple as a column of doubles, of four or fewer.
std::optional<Scalar> colourOf(InputArray background)
{
    if (background.isUMat() || background.type() != CV_64F || background.empty() || background.total() > 4)
        return std::nullopt;
    Scalar colour;
    const Mat values = background.getMat();
    std::copy(values.begin<double>(), values.end<double>(), colour.val);
    return colour;
}

class SegmenterImpl final : public MapTask<Segmenter>
{
public:
    SegmenterImpl(const Ptr<Net>& net, const String& tensor) : MapTask(net, tensor, false) {}

    void segment(InputArray frame, OutputArray result) override { map(frame, result, true); }
    void matte(InputArray frame, OutputArray result) override { map(frame, result, false); }

    void blurBackground(InputArray frame, OutputArray dst, double sigma) override
    {
        requireEightBits(frame);
        constexpr double widest = 4096;
        if (!(sigma >= 0 && sigma <= widest))
            fail("sigma: expected 0 to ", widest, " pixels, not ", sigma);
        const Size size = frame.size();
        const image::BlurGrid grid(size, sigma > 0 ? sigma : std::max(size.width, size.height) / 80.);
        blend(frame, noArray(), dst, frame.type(),
              [&](auto& pixels, const auto& shares, const auto& front, const auto&, const auto& result) {
                  pixels.overBlur(front, shares, grid, result);
              });
    }

    void replaceBackground(InputArray frame, OutputArray dst, InputArray background) override
    {
        requireEightBits(frame);
        if (const std::optional<Scalar> colour = colourOf(background))
            return blend(frame, noArray(), dst, frame.type(),
                         [&](auto& pixels, const auto& shares, const auto& front, const auto&, const auto& result) {
                             pixels.overColour(front, shares, *colour, result);
                         });
        if (isVectorOfArrays(background) || background.empty() || !background.sameSize(frame) ||
            background.type() != frame.type())
            fail("background: expected a Scalar, or a picture of ", image::sizeText(frame), " and ",
                 typeToString(frame.type()), " as the frame is");
        blend(frame, background, dst, frame.type(),
              [](auto& pixels, const auto& shares, const auto& front, const auto& back, const auto& result) {
                  pixels.overPicture(front, shares, back, result);
              });
    }

    void removeBackground(InputArray frame, OutputArray dst) override
    {
        requireEightBits(frame);
        blend(frame, noArray(), dst, CV_8UC4,
              [](auto& pixels, const auto& shares, const auto& front, const auto&, const auto& result) {
                  pixels.overNothing(front, shares, result);
              });
    }
};

class DepthEstimatorImpl final : public MapTask<DepthEstimator>
{
public:
    DepthEstimatorImpl(const Ptr<Net>& net, const String& tensor) : MapTask(net, tensor, true) {}

    void estimate(InputArray frame, OutputArray depth) override { map(frame, depth, false); }
};

} // namespace
} // namespace tasks

Ptr<Segmenter> Segmenter::create(const Ptr<Net>& net, const String& tensor)
{
    return makePtr<tasks::SegmenterImpl>(net, tensor);
}

Ptr<DepthEstimator> DepthEstimator::create(const Ptr<Net>& net, const String& tensor)
{
    return makePtr<tasks::DepthEstimatorImpl>(net, tensor);
}

} // namespace cv::oclnet
