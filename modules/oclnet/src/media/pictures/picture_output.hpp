#pragma once

#include "media/output.hpp"
#include "media/output_file.hpp"

#include <map>

namespace cv::oclnet::media {

/// One picture, or a folder with a picture for each frame.
///
/// A new picture has its name as soon as it is whole. One that would replace a file waits for the end of the run, in a
/// folder of its own.
class PictureOutput final : public Output
{
public:
    PictureOutput(const std::string& name, bool isFolder, const Description& input, OverwriteGuard guard,
                  const MediaWriterParams& params, Note note);

    /// Tells whether a frame's picture exists. It is for the reader's thread, and may outlive the output.
    Input::Wanted skipper() const;

    void checkSize(Size2d scale) const override;
    void write(const Mat& picture, const FrameInfo& info, const Metadata& metadata) override;
    void close(bool isComplete) override;
    void abandon() override;

private:
    /// Which file a frame goes to.
    struct Names
    {
        std::filesystem::path output;
        bool isFolder = false;
        /// By the name and the page of the input's picture. Empty if frames are numbered.
        std::map<std::pair<std::string, int>, std::string> ofPages;
        std::atomic<int64> skipped = 0;

        std::filesystem::path of(const FrameInfo& info) const;
    };

    void nameEachPicture();
    void checkTargets() const;
    std::filesystem::path waitingPlaceFor(const std::filesystem::path& target);

    std::shared_ptr<Names> names_ = std::make_shared<Names>();
    const Description& input_;
    OverwriteGuard guard_;
    int quality_;
    Note note_;
    std::unique_ptr<OutputFile> single_; ///< the one picture, until the run ends
    std::filesystem::path waitingRoom_;
    int64 written_ = 0;
    bool hasNotedExif_ = false;
};

} // namespace cv::oclnet::media
