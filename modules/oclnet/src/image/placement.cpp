#include "image/placement.hpp"

#include "base/error.hpp"
#include "image/yuv.hpp"

namespace cv::oclnet {
namespace image {
namespace {

Size transposedIf(bool transpose, Size size)
{
    return transpose ? Size(size.height, size.width) : size;
}

Axis centred(int source, double resized, int room)
{
    if (resized > INT_MAX / 2)
        fail("params.fit: the frame is too thin to be cropped to the input's size");
    Axis axis{source, std::max(1, cvRound(resized))};
    axis.offset = (room - axis.resized) / 2;
    axis.shortfall = static_cast<float>(std::ldexp(std::fma(-axis.ratio(), axis.resized, source), 54));
    return axis;
}

} // namespace

Placement place(Size frame, Size input, const InputParams& params)
{
    if (params.fit < FIT_STRETCH || params.fit > FIT_LETTERBOX)
        fail("params.fit: expected FIT_STRETCH, FIT_CROP or FIT_LETTERBOX, not ", params.fit);
    if ((params.interpolation < INTER_NEAREST || params.interpolation > INTER_AREA) && !isPillows(params.interpolation))
        fail("params.interpolation: expected INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA or one of Pillow's, "
             "not ",
             params.interpolation);

    const Size room = transposedIf(params.transpose, input);
    if (params.fitSize != Size() && params.fitSize.empty())
        fail("params.fitSize: expected a positive width and height, or 0x0, not ", params.fitSize.width, "x",
             params.fitSize.height);
    Size2d resized = params.fitSize.empty() ? room : transposedIf(params.transpose, params.fitSize);
    if (params.fit != FIT_STRETCH)
    {
        const double across = resized.width / frame.width, down = resized.height / frame.height;
        resized = Size2d(frame) * (params.fit == FIT_CROP ? std::max(across, down) : std::min(across, down));
    }
    Placement placement{centred(frame.width, resized.width, room.width),
                        centred(frame.height, resized.height, room.height)};
    if (Size(placement.across.resized, placement.down.resized) != frame)
        placement.interpolation = params.interpolation;
    return placement;
}

Size inputSize(Size frame, const InputParams& params)
{
    if (params.size == Size())
        return transposedIf(params.transpose, frame);
    if (params.size.empty())
        fail("params.size: expected a positive width and height, or 0x0, not ", params.size.width, "x",
             params.size.height);
    return params.size;
}

void checkInputParams(const InputParams& params)
{
    const Size anyFrame(1, 1);
    place(anyFrame, inputSize(anyFrame, params), params);
    checkYuvFormat(params.yuv);
}

} // namespace image

InputParams::InputParams() : scale(1), fit(FIT_STRETCH), interpolation(INTER_LINEAR), swapRB(false), transpose(false) {}

Rect2f InputParams::toFrame(const Rect2f& box, Size frame) const
{
    if (frame.empty())
        fail("frame: expected a positive width and height, not ", frame.width, "x", frame.height);
    const image::Placement placement = image::place(frame, image::inputSize(frame, *this), *this);
    const image::Axis &across = placement.across, &down = placement.down;
    const Rect2d upright = transpose ? Rect2f(box.y, box.x, box.height, box.width) : box;
    return Rect2d((upright.x - across.offset) * across.ratio(), (upright.y - down.offset) * down.ratio(),
                  upright.width * across.ratio(), upright.height * down.ratio());
}

} // namespace cv::oclnet
