#pragma once

#include "image/arrays.hpp"
#include "image/results/map_pixels.hpp"
#include "net/staging.hpp"
#include "runtime/submission.hpp"
#include "tasks/base/task_base.hpp"
#include "tasks/maps/map_tensor.hpp"
#include "tasks/maps/pixel_format.hpp"

namespace cv::oclnet::tasks {

/// What Segmenter and DepthEstimator share: one map from the net, and a result of the frame's size.
template <class Interface>
class MapTask : public TaskBase<Interface, Mat&>
{
    using Base = TaskBase<Interface, Mat&>;

public:
    void checkResults(bool wait) final
    {
        const std::lock_guard lock(this->mutex());
        refuse(faults_.check(wait));
    }

protected:
    MapTask(const Ptr<Net>& net, String tensor, bool ofValues)
        : Base(net, true), wanted_(std::move(tensor)), ofValues_(ofValues)
    {
        if (!wanted_.empty() && this->taskNet().graph().names.count(wanted_) == 0)
            fail(this->taskNet().name(), ": there is no tensor \"", wanted_, "\"");
    }

    /// Without `asClasses`, a map of classes becomes a matte.
    void map(InputArray frame, OutputArray result, bool asClasses)
    {
        const std::lock_guard lock(this->mutex());
        const PassPicture picture = start(frame, result);
        giveMap(*picture.pass, 0, picture.size, result, asClasses);
    }

    /// `blend(pixels, matte, frame, background, result)` is called with Mats or with UMats. `background` may be none.
    template <class Blend>
    void blend(InputArray frame, InputArray background, OutputArray result, int type, const Blend& blend)
    {
        const std::lock_guard lock(this->mutex());
        if (this->isYuv(frame))
            fail("frame: its background cannot be changed in YUV; give it as BGR");
        const std::shared_ptr<const Pass> pass = start(frame, result).pass;
        const Size size = frame.size();
        const net::Array front = net::unpack(frame, "frame").front();
        const net::Array back = background.empty() ? front : net::unpack(background, "background").front();
        give(*pass, 0, size, result, type, [&](auto& pixels, const auto& map, const auto& target) {
            const auto frontPixels = reach(pixels, front, target, frame_);
            blend(pixels, pixels.matte(map, size), frontPixels,
                  background.empty() ? frontPixels : reach(pixels, back, target, background_), target);
        });
    }

private:
    std::vector<PipelineStats> runAll(const std::vector<FrameStream>& streams, const StreamSink& sink,
                                      const Batching& batching) final
    {
        const auto enlarge = [&](const PassPicture& picture, UMat& result) {
            refuse(faults_.begin(picture.pass->device));
            giveMap(*picture.pass, picture.index, picture.size, result, true);
            refuse(faults_.check(false));
        };
        const auto checked = [&](const PassPicture&, Mat& map) -> Mat& {
            checkResults(false);
            return map;
        };
        std::vector<PipelineStats> stats = this->runHalves(streams, sink, batching, enlarge, checked);
        checkResults(true); // the checks above do not wait, and no later call may come
        return stats;
    }

    std::vector<String> prepare(const SettledInput& input) final
    {
        if (!map_)
            map_ = findMap(this->taskNet(), wanted_, input.params.size, ofValues_);
        requirePixelFormat(this->taskNet(), input);
        return {map_->name};
    }

    PassPicture start(InputArray frame, OutputArray result)
    {
        requireOneFrame(frame);
        if (!result.needed() || isVectorOfArrays(result))
            fail("the result must be a Mat or a UMat");
        const std::shared_ptr<runtime::Device> device = this->taskNet().device();
        refuse(faults_.begin(device));
        return this->runNet(frame, device);
    }

    void giveMap(const Pass& pass, int picture, Size frame, OutputArray result, bool asClasses)
    {
        if (!asClasses || !hasClasses(map_->kind))
            return give(pass, picture, frame, result, CV_32F,
                        [](auto& pixels, const auto& map, const auto& target) { pixels.enlargeValues(map, target); });
        give(pass, picture, frame, result, planesOf(pass, picture, frame).count > 256 ? CV_16U : CV_8U,
             [](auto& pixels, const auto& map, const auto& target) { pixels.enlargeClasses(map, target); });
    }

    /// Makes the result, and has `fill(pixels, map, target)` fill it where the net ran.
    template <class Fill>
    void give(const Pass& pass, int picture, Size frame, OutputArray result, int type, const Fill& fill)
    {
        net::ArrayFormat format({frame.height, frame.width}, graph::DataType::Float);
        format.type = type;
        const net::Array array = net::createOutputs(result, {format}).front();
        const image::Planes planes = planesOf(pass, picture, frame);
        if (!pass.device)
        {
            const Mat target = array.hostTarget();
            fill(onHost_, image::Map<Mat>{pass.onHost.front(), planes, map_->kind}, target);
            array.store(target);
            return refuse(faults_.check(true));
        }

        if (!onDevice_ || onDevice_->device() != pass.device)
        {
            onDevice_.emplace(pass.device, faults_);
            frame_ = background_ = result_ = {};
        }
        const bool staysOnDevice = runtime::livesOn(*pass.device, array.umat());
        runtime::submit(*pass.device, [&] {
            fill(*onDevice_, image::Map<UMat>{pass.onDevice.front(), planes, map_->kind},
                 staysOnDevice ? array.umat() : result_.reserve(*pass.device, format.shape, type));
        });
        if (staysOnDevice)
            return faults_.end();
        result_.download(*pass.device, array);
        refuse(faults_.check(true));
    }

    /// An array as `pixels` can read it while it writes `target`. The very same pixels need no copy.
    static Mat reach(const image::HostMapPixels&, const net::Array& array, const Mat& target, net::Staging&)
    {
        const Mat pixels = array.onHost();
        return pixels.data != target.data && image::overlap(pixels, target) ? pixels.clone() : pixels;
    }

    static UMat reach(const image::DeviceMapPixels& pixels, const net::Array& array, const UMat& target,
                      net::Staging& staging)
    {
        const runtime::Device& device = *pixels.device();
        if (!runtime::livesOn(device, array.umat()))
            return staging.onDevice(device, array);
        if (array.umat().offset == target.offset || !image::overlap(array.umat(), target))
            return array.umat();
        UMat copy = staging.reserve(device, array.shape(), array.type());
        runtime::copyOnDevice(device, array.umat(), copy);
        return copy;
    }

    void refuse(runtime::Fault fault) const
    {
        if (fault == runtime::Fault::None)
            return;
        const std::string tensor = text("\"", map_ ? map_->name : wanted_, "\"");
        if (fault == runtime::Fault::NotFinite)
            this->taskNet().refuseNotFinite(tensor);
        fail(this->taskNet().name(), ": ", tensor,
             " is neither a matte from 0 to 1 nor classes from 0 to 255; is it the "
             "right tensor, and are the input's mean and scale right?");
    }

    String wanted_;
    bool ofValues_;
    std::optional<MapTensor> map_; ///< from the first frame on
    runtime::FaultFlag faults_;
    image::HostMapPixels onHost_{faults_};
    std::optional<image::DeviceMapPixels> onDevice_;
    net::Staging frame_, background_, result_;
};

} // namespace cv::oclnet::tasks
