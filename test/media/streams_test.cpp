// Streams from a server on this host, and memory over long runs.
#include "media/address.hpp"
#include "media/files.hpp"
#include "media/loopback_server.hpp"

#include <malloc.h>

namespace cv::oclnet::test {
namespace {

using Streams = MediaTest;

double now()
{
    return static_cast<double>(getTickCount()) / getTickFrequency();
}

double heapBytes()
{
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

TEST_F(Streams, OneThatResetsOrStallsIsOpenedAgainAndRecordedInRealTime)
{
    std::array<std::atomic<double>, 3> starts{};
    const LoopbackServer camera([&](const Client& client) {
        starts.at(client.number) = now();
        client.sendFrames(quarters(), 4, 5, client.number == 0);
        client.number == 0 ? client.reset() : client.stall();
    });
    reading.maxFrames = 11;
    const double start = now();
    copy(camera.url, "out.mp4");
    const double seconds = now() - start;
    EXPECT_TRUE(holds(notes, {"nothing came for 5 s", "is back"}));
    EXPECT_EQ(notes.find("damaged"), std::string::npos) << notes;
    EXPECT_GE(starts[2] - starts[1], 5);

    reading.maxFrames = 0;
    const Frames frames = read("out.mp4");
    ASSERT_EQ(frames.infos.size(), 11u);
    // A busy machine makes each of these later, never earlier. At 25 frames a second the whole would last 0.4 s.
    EXPECT_GE(frames.infos[10].time, 6);
    EXPECT_LE(frames.infos[10].time, seconds);
    EXPECT_TRUE(looksLike(frames.pixels[10], quarters(), 6));
}

TEST_F(Streams, OneThatStaysAwayIsTriedWithGrowingPausesAndThenFails)
{
    std::vector<double> tries;
    {
        const LoopbackServer camera([&](const Client& client) {
            tries.push_back(now());
            client.number == 0 ? client.sendFrames(quarters(), 3, 100) : void(client.send("HTTP/1.0 503 Busy\r\n\r\n"));
        });
        reading.reconnectSeconds = 2;
        EXPECT_TRUE(refusedWith([&] { copy(camera.url, "out.mkv"); }, {camera.url, "has not come back in 2 s"}));
    }
    // The first connection, one at once, and then after 0.25 s, 0.5 s, 1 s and what is left.
    ASSERT_GE(tries.size(), 3u);
    EXPECT_LE(tries.size(), 6u);
    for (size_t index = 2; index + 1 < tries.size(); ++index)
        EXPECT_GE(tries[index] - tries[index - 1], 0.25 * (1 << (index - 2)));
    EXPECT_GE(now() - tries[0], 2);
    EXPECT_EQ(read("out.mkv").pixels.size(), 3u);
    EXPECT_TRUE(holds(notes, {"what was finished is in " + path("out.mkv")}));
}

TEST_F(Streams, SoundAndTimeGoOnAcrossConnections)
{
    ffmpeg("-f lavfi -i testsrc2=s=96x64:r=10 -f lavfi -i sine -t 2 -c:v libx264 -c:a aac in.ts");
    const LoopbackServer camera([&](const Client& client) {
        client.send("HTTP/1.0 200 OK\r\n\r\n" + bytesOf("in.ts"));
        if (client.number == 2)
            client.stall();
    });
    reading.maxFrames = 45;
    copy(camera.url, "out.mp4");
    EXPECT_EQ(read("out.mp4").pixels.size(), 45u);
    std::istringstream lengths(probe("out.mp4", "stream=duration"));
    double ofVideo = 0, ofSound = 0;
    lengths >> ofVideo >> ofSound;
    EXPECT_GE(ofVideo, 4.4);
    EXPECT_NEAR(ofSound, ofVideo, 0.5);
}

TEST_F(Streams, AFileOfKnownLengthIsNotLiveAndIsTakenUpWhereItBrokeOff)
{
    ffmpeg("-f lavfi -i testsrc2=s=96x64:r=10 -t 4 -c:v mjpeg -live 1 in.mkv");
    const std::string file = bytesOf("in.mkv");
    const LoopbackServer server([&](const Client& client) {
        const size_t start = std::stoul(client.request.substr(client.request.find("bytes=") + 6));
        client.send(text("HTTP/1.1 206 Part\r\nContent-Range: bytes ", start, "-", file.size() - 1, "/", file.size(),
                         "\r\nContent-Length: ", file.size() - start, "\r\n\r\n",
                         file.substr(start, start == 0 ? file.size() / 2 : file.size())));
    });
    EXPECT_EQ(open(server.url)->getKind(), MEDIA_VIDEO);
    const Frames frames = read(server.url);
    EXPECT_EQ(frames.pixels.size(), 40u);
    EXPECT_EQ(frames.lost, 0);
}

TEST_F(Streams, AUrlsSecretsReachNoTagOfTheOutput)
{
    ffmpeg("-f lavfi -i testsrc2=s=96x64:r=10 -t 2 -c:v mjpeg -live 1 -metadata title=Door -metadata comment='for "
           "hunter2' "
           "-metadata:s:v title='key sesame' in.mkv");
    const LoopbackServer camera(
        [&](const Client& client) { client.send("HTTP/1.0 200 OK\r\n\r\n" + bytesOf("in.mkv")); });
    reading.maxFrames = 5;
    copy("http://admin:hunter2@" + camera.host + "/video?token=sesame", "out.mkv");
    EXPECT_TRUE(holds(bytesOf("out.mkv"), {"Door"}));
    for (const std::string secret : {"hunter2", "sesame"})
        EXPECT_EQ((bytesOf("out.mkv") + notes).find(secret), std::string::npos) << secret;
}

TEST(Urls, AreNamedWithoutTheirSecrets)
{
    for (const auto& [url, name] : {std::pair("rtsp://admin:pw@cam:554/live?token=1", "rtsp://cam:554/live"),
                                    {"rtsp://admin:p@s/s#w@cam/live", "rtsp://..."},
                                    {"rtsp://admin:p@s=s@cam/live", "rtsp://cam/live"},
                                    {"rtsp://cam/user=admin&password=pw", "rtsp://cam/user"},
                                    {"http://cam/video?user=a@b.c&pwd=pw", "http://..."},
                                    {"http://cam/video#pw", "http://cam/video"}})
        EXPECT_EQ(media::withoutSecrets(url), name);
}

TEST_F(Streams, MemoryIsFlatOverAThousandReconnections)
{
    const LoopbackServer camera([](const Client& client) { client.sendFrames(quarters({32, 32}), 1, 1); });
    reading.onNote = [](const String&) {};
    reading.maxFrames = 1100;
    std::vector<double> heap;
    std::vector<ptrdiff_t> files;
    int frames = 0;
    copy(camera.url, "out.mp4", PIXELS_BGR8, [&](Mat&) {
        if (++frames % 1000 != 100)
            return;
        heap.push_back(heapBytes());
        files.push_back(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
    });
    ASSERT_EQ(heap.size(), 2u);
    EXPECT_LT(heap[1] - heap[0], 500e3);
    EXPECT_NEAR(files[1], files[0], 3);
}

TEST_F(Streams, MemoryIsFlatOverAHundredThousandFrames)
{
    ffmpeg("-f lavfi -i testsrc2=s=16x16:r=50 -f lavfi -i sine=r=8000 -t 2 -c:v mjpeg -c:a pcm_u8 short.nut");
    ffmpeg("-stream_loop 1049 -i short.nut -c copy in.nut");
    const Ptr<MediaReader> reader = open("in.nut");
    const FrameSource source = reader->source();
    std::vector<double> heap;
    Mat frame;
    for (int64 index = 0; source(frame); ++index)
        if (reader->takeInfo(index).number % 100000 == 2000)
            heap.push_back(heapBytes());
    ASSERT_EQ(heap.size(), 2u);
    EXPECT_LT(heap[1] - heap[0], 2e6);
}

} // namespace
} // namespace cv::oclnet::test
