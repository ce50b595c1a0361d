#include "tasks/pipeline/reader.hpp"

#include "base/error.hpp"

#include <array>

namespace cv::oclnet::tasks {
namespace {

/// One thread does not reach the speed of memory.
void copyInStripes(const Mat& source, Mat& destination)
{
    constexpr double bytesInStripe = 1 << 18, mostStripes = 16;
    const double bytes = static_cast<double>(source.total() * source.elemSize());
    if (bytes < 2 * bytesInStripe)
        return source.copyTo(destination);
    parallel_for_(
        Range(0, source.rows), [&](const Range& rows) { source.rowRange(rows).copyTo(destination.rowRange(rows)); },
        std::min(bytes / bytesInStripe, mostStripes));
}

/// Makes a frame that the source gave the slot's, unless it was written there.
void keep(const Mat& given, Slot& slot, const runtime::TransferQueue& transfers, bool sharesCores)
{
    if (given.data == slot.frame.data && given.size == slot.frame.size && given.type() == slot.frame.type())
        return;
    transfers.createPinned(slot.frame, 2, given.size.p, given.type());
    if (sharesCores)
        given.copyTo(slot.frame);
    else
        copyInStripes(given, slot.frame);
}

} // namespace

void readStream(const FrameStream& stream, int number, const runtime::TransferQueue& transfers, bool sharesCores,
                Intake& intake, int64& dropped)
{
    Size lastSize;
    int lastType = 0;
    for (int64 index = 0; Slot* slot = intake.vacant(number); ++index)
    {
        slot->index = index;
        if (!lastSize.empty())
            transfers.createPinned(slot->frame, 2, std::array{lastSize.height, lastSize.width}.data(), lastType);
        Mat given = slot->frame;
        if (!stream.source(given))
            return;
        if (given.empty() || given.dims != 2)
            fail("frame ", index, " of ", number > 0 ? text("stream ", number) : "the source",
                 given.empty() ? " is empty" : " has more than two axes");
        lastSize = given.size();
        lastType = given.type();
        keep(given, *slot, transfers, sharesCores);

        const std::optional<int64> stale = intake.admit(*slot);
        dropped += stale.has_value();
        if (stale && stream.params.onDrop)
            stream.params.onDrop(*stale);
    }
}

} // namespace cv::oclnet::tasks
