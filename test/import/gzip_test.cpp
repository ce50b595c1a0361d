#include "base/files.hpp"
#include "import/saved/gzip.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::test {
namespace {

using namespace std::string_literals;
using importers::gunzip;

// As zlib packs them: "plain " as it is, and "abcabcabcabcabc" with the fixed codes, an overlapping copy and a name.
const std::string plainBlock = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x04\x03\x01\x06\x00\xf9\xff\x70\x6c\x61\x69\x6e"
                               "\x20\x06\x30\xae\xe2\x06\x00\x00\x00"s;
const std::string fixedBlock = "\x1f\x8b\x08\x08\x00\x00\x00\x00\x02\xff\x6e\x00\x4b\x4c\x4a\x4e\x44\x42\x00\xa3"
                               "\x8c\x27\xd3\x0f\x00\x00\x00"s;

class Gzip : public testing::Test
{
protected:
    std::string path(const std::string& name) const { return (folder.path() / name).string(); }
    std::string contentOf(const std::string& name) const { return tryReadFile(path(name)).value_or(""); }

    const ScratchFolder folder;
};

TEST_F(Gzip, ANetThatWasSavedPackedIsReadBack)
{
    // Weights that do not shrink, and long runs that do.
    Mat weights(200, 200, CV_32F, Scalar(0));
    RNG(1).fill(weights.rowRange(0, 100), RNG::UNIFORM, -1, 1);
    const Ptr<Net> net = Net::create();
    net->addInput("x");
    net->addLayer("y", Layer::fullyConnected(weights));
    net->setPrecision(PRECISION_FP16);
    for (const std::string name : {"net.yml", "net.xml", "net.json"})
    {
        net->save(path(name));
        net->save(path(name + ".gz"));
        const std::string packed = contentOf(name + ".gz");
        EXPECT_TRUE(gunzip(packed) == contentOf(name)) << name;
        for (const Ptr<Net>& copy :
             {readNet(path(name + ".gz")), readNet(std::vector<uchar>(packed.begin(), packed.end()))})
        {
            copy->save(path("copy." + name));
            EXPECT_TRUE(contentOf("copy." + name) == contentOf(name)) << name;
        }
    }
}

TEST_F(Gzip, UnpacksEachKindOfBlockAndFilesInARow)
{
    EXPECT_EQ(gunzip(plainBlock + fixedBlock + plainBlock), "plain abcabcabcabcabcplain ");
}

TEST_F(Gzip, ACutOrChangedFileIsRefused)
{
    const Ptr<Net> net = Net::create();
    net->addInput("x");
    net->save(path("net.yml.gz"));
    constexpr size_t headerBytes = 12; // with a name, and no checksum covers it
    for (const std::string& whole : {plainBlock, fixedBlock, contentOf("net.yml.gz")})
        for (size_t at = headerBytes; at < whole.size(); ++at)
        {
            std::string changed = whole;
            changed[at] ^= 1;
            // A change may leave the content as it was, as when a copy now comes from another run of spaces.
            EXPECT_TRUE(refusedWith([&] { gunzip(changed); }, {"damaged"}) || gunzip(changed) == gunzip(whole)) << at;
            EXPECT_TRUE(refusedWith([&] { gunzip(whole.substr(0, at)); }, {"cut short"})) << at;
        }
}

TEST_F(Gzip, WhatIsInsideIsCheckedLikeAnyFile)
{
    EXPECT_TRUE(refusedWith([&] { readNet(folder.write("a.onnx.gz", fixedBlock)); }, {"a.onnx.gz", "unpack it first"}));

    FileStorage storage(path("deep.json.gz"), FileStorage::WRITE);
    write(storage, "format_version", 1);
    for (int depth = 0; depth < 100; ++depth)
        storage.startWriteStruct("inner", FileNode::MAP);
    storage.release();
    EXPECT_TRUE(refusedWith([&] { readNet(path("deep.json.gz")); }, {"deep.json.gz", "nested"}));
}

TEST_F(Gzip, ASmallFileCannotTakeMuchMemory)
{
    FileStorage storage(path("spaces.yml.gz"), FileStorage::WRITE);
    storage.writeComment(std::string(1 << 20, ' '));
    storage.release();
    const std::string mebibyte = contentOf("spaces.yml.gz");
    std::string packed;
    for (int count = 0; count < 65; ++count)
        packed += mebibyte;
    EXPECT_TRUE(refusedWith([&] { gunzip(packed); }, {"64 MiB", "unpack it first"}));
}

} // namespace
} // namespace cv::oclnet::test
