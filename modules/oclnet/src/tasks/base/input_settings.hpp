// How a frame becomes the input, put together from the user, the model, the files beside it and its layout.
#pragma once

#include "tasks/base/task_net.hpp"

#include <opencv2/oclnet/frame_task.hpp>

namespace cv::oclnet::tasks {

constexpr std::string_view byTheUser = "the user", byTheLayout = "the layout", byDefault = "the default";

/// What one source says of the input. graph/metadata.hpp has the meanings.
struct InputWishes
{
    std::string_view origin = byTheLayout;
    std::optional<Size> size;
    Size fitSize;
    int shortestSide = 0, longestSide = 0;
    std::optional<int> stride, fit, interpolation;
    std::optional<Scalar> mean, scale, padValue;
    std::optional<bool> swapRB, transpose;
    bool tightLetterbox = false;
    std::optional<YuvFormat> yuv;
};

struct SettledInput
{
    InputParams params;                                                                  ///< with a size
    std::string_view size, mean, scale, swapRB, fit, padValue, interpolation, transpose; ///< the origins

    /// Whether anybody has said what values the net takes.
    bool knowsPixels() const { return mean != byDefault || scale != byDefault || swapRB != byDefault; }
    std::vector<TaskSetting> listed() const;
};

class InputSettings
{
public:
    /// With `wholeFrame`, a crop that the model asks for is left out, since the task answers for every pixel.
    InputSettings(TaskNet net, bool wholeFrame);

    void setByUser(const InputParams& params, int settings);

    /// `usual` is what the task's layout usually takes. Refuses a description that could not be read, unless the user
    /// has stood in for it.
    SettledInput settle(Size frame, const InputWishes& usual);
    /// Only the user has a say in this one, and it comes before the frame's size.
    YuvFormat yuv() const;

private:
    using Sources = std::vector<InputWishes>;

    InputWishes changedOnTheNet() const;
    void settleSize(const Sources& sources, Size frame, SettledInput& input);
    Size paddedUntilTaken(Size size, int stride);

    TaskNet net_;
    InputWishes user_{byTheUser};
    Sources described_;
    std::pair<Size, Size> lastPadded_; ///< before and after
};

} // namespace cv::oclnet::tasks
