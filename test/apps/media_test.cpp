// What the command adds to oclnet::media: exit statuses, signals, pipes, cameras, and writes that fail.
#include "apps/command.hpp"
#include "media/files.hpp"
#include "media/loopback_server.hpp"

namespace cv::oclnet::test {
namespace {

class Media : public Command
{
protected:
    Media() { saveRedDetector(); }

    std::string shell(const std::string& line) const { return shellIn(folder, line); }
    std::string bytesOf(const std::string& name) const { return tryReadFile(path(name)).value_or(""); }

    /// Runs `detect`, sends it a signal `pause` seconds after it has reported that many frames, and waits for its end.
    /// Returns the exit status.
    int signalled(const std::string& arguments, const std::string& signal, int frames, double pause = 0) const
    {
        return std::stoi(
            shell(text(": >out.txt; env --default-signal ", program, detect, arguments,
                       " --json >>out.txt 2>err.txt & ", "while kill -0 $! && [ $(wc -l <out.txt) -lt ", frames,
                       " ]; do sleep 0.05; done; sleep ", pause, "; kill -", signal, " $!; wait $!; echo $?")));
    }

    const std::string program = text("'", OCLNET_PROGRAMS, "'/oclnet "),
                      detect = "detect --backend cpu --model red.cfg ";
};

TEST_F(Media, ALiveStreamsDroppedFramesAreCountedAndItsLossIsAFailureWithoutItsPassword)
{
    const LoopbackServer camera([&](const Client& client) {
        if (client.number == 0)
            client.sendFrames(red, 20, 1000);
    });
    const std::string url = "'http://admin:hunter2@" + camera.host + "/video?token=sesame'";
    const Outcome outcome = oclnet(detect + url + " --json --reconnect 0.3 -o out.avi");
    EXPECT_TRUE(outcome.ended(1, {camera.url + ": has not come back", "what was finished is in out.avi"}));
    EXPECT_TRUE(holds(outcome.out, {R"({"frame":19,"time":)"}));

    std::string all = outcome.err + bytesOf("out.avi");
    for (const std::string& line :
         {detect + url, detect + "red.cfg " + url, text("upscale ", url, " -o ", url), "inspect " + url})
        all += call("oclnet " + line).err;
    for (const std::string secret : {"hunter2", "sesame"})
        EXPECT_EQ(all.find(secret), std::string::npos) << all;

    const LoopbackServer steady([&](const Client& client) { client.sendFrames(red, 30, 1000); });
    const Outcome counted = oclnet(detect + steady.url + " --json --frames 20");
    EXPECT_TRUE(holds(counted.err, {text("; ", 20 - counted.jsonLines().size(), " stale ones dropped")}));
}

TEST_F(Media, EachSignalEndsAStalledRunWithoutWaitingForItAndLeavesAFileThatPlays)
{
    const LoopbackServer camera([&](const Client& client) {
        client.sendFrames(red, 8, 10);
        client.stall();
    });
    for (const std::string signal : {"INT", "TERM", "HUP"})
    {
        EXPECT_EQ(signalled(camera.url + " -o " + signal + ".mp4", signal, 2, 1), 0) << signal;
        EXPECT_FALSE(holds(bytesOf("err.txt"), {"nothing came"})) << signal;
        EXPECT_EQ(readVideo(signal + ".mp4").size(), std::stoul(shell("wc -l <out.txt"))) << signal;
    }
    const std::string old = bytesOf("INT.mp4");
    signalled(camera.url + " -o INT.mp4", "INT", 2);
    EXPECT_EQ(bytesOf("INT.mp4"), old);
    EXPECT_GE(readVideo("INT.partial.mp4").size(), 2u);
    EXPECT_TRUE(holds(bytesOf("err.txt"), {"what was finished is in INT.partial.mp4"}));
}

TEST_F(Media, ARecordingPlaysAfterTheProcessIsKilled)
{
    const LoopbackServer camera([&](const Client& client) { client.sendFrames(red, 1000, 20); });
    for (const std::string name : {"out.mp4", "out.mkv", "out.webm"})
    {
        EXPECT_EQ(signalled(camera.url + " -o " + name, "KILL", 30), 128 + 9);
        EXPECT_GE(readVideo(name).size(), 15u) << name;
    }
}

TEST_F(Media, ADashIsAPipe)
{
    imwrite(path("in.png"), red);
    const std::string clip = "ffmpeg -v error -f lavfi -i color=red:s=64x48:r=10 -f lavfi -i sine -t 1 ";
    const std::string tracks =
        " | ffprobe -v error -count_packets -of csv=p=0 -show_entries stream=codec_name,nb_read_packets -";
    EXPECT_TRUE(
        holds(shell(clip + "-c:a aac -f mpegts - | " + program + detect + "- -o -" + tracks), {"h264,10", "aac,4"}));
    EXPECT_EQ(shell(clip + "-f mjpeg - | " + program + detect + "- --json | wc -l"), "10");
    shell("cat in.png | " + program + "upscale --backend cpu - -o - | cat >out.png");
    EXPECT_EQ(imread(path("out.png")).size(), red.size() * 2);
    EXPECT_TRUE(oclnet("upscale - -o in.png <in.png").ended(1, {"is the input"}));
    EXPECT_TRUE(oclnet(detect + "in.png -o - --json").ended(2, {"--json"}));
}

TEST_F(Media, AWriteThatFailsIsStatusOneAndCostsNoOldFile)
{
    shell("ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=128x96:r=10:d=6,noise=alls=60:allf=t -q:v 2 -c:v mjpeg "
          "in.avi");
    shell("ffmpeg -nostdin -v error -i in.avi -frames:v 1 in.png");
    shell("for name in out.mp4 out.png output_0.npy; do echo old >$name; done && ln -s /dev/full full.mkv");
    const std::string limited = "prlimit --fsize=";
    EXPECT_TRUE(call("oclnet " + detect + "in.avi --threshold 1 -o out.mp4", limited + "60000")
                    .ended(1, {"out.mp4: cannot be written", "what was finished is in out.partial.mp4"}));
    EXPECT_GE(readVideo("out.partial.mp4").size(), 2u);
    EXPECT_TRUE(
        call("oclnet " + detect + "in.png -o out.png", limited + "2000").ended(1, {"out.png: cannot be written"}));
    saveNet(1);
    EXPECT_TRUE(
        call("oclnet run net.yml --backend cpu --output-dir .", limited + "2000").ended(1, {"output_0.npy: cannot"}));
    EXPECT_EQ(shell("cat out.mp4 out.png output_0.npy; ls *partial*"), "old\nold\nold\nout.partial.mp4");
    EXPECT_TRUE(oclnet(detect + "in.avi -o full.mkv").ended(1, {"full.mkv", "No space"}));
}

TEST_F(Media, RunSparesItsInputs)
{
    saveNet(1);
    saveInput(1);
    shell("mkdir d e && cp x.npy d/output_0.npy && ln x.npy e/output_0.npy");
    EXPECT_TRUE(oclnet("run net.yml --input d/output_0.npy --output-dir d").ended(1, {"d/output_0.npy: is the input"}));
    EXPECT_TRUE(oclnet("run net.yml --input x.npy --output-dir e").ended(1, {"e/output_0.npy: is the input"}));
    EXPECT_EQ(bytesOf("d/output_0.npy"), bytesOf("x.npy"));
}

TEST_F(Media, WhatWasLostMakesTheStatusOne)
{
    saveVideo({red, blue, red, blue});
    std::string video = bytesOf("in.avi");
    const size_t second = video.find("\xff\xd8", video.find("\xff\xd9"));
    const size_t length = video.find("\xff\xd9", second) - second;
    folder.write("in.avi", video.replace(second, length, length, 'x'));
    const Outcome outcome = oclnet(detect + "in.avi --json");
    EXPECT_TRUE(outcome.ended(1, {"in.avi: 1 frame was damaged"}));
    EXPECT_TRUE(holds(outcome.out, {R"({"frame":2,"time":0.3,)"}));

    imwrite(path("red.png"), red);
    shell("mkdir in && head -c 100 red.png >in/1.png && cp red.png in/2.png");
    EXPECT_TRUE(
        oclnet("upscale in -o out --backend cpu").ended(1, {"in/1.png: is a damaged", "1 picture was not read"}));
    shell("cp red.png in/1.png");
    EXPECT_EQ(oclnet("upscale in -o out --backend cpu --skip-existing --json").jsonLines().size(), 1u);
    EXPECT_EQ(shell("ls out"), "1.png\n2.png");
}

TEST_F(Media, AnOutputThatCannotBeWrittenIsRefusedBeforeTheWork)
{
    imwrite(path("in.png"), red);
    saveVideo({red});
    EXPECT_TRUE(oclnet("upscale in.png --scale 128 -o out.webp").ended(1, {"out.webp", "16384x12288"}));
    EXPECT_TRUE(oclnet("upscale in.avi --codec h999 -o out.mp4").ended(1, {"h999"}));
    EXPECT_TRUE(oclnet("upscale in.png --max-pixels 1000 -o out.png").ended(1, {"in.png", "128x96"}));
}

#ifdef OCLNET_FAKE_CAMERA
TEST_F(Media, ACamerasSizeAndRateCanBeChosen)
{
    const std::string preload = text("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='", OCLNET_FAKE_CAMERA, "'");
    const std::string line = "oclnet " + detect + "77 --frames 5 --json -o out.mkv ";
    EXPECT_TRUE(call(line + "--camera-size 160x120 --camera-rate 5", preload).ended(0, {R"("frame":4,"time":0.8,)"}));
    EXPECT_EQ(readVideo("out.mkv").at(0).size(), Size(160, 120));
    EXPECT_TRUE(holds(call(line + "--camera-size 1920x1080", preload).err, {"the nearest that it offers is 320x240"}));
    EXPECT_TRUE(oclnet(detect + "red.cfg --camera-rate 5").ended(1, {"is no camera"}));
}
#endif

} // namespace
} // namespace cv::oclnet::test
