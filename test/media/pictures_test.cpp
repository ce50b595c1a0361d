// Pictures and folders of them, in and out.
#include "media/files.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace cv::oclnet::test {
namespace {

namespace fs = std::filesystem;

class Pictures : public MediaTest
{
protected:
    Pictures() { imwrite(path("plain.png"), quarters()); }

    /// A copy of plain.png for each name, with a field of libvips's set.
    void saveWith(const std::string& xml, const std::vector<std::string>& names) const
    {
        folder.write("fields.xml", "<?xml version=\"1.0\"?><root xmlns=\"http://www.vips.ecs.soton.ac.uk/vips/8.14.0\">"
                                   "<header/><meta>" +
                                       xml + "</meta></root>");
        std::string line = "vips copy plain.png plain.v && vipsedit --setext plain.v <fields.xml";
        for (const std::string& name : names)
            line += " && vips copy plain.v '" + name + "'";
        shell(line);
    }

    Mat stored(const std::string& name) const { return imread(path(name), IMREAD_UNCHANGED); }
};

Mat withAlpha(const Mat& bgr, int left, int right)
{
    Mat bgra, alpha(bgr.size(), CV_8U, Scalar(right));
    alpha.colRange(0, bgr.cols / 2) = left;
    merge(std::vector{bgr, alpha}, bgra);
    return bgra;
}

TEST_F(Pictures, ComeUprightInEveryFormatAndOrientation)
{
    for (int orientation = 2; orientation <= 8; ++orientation)
    {
        const std::vector<std::string> names = orientation == 6
                                                   ? std::vector<std::string>{"a.jpg", "a.png", "a.webp", "a.tif"}
                                                   : std::vector{std::string("a.jpg")};
        saveWith(text("<field type=\"gint\" name=\"orientation\">", orientation, "</field>"), names);
        if (orientation == 6) // libvips gives a PNG only the EXIF that it has read
            shell("vips copy a.jpg a.png");
        const Mat upright = imread(path("a.jpg")); // which OpenCV turns
        ASSERT_FALSE(looksLike(upright, quarters()));
        for (const std::string& name : names)
        {
            EXPECT_TRUE(looksLike(first(name), upright, 8)) << name << orientation;
            copy(name, "out.jpg");
            EXPECT_TRUE(looksLike(imread(path("out.jpg")), upright, 8)) << "turned twice: " << name << orientation;
            copy(name, "out.png");
            EXPECT_TRUE(looksLike(first("out.png"), upright, 8)) << "turned twice: " << name << orientation;
        }
    }
}

TEST_F(Pictures, KeepTheirDateAndOtherMetadata)
{
    saveWith("<field type=\"VipsRefString\" name=\"exif-ifd2-DateTimeOriginal\">2021:03:04 05:06:07 (x, ASCII, 20 "
             "components, 20 bytes)</field>",
             {"in.jpg"});
    for (const std::string name : {"out.jpg", "out.png", "out.webp"})
    {
        copy("in.jpg", name, PIXELS_BGR8);
        EXPECT_TRUE(holds(shell("vipsheader -a " + name), {"DateTimeOriginal: 2021:03:04 05:06:07"})) << name;
    }
    EXPECT_EQ(bytesOf("out.png").find("eXIf"), bytesOf("out.png").rfind("eXIf"));
    EXPECT_EQ(notes, "");
    copy("in.jpg", "out.bmp");
    EXPECT_TRUE(holds(notes, {"out.bmp", "date taken"}));
}

TEST_F(Pictures, AProfileIsAppliedForNetsAndCarriedWhereTheFormatHoldsIt)
{
    shell("vips icc_transform plain.png wide.png p3 --input-profile srgb && vips icc_transform plain.png ink.jpg[Q=95] "
          "cmyk "
          "--input-profile srgb && vips icc_transform ink.jpg ink.png srgb --embedded");
    ASSERT_FALSE(looksLike(stored("wide.png"), quarters(), 10));
    EXPECT_TRUE(looksLike(first("wide.png"), quarters()));
    EXPECT_TRUE(looksLike(first("wide.png", PIXELS_AS_STORED), stored("wide.png"), 0));
    EXPECT_TRUE(looksLike(first("ink.jpg"), stored("ink.png"), 1));
    for (const int pixels : {PIXELS_BGR8, PIXELS_AS_STORED})
    {
        copy("wide.png", "out.tif", pixels);
        EXPECT_TRUE(looksLike(stored("out.tif"), stored("wide.png"), 0));
        EXPECT_TRUE(looksLike(first("out.tif"), quarters()));
        copy("wide.png", "out.ppm", pixels);
        EXPECT_TRUE(looksLike(stored("out.ppm"), quarters()));
    }
}

TEST_F(Pictures, EveryKindOfTransparencyIsKeptOrLaidOverWhite)
{
    const Mat keyed = withAlpha(quarters(), 255, 0);
    imwrite(path("keyed.png"), keyed);
    shell("vips pngsave keyed.png palette.png --palette && vips colourspace keyed.png grey.png b-w && vips copy "
          "keyed.png "
          "a.gif && vips copy keyed.png a.webp[lossless] && vips copy keyed.png a.tif && ffmpeg -v error -i keyed.png "
          "a.pam");
    for (const std::string name : {"keyed.png", "palette.png", "grey.png", "a.gif", "a.webp", "a.tif", "a.pam"})
    {
        const Mat4b picture = first(name, PIXELS_AS_STORED);
        EXPECT_EQ(picture(16, 24)[3], 255) << name;
        EXPECT_EQ(picture(16, 72)[3], 0) << name;
        EXPECT_EQ(first(name).at<Vec3b>(16, 72), Vec3b::all(255)) << name;
    }

    const Mat half = withAlpha(quarters(), 128, 128), overWhite = quarters() * (128 / 255.) + Scalar::all(127);
    imwrite(path("half.png"), half);
    shell("vips tiffsave half.png multiplied.tif --premultiply");
    EXPECT_TRUE(looksLike(first("multiplied.tif", PIXELS_AS_STORED), half, 2));
    for (const std::string name : {"out.jpg", "out.bmp", "out.ppm"})
    {
        copy("half.png", name);
        EXPECT_TRUE(looksLike(stored(name), overWhite)) << name;
    }
}

TEST_F(Pictures, DeepSamplesMeanTheSameAsBytes)
{
    Mat words, floats;
    quarters().convertTo(words, CV_16U, 257, 3);
    quarters().convertTo(floats, CV_32F, 1 / 255.);
    imwrite(path("words.png"), words);
    imwrite(path("floats.tif"), floats, {IMWRITE_TIFF_COMPRESSION, 1});
    imwrite(path("floats.pfm"), floats);
    imwrite(path("floats.hdr"), floats);
    for (const std::string name : {"words.png", "floats.tif", "floats.pfm", "floats.hdr"})
        EXPECT_TRUE(looksLike(first(name), quarters(), 2)) << name;
    copy("words.png", "out.tif");
    EXPECT_EQ(norm(stored("out.tif"), words), 0);
    copy("floats.tif", "out.tif");
    EXPECT_EQ(norm(stored("out.tif"), floats), 0);

    folder.write("ten.pgm", "P5 2 1 1023\n" + std::string("\x03\xff\x02\x00", 4));
    EXPECT_EQ(first("ten.pgm").at<Vec3b>(0, 0), Vec3b::all(255));
    EXPECT_EQ(first("ten.pgm").at<Vec3b>(0, 1), Vec3b::all(128));
    imwrite(path("signed.tif"), Mat(8, 8, CV_16S, Scalar(-5)));
    EXPECT_TRUE(refusedWith([&] { open("signed.tif"); }, {"signed.tif", "short"}));
}

TEST_F(Pictures, EachFormatThatIsWrittenReadsBack)
{
    Mat grey, deep;
    cvtColor(quarters(), grey, COLOR_BGR2GRAY);
    withAlpha(quarters(), 255, 255).convertTo(deep, CV_16U, 257);
    imwrite(path("grey.png"), grey);
    imwrite(path("deep.png"), deep);
    for (const std::string input : {"plain.png", "grey.png", "deep.png"})
        for (const std::string extension : {".png", ".JPG", ".jfif", ".webp", ".tiff", ".avif", ".heic", ".jxl", ".jp2",
                                            ".gif", ".hdr", ".pfm", ".exr", ".bmp", ".ppm", ".pam", ".ras"})
        {
            const std::string name = "out" + extension;
            try
            {
                copy(input, name);
            }
            catch (const Exception& error) // these codecs are plug-ins of libvips's, which may be missing
            {
                EXPECT_TRUE(holds(".avif .heic .jxl", {extension})) << error.err;
                continue;
            }
            EXPECT_TRUE(looksLike(first(name), first(input), 6)) << input << " as " << name;
            if (input == "plain.png" && holds(".png .webp .tiff .jp2 .hdr .pfm .bmp .ppm", {extension}))
            {
                EXPECT_TRUE(looksLike(stored(name), quarters(), 3)) << "by OpenCV: " << name;
            }
        }
}

TEST_F(Pictures, ThoseThatOnlyFFmpegReadsAreNoVideos)
{
    for (const std::string name : {"in.TGA", "in.qoi", "in.sgi", "in.dpx", "in.pcx", "in.xwd"})
    {
        shell("ffmpeg -v error -i plain.png " + name);
        copy(name, "out.png");
        EXPECT_TRUE(looksLike(stored("out.png"), quarters(), 0)) << name;
    }
}

TEST_F(Pictures, OneThatLacksItsLastRowsIsAnErrorEveryTime)
{
    Mat noise(64, 64, CV_8UC3);
    randu(noise, 0, 256);
    imwrite(path("cut.png"), noise);
    shell("truncate --size=-2000 cut.png");
    for (int attempt = 0; attempt < 200; ++attempt)
        ASSERT_TRUE(refusedWith([&] { first("cut.png"); }, {"cut short"})) << attempt;
}

TEST_F(Pictures, WhatIsNotDrawnOnKeepsItsDepthAndTransparency)
{
    Mat deep;
    withAlpha(quarters(), 255, 60).convertTo(deep, CV_16U, 256, 7);
    imwrite(path("deep.png"), deep);
    copy("deep.png", "out.png", PIXELS_BGR8, [](Mat& frame) { frame.row(5) = Scalar(0, 255, 255); });
    deep.row(5) = Scalar(0, 65535, 65535, 65535);
    EXPECT_EQ(norm(stored("out.png"), deep), 0);
}

TEST_F(Pictures, EachPageIsAFrame)
{
    const std::vector<Mat> alike = {quarters(), ~quarters(), quarters() / 2}, unlike = {quarters(), quarters({32, 48})};
    for (const std::vector<Mat>& pages : {alike, unlike})
    {
        imwrite(path("pages.tif"), pages);
        const Frames frames = read("pages.tif");
        ASSERT_EQ(frames.pixels.size(), pages.size());
        for (size_t page = 0; page < pages.size(); ++page)
            EXPECT_EQ(norm(frames.pixels[page], pages[page]), 0) << page;
    }
    EXPECT_TRUE(refusedWith([&] { copy("pages.tif", "out.png"); }, {"many frames"}));
    fs::create_directory(path("in"));
    fs::rename(path("pages.tif"), path("in/pages.tif"));
    copy("in", "out");
    EXPECT_EQ(shell("ls out"), "pages-000000.tif\npages-000001.tif");
}

TEST_F(Pictures, APhotoWithAPreviewAfterItIsNoVideo)
{
    imwrite(path("photo.jpg"), quarters());
    imwrite(path("preview.jpg"), quarters({24, 16}));
    shell("cat photo.jpg preview.jpg >both.jpg");
    EXPECT_EQ(open("both.jpg")->getKind(), MEDIA_PICTURE);
}

TEST_F(Pictures, OneThatIsCutShortIsAnError)
{
    Mat noise(200, 200, CV_8UC3);
    RNG(1).fill(noise, RNG::UNIFORM, 0, 256);
    imwrite(path("noise.png"), noise);
    imwrite(path("whole.progressive.jpg"), noise, {IMWRITE_JPEG_PROGRESSIVE, 1});
    for (const std::string extension :
         {".png", ".jpg", ".progressive.jpg", ".webp", ".tif", ".gif", ".jp2", ".bmp", ".ppm", ".pfm", ".hdr", ".exr"})
    {
        if (!fs::exists(path("whole" + extension)))
            copy("noise.png", "whole" + extension);
        const std::string whole = bytesOf("whole" + extension);
        for (const size_t length : {size_t{20}, whole.size() / 2, whole.size() * 19 / 20})
        {
            folder.write("cut" + extension, whole.substr(0, length));
            EXPECT_TRUE(refusedWith([&] { read("cut" + extension); }, {"cut" + extension})) << extension << length;
        }
    }
    const std::string jpeg = bytesOf("whole.jpg");
    folder.write("closed.jpg", jpeg.substr(0, jpeg.size() / 2) + "\xff\xd9");
    EXPECT_TRUE(refusedWith([&] { read("closed.jpg"); }, {"closed.jpg", "cut short"}));
    folder.write("padded.jpg", jpeg.substr(0, jpeg.size() - 2) + std::string(40, 'x') + "\xff\xd9");
    EXPECT_EQ(norm(first("padded.jpg"), first("whole.jpg")), 0);
}

TEST_F(Pictures, OneThatClaimsTooMuchIsRefusedByItsHeader)
{
    imwrite(path("huge.jpg"), quarters());
    std::string jpeg = bytesOf("huge.jpg");
    folder.write("huge.jpg", jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xea\x60\xea\x60"));
    EXPECT_TRUE(refusedWith([&] { open("huge.jpg"); }, {"huge.jpg", "60000x60000", "limit"}));
    folder.write("huge.pgm", "P5 30000 30000 255\nxx");
    EXPECT_TRUE(refusedWith([&] { open("huge.pgm"); }, {"huge.pgm", "30000x30000", "limit"}));
    reading.maxPixels = 96 * 64 - 1;
    EXPECT_TRUE(refusedWith([&] { open("plain.png"); }, {"plain.png", "96x64", "6143"}));
}

TEST_F(Pictures, InAFolderADamagedOneCostsItselfAndOtherEntriesAreNamed)
{
    shell("mkdir -p in/inner out && cp plain.png in/1.png && head -c 150 plain.png >in/2.png && : >in/3.jpg && "
          "cp plain.png in/10.png && echo words >in/notes.txt && echo old >out/10.png");
    copy("in", "out");
    EXPECT_EQ(shell("ls -A out"), "1.png\n10.png");
    EXPECT_TRUE(looksLike(stored("out/10.png"), quarters(), 0));
    EXPECT_TRUE(holds(notes, {"2.png: is a damaged", "3.jpg: is a damaged", "notes.txt: left out", "inner: left out"}));
    EXPECT_EQ(read("in").lost, 2);
}

TEST_F(Pictures, SkippingThoseThatExistResumesAFolder)
{
    shell("mkdir in out && for n in 1 2 3; do cp plain.png in/$n.png; done && echo old >out/2.png");
    writing.skipExisting = true;
    int worked = 0;
    copy("in", "out", PIXELS_BGR8, [&](Mat&) { ++worked; });
    EXPECT_EQ(worked, 2);
    EXPECT_EQ(bytesOf("out/2.png"), "old\n");
    EXPECT_TRUE(looksLike(stored("out/3.png"), quarters(), 0));
    EXPECT_TRUE(refusedWith([&] { copy("in", "out.mp4"); }, {"out.mp4", "resumed"}));
}

TEST_F(Pictures, NoOutputOverwritesAnInputOrAnotherOutput)
{
    shell("mkdir in linked twice && cp plain.png in/a && ln in/a linked/a.png && ln -s a.png twice/a-2.png");
    imwrite(path("in/a.png"), ~quarters());
    copy("in", "out");
    EXPECT_TRUE(looksLike(stored("out/a.png"), ~quarters(), 0));
    EXPECT_TRUE(looksLike(stored("out/a-2.png"), quarters(), 0));
    EXPECT_TRUE(holds(notes, {"in/a: becomes a-2.png"}));
    EXPECT_TRUE(refusedWith([&] { copy("in", "linked"); }, {"linked/a.png", "is the input"}));
    EXPECT_TRUE(refusedWith([&] { copy("in", "twice"); }, {"a-2.png", "another output"}));
    writing.otherInputs = {path("out/a.png")};
    EXPECT_TRUE(refusedWith([&] { copy("plain.png", "out/a.png"); }, {"is the input"}));
}

TEST_F(Pictures, ARunThatFailsReplacesNone)
{
    shell("mkdir in out && for n in 1 2 3; do cp plain.png in/$n.png; done && echo old >out/1.png");
    int worked = 0;
    EXPECT_THROW(copy("in", "out", PIXELS_BGR8, [&](Mat&) { CV_Assert(++worked < 3); }), Exception);
    EXPECT_EQ(bytesOf("out/1.png"), "old\n");
    EXPECT_TRUE(looksLike(stored("out/2.png"), quarters(), 0));
    EXPECT_TRUE(looksLike(stored("out/replacements.partial/1.png"), quarters(), 0));
    EXPECT_TRUE(holds(notes, {"out/replacements.partial"}));
}

TEST_F(Pictures, ReplacingAFileKeepsItsPermissionsAndTheLinkToIt)
{
    shell("echo old >real.png && chmod 640 real.png && ln -s real.png link.png");
    copy("plain.png", "link.png");
    EXPECT_EQ(shell("stat -c '%a %F' real.png link.png"), "640 regular file\n777 symbolic link");
    EXPECT_TRUE(looksLike(stored("real.png"), quarters(), 0));
}

TEST_F(Pictures, ASizeThatTheFormatCannotHoldIsRefusedBeforeTheWork)
{
    const Ptr<MediaWriter> writer = MediaWriter::create(path("out.webp"), open("plain.png"));
    writer->checkSize({170, 170});
    EXPECT_TRUE(refusedWith([&] { writer->checkSize({171, 171}); }, {"out.webp", "16416x10944", "16383"}));
    EXPECT_EQ(shell("ls"), "plain.png");
}

} // namespace
} // namespace cv::oclnet::test
