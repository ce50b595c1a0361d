#include "tasks/base/input_settings.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "graph/metadata.hpp"
#include "image/blob.hpp"
#include "image/placement.hpp"

namespace cv::oclnet::tasks {
namespace {

namespace metadata = graph::metadata;

static_assert(int{metadata::Stretch} == FIT_STRETCH && int{metadata::Crop} == FIT_CROP &&
              int{metadata::Letterbox} == FIT_LETTERBOX);

InputWishes wishesOf(const InputParams& params, int settings, std::string_view origin)
{
    const auto given = [&](int setting, const auto& value) {
        return settings & setting ? std::optional(value) : std::nullopt;
    };
    InputWishes wishes{origin};
    if (settings & SETTING_SIZE && !params.size.empty())
    {
        wishes.size = params.size;
        wishes.fitSize = params.fitSize;
    }
    wishes.mean = given(SETTING_MEAN, params.mean);
    wishes.scale = given(SETTING_SCALE, params.scale);
    wishes.swapRB = given(SETTING_SWAP_RB, params.swapRB);
    wishes.fit = given(SETTING_FIT, params.fit);
    wishes.padValue = given(SETTING_PAD_VALUE, params.padValue);
    wishes.interpolation = given(SETTING_INTERPOLATION, params.interpolation);
    wishes.transpose = given(SETTING_TRANSPOSE, params.transpose);
    wishes.yuv = given(SETTING_YUV, params.yuv);
    return wishes;
}

int differences(const InputParams& a, const InputParams& b)
{
    return (a.size != b.size || a.fitSize != b.fitSize ? SETTING_SIZE : 0) |
           (a.mean != b.mean || a.scale != b.scale ? SETTING_MEAN | SETTING_SCALE : 0) |
           (a.swapRB != b.swapRB ? SETTING_SWAP_RB : 0) | (a.fit != b.fit ? SETTING_FIT : 0) |
           (a.padValue != b.padValue ? SETTING_PAD_VALUE : 0) |
           (a.interpolation != b.interpolation ? SETTING_INTERPOLATION : 0) |
           (a.transpose != b.transpose ? SETTING_TRANSPOSE : 0);
}

InputWishes statedBy(const graph::Graph& graph, std::string_view source)
{
    // A saved net may hold any numbers.
    const auto length = [](double value) { return std::clamp(saturate_cast<int>(value), 1, 1 << 16); };
    const auto number = [&](const char* key) -> std::optional<int> {
        const std::optional<double> value = metadata::find(graph, key, source);
        return value ? std::optional(saturate_cast<int>(*value)) : std::nullopt;
    };
    const auto size = [&](const char* key) -> std::optional<Size> {
        const std::vector<double> sides = metadata::findList(graph, key, source);
        return sides.size() == 2 ? std::optional(Size(length(sides[0]), length(sides[1]))) : std::nullopt;
    };
    const auto channels = [&](const char* key) -> std::optional<Scalar> {
        const std::vector<double> values = metadata::findList(graph, key, source);
        if (values.empty())
            return std::nullopt;
        Scalar all = Scalar::all(values.front());
        std::copy_n(values.begin(), std::min<size_t>(values.size(), 4), all.val);
        return all;
    };
    const Size sides = size(metadata::sides).value_or(Size());
    InputWishes wishes{source, size(metadata::inputSize), size(metadata::fitSize).value_or(Size()), sides.width,
                       sides.height};
    if (const std::optional<int> stride = number(metadata::stride))
        wishes.stride = length(*stride);
    wishes.fit = number(metadata::fit);
    if (const std::optional<int> taps = number(metadata::pillowTaps))
        wishes.interpolation = *taps == 1   ? int{INTER_NEAREST}
                               : *taps == 2 ? int{INTER_PILLOW_LINEAR}
                                            : int{INTER_PILLOW_CUBIC};
    wishes.mean = channels(metadata::mean);
    wishes.scale = channels(metadata::scale);
    wishes.padValue = channels(metadata::padValue);
    if (const std::optional<int> rgb = number(metadata::rgb))
        wishes.swapRB = *rgb != 0;
    wishes.tightLetterbox = number(metadata::tightLetterbox).value_or(0) != 0;
    return wishes;
}

/// The first source that has the member, or null.
template <class Value>
const InputWishes* firstWith(const std::vector<InputWishes>& sources, std::optional<Value> InputWishes::*member)
{
    const auto found = std::find_if(sources.begin(), sources.end(),
                                    [&](const InputWishes& source) { return (source.*member).has_value(); });
    return found == sources.end() ? nullptr : &*found;
}

/// Returns the value's origin.
template <class Value, class Field>
std::string_view take(const std::vector<InputWishes>& sources, std::optional<Value> InputWishes::*member, Field& value)
{
    const InputWishes* source = firstWith(sources, member);
    if (source)
        value = (source->*member).value_or(value);
    return source ? source->origin : byDefault;
}

Size scaled(Size size, double across, double down)
{
    return {std::max(cvRound(size.width * across), 1), std::max(cvRound(size.height * down), 1)};
}

/// With the frame's aspect ratio, as near as the stride allows.
Size sizeBySides(Size frame, const InputWishes& wishes, int stride)
{
    const auto [shorter, longer] = std::minmax(frame.width, frame.height);
    const double factor = std::min(1. * wishes.shortestSide / shorter, 1. * wishes.longestSide / longer);
    return stride > 1 ? scaled(frame, factor / stride, factor / stride) * stride
                      : Size(std::max(cvFloor(frame.width * factor + 1e-6), 1),
                             std::max(cvFloor(frame.height * factor + 1e-6), 1));
}

std::string channelsText(const Scalar& values)
{
    return values[0] == values[1] && values[0] == values[2] ? text(values[0])
                                                            : text(values[0], ",", values[1], ",", values[2]);
}

} // namespace

std::vector<TaskSetting> SettledInput::listed() const
{
    constexpr std::array fits = {"stretch", "crop", "letterbox"};
    const std::map<int, const char*> interpolations = {{INTER_NEAREST, "nearest"},
                                                       {INTER_LINEAR, "linear"},
                                                       {INTER_CUBIC, "cubic"},
                                                       {INTER_AREA, "area"},
                                                       {INTER_PILLOW_LINEAR, "pillow-linear"},
                                                       {INTER_PILLOW_CUBIC, "pillow-cubic"}};
    const auto sizeText = [](Size sides) { return text(sides.width, "x", sides.height); };
    const bool refits = !params.fitSize.empty() && params.fitSize != params.size;
    const Scalar deviation(1 / params.scale[0], 1 / params.scale[1], 1 / params.scale[2]);
    return {{"size", sizeText(params.size), String(size)},
            {"fit", text(fits.at(params.fit), refits ? " to " + sizeText(params.fitSize) : ""), String(fit)},
            {"pad", channelsText(params.padValue), String(padValue)},
            {"interpolation", interpolations.at(params.interpolation), String(interpolation)},
            {"order", params.swapRB ? "rgb" : "bgr", String(swapRB)},
            {"mean", channelsText(params.mean), String(mean)},
            {"std", channelsText(deviation), String(scale)},
            {"transpose", params.transpose ? "yes" : "no", String(transpose)}};
}

InputSettings::InputSettings(TaskNet net, bool wholeFrame) : net_(std::move(net))
{
    // A format that says anything of its pixels says all of it.
    constexpr int pixels = SETTING_MEAN | SETTING_SCALE | SETTING_SWAP_RB;
    const InputParams own = net_.access().ownInputParams();
    const int stated = differences(own, InputParams());
    described_.push_back(wishesOf(own, stated & pixels ? stated | pixels : stated, metadata::ownFile));
    for (const std::string_view source : metadata::sources)
    {
        InputWishes& wishes = described_.emplace_back(statedBy(net_.graph(), source));
        if (!wholeFrame)
            continue;
        wishes.fitSize = {};
        if (wishes.fit == FIT_CROP)
            wishes.fit = FIT_STRETCH;
    }
}

void InputSettings::setByUser(const InputParams& params, int settings)
{
    if (settings & ~SETTING_ALL)
        fail("settings: expected bits of InputSetting, not ", settings);
    image::checkInputParams(params);
    user_ = wishesOf(image::withScaleSpread(params), settings, byTheUser);
}

InputWishes InputSettings::changedOnTheNet() const
{
    const InputParams now = net_.net()->getInputParams();
    return wishesOf(now, differences(now, net_.access().ownInputParams()), byTheUser);
}

YuvFormat InputSettings::yuv() const
{
    return user_.yuv ? *user_.yuv : net_.net()->getInputParams().yuv;
}

SettledInput InputSettings::settle(Size frame, const InputWishes& usual)
{
    Sources sources = {user_, changedOnTheNet()};
    sources.insert(sources.end(), described_.begin(), described_.end());
    sources.push_back(usual);
    // A net that takes bytes scales them itself.
    if (net_.access().frameFormat().isBytes)
        for (InputWishes& source : sources)
            if (source.origin != byTheUser)
                source.mean = source.scale = std::nullopt;

    SettledInput input;
    InputParams& params = input.params;
    input.mean = take(sources, &InputWishes::mean, params.mean);
    input.scale = take(sources, &InputWishes::scale, params.scale);
    input.swapRB = take(sources, &InputWishes::swapRB, params.swapRB);
    input.fit = take(sources, &InputWishes::fit, params.fit);
    input.padValue = take(sources, &InputWishes::padValue, params.padValue);
    input.interpolation = take(sources, &InputWishes::interpolation, params.interpolation);
    input.transpose = take(sources, &InputWishes::transpose, params.transpose);
    params.yuv = yuv();
    if (const std::string unread = metadata::findUnread(net_.graph()); !unread.empty() && input.scale != byTheUser)
        fail(net_.name(), ": cannot read its settings from ", unread,
             "; mend that, or give the settings yourself, with --std among them");
    settleSize(sources, params.transpose ? Size(frame.height, frame.width) : frame, input);
    image::checkInputParams(params); // a saved net may state anything
    return input;
}

void InputSettings::settleSize(const Sources& sources, Size frame, SettledInput& input)
{
    InputParams& params = input.params;
    int stride = 1;
    take(sources, &InputWishes::stride, stride);
    const auto sizer = std::find_if(sources.begin(), sources.end(),
                                    [](const InputWishes& source) { return source.size || source.shortestSide > 0; });
    const InputWishes wishes = sizer == sources.end() ? InputWishes{byDefault} : *sizer;
    input.size = wishes.origin;
    params.size = wishes.size.value_or(wishes.shortestSide > 0 ? sizeBySides(frame, wishes, stride) : frame);

    // A crop keeps its share of the frame at any size.
    const InputWishes* fitter = firstWith(sources, &InputWishes::fit);
    if (wishes.origin == byTheUser && !wishes.fitSize.empty())
        params.fitSize = wishes.fitSize;
    else if (fitter && fitter->size && !fitter->fitSize.empty())
        params.fitSize = scaled(params.size, 1. * fitter->fitSize.width / fitter->size->width,
                                1. * fitter->fitSize.height / fitter->size->height);

    const FrameFormat format = net_.access().frameFormat();
    if (format.width > 0 || format.height > 0)
    {
        if (wishes.origin != byTheUser)
            params.size = {format.width > 0 ? format.width : params.size.width,
                           format.height > 0 ? format.height : params.size.height};
        return;
    }
    const Size fitted = params.fitSize.empty() ? params.size : params.fitSize;
    if (wishes.tightLetterbox && params.fit == FIT_LETTERBOX)
    {
        const double factor = std::min(1. * fitted.width / frame.width, 1. * fitted.height / frame.height);
        params.size = scaled(frame, factor, factor);
    }
    params.size = paddedUntilTaken(params.size, stride);
    params.fitSize = fitted == params.size ? Size() : fitted;
}

/// A net that joins maps of several scales fails on other sizes than multiples of its stride, stated or not.
Size InputSettings::paddedUntilTaken(Size size, int stride)
{
    const Size least(padTo(size.width, stride), padTo(size.height, stride));
    if (least == lastPadded_.first)
        return lastPadded_.second;
    std::vector<Size> tried;
    for (const int block : {1, 2, 4, 8, 16, 32, 64, 14, 128})
    {
        const Size padded(padTo(least.width, block), padTo(least.height, block));
        if (std::count(tried.begin(), tried.end(), padded) > 0)
            continue;
        try
        {
            net_.lower(padded);
            lastPadded_ = {least, padded};
            return padded;
        }
        catch (const Exception&)
        {
            tried.push_back(padded);
        }
    }
    return least; // running the net says what is wrong with it
}

} // namespace cv::oclnet::tasks
