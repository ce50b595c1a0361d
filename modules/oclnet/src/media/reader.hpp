#pragma once

#include "media/input.hpp"

#include <map>
#include <mutex>

namespace cv::oclnet::media {

class Reader final : public MediaReader
{
public:
    Reader(const std::string& input, MediaReaderParams params);

    bool read(OutputArray frame, FrameInfo& info) override;
    FrameSource source() override;
    PipelineParams pipelineParams() override;
    FrameInfo takeInfo(int64 index) override;

    Mat getFirstFrame() const override;
    YuvFormat getYuvFormat() const override { return input_->description.yuv; }
    String getName() const override { return input_->description.name; }
    int getKind() const override { return input_->description.kind; }
    int64 getFrameCount() const override;
    double getFrameRate() const override { return input_->description.frameRate; }
    int64 getLostCount() const override { return input_->lost; }

    // For the writers.
    Input& input() const { return *input_; }
    const MediaReaderParams& params() const { return params_; }
    /// From here on, frames of PIXELS_BGR8 bring their stored pixels along, and those that `isDone` are left out.
    void attachWriter(const Input::Wanted& isDone);

private:
    bool readInto(Mat& frame, FrameInfo& info);
    /// Whether such a frame from the input is made BGR if it is not.
    bool mustBeBgr8(const Mat& stored) const;

    MediaReaderParams params_;
    std::unique_ptr<Input> input_;
    int64 count_ = 0; ///< of the frames that were read or left out
    bool hasWriter_ = false;
    Input::Wanted isDone_;

    std::mutex mutex_;
    std::map<int64, FrameInfo> underWay_; ///< by the pipeline's index
};

} // namespace cv::oclnet::media
