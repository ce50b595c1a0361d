#include "media/pictures/picture_output.hpp"

#include "base/error.hpp"
#include "media/pictures/picture_formats.hpp"

#include <utility>

namespace cv::oclnet::media {
namespace {

namespace fs = std::filesystem;

const PictureFormat& formatOf(const fs::path& target)
{
    const PictureFormat* format = findPictureFormat(target == "-" ? "-.png" : target);
    if (!format)
        fail(target.string(), ": the input is a picture, so name the output .png, .jpg or the like");
    return *format;
}

FrameInfo infoOf(const Description& input, const PictureEntry& entry, int page)
{
    FrameInfo info;
    info.file = input.kind == MEDIA_FOLDER ? entry.path.filename().string() : "";
    info.number = info.page = page;
    return info;
}

/// Whether the folder takes "A" for "a".
bool ignoresCase(const fs::path& folder)
{
    const OutputFile trial(folder / "case.png");
    std::error_code ignored;
    return fs::exists(folder / toUpperCase(trial.path().filename().string()), ignored);
}

} // namespace

fs::path PictureOutput::Names::of(const FrameInfo& info) const
{
    if (!isFolder)
        return output;
    if (ofPages.empty())
        return output / format("%06lld.png", static_cast<long long>(info.number));
    const auto found = ofPages.find({info.file, info.page});
    if (found == ofPages.end())
        fail("info: is not that of a frame of this writer's input");
    return output / found->second;
}

PictureOutput::PictureOutput(const std::string& name, bool isFolder, const Description& input, OverwriteGuard guard,
                             const MediaWriterParams& params, Note note)
    : input_(input), guard_(std::move(guard)), quality_(params.quality), note_(std::move(note))
{
    if (!params.codec.empty())
        fail(name, ": gets pictures, and a codec is for video");
    names_->output = name;
    names_->isFolder = isFolder;

    // The folder is made for the checks, and again for the first picture.
    std::error_code error;
    const bool isNew = isFolder && fs::create_directory(name, error);
    if (error)
        fail(name, ": cannot be written: ", error.message());
    const std::shared_ptr<void> remover(nullptr, [&](void*) {
        if (isNew)
            fs::remove(name, error);
    });
    if (isFolder && (input.kind == MEDIA_FOLDER || input.kind == MEDIA_PICTURE))
        nameEachPicture();
    checkTargets();
}

/// A picture keeps its name where it can. A page gets its number, and a name without a known extension gets ".png".
void PictureOutput::nameEachPicture()
{
    const bool folds = ignoresCase(names_->output);
    std::set<std::string> taken;
    const auto take = [&](const std::string& name) { return taken.insert(folds ? toLowerCase(name) : name).second; };
    for (const bool keepsItsName : {true, false})
        for (const PictureEntry& entry : input_.pictures)
        {
            const bool isKnown = findPictureFormat(entry.path) != nullptr;
            if (keepsItsName != (isKnown && entry.pages == 1))
                continue;
            const std::string stem = (isKnown ? entry.path.stem() : entry.path.filename()).string();
            const std::string extension = isKnown ? entry.path.extension().string() : ".png";
            for (int page = 0; page < entry.pages; ++page)
            {
                const std::string start = entry.pages > 1 ? stem + format("-%06d", page) : stem;
                std::string name = start + extension;
                for (int number = 2; !take(name); ++number)
                    name = text(start, "-", number, extension);
                if (name != start + extension)
                    note_(text(entry.path.string(), ": becomes ", name, ", since another picture becomes ", start,
                               extension));
                names_->ofPages[{infoOf(input_, entry, page).file, page}] = name;
            }
        }
}

void PictureOutput::checkTargets() const
{
    std::vector<fs::path> targets;
    for (const auto& [page, name] : names_->ofPages)
        targets.push_back(names_->output / name);
    if (targets.empty())
        targets.push_back(names_->of(FrameInfo()));
    guard_.checkAll(targets);

    std::set<const PictureFormat*> tried;
    for (const fs::path& target : targets)
    {
        const PictureFormat& format = formatOf(target);
        const bool isFirst = tried.insert(&format).second;
        if (std::error_code ignored; isFirst || fs::exists(fs::symlink_status(target, ignored)))
            OutputFile::check(target);
        if (isFirst) // whether its codec is there
            withPlace(target.string(), [&] { format.encode(Mat(64, 64, CV_8UC3, Scalar()), {}, quality_); });
    }
    const auto hasQuality = [](const PictureFormat* format) { return format->has(PictureFormat::Quality); };
    if (quality_ > 0 && std::none_of(tried.begin(), tried.end(), hasQuality))
        note_(text(names_->output.string(), ": ", (*tried.begin())->name, " has no quality to choose"));
}

Input::Wanted PictureOutput::skipper() const
{
    return [names = names_](const FrameInfo& info) {
        std::error_code error;
        const bool exists = fs::file_size(names->of(info), error) > 0 && !error;
        names->skipped += exists;
        return exists;
    };
}

void PictureOutput::checkSize(Size2d scale) const
{
    const auto checkOne = [&](const FrameInfo& info, Size size) {
        const fs::path target = names_->of(info);
        withPlace(target.string(), [&] { formatOf(target).checkSize(scaled(size, scale)); });
    };
    if (input_.pictures.empty())
        checkOne(FrameInfo(), input_.size);
    for (const PictureEntry& entry : input_.pictures)
        checkOne(infoOf(input_, entry, 0), entry.size);
}

void PictureOutput::write(const Mat& picture, const FrameInfo& info, const Metadata& metadata)
{
    const fs::path target = names_->of(info);
    guard_.checkIsNoInput(target);
    const PictureFormat& format = formatOf(target);
    const std::string bytes = withPlace(target.string(), [&] { return format.encode(picture, metadata, quality_); });
    if (metadata.hasExif() && !format.has(PictureFormat::Exif) && !std::exchange(hasNotedExif_, true))
        note_(text(target.string(), ": EXIF data, such as the date taken, is left behind in ", format.name));

    std::error_code ignored;
    if (names_->isFolder)
        fs::create_directory(names_->output, ignored);
    auto file = std::make_unique<OutputFile>(
        names_->isFolder && fs::is_regular_file(target, ignored) ? waitingPlaceFor(target) : target);
    file->write(bytes);
    if (names_->isFolder)
        file->replaceTarget();
    else
        single_ = std::move(file);
    ++written_;
}

fs::path PictureOutput::waitingPlaceFor(const fs::path& target)
{
    for (int number = 1; waitingRoom_.empty(); ++number)
    {
        const fs::path room = names_->output / text("replacements.partial", number > 1 ? text(number) : "");
        std::error_code error;
        if (!fs::exists(fs::symlink_status(room, error)) && fs::create_directory(room, error))
            waitingRoom_ = room;
        else if (error)
            fail(room.string(), ": cannot be written: ", error.message());
    }
    return waitingRoom_ / target.filename();
}

void PictureOutput::close(bool isComplete)
{
    if (names_->skipped > 0)
        note_(text(names_->output.string(), ": skipped ", names_->skipped.load(), " that exist already"));
    if (single_ && isComplete)
        single_->replaceTarget();
    else if (single_)
        single_->keepAtTargetIfFree();
    if (!isComplete)
        return abandon();
    if (waitingRoom_.empty())
        return;
    // Some file systems pass over entries of a folder that changes while it is listed.
    while (!fs::is_empty(waitingRoom_))
        for (const fs::directory_entry& entry : fs::directory_iterator(waitingRoom_))
            OutputFile::moveOver(entry.path(), names_->output / entry.path().filename());
    fs::remove(waitingRoom_);
}

void PictureOutput::abandon()
{
    if (single_)
        single_->keep();
    if (single_ && single_->isRegular())
        note_(text("what was finished is in ", single_->path().string()));
    else if (names_->isFolder && written_ > 0)
        note_(text("what was finished is in ", names_->output.string()));
    if (std::error_code ignored; !waitingRoom_.empty() && !fs::remove(waitingRoom_, ignored))
        note_(text("no picture was replaced; the new ones for those that existed are in ", waitingRoom_.string()));
}

} // namespace cv::oclnet::media
