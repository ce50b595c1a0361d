#pragma once

#include "graph/schedule.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet {

/// What a model declares of the input that takes the frame. A size that it leaves free is -1.
struct FrameFormat
{
    int channels = -1, height = -1, width = -1;
    bool isBytes = false;
    int batch = -1;
};

/// How the frames of one call go into a net.
struct FrameFeed
{
    InputParams params;
    std::vector<YuvFormat> formats; ///< for each frame, in place of `params.yuv`; or none
    bool stacked = false;           ///< as in graph/stacking.hpp, and not as the model's own batch
};

/// All that a task needs of its net beyond the public API. Net::taskAccess() gives it.
/// A blob is NCHW floats here, whatever the model's own layout and type. No `names` stands for plainOutputs().
class TaskAccess
{
public:
    /// Valid until the net is edited.
    virtual const graph::Graph& graph() const = 0;
    /// Refuses a net that takes no frames, or lacks the value of another input.
    virtual FrameFormat frameFormat() const = 0;
    /// The names of those that are not state.
    virtual std::vector<String> plainOutputs() const = 0;
    virtual bool hasState() const = 0;
    /// The input parameters that the net had before anybody set them.
    virtual InputParams ownInputParams() const = 0;

    virtual graph::Schedule lowerForBlob(const graph::Shape& blob, const std::vector<String>& names) const = 0;
    /// The same for a blob of one frame, if several such frames can be stacked. Those of a net with state cannot.
    virtual std::optional<graph::Schedule> lowerForStacking(const graph::Shape& blob,
                                                            const std::vector<String>& names) const = 0;
    /// Net::apply with this feed in place of the net's parameters.
    virtual void applyWith(const FrameFeed& feed, InputArrayOfArrays frames, OutputArrayOfArrays outputs,
                           const std::vector<String>& names) = 0;
    /// Net::apply on frames that have become a blob already.
    virtual void applyToBlob(InputArray blob, OutputArrayOfArrays outputs, const std::vector<String>& names) = 0;
    /// The device memory that applyToBlob() needs, beside its arrays; 0 on the CPU.
    virtual size_t deviceBytes(InputArray blob, const std::vector<String>& names) = 0;

protected:
    ~TaskAccess() = default;
};

} // namespace cv::oclnet
