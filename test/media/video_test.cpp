// Video from file to file.
#include "media/files.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace cv::oclnet::test {
namespace {

const std::string still = "-loop 1 -r 10 -i plain.png ", moving = "-f lavfi -i testsrc2=s=96x64:r=10 ";
const std::string tone = "-f lavfi -i sine=r=22050 ", h264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p ";

class Video : public MediaTest
{
protected:
    Video() { imwrite(path("plain.png"), quarters()); }

    /// The first frame as FFmpeg's own command shows it.
    Mat played(const std::string& name) const
    {
        ffmpeg("-i " + name + " -frames:v 1 -sws_flags +accurate_rnd+full_chroma_int -pix_fmt rgb24 played.png");
        return imread(path("played.png"));
    }

    std::vector<double> numbersOf(const std::string& file, const std::string& entries) const
    {
        std::vector<double> numbers;
        std::istringstream lines(probe(file, entries));
        for (std::string line; std::getline(lines, line);)
            if (!line.empty())
                numbers.push_back(std::stod(line));
        return numbers;
    }

    /// The seconds of sound that decoding gives.
    double soundOf(const std::string& file) const
    {
        return std::stod(ffmpeg("-i " + file + " -map 0:a:0 -ac 1 -ar 8000 -f u8 - | wc -c")) / 8000;
    }

    /// A copy with `count` bytes overwritten, from `offset` into the packet of this number.
    void damage(const std::string& from, const std::string& to, int packet, size_t offset, size_t count,
                char filling = 'U') const
    {
        const auto place = static_cast<size_t>(numbersOf(from, "packet=pos").at(packet));
        folder.write(to, bytesOf(from).replace(place + offset, count, count, filling));
    }
};

TEST_F(Video, IsTurnedAsItsTagSays)
{
    ffmpeg(still + h264 + "-frames:v 2 in.mp4");
    const std::string upright = bytesOf("in.mp4");
    const auto entry = [](int value) {
        return value < 0 ? std::string("\xff\xff\0\0", 4) : std::string{0, char(value), 0, 0};
    };
    for (const auto& [a, b, c, d] :
         {std::array{0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}, {-1, 0, 0, 1}, {0, 1, 1, 0}})
    {
        folder.write("turned.mp4", std::string(upright).replace(upright.find("tkhd") + 44, 20,
                                                                entry(a) + entry(b) + entry(0) + entry(c) + entry(d)));
        const Mat shown = played("turned.mp4");
        ASSERT_FALSE(looksLike(shown, quarters()));
        EXPECT_TRUE(looksLike(first("turned.mp4", PIXELS_YUV), shown));
        copy("turned.mp4", "out.mp4");
        EXPECT_TRUE(looksLike(played("out.mp4"), shown)) << a << b << c << d;
    }
}

TEST_F(Video, KeepsItsColoursWhateverItsMatrixAndRange)
{
    for (const std::string tags :
         {"bt709:out_range=tv -colorspace bt709", "bt601:out_range=tv -colorspace smpte170m",
          "bt709:out_range=pc -colorspace bt709 -color_range pc", "bt2020:out_range=tv -colorspace bt2020nc"})
    {
        ffmpeg(text(still, h264, "-frames:v 1 -vf scale=out_color_matrix=", tags, " in.mkv"));
        EXPECT_TRUE(looksLike(first("in.mkv"), quarters())) << tags;
        for (const std::string name : {"out.mp4", "out.avi"})
        {
            copy("in.mkv", name);
            EXPECT_TRUE(looksLike(played(name), quarters())) << tags << name;
        }
    }
    ffmpeg(still + h264 + "-frames:v 1 -vf scale=1280:720:out_color_matrix=bt709 untagged.mp4");
    EXPECT_TRUE(looksLike(first("untagged.mp4"), quarters({1280, 720})));
    copy("untagged.mp4", "out.mp4");
    EXPECT_EQ(probe("out.mp4", "stream=color_range,color_space,color_transfer,color_primaries"),
              "tv,bt709,bt709,bt709");
}

TEST_F(Video, ComesAsYuvThatIsItsBgrUpToRounding)
{
    const std::pair<std::string, int> cases[] = {
        {h264 + "-colorspace bt709 in.mkv", CHROMA_LEFT},
        {h264 + "-colorspace smpte170m -color_range pc -chroma_sample_location center in.mkv", CHROMA_CENTER},
        {h264 + "-colorspace bt2020nc -chroma_sample_location topleft in.mkv", CHROMA_TOP_LEFT},
        {"-c:v mjpeg -pix_fmt yuvj420p in.mkv", CHROMA_CENTER},
        {"-c:v rawvideo -pix_fmt nv12 -f nut in.mkv", CHROMA_LEFT}};
    for (const auto& [coding, siting] : cases)
    {
        SCOPED_TRACE(coding);
        ffmpeg(text(moving, "-frames:v 2 -vf crop=90:62 ", coding));
        InputParams params;
        params.yuv = open("in.mkv", PIXELS_YUV)->pipelineParams().yuv;
        EXPECT_EQ(params.yuv.layout, holds(coding, {"nv12"}) ? YUV_NV12 : YUV_I420);
        EXPECT_EQ(params.yuv.chroma, siting);
        params.yuv.chroma = CHROMA_REPEATED;
        const std::vector<Mat> frames = read("in.mkv", PIXELS_YUV).pixels;
        ASSERT_EQ(frames.at(1).size(), Size(90, 93));
        Mat fromYuv, fromBgr;
        blobFromFrames(frames, fromYuv, params);
        blobFromFrames(read("in.mkv").pixels, fromBgr, params);
        EXPECT_LT(norm(fromYuv, fromBgr, NORM_INF), 3);
    }
}

TEST_F(Video, ComesAsBgrWhereYuvWouldNotBeWhatIsShown)
{
    for (const std::string coding :
         {"-pix_fmt yuv420p10le", "-pix_fmt yuv444p", "-pix_fmt yuv420p -vf scale=95:64,setsar=1",
          "-pix_fmt yuv420p -vf setsar=2", "-pix_fmt yuv420p -colorspace smpte240m"})
    {
        ffmpeg(text(moving, "-frames:v 2 -c:v ffv1 ", coding, " in.mkv"));
        EXPECT_EQ(open("in.mkv", PIXELS_YUV)->getYuvFormat().layout, YUV_NONE) << coding;
        EXPECT_EQ(norm(read("in.mkv", PIXELS_YUV).pixels.at(1), read("in.mkv").pixels.at(1)), 0) << coding;
    }
    ffmpeg(moving + h264 + "-frames:v 2 -colorspace bt709 first.h264");
    ffmpeg(moving + h264 + "-frames:v 2 -colorspace smpte170m second.h264");
    folder.write("both.h264", bytesOf("first.h264") + bytesOf("second.h264"));
    const std::vector<Mat> frames = read("both.h264", PIXELS_YUV).pixels;
    EXPECT_EQ(frames.at(1).type(), CV_8UC1);
    EXPECT_EQ(norm(frames.at(3), read("both.h264").pixels.at(3)), 0);
}

TEST_F(Video, OblongPixelsBecomeSquare)
{
    ffmpeg(still + h264 + "-frames:v 1 -vf setsar=4/3 wide.mp4 " + h264 + "-frames:v 1 -vf setsar=8/9 high.ts");
    EXPECT_TRUE(looksLike(first("wide.mp4"), quarters({128, 64})));
    EXPECT_TRUE(looksLike(first("high.ts"), quarters({96, 72})));
}

TEST_F(Video, EachFrameKeepsItsOwnTime)
{
    ffmpeg(moving + "-vf \"select='lt(n,3)+eq(n,10)+gt(n,24)'\" -t 2.8 -fps_mode vfr -pix_fmt yuv420p in.mkv");
    const std::vector<double> times = {0, 0.1, 0.2, 1, 2.5, 2.6, 2.7};
    const Frames frames = read("in.mkv");
    ASSERT_EQ(frames.infos.size(), times.size());
    for (size_t index = 0; index < times.size(); ++index)
        EXPECT_NEAR(frames.infos[index].time, times[index], 1e-9);
    for (const std::string name : {"out.mp4", "out.mov", "out.mkv", "out.webm", "out.avi"})
    {
        copy("in.mkv", name);
        EXPECT_EQ(numbersOf(name, "frame=best_effort_timestamp_time"), times) << name;
        EXPECT_NEAR(numbersOf(name, "format=duration").at(0), 2.8, 0.002) << name;
    }
}

TEST_F(Video, ASizeThatChangesIsFittedIntoTheFirstAndTimeGoesOn)
{
    ffmpeg(still + h264 + "-frames:v 5 a.ts " + h264 + "-frames:v 5 -s 64x64 -aspect 1 b.ts && cat a.ts b.ts >in.ts");
    const Frames frames = read("in.ts");
    ASSERT_EQ(frames.pixels.size(), 10u);
    EXPECT_EQ(frames.lost, 0);
    EXPECT_TRUE(looksLike(frames.pixels[9], quarters({64, 64})));
    EXPECT_NEAR(frames.infos[9].time, 0.9, 1e-3);
    copy("in.ts", "out.mp4");
    const Mat last = read("out.mp4").pixels.at(9);
    EXPECT_TRUE(looksLike(last.colRange(16, 80), quarters({64, 64}), 6));
    EXPECT_LT(norm(last.colRange(0, 12), NORM_INF), 8);
}

TEST_F(Video, AnimationsAndRowsOfPicturesAreVideo)
{
    const std::string uneven = "-vf \"select='lt(n,2)+eq(n,7)'\" -frames:v 3 -fps_mode vfr ";
    ffmpeg(moving + uneven + "in.gif " + uneven + "-f apng in.png " + uneven + "-c:v libwebp_anim in.webp " +
           "-frames:v 3 -f mjpeg raw.jpg -frames:v 3 -f image2pipe -c:v png row.png");
    for (const auto& [name, lastTime] :
         {std::pair("in.gif", 0.7), {"in.png", 0.7}, {"in.webp", 0.7}, {"raw.jpg", 0.08}, {"row.png", 0.08}})
    {
        const Frames frames = read(name);
        ASSERT_EQ(frames.infos.size(), 3u) << name;
        EXPECT_NEAR(frames.infos[2].time, lastTime, 1e-3) << name;
        EXPECT_GT(norm(frames.pixels[0], frames.pixels[2], NORM_INF), 50) << name;
        EXPECT_EQ(open(name)->getKind(), MEDIA_VIDEO) << name;
    }
}

TEST_F(Video, InterlacedFramesLoseTheirCombs)
{
    ffmpeg(
        "-f lavfi -i \"color=s=96x64:r=20,geq=lum='255*lt(X,8*N)':cb=128:cr=128\" -vf interlace=lowpass=0 -frames:v 5 "
        "-flags +ildct+ilme -c:v mpeg2video -r 10 -strict -1 -q:v 1 in.mkv");
    const auto combing = [](const Mat& frame) { return norm(frame.row(30), frame.row(31), NORM_INF); };
    ASSERT_GT(combing(played("in.mkv")), 200);
    const Frames frames = read("in.mkv");
    ASSERT_EQ(frames.pixels.size(), 5u);
    EXPECT_LT(combing(frames.pixels[2]), 40);
    EXPECT_NEAR(frames.infos[4].time, 0.4, 1e-3);
}

TEST_F(Video, TenBitsStayTenBitsAndHdrKeepsItsTags)
{
    ffmpeg("-f lavfi -i \"color=s=256x64,format=yuv420p10,geq=lum='400+X/8':cb=512:cr=512\" -frames:v 2 -c:v libx265 "
           "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 "
           "-x265-params log-level=none:lossless=1:max-cll=1000,400 in.mp4");
    writing.quality = 100;
    for (const auto& [name, pixels] : {std::pair("out.mp4", PIXELS_AS_STORED), {"out.webm", PIXELS_BGR8}})
    {
        copy("in.mp4", name, pixels);
        EXPECT_TRUE(holds(probe(name, "stream=pix_fmt,color_space,color_transfer,color_primaries:stream_side_data"),
                          {"yuv420p10le,bt2020nc,smpte2084,bt2020", "1000,400"}));
        ffmpeg(text("-i ", name, " -frames:v 1 -f rawvideo luma.raw"));
        const std::string bytes = bytesOf("luma.raw");
        for (int step = 0; step < 32; ++step)
        {
            const size_t place = 2 * (8 * step + 4);
            EXPECT_NEAR(uchar(bytes.at(place)) + 256 * bytes.at(place + 1), 400 + step, 1) << name;
        }
    }
    notes.clear();
    copy("in.mp4", "out.avi");
    EXPECT_TRUE(holds(notes, {"HDR", "8 bits"}));
}

TEST_F(Video, EachContainerGetsACodecThatBrowsersPlayAndTheOtherTracks)
{
    folder.write("words.srt", "1\n00:00:00,500 --> 00:00:01,000\nGrüß Gott\n");
    folder.write("tags.txt", ";FFMETADATA1\ntitle=Holiday\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=12\ntitle=Out\n"
                             "[CHAPTER]\nTIMEBASE=1/10\nSTART=12\nEND=20\ntitle=Home\n");
    ffmpeg(moving + tone +
           "-i words.srt -i tags.txt -map 0 -map 1 -map 2 -map_metadata 3 -t 2 -pix_fmt yuv444p -s 95x63 "
           "-c:v ffv1 -c:a flac -c:s srt -metadata:s:a language=deu in.mkv");
    for (const auto& [from, name, codecs] : {std::tuple("in.mkv", "out.mp4", "h264,yuv420p\naac\nmov_text"),
                                             {"in.mkv", "out.mov", "h264,yuv420p\naac\nmov_text"},
                                             {"in.mkv", "out.mkv", "h264,yuv420p\nflac\nsubrip"},
                                             {"in.mkv", "out.webm", "vp9,yuv420p\nopus\nwebvtt"},
                                             {"out.mp4", "back.mkv", "h264,yuv420p\naac\nass"}})
    {
        SCOPED_TRACE(name);
        copy(from, name);
        EXPECT_TRUE(holds(probe(name, "stream=codec_name,pix_fmt"), {codecs}));
        EXPECT_TRUE(holds(probe(name, "format_tags=title:stream_tags=language:chapter=start_time:chapter_tags"),
                          {"Holiday", "1.200000,Home"}));
        EXPECT_NEAR(soundOf(name), 2, 0.1);
        EXPECT_TRUE(holds(ffmpeg(text("-i ", name, " -f srt -")), {"00:00:00,5", "Grüß Gott"}));
    }
    EXPECT_EQ(probe("-select_streams a out.mp4", "stream_tags=language"), "deu");
    EXPECT_LT(bytesOf("out.mp4").find("moov"), bytesOf("out.mp4").find("mdat")); // so it plays as it loads
    EXPECT_EQ(notes.find("left behind"), std::string::npos) << notes;
    copy("in.mkv", "out.avi");
    EXPECT_NEAR(soundOf("out.avi"), 2, 0.1);
    EXPECT_TRUE(holds(notes, {"subtitles in subrip, is left behind", "chapters"}));
}

TEST_F(Video, SoundIsCopiedAsItIsAndEndsWithTheFramesThatWereRead)
{
    ffmpeg(moving + tone + h264 + "-t 3 -metadata com.apple.quicktime.make=Pear -movflags use_metadata_tags in.mp4 " +
           h264 + "-t 3 -c:a aac in.ts");
    copy("in.mp4", "out.mp4");
    EXPECT_EQ(ffmpeg("-i out.mp4 -map 0:a -f md5 -"), ffmpeg("-i in.mp4 -map 0:a -f md5 -"));
    EXPECT_TRUE(holds(probe("out.mp4", "format_tags"), {"Pear"}));
    reading.maxFrames = 10;
    for (const std::string name : {"in.mp4", "in.ts"})
    {
        copy(name, "out.mp4");
        EXPECT_NEAR(soundOf("out.mp4"), 1, 0.11) << name;
    }
    writing.audio = false;
    copy("in.mp4", "out.mp4");
    EXPECT_EQ(probe("out.mp4", "stream=codec_type"), "video");
}

TEST_F(Video, TheCodecAndTheQualityCanBeChosen)
{
    ffmpeg(moving + h264 + "-t 0.5 in.mp4");
    for (const auto& [codec, name] : {std::pair("h264", "out.mp4"),
                                      {"hevc", "out.mp4"},
                                      {"vp9", "out.mp4"},
                                      {"av1", "out.webm"},
                                      {"mpeg4", "out.avi"},
                                      {"mjpeg", "out.mov"}})
    {
        writing.codec = codec;
        writing.quality = 20;
        copy("in.mp4", name);
        const size_t small = bytesOf(name).size();
        writing.quality = 95;
        copy("in.mp4", name);
        EXPECT_GT(bytesOf(name).size(), 1.5 * small) << codec;
        EXPECT_EQ(probe(name, "stream=codec_name"), codec);
        EXPECT_GT(PSNR(first(name), first("in.mp4")), 26) << codec;
    }
    writing.codec = "ffv1";
    copy("in.mp4", "out.mkv");
    EXPECT_EQ(norm(first("out.mkv"), first("in.mp4", PIXELS_AS_STORED)), 0);
}

TEST_F(Video, WhatCannotBeWrittenIsRefusedBeforeTheWork)
{
    ffmpeg(still + h264 + "-frames:v 1 in.mp4");
    const auto create = [&](const std::string& name) {
        return MediaWriter::create(path(name), open("in.mp4"), writing);
    };
    EXPECT_TRUE(refusedWith([&] { create("out.mp4")->checkSize({400, 1}); }, {"out.mp4", "38400x64"}));
    EXPECT_TRUE(refusedWith([&] { create("no/out.mp4"); }, {"no/out.mp4", "cannot be written"}));
    writing.codec = "h264";
    EXPECT_TRUE(refusedWith([&] { create("out.webm"); }, {"out.webm", "h264"}));
    EXPECT_TRUE(refusedWith([&] { create("out/"); }, {"codec is for video"}));
    writing.codec = "h999";
    EXPECT_TRUE(refusedWith([&] { create("out.mp4"); }, {"out.mp4", "h999"}));
    EXPECT_EQ(shell("ls"), "in.mp4\nplain.png");
}

TEST_F(Video, ADamagedPacketCostsItsOwnFramesWhichAreCounted)
{
    ffmpeg(moving + "-t 4 -g 10 -pix_fmt yuv420p in.mp4 -t 4 -c:v mjpeg in.avi -t 4 -g 10 -cluster_time_limit 500 " +
           h264 + "in.mkv");
    damage("in.avi", "header.avi", 12, 0, 300);
    damage("in.avi", "pixels.avi", 12, 700, 400, '\xff');
    damage("in.mp4", "length.mp4", 12, 0, 8);
    damage("in.mp4", "pixels.mp4", 10, 200, 300);
    damage("in.mkv", "block.mkv", 11, -4, 30);
    for (const std::string name : {"header.avi", "pixels.avi", "length.mp4", "pixels.mp4", "block.mkv"})
    {
        const Frames frames = read(name);
        EXPECT_GE(frames.lost, 1) << name;
        EXPECT_LE(frames.lost, 10) << name;
        EXPECT_GE(static_cast<int64>(frames.pixels.size()), 40 - frames.lost) << name;
        EXPECT_NEAR(frames.infos.back().time, 3.9, 1e-3) << name;
        EXPECT_TRUE(holds(notes, {name + ": is damaged near"}));
    }
    EXPECT_EQ(read("header.avi").lost, 1);

    folder.write("out.mp4", "old");
    copy("header.avi", "out.mp4");
    EXPECT_EQ(bytesOf("out.mp4"), "old");
    EXPECT_EQ(read("out.partial.mp4").pixels.size(), 39u);
    EXPECT_TRUE(holds(notes, {"out.partial.mp4"}));
}

TEST_F(Video, TheFramesThatACutFileLacksAreCounted)
{
    ffmpeg(moving + h264 + "-t 4 -movflags faststart in.mp4 -t 4 -c:v mjpeg in.avi -t 4 " + h264 + "in.mkv");
    for (const std::string name : {"in.mp4", "in.avi", "in.mkv"})
    {
        EXPECT_EQ(read(name).lost, 0) << name;
        folder.write("cut", bytesOf(name).substr(0, bytesOf(name).size() * 2 / 3));
        const Frames frames = read("cut");
        EXPECT_GT(frames.pixels.size(), 15u) << name;
        EXPECT_NEAR(frames.pixels.size() + frames.lost, 40, 2) << name;
    }
}

TEST_F(Video, WhatIsNoVideoIsRefused)
{
    ffmpeg(tone + "-i plain.png -map 0 -map 1 -t 1 -c:v png -disposition:v attached_pic song.flac");
    folder.write("notes.txt", std::string(5000, 'x'));
    folder.write("empty.mp4", "");
    for (const std::string name : {"song.flac", "notes.txt", "empty.mp4"})
        EXPECT_TRUE(refusedWith([&] { open(name); }, {name, "is no picture or video"}));
}

} // namespace
} // namespace cv::oclnet::test
