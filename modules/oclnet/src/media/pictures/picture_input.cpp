#include "media/pictures/picture_input.hpp"

#include "base/error.hpp"
#include "media/output_file.hpp"
#include "media/pictures/picture_formats.hpp"

#include <utility>

namespace cv::oclnet::media {
namespace {

namespace fs = std::filesystem;

/// The name with its numbers padded, so that "frame9" comes before "frame10".
std::string sortKey(const fs::path& path)
{
    constexpr size_t width = 20;
    constexpr const char* digits = "0123456789";
    std::string key = path.filename().string();
    for (size_t start = 0; (start = key.find_first_of(digits, start)) != std::string::npos;)
    {
        const size_t length = std::min(key.find_first_not_of(digits, start), key.size()) - start;
        key.insert(start, width - std::min(width, length), '0');
        start += std::max(width, length);
    }
    return key;
}

std::vector<fs::path> sortedEntriesOf(const fs::path& folder)
{
    std::vector<std::pair<std::string, fs::path>> sorted;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
        sorted.emplace_back(sortKey(entry.path()), entry.path());
    if (error)
        fail("cannot be read: ", error.message());
    std::sort(sorted.begin(), sorted.end());
    std::vector<fs::path> entries;
    entries.reserve(sorted.size());
    for (auto& [key, path] : sorted)
        entries.push_back(std::move(path));
    return entries;
}

class PictureInput final : public Input
{
public:
    PictureInput(const Address& address, std::unique_ptr<PictureFile> file, MediaReaderParams params)
        : params_(std::move(params)), file_(std::move(file))
    {
        PictureEntry entry = file_->readHeader();
        entry.path = address.kind == Address::Kind::Pipe ? "stdin" : address.location;
        first_ = file_->readPage(0, firstMetadata_);
        entry.size = first_.size();
        delays_ = file_->delays();
        description.kind = entry.pages == 1 ? MEDIA_PICTURE : delays_.empty() ? MEDIA_PAGES : MEDIA_VIDEO;
        if (!delays_.empty())
            description.frameRate = 1 / *std::min_element(delays_.begin(), delays_.end());
        add(std::move(entry));
    }

    PictureInput(const Address& address, MediaReaderParams params) : params_(std::move(params))
    {
        description.kind = MEDIA_FOLDER;
        for (const fs::path& path : sortedEntriesOf(address.location))
        {
            // A folder in this one may be the output.
            if (std::error_code ignored; !fs::is_directory(path, ignored))
                description.files.push_back(path);
            costingItAlone({path}, 0, [&] { examine(path); });
        }
        if (description.pictures.empty())
            fail("holds no picture that can be read");
    }

    bool read(Mat& pixels, FrameInfo& info, Metadata& metadata, const Wanted& wanted) override
    {
        for (; entry_ < description.pictures.size(); ++entry_, page_ = 0, file_.reset())
            while (page_ < description.pictures[entry_].pages && !params_.interrupted())
            {
                const PictureEntry& entry = description.pictures[entry_];
                info = FrameInfo();
                info.number = number_++;
                info.page = page_++;
                info.file = description.kind == MEDIA_FOLDER ? entry.path.filename().string() : "";
                info.time = time_;
                info.duration = delays_.empty() ? 1 / defaultFrameRate : delays_[info.page];
                time_ += info.duration;
                const Mat first = std::exchange(first_, Mat());
                if (!wanted(info))
                    continue;
                metadata = firstMetadata_;
                if (costingItAlone(entry, info.page,
                                   [&] { pixels = first.empty() ? decode(entry, info.page, metadata) : first; }))
                    return true;
            }
        return false;
    }

    Mat firstFrame() const override { return description.kind == MEDIA_VIDEO ? first_ : Mat(); }

private:
    void add(PictureEntry entry)
    {
        description.size = description.size.empty() ? entry.size : description.size;
        description.frameCount += entry.pages;
        description.pictures.push_back(std::move(entry));
    }

    void examine(const fs::path& path)
    {
        const auto leaveOut = [&](const char* reason) {
            params_.onNote(text(path.string(), ": left out, since ", reason));
        };
        // macOS puts a "._NAME" beside each file on a foreign disk.
        const bool isNamedAsPicture = findPictureFormat(path) && path.filename().string().front() != '.';
        std::error_code ignored;
        if (!fs::exists(path, ignored) && isNamedAsPicture)
            fail("is a link to nothing");
        if (!fs::is_regular_file(path, ignored))
            return leaveOut(fs::is_directory(path, ignored) ? "it is a folder" : "it is no picture");

        PictureFile file(path, params_.maxPixels);
        if (!file.isPicture() && isNamedAsPicture)
            fail("is a damaged picture, or none at all");
        if (!file.isPicture())
            return leaveOut("it is no picture");
        // To look past the first picture of each file would read the whole folder before the work starts.
        const bool isMovie = file.isMovie(!isNamedAsPicture);
        PictureEntry entry = isMovie ? PictureEntry() : file.readHeader();
        if (isMovie || !file.delays().empty())
            return leaveOut("it is an animation; name it alone");
        entry.path = path;
        add(std::move(entry));
    }

    Mat decode(const PictureEntry& entry, int page, Metadata& metadata)
    {
        if (!file_)
        {
            auto file = std::make_unique<PictureFile>(entry.path, params_.maxPixels);
            if (!file->isPicture())
                fail("is no longer a picture");
            file->readHeader();
            file_ = std::move(file);
        }
        return file_->readPage(page, metadata);
    }

    /// Whether `body` succeeds. If not, the picture is named and counted as lost.
    template <class Body>
    bool costingItAlone(const PictureEntry& entry, int page, const Body& body)
    {
        try
        {
            body();
            return true;
        }
        catch (const Exception& error)
        {
            params_.onNote(text(entry.path.string(), entry.pages > 1 ? text(", page ", page) : "", ": ", error.err));
            ++lost;
            return false;
        }
    }

    MediaReaderParams params_;
    std::unique_ptr<PictureFile> file_; ///< that is being read
    Mat first_;
    Metadata firstMetadata_;
    std::vector<double> delays_;
    size_t entry_ = 0;
    int page_ = 0;
    int64 number_ = 0;
    double time_ = 0;
};

} // namespace

std::unique_ptr<Input> openPicture(const Address& address, std::unique_ptr<PictureFile> file,
                                   const MediaReaderParams& params)
{
    return std::make_unique<PictureInput>(address, std::move(file), params);
}

std::unique_ptr<Input> openFolder(const Address& address, const MediaReaderParams& params)
{
    return std::make_unique<PictureInput>(address, params);
}

} // namespace cv::oclnet::media
