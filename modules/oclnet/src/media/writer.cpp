#include "base/error.hpp"
#include "media/pictures/picture_output.hpp"
#include "media/pixels.hpp"
#include "media/reader.hpp"
#include "media/video/video_output.hpp"

namespace cv::oclnet {
namespace media {
namespace {

namespace fs = std::filesystem;

bool namesFolder(const fs::path& path, const Description& input)
{
    std::error_code ignored;
    return path != "-" && (fs::is_directory(path, ignored) || !path.has_filename() ||
                           (input.kind != MEDIA_PICTURE && !path.has_extension()));
}

Mat checkedPicture(InputArray picture)
{
    const int depth = picture.depth(), channels = picture.channels();
    if (picture.empty() || picture.dims() > 2 || channels == 2 || channels > 4 ||
        (depth != CV_8U && depth != CV_16U && depth != CV_32F))
        fail("picture: expected grey, BGR or BGRA of CV_8U, CV_16U or CV_32F");
    return picture.getMat();
}

class Writer final : public MediaWriter
{
public:
    Writer(const std::string& name, std::shared_ptr<Reader> reader, const MediaWriterParams& params)
        : reader_(std::move(reader))
    {
        if (isUrl(name))
            fail(withoutSecrets(name),
                 ": an output cannot be a URL; write to - and pipe that into a program that sends it");
        if (params.quality < 0 || params.quality > 100)
            fail("params.quality: expected 1 to 100, or 0 for the default, not ", params.quality);
        const Description& input = reader_->input().description;
        const Note& note = reader_->params().onNote;
        std::vector<fs::path> inputs = input.files;
        inputs.insert(inputs.end(), params.otherInputs.begin(), params.otherInputs.end());
        const OverwriteGuard guard(inputs);
        guard.checkIsNoInput(name);

        auto* video = dynamic_cast<VideoInput*>(&reader_->input());
        const bool isFolder = namesFolder(name, input);
        if (!isFolder && input.kind != MEDIA_PICTURE)
        {
            output_ = std::make_unique<VideoOutput>(name, input, video, params, note);
            reader_->attachWriter({});
            return;
        }
        auto pictures = std::make_unique<PictureOutput>(name, isFolder, input, guard, params, note);
        reader_->attachWriter(params.skipExisting ? pictures->skipper() : Input::Wanted());
        output_ = std::move(pictures);
        picturesStandAlone_ = input.kind == MEDIA_FOLDER;
        if (video)
            noteWhatPicturesLack(*video, name, params.audio, note);
    }

    ~Writer() override
    {
        try
        {
            if (!isClosed_)
                output_->abandon();
        }
        catch (const std::exception& error) // the failure that ended the run is on its way to the caller
        {
            warn(error.what());
        }
    }

    void checkSize(Size2d scale) const override
    {
        if (!(scale.width > 0 && scale.height > 0))
            fail("scale: expected positive numbers, not ", scale);
        output_->checkSize(scale);
    }

    void write(InputArray picture, const FrameInfo& info) override
    {
        if (isClosed_)
            fail("the writer is closed");
        const Mat pixels = checkedPicture(picture);
        const FrameInfo::Origin origin = info.origin ? *info.origin : FrameInfo::Origin();
        if (!origin.isReduced)
            output_->write(pixels, info, origin.metadata);
        else if (pixels.type() == CV_8UC3 && pixels.size() == origin.stored.size())
            output_->write(withDrawing(origin.stored, asBgr8(origin.metadata.inSrgb(origin.stored)), pixels), info,
                           origin.metadata);
        else
            output_->write(pixels, info, origin.metadata.withoutProfile());
    }

    void close() override
    {
        if (!isClosed_)
            output_->close(!reader_->params().interrupted() && (reader_->getLostCount() == 0 || picturesStandAlone_));
        isClosed_ = true;
    }

private:
    std::shared_ptr<Reader> reader_;
    std::unique_ptr<Output> output_;
    bool picturesStandAlone_ = false; ///< from folder to folder, a damaged picture costs that picture alone
    bool isClosed_ = false;
};

} // namespace
} // namespace media

MediaWriterParams::MediaWriterParams() : quality(0), audio(true), skipExisting(false) {}

Ptr<MediaWriter> MediaWriter::create(const String& output, const Ptr<MediaReader>& input,
                                     const MediaWriterParams& params)
{
    const auto reader = std::dynamic_pointer_cast<media::Reader>(input);
    if (!reader)
        fail("input: expected a reader from MediaReader::open()");
    if (output.empty())
        fail("output: expected a name");
    return makePtr<media::Writer>(output, reader, params);
}

} // namespace cv::oclnet
