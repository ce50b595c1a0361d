#include "runtime/counters.hpp"
#include "support/device.hpp"

#include <atomic>
#include <future>
#include <opencv2/core/ocl.hpp>
#include <opencv2/oclnet.hpp>
#include <set>
#include <thread>

namespace cv::oclnet::test {
namespace {

Mat numberedFrame(int64 index, Size size = {67, 45}, int type = CV_8UC3)
{
    Mat frame(size, type);
    RNG(index + 1).fill(frame, RNG::UNIFORM, 0, 100);
    return frame;
}

/// Writes into the array that it is given, as VideoCapture does.
FrameSource numberedFrames(int count)
{
    return [count, index = 0](Mat& frame) mutable {
        numberedFrame(index).copyTo(frame);
        return index++ < count;
    };
}

void doubleFrame(const UMat& frame, UMat& result)
{
    convertTo(frame, result, -1, 2);
}

bool same(const Mat& a, const Mat& b)
{
    return a.size == b.size && a.type() == b.type() && norm(a, b, NORM_INF) == 0;
}

/// Expects each numbered frame with its double, and notes its index.
FrameSink expectDoubles(std::vector<int64>& indices)
{
    return [&indices](int64 index, Mat& frame, Mat& result) {
        EXPECT_TRUE(same(frame, numberedFrame(index))) << index;
        EXPECT_TRUE(same(result, numberedFrame(index) * 2)) << index;
        indices.push_back(index);
        return true;
    };
}

std::vector<int64> upTo(int count)
{
    std::vector<int64> indices;
    indices.reserve(count);
    for (int index = 0; index < count; ++index)
        indices.push_back(index);
    return indices;
}

/// The parameter says whether the thread has a device.
class Pipeline : public testing::TestWithParam<bool>
{
protected:
    void SetUp() override
    {
        if (GetParam())
        {
            SKIP_WITHOUT_OPENCL();
        }
        ocl::setUseOpenCL(GetParam());
    }
    void TearDown() override { ocl::setUseOpenCL(true); }

    std::vector<int64> indices;
};

INSTANTIATE_TEST_SUITE_P(, Pipeline, testing::Bool(), [](const auto& on) { return on.param ? "OpenCL" : "Host"; });

TEST_P(Pipeline, GivesEveryFrameInOrderOnTheCallingThread)
{
    int64_t launches = 0;
    const FrameWork work = [&](const UMat& frame, UMat& result) {
        const runtime::Counters before = runtime::counters();
        doubleFrame(frame, result);
        launches += (runtime::counters() - before).launches;
    };
    const auto caller = std::this_thread::get_id();
    const PipelineStats stats = runPipeline(numberedFrames(200), work, [&](int64 index, Mat& frame, Mat& result) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        return expectDoubles(indices)(index, frame, result);
    });
    EXPECT_EQ(indices, upTo(200));
    EXPECT_EQ(stats.frames, 200);
    EXPECT_EQ(stats.dropped, 0);
    EXPECT_EQ(launches, GetParam() ? 200 : 0);
}

TEST_P(Pipeline, TakesASourceWithNoFrame)
{
    EXPECT_EQ(runPipeline(numberedFrames(0), doubleFrame, expectDoubles(indices)).frames, 0);
}

TEST_P(Pipeline, CopiesFramesThatTheSourceOwnsWhateverTheirSizeAndType)
{
    const auto frameAt = [](int64 index) {
        const int side = index % 7 == 3 ? 900 : 20 + static_cast<int>(index % 3);
        return numberedFrame(index, {side + 2, side}, index % 4 == 0 ? CV_32FC1 : CV_8UC3).colRange(1, side);
    };
    Mat own;
    const FrameSource source = [&, index = 0](Mat& frame) mutable {
        own.setTo(0);
        frame = own = frameAt(index);
        return index++ < 25;
    };
    const FrameSink sink = [&](int64 index, Mat&, Mat& result) {
        EXPECT_TRUE(same(result, frameAt(index) * 2)) << index;
        return true;
    };
    EXPECT_EQ(runPipeline(source, doubleFrame, sink).frames, 25);
}

TEST_P(Pipeline, FillsEachBatchButTheLast)
{
    std::vector<size_t> sizes;
    const BatchWork work = [&](const std::vector<UMat>& frames, std::vector<UMat>& results) {
        sizes.push_back(frames.size());
        for (size_t index = 0; index < frames.size(); ++index)
            doubleFrame(frames[index], results[index]);
    };
    PipelineParams params;
    params.batchSize = 4;
    runBatchPipeline(numberedFrames(23), work, expectDoubles(indices), params);
    EXPECT_EQ(indices, upTo(23));
    EXPECT_EQ(sizes, (std::vector<size_t>{4, 4, 4, 4, 4, 3}));
}

TEST_P(Pipeline, ReadsAheadOfAStalledSinkByFiveFramesAndReusesTheirMemory)
{
    std::atomic<int> read = 0, written = 0;
    std::promise<void> fifthRead;
    const FrameSource source = [&, frames = numberedFrames(60)](Mat& frame) {
        EXPECT_LT(read - written, 5);
        if (++read == 5)
            fifthRead.set_value();
        return frames(frame);
    };
    std::set<const uchar*> memory;
    runPipeline(source, doubleFrame, [&](int64 index, Mat& frame, Mat& result) {
        if (index == 0)
            fifthRead.get_future().wait();
        memory.insert({frame.data, result.data});
        ++written;
        return true;
    });
    EXPECT_EQ(memory.size(), 10u);
}

TEST_P(Pipeline, DropsAndCountsTheStaleFramesOfALiveSource)
{
    // The sink stalls on its first frame until the source has ended.
    std::promise<void> ended;
    const std::shared_future<void> end = ended.get_future();
    const FrameSource source = [&, frames = numberedFrames(50)](Mat& frame) {
        const bool more = frames(frame);
        if (!more)
            ended.set_value();
        return more;
    };
    const FrameSink sink = [&](int64 index, Mat& frame, Mat& result) {
        end.wait();
        return expectDoubles(indices)(index, frame, result);
    };
    PipelineParams params;
    params.live = true;
    std::set<int64> seen;
    params.onDrop = [&](int64 index) { seen.insert(index); };
    const PipelineStats stats = runPipeline(source, doubleFrame, sink, params);
    EXPECT_LE(stats.frames, 3);
    EXPECT_EQ(stats.frames + stats.dropped, 50);
    EXPECT_TRUE(std::is_sorted(indices.begin(), indices.end()));
    EXPECT_EQ(indices.back(), 49);
    EXPECT_EQ(static_cast<int64>(seen.size()), stats.dropped);
    seen.insert(indices.begin(), indices.end());
    EXPECT_EQ(seen.size(), 50u);
}

TEST_P(Pipeline, StopsAnEndlessSourceWhenTheSinkSaysSo)
{
    const FrameSink sink = [](int64 index, Mat&, Mat&) { return index < 9; };
    EXPECT_EQ(runPipeline(numberedFrames(INT_MAX), doubleFrame, sink).frames, 10);
}

TEST_P(Pipeline, PassesOnAnExceptionAfterTheFramesBeforeIt)
{
    for (const std::string thrower : {"source", "work", "sink"})
    {
        SCOPED_TRACE(thrower);
        const auto tripwire = [&](const char* stage) {
            return [armed = thrower == stage, calls = 0]() mutable {
                if (armed && calls++ == 7)
                    throw std::out_of_range("the eighth");
            };
        };
        auto inSource = tripwire("source"), inWork = tripwire("work"), inSink = tripwire("sink");
        const FrameSource source = [&, frames = numberedFrames(INT_MAX)](Mat& frame) {
            inSource();
            return frames(frame);
        };
        const FrameWork work = [&](const UMat& frame, UMat& result) {
            inWork();
            doubleFrame(frame, result);
        };
        const FrameSink sink = [&](int64 index, Mat& frame, Mat& result) {
            inSink();
            return expectDoubles(indices)(index, frame, result);
        };
        indices.clear();
        EXPECT_THROW(runPipeline(source, work, sink), std::out_of_range);
        EXPECT_EQ(indices, upTo(7));
    }
}

TEST_P(Pipeline, TakesResultsThatAreSharedCutOrWrittenOnTheHost)
{
    UMat own;
    const std::vector<FrameWork> works = {
        [&](const UMat& frame, UMat& result) {
            doubleFrame(frame, own);
            result = own;
        },
        [](const UMat& frame, UMat& result) {
            result = UMat(frame.rows + 2, frame.cols + 2, frame.type())(Rect({1, 1}, frame.size()));
            doubleFrame(frame, result);
        },
        [](const UMat& frame, UMat& result) {
            result.create(frame.size(), frame.type());
            frame.getMat(ACCESS_READ).convertTo(result.getMat(ACCESS_WRITE), -1, 2);
        },
        [](const UMat& frame, UMat& result) {
            result = frame;
            doubleFrame(result, result);
        }};
    for (const FrameWork& work : works)
        EXPECT_EQ(runPipeline(numberedFrames(30), work, expectDoubles(indices)).frames, 30);
}

TEST_P(Pipeline, LeavesTheArraysThatTheSinkKeeps)
{
    std::vector<Mat> kept;
    runPipeline(numberedFrames(12), doubleFrame, [&](int64, Mat&, Mat& result) {
        kept.push_back(result);
        return true;
    });
    for (int index = 0; index < 12; ++index)
        EXPECT_TRUE(same(kept.at(index), numberedFrame(index) * 2)) << index;
}

const StreamWork doubleEach = [](const std::vector<int>&, const std::vector<UMat>& frames, std::vector<UMat>& results) {
    for (size_t index = 0; index < frames.size(); ++index)
        doubleFrame(frames[index], results[index]);
};

TEST_P(Pipeline, GivesEachStreamItsFramesInOrderWhateverTheirSizeAndNumber)
{
    const std::vector<int> counts = {40, 0, 7, 25};
    const auto frameOf = [](int stream, int64 index) { return numberedFrame(4 * index + stream, {20 + stream, 9}); };
    std::vector<FrameStream> streams;
    streams.reserve(counts.size());
    for (int stream = 0; stream < 4; ++stream)
        streams.emplace_back([&, stream, index = 0](Mat& frame) mutable {
            frame = frameOf(stream, index);
            return index++ < counts[stream];
        });
    const StreamWork work = [&](const std::vector<int>& numbers, const auto& frames, auto& results) {
        EXPECT_LE(frames.size(), 3u);
        for (size_t index = 0; index < frames.size(); ++index)
            EXPECT_EQ(frames[index].cols, 20 + numbers.at(index));
        doubleEach(numbers, frames, results);
    };
    std::vector<int> seen(4);
    const StreamSink sink = [&](int stream, int64 index, Mat& frame, Mat& result) {
        EXPECT_EQ(index, seen.at(stream)++);
        EXPECT_TRUE(same(frame, frameOf(stream, index)) && same(result, frame * 2)) << stream << " " << index;
        return true;
    };
    const std::vector<PipelineStats> stats = runStreams(streams, work, sink, 3);
    EXPECT_EQ(seen, counts);
    for (int stream = 0; stream < 4; ++stream)
        EXPECT_EQ(stats.at(stream).frames, counts[stream]);
}

TEST_P(Pipeline, BatchesTheFramesOfStreamsThatComeWhileItWorks)
{
    std::atomic<bool> wereTogether = false;
    const StreamWork work = [&](const std::vector<int>& numbers, const auto& frames, auto& results) {
        wereTogether = wereTogether || std::set(numbers.begin(), numbers.end()).size() == 2;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        doubleEach(numbers, frames, results);
    };
    const FrameStream endless(numberedFrames(INT_MAX));
    runStreams(
        {endless, endless}, work, [&](int, int64 index, Mat&, Mat&) { return !wereTogether && index < 5000; }, 8);
    EXPECT_TRUE(wereTogether);
}

TEST_P(Pipeline, GoesOnPastAStalledStreamAndWakesItAtTheEnd)
{
    std::promise<void> woken;
    FrameStream stalled([waking = woken.get_future().share()](Mat&) {
        waking.wait();
        return false;
    });
    stalled.params.onStop = [&] { woken.set_value(); };
    const StreamSink sink = [&](int stream, int64 index, Mat& frame, Mat& result) {
        EXPECT_EQ(stream, 1);
        return expectDoubles(indices)(index, frame, result) && index < 20;
    };
    runStreams({stalled, numberedFrames(21)}, doubleEach, sink, 8);
    EXPECT_EQ(indices, upTo(21));
}

TEST_P(Pipeline, DropsFramesOfItsLiveStreamsAlone)
{
    // The sink stalls on its first frame until the live source has ended.
    std::promise<void> ended;
    const std::shared_future<void> end = ended.get_future();
    FrameStream live([&, frames = numberedFrames(50)](Mat& frame) {
        const bool more = frames(frame);
        if (!more)
            ended.set_value();
        return more;
    });
    live.params.live = true;
    int64 lastLive = -1;
    const StreamSink sink = [&](int stream, int64 index, Mat& frame, Mat& result) {
        end.wait();
        lastLive = stream == 1 ? index : lastLive;
        return stream == 1 || expectDoubles(indices)(index, frame, result);
    };
    const std::vector<PipelineStats> stats = runStreams({numberedFrames(30), live}, doubleEach, sink);
    EXPECT_EQ(indices, upTo(30));
    EXPECT_EQ(stats[0].dropped, 0);
    EXPECT_LE(stats[1].frames, 3);
    EXPECT_EQ(stats[1].frames + stats[1].dropped, 50);
    EXPECT_EQ(lastLive, 49);
}

TEST_P(Pipeline, EndsAllStreamsWhenOneThrows)
{
    const FrameSource failing = [frames = numberedFrames(7)](Mat& frame) {
        return frames(frame) ? true : throw std::out_of_range("the eighth");
    };
    const StreamSink sink = [&](int stream, int64 index, Mat& frame, Mat& result) {
        return stream == 0 || expectDoubles(indices)(index, frame, result);
    };
    EXPECT_THROW(runStreams({numberedFrames(INT_MAX), failing}, doubleEach, sink), std::out_of_range);
    EXPECT_EQ(indices, upTo(7));

    FrameStream batched(numberedFrames(1));
    batched.params.batchSize = 2;
    EXPECT_TRUE(refusedWith([&] { runStreams({batched}, doubleEach, sink); }, {"stream 0", "batchSize"}));
    EXPECT_TRUE(refusedWith([&] { runStreams({}, doubleEach, sink); }, {"at least one"}));
}

TEST_P(Pipeline, RefusesWhatCannotRun)
{
    const FrameSink sink = expectDoubles(indices);
    PipelineParams params;
    params.batchSize = -1;
    EXPECT_TRUE(refusedWith([&] { runPipeline(numberedFrames(1), doubleFrame, sink, params); }, {"batchSize", "-1"}));
    params.batchSize = 2;
    params.live = true;
    EXPECT_TRUE(refusedWith([&] { runPipeline(numberedFrames(1), doubleFrame, sink, params); }, {"live"}));
    EXPECT_TRUE(refusedWith([&] { runPipeline(numberedFrames(1), {}, sink); }, {"needs"}));
    EXPECT_TRUE(refusedWith([&] { runPipeline([](Mat&) { return true; }, doubleFrame, sink); }, {"frame 0", "empty"}));
}

} // namespace
} // namespace cv::oclnet::test
